"""Keeping freed memory for the next array."""

import ctypes
import platform
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


@cache
def keep_freed_memory() -> None:
    """glibc hands large freed blocks back to the kernel, which must fault them in again.

    Work that makes and drops arrays of a few megabytes can spend a third of its time on that.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_ARENA_MAX, 1)  # one heap, so that a thread reuses what another has freed
        libc.mallopt(_M_TRIM_THRESHOLD, -1)  # never


def release_freed_memory() -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
