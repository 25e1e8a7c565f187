"""Tables of places: plain or compressed, a GBIF download, or GeoLifeCLEF 2018's."""

import gzip
import io
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from antnet.arrays import Integers
from antnet.errors import AntnetError
from antnet.files.coordinates import COORDINATE_ALIASES, coordinates_of
from antnet.files.tables import Row, rows_of
from antnet.geo.data import glc
from antnet.geo.data.places import Places

ALIASES = {**COORDINATE_ALIASES, "gbifid": "id"}
TABLES_IN_A_FOLDER = ("occurrences_train.csv", "occurrence.txt")


@dataclass(frozen=True)
class PlaceTable:
    """Every row of a table. One with no coordinates has NaN."""

    path: Path
    places: Places
    lines: Integers
    ids: list[str]  # the row's number, where the table has none


def read_places(path: Path) -> PlaceTable:
    rows = [*place_rows(path)]
    if not rows:
        raise AntnetError(f"{path} has no places below its header.")
    degrees = np.array([coordinates_of(row) or (np.nan, np.nan) for row in rows])
    files = np.array([glc.patch_file(row) for row in rows]) if glc.is_glc(rows[0]) else None
    ids = [row["patch_id"] or row["id"] or str(number) for number, row in enumerate(rows, 1)]
    return PlaceTable(path, Places(degrees, files), np.array([row.line for row in rows]), ids)


def place_rows(path: Path, columns: Sequence[str] = ()) -> Iterator[Row]:
    if path.is_dir():
        path = _table_in(path)
    try:
        with ExitStack() as files:
            lines = _open(path, files)
            top = [*islice(lines, 1)]
            # GBIF does not quote its cells, so a quotation mark in one is plain text.
            is_gbif = "".join(top).startswith("gbifID\t")
            yield from rows_of(
                path,
                chain(top, lines),
                ["latitude", "longitude"],
                ["id", *glc.COLUMNS, *columns],
                aliases=ALIASES,
                is_quoted=not is_gbif,
                every_row=True,
            )
    except (BadZipFile, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise AntnetError(f"{path} is damaged ({error}); get it again.") from error


def _table_in(folder: Path) -> Path:
    for name in TABLES_IN_A_FOLDER:
        if (folder / name).is_file():
            return folder / name
    raise AntnetError(f"{folder} has no {' or '.join(TABLES_IN_A_FOLDER)}; name the table itself.")


def _open(path: Path, files: ExitStack) -> Iterator[str]:
    match path.suffix.casefold():
        case ".gz":
            return files.enter_context(gzip.open(path, "rt", encoding="utf-8-sig"))
        case ".zip":
            archive = files.enter_context(ZipFile(path))
            names = [name for name in archive.namelist() if not Path(name).name.startswith(".")]
            tables = [name for name in names if Path(name).name == "occurrence.txt"] or [
                name for name in names if name.casefold().endswith((".csv", ".tsv"))
            ]
            if len(tables) != 1:
                raise AntnetError(f"{path} does not hold just one table; unpack it and name one.")
            return files.enter_context(io.TextIOWrapper(archive.open(tables[0]), "utf-8-sig"))
        case _:
            return files.enter_context(path.open(encoding="utf-8-sig"))


def table_folder(path: Path) -> Path:
    return path if path.is_dir() else path.parent
