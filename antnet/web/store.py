"""A workspace's folder: its specimens in SQLite, and the reviewed table that follows them."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from antnet.errors import AntnetError
from antnet.files.atomic import write_text
from antnet.files.locks import exclusive
from antnet.identify.records import Record
from antnet.photos.table import TABLE_NAME
from antnet.web.specimens import Specimen
from antnet.web.tables import REVIEWED_HEADER, reviewed_rows

DATABASE = "workspace.sqlite"
FORMAT_VERSION = 1
_SCHEMA = """CREATE TABLE IF NOT EXISTS specimens
    (id TEXT PRIMARY KEY, specimen TEXT NOT NULL, asked TEXT NOT NULL, record TEXT NOT NULL)"""
_SAVE = """INSERT INTO specimens VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
    SET specimen = excluded.specimen, asked = excluded.asked, record = excluded.record"""
_RECORD = TypeAdapter[Record | None](Record | None)


class Store:
    """`asked` stands for the model and the question. Answers to any other are not read back."""

    def __init__(self, folder: Path, database: sqlite3.Connection, asked: str) -> None:
        self.folder, self._database, self._asked = folder, database, asked
        [version] = database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise AntnetError(f"{folder} was made by a newer antnet; upgrade antnet.")
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        database.execute(_SCHEMA)
        self.specimens: dict[str, Specimen] = {}
        for fields, answered, record in database.execute(
            "SELECT specimen, asked, record FROM specimens ORDER BY rowid"
        ):
            current = {"record": _RECORD.validate_json(record)} if answered == asked else {}
            specimen = Specimen.model_validate_json(fields).model_copy(update=current)
            self.specimens[specimen.id] = specimen
        self._reviewed = {key: reviewed_rows(each) for key, each in self.specimens.items()}
        self._write_table(self._reviewed.values())

    def save(self, specimens: list[Specimen]) -> None:
        """All of them or none. A specimen with no photos is removed."""
        rows = {each.id: reviewed_rows(each) if each.photos else "" for each in specimens}
        with self._database:
            for each in specimens:
                if each.photos:
                    fields = each.model_dump_json(exclude={"record"})
                    record = _RECORD.dump_json(each.record).decode()
                    self._database.execute(_SAVE, (each.id, fields, self._asked, record))
                else:
                    self._database.execute("DELETE FROM specimens WHERE id = ?", (each.id,))
            if any(text != self._reviewed.get(key, "") for key, text in rows.items()):
                self._write_table((self._reviewed | rows).values())
        self._reviewed |= rows
        for each in specimens:
            self.specimens[each.id] = each
            if not each.photos:
                del self.specimens[each.id]

    def _write_table(self, rows: Iterable[str]) -> None:
        """Also when it is empty: without it, the folder `photos` would be read as a genus."""
        write_text(self.folder / TABLE_NAME, REVIEWED_HEADER + "".join(rows))


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Hold a folder that is new, empty or a workspace, against any other server."""
    if folder.is_file() or (any(folder.glob("[!.]*")) and not (folder / DATABASE).exists()):
        raise AntnetError(f"{folder} holds other files; give --workspace a new or empty folder.")
    with exclusive(folder, "reviews"):
        yield


@contextmanager
def open_store(folder: Path, asked: str) -> Iterator[Store]:
    path = folder / DATABASE
    with closing(sqlite3.connect(path)) as database:
        try:
            store = Store(folder, database, asked)
        except (sqlite3.DatabaseError, ValidationError) as error:
            cause = str(error).splitlines()[0]
            raise AntnetError(f"{path} is damaged ({cause}); restore it from a copy.") from error
        yield store
