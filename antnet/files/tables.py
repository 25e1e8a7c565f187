"""The one table reader, and its writer."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from antnet.errors import AntnetError

DELIMITERS = ",;\t|"
HEADER_WITHIN_ROWS = 50
MOST_TABLE_BYTES = 200_000_000  # for a table that is read whole

# A spreadsheet runs a cell that starts with one of these. An apostrophe before it makes it text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_KEPT_AS_TEXT = re.compile(r'="(.*)"')  # how people stop a spreadsheet from making 007 a number
_NO_VALUE = {"na", "n/a", "#n/a", "nan", "null"}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Row:
    """One row of a table. Cells are text, so that `007` and `NA` stay as they were typed."""

    table: Path
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def value(self, column: str) -> str:
        """The cell of a column that holds no codes, so that `NA` means that it is empty."""
        return "" if self[column].casefold() in _NO_VALUE else self[column]

    def number(self, column: str) -> float | None:
        """The cell as a number with a decimal point or comma, or None if it has no value."""
        if not (cell := self.value(column).replace("\N{MINUS SIGN}", "-")):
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
    aliases: Mapping[str, str] = {},
    may_be_a_list: bool = False,
) -> list[Row]:
    """Read the named columns of a UTF-8 table, whose header is the row that has `required`.

    A list has no header, and a value of the one required column on each line.
    """
    if path.stat().st_size > MOST_TABLE_BYTES:
        raise AntnetError(f"{path} is larger than {MOST_TABLE_BYTES // 10**6} MB; split it up.")
    with path.open(encoding="utf-8-sig") as lines:
        return list(
            rows_of(path, lines, required, optional, aliases=aliases, may_be_a_list=may_be_a_list)
        )


def rows_of(
    path: Path,
    lines: Iterator[str],
    required: Sequence[str],
    optional: Collection[str] = (),
    *,
    aliases: Mapping[str, str] = {},
    is_quoted: bool = True,
    every_row: bool = False,
    may_be_a_list: bool = False,
) -> Iterator[Row]:
    """`read_table` for a table of any length. An alias stands in for a column that is absent.

    `every_row` also gives the rows that have text only in other columns.
    """
    try:
        top = list(islice(lines, HEADER_WITHIN_ROWS))
        found = _find_header(top, required, aliases)
        if not found and may_be_a_list and set(DELIMITERS).isdisjoint("".join(map(_item, top))):
            for at, line in enumerate(chain(top, lines), 1):
                yield Row(path, at, {required[0]: _item(line)})
            return
        if not found:
            raise AntnetError(f"{path} needs a header row that names: {', '.join(required)}.")
        delimiter, header_row = found
        reader = csv.reader(
            chain(top, lines),
            delimiter=delimiter,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
        )
        header_cells = next(islice(reader, header_row, None))
        header = _names(header_cells, aliases)
        columns = {name: header.index(name) for name in (*required, *optional) if name in header}
        if repeated := [name for name in columns if header.count(name) > 1]:
            raise AntnetError(f"{path} has two columns named {repeated[0]}; rename one.")
        for cells in reader:
            named = {name: _text(cells[at]) for name, at in columns.items() if at < len(cells)}
            row = Row(path, reader.line_num, named)
            if any(cell.strip() for cell in cells[len(header) :]):
                raise row.error(f"more cells than the header; quote any that holds {delimiter!r}")
            if any("\n" in cell for cell in named.values()):
                raise row.error("a cell runs over several lines; look above for an unclosed quote")
            has_text = any(map(str.strip, cells)) if every_row else any(named.values())
            if has_text and cells != header_cells:  # joined tables repeat their header
                yield row
    except UnicodeDecodeError as error:
        raise AntnetError(f"{path} is not UTF-8 text; save it as CSV UTF-8.") from error
    except csv.Error as error:
        raise AntnetError(f"{path} is not a table ({error}); save it as CSV UTF-8.") from error


def _find_header(
    top: list[str], required: Sequence[str], aliases: Mapping[str, str]
) -> tuple[str, int] | None:
    """The delimiter and the row that give the most cells, among rows with the required names."""
    found = []
    for delimiter in DELIMITERS:
        for index, cells in enumerate(csv.reader(top, delimiter=delimiter, skipinitialspace=True)):
            if set(required) <= set(_names(cells, aliases)):
                found.append((len(cells), delimiter, index))
                break
    return max(found, key=lambda candidate: candidate[0])[1:] if found else None


def _names(cells: Iterable[str], aliases: Mapping[str, str]) -> list[str]:
    names = [cell.strip().casefold() for cell in cells]
    for alias, name in aliases.items():
        if alias in names and name not in names:
            names[names.index(alias)] = name
    return names


def _item(line: str) -> str:
    """A line of a list, less the empty cells that a spreadsheet saves around it."""
    return line.strip(DELIMITERS + '" \n')


def _text(cell: str) -> str:
    cell = cell.strip()
    if cell.startswith("=") and (kept := _KEPT_AS_TEXT.fullmatch(cell)):
        return kept[1]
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
