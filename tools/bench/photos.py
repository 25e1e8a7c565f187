"""Stand-ins for AntWeb's photos."""

from itertools import cycle
from pathlib import Path

import cv2
import numpy as np

GENERA = 10


def templates(folder: Path | None, size: tuple[int, int] = (1300, 808)) -> list[bytes]:
    """The JPEGs of `folder`, or synthetic ones. At AntWeb's size, the default, they are 120 kB."""
    if folder:
        return [path.read_bytes() for path in sorted(folder.glob("*.jpg"))]
    random = np.random.default_rng(0)
    coarse = (random.integers(0, 256, (56, 90, 3), np.uint8) for _ in range(8))
    images = (cv2.resize(image, size, interpolation=cv2.INTER_CUBIC) for image in coarse)
    quality = [cv2.IMWRITE_JPEG_QUALITY, 60]
    return [cv2.imencode(".jpg", image, quality)[1].tobytes() for image in images]


def write_photos(folder: Path, count: int, contents: list[bytes], views: str = "hdp") -> list[Path]:
    """Bytes after its end make each copy a different file, which has to be decoded anew."""
    paths = []
    for number, content in zip(range(count), cycle(contents)):
        specimen, view = divmod(number, len(views))
        path = folder / f"Genus{specimen % GENERA}" / f"s{specimen}_{views[view]}_1_high.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content + b"%d" % number)
        paths.append(path)
    return paths
