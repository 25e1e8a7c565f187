"""A long identification into a file, which a kill does not undo.

Records go into a journal beside the file as they are finished, and the file is written from that
at the end. The journal stays for as long as there is a failure to retry.
"""

import json
import sqlite3
import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from antnet.console import counted, say, track
from antnet.errors import AntnetError
from antnet.files.atomic import fingerprint_of
from antnet.files.results import holds_results, write_lines
from antnet.identify.identifier import Identifier, Question
from antnet.identify.output import FIRST_LINE, Format, format_records
from antnet.identify.records import Record
from antnet.photos.photo import Photo

SECONDS_BETWEEN_SAVES = 1


def identify_into(
    out: Path,
    form: Format,
    identifier: Identifier,
    specimens: Collection[list[Photo]],
    question: Question,
) -> int:
    """Give the number of photos that could not be used."""
    _require_replaceable(out, identifier.name)
    path = out.with_name(f"{out.name}.unfinished")
    keys = [_key(shots, question) for shots in specimens]
    with _open_journal(path, identifier.name) as journal:
        done = {key for [key] in journal.execute("SELECT key FROM records WHERE NOT failures")}
        left = {key: shots for key, shots in zip(keys, specimens, strict=True) if key not in done}
        if len(left) < len(keys):
            say(f"Going on: {counted(len(keys) - len(left), 'specimen')} done before.")
        records = track(identifier.records(left.values(), question), "identifying", len(left))
        failures, saved_at = 0, time.monotonic()
        for key, record in zip(left, records, strict=True):
            row = key, len(record.errors), record.as_json()
            journal.execute("INSERT OR REPLACE INTO records VALUES (?, ?, ?)", row)
            failures += len(record.errors)
            if time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                journal.commit()
                saved_at = time.monotonic()
        journal.commit()

        query = "SELECT record FROM records WHERE key = ?"
        saved = (Record.from_json(journal.execute(query, [key]).fetchone()[0]) for key in keys)
        lines = format_records(saved, form, identifier, question)
        write_lines(out, lines, is_csv=form in {"csv", "dwc"})
    if not failures:
        for name in (path.name, f"{path.name}-journal"):  # a kill leaves SQLite's own file too
            path.with_name(name).unlink(missing_ok=True)
    return failures


def _key(photos: list[Photo], question: Question) -> str:
    """Changes with anything that could change the specimen's record, the model aside."""
    files = []
    for photo in photos:
        status = photo.path.stat() if photo.path.is_file() else None
        version = status and [status.st_size, status.st_mtime_ns]
        files.append([str(photo.path), photo.view, photo.latitude, photo.longitude, version])
    return fingerprint_of([photos[0].specimen, files, question.key])[:32]


@contextmanager
def _open_journal(path: Path, model: str) -> Iterator[sqlite3.Connection]:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=0)) as journal:
            journal.executescript(
                """PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE;
                CREATE TABLE IF NOT EXISTS records (key TEXT PRIMARY KEY, failures, record);
                COMMIT"""
            )
            for [record] in journal.execute("SELECT record FROM records LIMIT 1").fetchall():
                if _identity(other := json.loads(record)["model"]) != _identity(model):
                    raise AntnetError(
                        f"{path} holds results from another model, {other}; choose another --out, "
                        "or delete it."
                    )
            try:
                yield journal
            finally:
                journal.commit()
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise AntnetError(f"Another process is writing {path}; wait for it to end.") from error
        # Deleting it would lose the finished records, and make no room to speak of.
        is_full = error.sqlite_errorcode & 255 in {sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR}
        remedy = "make room on the disk" if is_full else "delete it"
        raise AntnetError(
            f"{path} cannot be used ({error}); {remedy}, and run the command again."
        ) from error


def _require_replaceable(out: Path, model: str) -> None:
    if holds_results(out, FIRST_LINE):
        with out.open(encoding="utf-8-sig", errors="replace") as file:
            if not any(_identity(model) in line for line in file):
                raise AntnetError(
                    f"{out} holds results from another model; choose another --out, or delete it."
                )


def _identity(model: str) -> str:
    """A model is the same one after its folder is renamed."""
    return model[model.rindex("@") :]
