"""A workspace's copies of photos, and JPEG files of them that any browser can show."""

import hashlib
import io
import struct
from contextlib import suppress
from pathlib import Path
from threading import Lock

from PIL import ExifTags, Image

from antnet.files.atomic import write_bytes
from antnet.photos.decode import decode, read_file

FOLDER = "photos"
THUMBNAIL_SIDE = 240
PREVIEW_SIDE = 2400
_SUFFIXES = {"PNG": ".png", "TIFF": ".tif"}
_QUARTER_TURNS = {5, 6, 7, 8}  # of EXIF's orientations


class Pictures:
    """A file is named by its content, so nothing that a client sends chooses a path."""

    def __init__(self, workspace: Path) -> None:
        self._originals, self._thumbnails = workspace / FOLDER, workspace / ".thumbnails"
        self._writing = Lock()

    def keep(self, content: bytes) -> str:
        """The name of the copy. A photo that cannot be decoded is refused."""
        square = decode(content, (3, THUMBNAIL_SIDE, THUMBNAIL_SIDE)).transpose(1, 2, 0)
        small = in_proportion(Image.fromarray(square), content)
        suffix = _SUFFIXES.get(str(Image.open(io.BytesIO(content)).format), ".jpg")
        file = hashlib.sha256(content).hexdigest() + suffix
        with self._writing:
            write_bytes(self.path(file), content)
            write_bytes(self._thumbnail(file), small)
        return file

    def path(self, file: str) -> Path:
        return self._originals / file

    def read(self, file: str) -> bytes:
        return read_file(self.path(file))

    def thumbnail(self, file: str) -> bytes:
        return read_file(self._thumbnail(file))

    def preview(self, file: str) -> bytes:
        content = self.read(file)
        width, height = _upright_size(content, PREVIEW_SIDE)
        return _jpeg(Image.fromarray(decode(content, (3, height, width)).transpose(1, 2, 0)))

    def remove(self, file: str) -> None:
        for path in (self.path(file), self._thumbnail(file)):
            path.unlink(missing_ok=True)

    def _thumbnail(self, file: str) -> Path:
        return (self._thumbnails / file).with_suffix(".jpg")


def in_proportion(square: Image.Image, photo: bytes) -> bytes:
    """A JPEG file of a squashed picture, back in the shape of its photo."""
    return _jpeg(square.resize(_upright_size(photo, square.width)))


def _upright_size(content: bytes, longest: int) -> tuple[int, int]:
    image = Image.open(io.BytesIO(content))
    width, height = image.size
    # Pillow gives the size of a TIFF as it is once turned.
    if image.format != "TIFF":
        with suppress(SyntaxError, struct.error):  # damaged EXIF, which decoding passes over too
            if image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS:
                width, height = height, width
    scale = min(1, longest / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def _jpeg(image: Image.Image) -> bytes:
    out = io.BytesIO()
    image.save(out, "JPEG", quality=90)
    return out.getvalue()
