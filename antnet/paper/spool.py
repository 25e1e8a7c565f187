"""Decoded photos, on disk between the decoding and the LMDBs.

The split has to know which photos are unreadable and which are identical, so it comes after the
decoding. The spool keeps memory flat meanwhile, and lets an interrupted build go on.
"""

import hashlib
import math
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

import numpy as np

from antnet.arrays import Pixels
from antnet.console import meter
from antnet.photos.decode import SHAPE, BadPhotoError, decode, on_all_cores, read_file

_PHOTO_BYTES = math.prod(SHAPE)
_PHOTOS_IN_A_TASK = 16
_ENTRY = struct.Struct("<32sI")  # the file's sha256, and a checksum of its pixels


@dataclass(frozen=True, slots=True)
class Outcome:
    sha256: str = ""
    error: str = ""


class Spool:
    """Pixels by the sha256 of their file."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._pixels, self._index = folder / "pixels", folder / "index"
        self._pixels.touch()
        self._index.touch()
        self._slots: dict[str, int] = {}
        self._keep_whole_entries()

    def _keep_whole_entries(self) -> None:
        with self._index.open("r+b") as index, self._pixels.open("r+b") as pixels:
            while len(entry := index.read(_ENTRY.size)) == _ENTRY.size:
                digest, checksum = _ENTRY.unpack(entry)
                content = pixels.read(_PHOTO_BYTES)
                if len(content) < _PHOTO_BYTES or _checksum(content) != checksum:
                    break
                self._slots[digest.hex()] = len(self._slots)
            index.truncate(len(self._slots) * _ENTRY.size)
            pixels.truncate(len(self._slots) * _PHOTO_BYTES)

    def fill(self, paths: Sequence[Path]) -> list[Outcome]:
        outcomes = []
        tasks = batched(paths, _PHOTOS_IN_A_TASK, strict=False)
        with (
            self._index.open("ab") as index,
            self._pixels.open("ab") as pixels,
            meter("decoding", len(paths)) as progress,
        ):
            for decoded in on_all_cores(lambda task: [*map(self._decode, task)], tasks):
                for outcome, content in decoded:
                    outcomes.append(outcome)
                    if content and outcome.sha256 not in self._slots:
                        pixels.write(content)
                        index.write(_ENTRY.pack(bytes.fromhex(outcome.sha256), _checksum(content)))
                        self._slots[outcome.sha256] = len(self._slots)
                progress.advance(len(decoded))
        return outcomes

    def _decode(self, path: Path) -> tuple[Outcome, bytes]:
        sha256 = ""
        try:
            content = read_file(path)
            sha256 = hashlib.sha256(content).hexdigest()
            return Outcome(sha256), b"" if sha256 in self._slots else decode(content).tobytes()
        except BadPhotoError as error:
            return Outcome(sha256, str(error)), b""

    @contextmanager
    def reader(self) -> Iterator[Callable[[str], Pixels]]:
        with self._pixels.open("rb", buffering=0) as file:

            def read(sha256: str) -> Pixels:
                file.seek(self._slots[sha256] * _PHOTO_BYTES)
                return np.frombuffer(file.read(_PHOTO_BYTES), np.uint8).reshape(SHAPE)

            yield read


def _checksum(content: bytes) -> int:
    """Enough to notice pixels that a power cut kept from the disk."""
    return int(np.frombuffer(content, "<u4").sum(dtype=np.uint32))
