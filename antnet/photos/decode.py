"""A photo's file to the pixels that a model sees."""

import io
import os
import stat
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Literal

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from antnet.arrays import Pixels
from antnet.errors import AntnetError
from antnet.memory import keep_freed_memory

SIDE = 256
SHAPE = (1, SIDE, SIDE)
LARGEST_ANTWEB_SIDE = 2000
REDUCED_SIDE = 2 * SIDE
THUMBNAIL_SIDE = 160
MOST_PIXELS = 150_000_000
MOST_BYTES = 1_000_000_000
LARGE_PIXELS = 30_000_000
LARGE_BYTES = 50_000_000
_TOO_MANY_PIXELS = f"more than {MOST_PIXELS // 10**6} megapixels"

# Decoding takes up to 16 bytes a pixel, which is too much to spend on every core at once.
_one_large_photo = threading.Lock()

cv2.setNumThreads(0)  # we run one photo on each core
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
warnings.filterwarnings("ignore", module=r"PIL\.")  # of odd metadata, and of sizes that we allow


class BadPhotoError(AntnetError):
    """Why one photo cannot be used."""


def read_file(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise BadPhotoError("not a file")
        if status.st_size > MOST_BYTES:
            raise BadPhotoError(f"larger than {MOST_BYTES // 10**6:,} MB")
        with path.open("rb") as file:
            if status.st_size > LARGE_BYTES:
                _open(file)  # its header may spare us the rest
                file.seek(0)
            return file.read()
    except OSError as error:
        raise BadPhotoError(str(error.strerror).lower()) from error


def decode(content: bytes, shape: Sequence[int] = SHAPE) -> Pixels:
    """Upright and squashed to `shape`, which has one channel for grey or three for RGB.

    For AntWeb's JPEGs, the grey pixels are those of Caffe's `convert_imageset`.
    """
    channels, height, width = shape
    image = _open(io.BytesIO(content))
    with _one_large_photo if image.width * image.height > LARGE_PIXELS else nullcontext():
        if channels == 1:
            return _resize_as_caffe(_pixels(image, content, "L"), height, width)[None]
        colour = _resize_smoothly(_pixels(image, content, "RGB"), height, width)
        return colour.transpose(2, 0, 1).copy()


def _resize_as_caffe(grey: Pixels, height: int, width: int) -> Pixels:
    if max(grey.shape) > LARGEST_ANTWEB_SIDE:
        # Bilinear sampling alone would read one pixel in dozens, and alias.
        size = [min(side, REDUCED_SIDE) for side in grey.shape[::-1]]
        grey = np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA))
    return np.asarray(cv2.resize(grey, (width, height), interpolation=cv2.INTER_LINEAR))


def thumbnail(pixels: Pixels) -> bytes:
    """A JPEG file of decoded pixels."""
    image = _resize_smoothly(pixels.transpose(1, 2, 0), THUMBNAIL_SIDE, THUMBNAIL_SIDE)
    out = io.BytesIO()
    Image.fromarray(image).save(out, "JPEG", quality=80)
    return out.getvalue()


def _resize_smoothly(image: Pixels, height: int, width: int) -> Pixels:
    """By area along a side that shrinks, and bicubic along one that grows."""
    smaller = min(width, image.shape[1]), min(height, image.shape[0])
    shrunk = cv2.resize(image, smaller, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(shrunk, (width, height), interpolation=cv2.INTER_CUBIC))


def _open(file: IO[bytes]) -> Image.Image:
    """Reads only the header."""
    if not file.read(1):
        raise BadPhotoError("empty file")
    with _explained():
        image = Image.open(file, formats=("JPEG", "PNG", "TIFF"))
    if image.width * image.height > MOST_PIXELS:
        raise BadPhotoError(_TOO_MANY_PIXELS)
    return image


def _pixels(image: Image.Image, content: bytes, mode: Literal["L", "RGB"]) -> Pixels:
    with _explained(), closing(image):
        if image.format in {"PNG", "TIFF"}:
            ImageOps.exif_transpose(image, in_place=True)
            opaque = _opaque_8_bit(image)
            return np.asarray(opaque if opaque.mode == mode else opaque.convert(mode))
        flags = cv2.IMREAD_GRAYSCALE if mode == "L" else cv2.IMREAD_COLOR_RGB
        if (pixels := cv2.imdecode(np.frombuffer(content, np.uint8), flags)) is None:
            raise ValueError("no pixels")
        return np.asarray(pixels)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        raise BadPhotoError(_TOO_MANY_PIXELS) from error
    except UnidentifiedImageError as error:
        raise BadPhotoError("not a JPEG, PNG or TIFF") from error
    except (OSError, ValueError, SyntaxError, cv2.error) as error:
        if isinstance(error, cv2.error) and error.code == cv2.Error.StsNoMem:
            raise MemoryError from error  # which is no fault of the photo's
        raise BadPhotoError("damaged or cut short") from error


def _opaque_8_bit(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.mode in {"I", "F"}:
        raise BadPhotoError("32-bit pixels have no fixed white; save it with 8 or 16 bits")
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image


def on_all_cores[T, R](work: Callable[[T], R], items: Iterable[T], ahead: int = 4) -> Generator[R]:
    """`map` in threads, in order, with at most `ahead` results waiting for each core."""
    keep_freed_memory()
    cores = os.process_cpu_count() or 1
    pool = ThreadPoolExecutor(cores)
    try:
        yield from pool.map(work, items, buffersize=ahead * cores)
    finally:
        pool.shutdown(cancel_futures=True)
