"""The folder that a fetch fills, and the record that keeps it from replacing anything else."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from antnet.errors import AntnetError
from antnet.files.atomic import read_json, sha256_of, write_json, write_text
from antnet.files.locks import exclusive
from antnet.files.tables import format_table, read_table
from antnet.sources.download import Miss
from antnet.sources.records import RemotePhoto

MISSING_TABLE = "missing.csv"
_MISSING_COLUMNS = ("path", "url", "reason", "status")
_OWN_FILES = ".fetch"


class Folder:
    def __init__(self, path: Path, identity: dict[str, Any]) -> None:
        self.path = path
        self.own_files = path / _OWN_FILES
        self._record_path = self.own_files / "record.json"
        # Until its first table is written, a folder is bound to no source.
        self._record: dict[str, Any] = {"identity": identity, "tables": {}}
        if self._record_path.exists():
            self._record = read_json(self._record_path)
        for name, value in identity.items():
            if (was := self._record["identity"].get(name)) != value:
                raise AntnetError(
                    f"{path} was fetched with {name.replace('_', ' ')} {_shown(was)}, not "
                    f"{_shown(value)}; choose another folder, or delete this one."
                )

    def has(self, photo: RemotePhoto) -> bool:
        return os.path.isfile(os.path.join(self.path, photo.path))

    def write_table(self, name: str, photos: list[RemotePhoto]) -> None:
        path, text = self.path / name, format_table(RemotePhoto._fields, photos)
        old = sha256_of(path) if path.exists() else None
        new = hashlib.sha256(text.encode()).hexdigest()
        if old not in (None, new, *self._record["tables"].get(name, ())):
            raise AntnetError(
                f"{path} has been edited, and fetching would replace it; give it another name."
            )
        if old != new:
            # Either one is ours, wherever this process is killed.
            self._record["tables"][name] = [old, new]
            write_json(self._record_path, self._record)
            write_text(path, text)

    def read_missing(self) -> dict[str, Miss]:
        path = self.path / MISSING_TABLE
        return {
            row["path"]: Miss(row["url"], row["reason"], row["status"].casefold() == "gone")
            for row in (read_table(path, _MISSING_COLUMNS) if path.exists() else [])
        }

    def write_missing(self, missing: dict[str, Miss]) -> None:
        rows = [
            (path, miss.url, miss.reason, "gone" if miss.is_gone else "failed")
            for path, miss in sorted(missing.items())
        ]
        if rows:
            write_text(self.path / MISSING_TABLE, format_table(_MISSING_COLUMNS, rows))
        else:
            (self.path / MISSING_TABLE).unlink(missing_ok=True)


@contextmanager
def claim(path: Path, identity: dict[str, Any]) -> Iterator[Folder]:
    """Take a folder that is new, empty, or made by the same fetch."""
    if not (path / _OWN_FILES).is_dir() and any(path.glob("[!.]*")):
        raise AntnetError(f"{path} holds other files; choose a new or empty folder to fetch into.")
    (path / _OWN_FILES).mkdir(parents=True, exist_ok=True)
    with exclusive(path, "fetch"):
        yield Folder(path, identity)


def _shown(value: object) -> str:
    return (", ".join(value) if isinstance(value, list) else str(value or "")) or "unset"
