"""Files that are whole or absent, whenever the writer dies."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from antnet.errors import AntnetError

CHECKSUM = "checksum"


class DamagedFileError(AntnetError):
    def __init__(self, path: Path, fault: object) -> None:
        super().__init__(
            f"{path} is damaged ({fault}); restore it from a copy, or make it again from the start."
        )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary name to write to, which becomes `path` if the block succeeds.

    The name is fixed, so that the next writer clears away what a killed one left. Writers that
    could meet hold a lock.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        yield partial
        publish(partial, path)
    except OSError as error:
        if error.errno and not error.filename:  # as on a full disk
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def publish(written: Path, path: Path) -> None:
    """Rename a file once it is on the disk."""
    with written.open("r+b") as file:
        os.fsync(file.fileno())
    written.replace(path)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def copy_file(source: Path, path: Path) -> None:
    with replacing(path) as partial:
        shutil.copyfile(source, partial)


def write_json(path: Path, value: object) -> None:
    """An object gets a checksum, which `read_json` verifies and removes."""
    if isinstance(value, dict):
        value = value | {CHECKSUM: fingerprint_of(json.loads(json.dumps(value)))}
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path, *, verify: bool = True) -> Any:
    """Someone who edits a file on purpose removes its checksum, and it is then taken as it is."""
    try:
        value = json.loads(path.read_bytes())
    except ValueError as error:
        raise DamagedFileError(path, "it is not whole JSON") from error
    checksum = value.pop(CHECKSUM, None) if isinstance(value, dict) else None
    if verify and checksum is not None and checksum != fingerprint_of(value):
        raise DamagedFileError(path, "it has changed since it was written")
    return value


def fingerprint_of(value: object) -> str:
    """The sha256 of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
