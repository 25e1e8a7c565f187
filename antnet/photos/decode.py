"""A photo's file to the pixels that a model sees."""

import io
import os
import stat
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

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

cv2.setNumThreads(0)  # we run one photo on each core
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # MOST_PIXELS is the limit


class BadPhotoError(AntnetError):
    """Why one photo cannot be used."""


def read_file(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise BadPhotoError("not a file")
        if status.st_size > MOST_BYTES:
            raise BadPhotoError(f"larger than {MOST_BYTES // 10**6:,} MB")
        return path.read_bytes()
    except OSError as error:
        raise BadPhotoError(str(error.strerror).lower()) from error


def decode(content: bytes, shape: Sequence[int] = SHAPE) -> Pixels:
    """Upright and squashed to `shape`, which has one channel for grey or three for RGB.

    For AntWeb's JPEGs, the grey pixels are those of Caffe's `convert_imageset`.
    """
    channels, height, width = shape
    if channels == 3:
        return _resize_smoothly(_decode(content, "RGB"), height, width).transpose(2, 0, 1).copy()
    grey = _decode(content, "L")
    if max(grey.shape) > LARGEST_ANTWEB_SIDE:
        # Bilinear sampling alone would read one pixel in dozens, and alias.
        size = [min(side, REDUCED_SIDE) for side in grey.shape[::-1]]
        grey = np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA))
    grey = np.asarray(cv2.resize(grey, (width, height), interpolation=cv2.INTER_LINEAR))
    return grey[None]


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


def _decode(content: bytes, mode: Literal["L", "RGB"]) -> Pixels:
    too_large = f"more than {MOST_PIXELS // 10**6} megapixels"
    try:
        image = Image.open(io.BytesIO(content), formats=("JPEG", "PNG", "TIFF"))
        if image.width * image.height > MOST_PIXELS:
            raise BadPhotoError(too_large)
        if image.format in {"PNG", "TIFF"}:
            return np.asarray(_opaque_8_bit(ImageOps.exif_transpose(image)).convert(mode))
        flags = cv2.IMREAD_GRAYSCALE if mode == "L" else cv2.IMREAD_COLOR_RGB
        pixels = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    except Image.DecompressionBombError as error:
        raise BadPhotoError(too_large) from error
    except UnidentifiedImageError as error:
        raise BadPhotoError("not a JPEG, PNG or TIFF" if content else "empty file") from error
    except (OSError, ValueError, SyntaxError, cv2.error) as error:
        raise BadPhotoError("damaged or cut short") from error
    if pixels is None:
        raise BadPhotoError("damaged or cut short")
    return np.asarray(pixels)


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
