"""A synthetic three-view sample, for trying the pipeline without photos.

Each of eight made-up genera is one combination of three traits, and each view shows one trait: the
mandibles from the front, the gaster from the side, the stripes from above. So a view alone can be
right one time in four, and the three together every time.
"""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from antnet.arrays import Pixels
from antnet.errors import AntnetError
from antnet.files.atomic import write_bytes, write_text
from antnet.photos.photo import Photo
from antnet.photos.table import TABLE_NAME, write_photo_table

GENUS_PREFIX = "Synthetic"
NOTICE = "SYNTHETIC.txt"
_SIDE = 256

type Point = tuple[float, float]


class _Canvas:
    """One drawing, with its own pose, light and tint. Coordinates run from -100 to 100."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self._ink = float(random.uniform(30, 90))
        self._image = np.full((_SIDE, _SIDE), random.uniform(180, 230), np.uint8)

    def _at(self, point: Point) -> tuple[int, int]:
        x, y = np.add(point, _SIDE / 2) + self._random.normal(0, 1.5, 2)
        return round(x), round(y)

    def oval(self, centre: Point, radii: Point, angle: float = 0, *, pale: bool = False) -> None:
        axes = [round(radius * self._random.uniform(0.93, 1.07)) for radius in radii]
        shade = self._ink + 130 * pale
        cv2.ellipse(self._image, self._at(centre), axes, angle, 0, 360, shade, -1, cv2.LINE_AA)

    def line(self, points: Sequence[Point], width: int) -> None:
        corners = np.array([self._at(point) for point in points], np.int32)
        cv2.polylines(self._image, [corners], False, self._ink, width, cv2.LINE_AA)

    def photograph(self) -> Pixels:
        random = self._random
        pose = cv2.getRotationMatrix2D(
            (_SIDE / 2, _SIDE / 2), random.uniform(-10, 10), random.uniform(0.9, 1.1)
        )
        pose = pose + np.column_stack([np.zeros((2, 2)), random.uniform(-8, 8, 2)])
        posed = cv2.warpAffine(self._image, pose, (_SIDE, _SIDE), borderMode=cv2.BORDER_REPLICATE)
        image: Pixels = np.clip(posed + random.normal(0, 4, posed.shape), 0, 255).astype(np.uint8)
        cv2.putText(image, "synthetic", (5, _SIDE - 7), cv2.FONT_HERSHEY_SIMPLEX, 0.45, 90)
        return image


def _head(canvas: _Canvas, long_mandibles: bool) -> None:
    canvas.oval((0, -25), (48, 56))
    for side in (-1, 1):
        canvas.oval((34 * side, -28), (7, 11), pale=True)
        canvas.line([(14 * side, -10), (72 * side, -75), (98 * side, -25)], 4)
        jaw = [(26, 20), (42, 62), (10, 100)] if long_mandibles else [(24, 20), (5, 40)]
        canvas.line([(x * side, y) for x, y in jaw], 15)


def _profile(canvas: _Canvas, raised_gaster: bool) -> None:
    canvas.oval((-78, 0), (22, 18), 30)
    canvas.oval((-25, 0), (36, 17))
    canvas.oval((17, -3), (7, 14))
    canvas.oval((52, -42) if raised_gaster else (58, 22), (46, 29), -55 if raised_gaster else 25)
    canvas.line([(-85, -10), (-92, -45), (-108, -25)], 3)
    for hip, foot in ((-45, -75), (-25, -30), (-5, 20)):
        canvas.line([(hip, 10), ((hip + foot) / 2 - 8, 42), (foot, 78)], 4)


def _dorsal(canvas: _Canvas, striped: bool) -> None:
    canvas.oval((-82, 0), (21, 20))
    canvas.oval((-30, 0), (36, 15))
    canvas.oval((55, 0), (50, 40))
    for side in (-1, 1):
        canvas.line([(-92, 8 * side), (-100, 40 * side), (-112, 25 * side)], 3)
        for hip, foot in ((-48, -75), (-30, -30), (-12, 15)):
            canvas.line([(hip, 8 * side), (hip, 45 * side), (foot, 80 * side)], 4)
    for x in (32, 56, 80) if striped else ():
        canvas.oval((x, 0), (7, 29), pale=True)


def draw_sample(folder: Path, specimens: int = 30, seed: int = 0) -> None:
    """Draw `specimens` of each genus into `folder`, with their table."""
    if folder.exists() and any(folder.glob("[!.]*")) and not (folder / NOTICE).exists():
        raise AntnetError(f"{folder} holds other files; draw the sample into a new folder.")
    write_text(folder / NOTICE, "These are synthetic drawings made by antnet, not real ants.\n")
    random = np.random.default_rng(seed)
    photos = []
    for letter, traits in zip("ABCDEFGH", product((False, True), repeat=3), strict=True):
        genus = GENUS_PREFIX + letter
        for number in range(1, specimens + 1):
            code = f"synthetic-{letter.lower()}{number:03d}"
            drawings = {"head": _head, "profile": _profile, "dorsal": _dorsal}
            for (view, draw), trait in zip(drawings.items(), traits, strict=True):
                canvas = _Canvas(random)
                draw(canvas, trait)
                path = folder / genus / f"{code}_{view}.jpg"
                write_bytes(path, cv2.imencode(".jpg", canvas.photograph())[1].tobytes())
                photos.append(Photo(path, code, view, genus))
    write_photo_table(folder / TABLE_NAME, photos)
