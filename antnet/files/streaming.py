"""Large files that pass through memory without staying there."""

import os
import sys
from pathlib import Path


def release_cache(path: Path) -> None:
    """Start writing the file out, and free the cached pages that are written.

    Gigabytes of output would otherwise push the photos out of the cache. The freed pages are also
    the next ones used, and a virtual machine takes several times as long to hand out new ones.
    """
    if sys.platform == "linux":
        with path.open("rb", buffering=0) as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
