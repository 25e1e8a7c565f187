"""Arrays on disk, each file with a key that names what it was computed from."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from antnet.files.atomic import write_bytes

type Arrays = dict[str, NDArray[Any]]

_CHECKSUM = "crc32"  # an array beside the others


def store(path: Path, key: str, arrays: Arrays) -> None:
    # safetensors writes an array's memory as it lies, whatever its strides say.
    ordered = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    write_bytes(path, save(ordered | {_CHECKSUM: _checksum(ordered)}, {"key": key}))


def stored(path: Path, key: str) -> Arrays | None:
    """None if the file is absent or damaged, or has another key."""
    with suppress(FileNotFoundError, SafetensorError), safe_open(path, "numpy") as file:
        if file.metadata() == {"key": key}:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            checksum = arrays.pop(_CHECKSUM, None)
            if checksum is None or np.array_equal(checksum, _checksum(arrays)):
                return arrays
    return None


def cached(path: Path, key: str, compute: Callable[[], Arrays]) -> Arrays:
    if (arrays := stored(path, key)) is None:
        arrays = compute()
        store(path, key, arrays)
    return arrays


def _checksum(arrays: Arrays) -> NDArray[np.uint32]:
    crc = 0
    for name, array in sorted(arrays.items()):
        crc = zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), crc)
        crc = zlib.crc32(array.data, crc)
    return np.array([crc], np.uint32)
