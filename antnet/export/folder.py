"""An export's folder, which is written whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from antnet.errors import AntnetError
from antnet.files.atomic import publish, read_json, write_json
from antnet.files.locks import exclusive
from antnet.files.manifest import MANIFEST, read_manifest
from antnet.models.exported import KIND

_UNFINISHED = ".exporting"
_MOVING = ".moving.json"  # the names of the files that are on their way into the folder


@contextmanager
def staged(folder: Path, origin: dict[str, Any]) -> Iterator[Path]:
    """Give a place to write to, whose files move into `folder` if the block succeeds.

    An export that is there is replaced only if its provenance has the same `origin`.
    """
    if folder.is_file():
        raise AntnetError(f"{folder} is a file; choose a new or empty folder for the export.")
    is_new, staging = not folder.exists(), folder / _UNFINISHED
    with exclusive(staging, "export"):
        try:
            _undo_unfinished(staging, folder)
            _require_replaceable(folder, origin)
            yield staging
            _require_replaceable(folder, origin)
            # Without its manifest, the folder is no model.
            names = sorted((path.name for path in staging.glob("[!.]*")), key=MANIFEST.__eq__)
            write_json(staging / _MOVING, names)
            for name in names:
                publish(staging / name, folder / name)
        finally:
            _undo_unfinished(staging, folder)
            shutil.rmtree(staging, ignore_errors=True)
            if is_new:
                with suppress(OSError):  # unless it is empty
                    folder.rmdir()


def _undo_unfinished(staging: Path, folder: Path) -> None:
    moving = staging / _MOVING
    if moving.exists() and not (folder / MANIFEST).exists():
        for name in read_json(moving):
            (folder / os.path.basename(name)).unlink(missing_ok=True)
    for path in [moving, *staging.glob("[!.]*")]:
        path.unlink(missing_ok=True)


def _require_replaceable(folder: Path, origin: dict[str, Any]) -> None:
    if not (folder / MANIFEST).exists():
        if any(folder.glob("[!.]*")):
            raise AntnetError(
                f"{folder} holds other files; choose a new or empty folder for the export."
            )
        return
    manifest = read_manifest(folder)
    if manifest.kind != KIND:
        raise AntnetError(f"{folder} holds a {manifest.kind}; choose another folder.")
    if any(manifest.provenance.get(key) != value for key, value in origin.items()):
        raise AntnetError(
            f"{folder} holds an export of other weights, or in another precision; choose another "
            "folder, or delete that one."
        )
