"""The one table reader, and its writer."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from antnet.errors import AntnetError

DELIMITERS = ",;\t|"
HEADER_WITHIN_ROWS = 50

# A spreadsheet runs a cell that starts with one of these. An apostrophe before it makes it text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Row:
    """One row of a table. Cells are text, so that `007` and `NA` stay as they were typed."""

    table: Path
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str) -> float | None:
        """The cell as a number with a decimal point or comma, or None if it has no value."""
        cell = self[column].replace("\N{MINUS SIGN}", "-")
        if cell.casefold() in {"", "na", "n/a", "nan", "null"}:
            return None
        if not _NUMBER.fullmatch(cell):
            raise self.error(f"the {column} {cell!r} is not a decimal number")
        return float(cell.replace(",", "."))

    def error(self, fault: str) -> AntnetError:
        return AntnetError(f"{self.table}, line {self.line}: {fault}.")


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Collection[str] = (),
    *,
    may_be_a_list: bool = False,
) -> list[Row]:
    """Read the named columns of a UTF-8 table, whose header is the row that has `required`.

    A list has no header, and a value of the one required column on each line.
    """
    try:
        text = path.read_text(encoding="utf-8-sig")
        found = _find_header(text, required)
        if not found and may_be_a_list and not re.search(f"[{DELIMITERS}]", text):
            lines = enumerate(text.splitlines(), 1)
            return [Row(path, at, {required[0]: line.strip('" ')}) for at, line in lines]
        if not found:
            raise AntnetError(f"{path} needs a header row that names: {', '.join(required)}.")
        delimiter, header_row = found
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        header = _names(next(islice(reader, header_row, None)))
        columns = {name: header.index(name) for name in (*required, *optional) if name in header}
        if repeated := [name for name in columns if header.count(name) > 1]:
            raise AntnetError(f"{path} has two columns named {repeated[0]}; rename one.")
        rows = []
        for cells in reader:
            named = {name: _text(cells[at]) for name, at in columns.items() if at < len(cells)}
            row = Row(path, reader.line_num, named)
            if any(cell.strip() for cell in cells[len(header) :]):
                raise row.error(f"more cells than the header; quote any that holds {delimiter!r}")
            if any("\n" in cell for cell in named.values()):
                raise row.error("a cell runs over several lines; look above for an unclosed quote")
            if any(named.values()):
                rows.append(row)
    except UnicodeDecodeError as error:
        raise AntnetError(f"{path} is not UTF-8 text; save it as CSV UTF-8.") from error
    except csv.Error as error:
        raise AntnetError(f"{path} is not a table ({error}); save it as CSV UTF-8.") from error
    return rows


def _find_header(text: str, required: Sequence[str]) -> tuple[str, int] | None:
    """The delimiter and the row that give the most cells, among rows with the required names."""
    found = []
    top = text.split("\n", HEADER_WITHIN_ROWS)[:HEADER_WITHIN_ROWS]
    for delimiter in DELIMITERS:
        for index, cells in enumerate(csv.reader(top, delimiter=delimiter, skipinitialspace=True)):
            if set(required) <= set(_names(cells)):
                found.append((len(cells), delimiter, index))
                break
    return max(found, key=lambda candidate: candidate[0])[1:] if found else None


def _names(cells: Iterable[str]) -> list[str]:
    return [cell.strip().casefold() for cell in cells]


def _text(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def format_table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    return "".join(map(format_row, chain([header], rows)))


def format_row(cells: Iterable[object]) -> str:
    """A line of CSV in which no text is a formula. `read_table` gives the text back as it was."""
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerow(
        f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in cells
    )
    return out.getvalue()
