"""A training's files: its history, its latest snapshot and its best weights."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from antnet.errors import AntnetError
from antnet.files.atomic import DamagedFileError, copy_file, sha256_of
from antnet.training.history import History, best_of


@dataclass(frozen=True)
class Checkpoints:
    folder: Path
    best: Path
    prefix: Path
    suffixes: tuple[str, str]  # of a snapshot's weights and state

    @property
    def record(self) -> Path:
        return self.best.with_suffix(".json")

    @property
    def _set_aside(self) -> Path:
        return self.prefix.with_name(f"{self.prefix.name}_best{self.suffixes[0]}")

    def snapshot(self, iteration: int) -> tuple[Path, Path]:
        weights, state = (Path(f"{self.prefix}_iter_{iteration}{end}") for end in self.suffixes)
        return weights, state

    def sha256(self, iteration: int) -> list[str]:
        """Of a snapshot's two files."""
        with ThreadPoolExecutor() as pool:
            return list(pool.map(sha256_of, self.snapshot(iteration)))

    def commit(self, history: History, iteration: int, sha256: list[str]) -> None:
        """Make the snapshot just written the latest."""
        names = [Path(os.path.relpath(p, self.folder)).as_posix() for p in self.snapshot(iteration)]
        history.iteration, history.superseded, history.snapshot = iteration, history.snapshot, names
        history.snapshot_sha256 = sha256
        history.write(self.record)
        self.settle(history)

    def settle(self, history: History) -> None:
        """Bring the files into line with the history. After a kill, this finishes a commit.

        A provisional best stands only until the training goes on, so the best before it is set
        aside. A trial followed by the full run then ends as the full run alone would.
        """
        best, scheduled = history.best, best_of(history.scheduled)
        held = sha256_of(self.best) if best and self.best.exists() else None
        if best and held != best.sha256:
            if held and not history.has_saved(held):
                raise _lost(self.best)
            if scheduled and best.provisional and held == scheduled.sha256:
                copy_file(self.best, self._set_aside)
            for source in (self.folder / history.snapshot[0], self._set_aside):
                if _holds(source, best.sha256):
                    copy_file(source, self.best)
                    break
            else:
                raise _lost(self.best)
        if best == scheduled:
            self._set_aside.unlink(missing_ok=True)
        self._delete([name for name in history.superseded if name not in history.snapshot])

    def require_snapshot(self, history: History) -> None:
        for name, sha256 in zip_longest(history.snapshot, history.snapshot_sha256):
            path = self.folder / name
            if not (_holds(path, sha256) if sha256 else path.exists()):
                raise _lost(path)

    def discard(self) -> None:
        """The history goes last, as it names the rest."""
        self.best.unlink(missing_ok=True)
        self._set_aside.unlink(missing_ok=True)
        with suppress(DamagedFileError):
            history = History.read(self.record)
            self._delete(history.snapshot + history.superseded)
        self.record.unlink(missing_ok=True)

    def _delete(self, names: list[str]) -> None:
        # A history may come from elsewhere, so it can name only snapshots for deletion.
        for path in (self.folder / name for name in names):
            if (
                path.suffix in self.suffixes
                and path.parent.resolve() == self.prefix.parent.resolve()
            ):
                path.unlink(missing_ok=True)


def _holds(path: Path, sha256: str) -> bool:
    return path.exists() and sha256_of(path) == sha256


def _lost(path: Path) -> AntnetError:
    fault = "is not the file that its training saved" if path.exists() else "is missing"
    return AntnetError(f"{path} {fault}; restore it from a copy, or pass --restart to train anew.")
