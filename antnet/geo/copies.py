"""A GEO's own copy of its rasters."""

import os
import shutil
from pathlib import Path
from typing import Any

from antnet.console import say, some_of
from antnet.files.atomic import DamagedFileError, replacing, sha256_of

LAYERS = "layers"
ALWAYS_HASHED_BYTES = 50_000_000

type Stamps = dict[str, dict[str, Any]]  # by file name


def stamp_of(path: Path) -> dict[str, Any]:
    status = path.stat()
    return {"sha256": sha256_of(path), "bytes": status.st_size, "modified": status.st_mtime_ns}


def route_to(geo: Path, rasters: Path) -> str:
    real, home = rasters.resolve(), geo.resolve()
    return (real.relative_to(home, walk_up=True) if real.anchor == home.anchor else real).as_posix()


def keep_copies(geo: Path, files: list[Path], stamps: Stamps) -> None:
    for path in files:
        if _differs(copy := geo / LAYERS / path.name, stamps[path.name]):
            with replacing(copy) as partial:
                shutil.copy2(path, partial)
    for path in (geo / LAYERS).glob("*"):
        if path.name not in stamps:
            path.unlink()


def checked_copies(geo: Path, stamps: Stamps, route: str | None) -> list[Path]:
    """It says so if the originals, at `route`, have changed."""
    copies = [geo / LAYERS / Path(name).name for name in stamps]
    for copy, stamp in zip(copies, stamps.values(), strict=True):
        if _differs(copy, stamp):
            raise DamagedFileError(copy, "this raster is missing, or has changed since training")
    originals = Path(os.path.normpath(geo.resolve() / (route or "")))
    kept = [path for copy in copies if (path := originals / copy.name).exists()]
    if changed := [path.name for path in kept if _differs(path, stamps[path.name])]:
        say(
            f"The rasters in {originals} have changed ({some_of(changed)}). {geo} goes on with its "
            "copy of those that it was trained on; train again to use the new ones."
        )
    return copies


def _differs(path: Path, stamp: dict[str, Any]) -> bool:
    """A large file is read only if its size or its time has changed."""
    if not path.is_file():
        return True
    status = path.stat()
    is_untouched = (status.st_size, status.st_mtime_ns) == (stamp["bytes"], stamp["modified"])
    if is_untouched and status.st_size > ALWAYS_HASHED_BYTES:
        return False
    return bool(sha256_of(path) != stamp["sha256"])
