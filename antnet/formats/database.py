"""LMDBs of `Datum`, as Caffe's Data layer reads them."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import lmdb
import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from antnet.arrays import Integers, Pixels
from antnet.errors import AntnetError
from antnet.files.streaming import release_cache
from antnet.formats.caffe_pb2 import Datum

CAFFE_LMDB_VERSION = 0  # Caffe rejects the files of LMDB 1.0
LONGEST_NAME = 500  # a key has at most 511 bytes, and its position takes nine
RECORDS_IN_A_TRANSACTION = 32
_KEYS_AT_ONCE = 256

# py-lmdb refuses to have one database open twice in a process.
_one_reader = threading.Lock()


def key_name(name: str) -> bytes:
    """What follows the position in the key of a record called `name`."""
    return name.encode()[-LONGEST_NAME:]


def serialise(pixels: Pixels, label: int) -> bytes:
    channels, height, width = pixels.shape
    datum = Datum(channels=channels, height=height, width=width, data=pixels.tobytes(), label=label)
    return datum.SerializeToString()


class DatabaseWriter:
    """Appends to a new database, with the keys that `convert_imageset` gives."""

    def __init__(self, path: Path, count: int, record_bytes: int) -> None:
        self._path = path
        self._count = 0
        self._pending: list[tuple[bytes, bytes]] = []
        path.mkdir(parents=True)
        # Caffe maps the whole stated size, so a generous one aborts it under a memory cap.
        size = count * (record_bytes + 2**15) + 2**22
        with _explained(path):
            self._database = lmdb.open(
                str(path), map_size=size, sync=False, lib_version=CAFFE_LMDB_VERSION
            )

    def append(self, name: str, record: bytes) -> None:
        self._pending.append((b"%08d_%s" % (self._count, key_name(name)), record))
        self._count += 1
        if len(self._pending) == RECORDS_IN_A_TRANSACTION:
            self._commit()

    def _commit(self) -> None:
        with _explained(self._path), self._database.begin(write=True) as transaction:
            transaction.cursor().putmulti(self._pending, append=True)
        self._pending.clear()
        release_cache(self._path / "data.mdb")

    def __enter__(self) -> DatabaseWriter:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with _explained(self._path), self._database:
            if not failure:
                self._commit()
                self._database.sync(True)


@dataclass(frozen=True)
class Batch:
    names: list[bytes]
    images: Pixels
    labels: Integers


class Database:
    """Reads by position. The file is mapped only during a read, so memory use stays flat."""

    def __init__(self, path: Path, decode_to_channels: int | None = None) -> None:
        if not (path / "data.mdb").is_file():
            raise AntnetError(f"There is no LMDB at {path}; run `antnet lmdb` to build it.")
        self.path = path
        self._decode_to_channels = decode_to_channels
        self._keys: list[bytes] = []  # as far as they have been needed
        with self._transaction() as transaction:
            self._length: int = transaction.stat()["entries"]

    def __len__(self) -> int:
        return self._length

    def _key(self, position: int) -> bytes:
        """Listed a few at a time, without read-ahead, which would bring in the images between."""
        while len(self._keys) <= position:
            with self._transaction(readahead=False) as transaction:
                cursor = transaction.cursor()
                keys = self._keys
                if (cursor.set_key(keys[-1]) and cursor.next()) if keys else cursor.first():
                    keys += map(bytes, islice(cursor.iternext(values=False), _KEYS_AT_ONCE))
                elif len(keys) <= position:  # unless another thread has listed them
                    raise lmdb.Error("records are missing")
        return self._keys[position]

    def _name(self, position: int) -> bytes:
        return self._key(position % len(self)).partition(b"_")[2]

    @property
    def names(self) -> list[bytes]:
        return [self._name(position) for position in range(len(self))]

    def datums(self, start: int, count: int) -> list[Datum]:
        """`count` records from `start` on, going round the end as Caffe does."""
        if not len(self):
            raise AntnetError(f"The LMDB {self.path} is empty; build it from some photos.")
        found: list[Datum] = []
        first = self._key(start % len(self))
        with self._transaction() as transaction:
            cursor = transaction.cursor()
            cursor.set_key(first)
            while len(found) < count:
                values = islice(cursor.iternext(keys=False), count - len(found))
                found.extend(Datum.FromString(value) for value in values)
                cursor.first()
        return found

    def images(self, start: int, count: int) -> Batch:
        """The same, as one array. That holds floats if the records do."""
        datums = self.datums(start, count)
        try:
            images = np.stack([_image(datum, self._decode_to_channels) for datum in datums])
        except ValueError as error:
            raise AntnetError(f"The records of {self.path} are not images of one size.") from error
        names = [self._name(start + at) for at in range(count)]
        return Batch(names, images, np.array([datum.label for datum in datums]))

    def image_of(self, name: bytes) -> Pixels:
        return np.asarray(self.images(self._positions[name], 1).images[0])

    @cached_property
    def _positions(self) -> dict[bytes, int]:
        return {name: position for position, name in enumerate(self.names)}

    def batches(self, size: int) -> Iterator[Batch]:
        """Every record once."""
        for start in range(0, len(self), size):
            yield self.images(start, min(size, len(self) - start))

    @contextmanager
    def _transaction(self, *, readahead: bool = True) -> Iterator[Any]:
        with (
            _one_reader,
            _explained(self.path),
            lmdb.open(str(self.path), readonly=True, lock=False, readahead=readahead) as database,
        ):
            # Reading past the end of a cut file would kill the process with a bus error.
            size = (database.info()["last_pgno"] + 1) * database.stat()["psize"]
            if (self.path / "data.mdb").stat().st_size < size:
                raise lmdb.Error("the file is cut short")
            with database.begin(buffers=True) as transaction:
                yield transaction


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (lmdb.Error, DecodeError) as error:
        raise AntnetError(
            f"The LMDB {path} cannot be used ({error}); check the free disk space, delete the "
            "LMDB, and run `antnet lmdb` again."
        ) from error


def _image(datum: Datum, decode_to_channels: int | None) -> NDArray[Any]:
    content = np.frombuffer(datum.data, np.uint8)
    if not datum.encoded:
        values = content if content.size else np.array(datum.float_data, np.float32)
        return values.reshape(datum.channels, datum.height, datum.width)
    import cv2

    modes = {None: cv2.IMREAD_UNCHANGED, 1: cv2.IMREAD_GRAYSCALE, 3: cv2.IMREAD_COLOR}
    if (decoded := cv2.imdecode(content, modes[decode_to_channels])) is None:
        raise ValueError("not an image")
    return np.atleast_3d(decoded).transpose(2, 0, 1)
