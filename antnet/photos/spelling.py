"""A table that was typed on Windows or macOS may spell a path otherwise than the disk does."""

import os
import unicodedata
from collections import defaultdict
from pathlib import Path

from antnet.photos.names import escaped


class Speller:
    """Finds files as Windows and macOS do, whatever the case and the form of accents."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def on_disk(self, path: Path) -> Path:
        """The path itself, unless it is absent and exactly one other spelling is there."""
        if os.path.lexists(path) or path == path.parent:
            return path
        folder = self.on_disk(path.parent)
        names = self._listing(folder).get(_folded(path.name), [])
        return folder / (names[0] if len(names) == 1 else path.name)

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            self._listings[folder] = defaultdict(list)
            for name in os.listdir(folder) if os.access(f"{folder}/.", os.R_OK) else []:
                self._listings[folder][_folded(name)].append(name)
        return self._listings[folder]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", escaped(name.strip()).casefold())
