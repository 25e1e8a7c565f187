"""Locks that the operating system releases when their holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from antnet.console import say
from antnet.errors import AntnetError

SECONDS_OF_SILENT_WAIT = 3


def _lock(folder: Path, job: str) -> FileLock:
    return FileLock(folder / ".locks" / job)


@contextmanager
def exclusive(folder: Path, job: str) -> Iterator[None]:
    """Do `job` in `folder`, unless another process is doing it."""
    try:
        held = _lock(folder, job).acquire(blocking=False)
    except Timeout:
        raise AntnetError(
            f"Another process is working on {job} in {folder}; wait for it to end, or stop it."
        ) from None
    with held:
        yield


@contextmanager
def in_turn(folder: Path, job: str) -> Iterator[None]:
    """Do `job` in `folder`, after any other process that is doing it."""
    lock = _lock(folder, job)
    try:
        held = lock.acquire(timeout=SECONDS_OF_SILENT_WAIT)
    except Timeout:
        say(f"Waiting for another process, which is working on {job} in {folder}.")
        held = lock.acquire()
    with held:
        yield
