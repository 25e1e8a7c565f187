"""Arrays on disk, each file with a key that names what it was computed from."""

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


def store(path: Path, key: str, arrays: Arrays) -> None:
    # safetensors writes an array's memory as it lies, whatever its strides say.
    ordered = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    write_bytes(path, save(ordered, {"key": key}))


def stored(path: Path, key: str) -> Arrays | None:
    with suppress(FileNotFoundError, SafetensorError), safe_open(path, "numpy") as file:
        if file.metadata() == {"key": key}:
            return {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    return None


def cached(path: Path, key: str, compute: Callable[[], Arrays]) -> Arrays:
    if (arrays := stored(path, key)) is None:
        arrays = compute()
        store(path, key, arrays)
    return arrays
