"""Lines of results, to a terminal or to a file that may hold earlier ones."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path

from antnet.console import say
from antnet.errors import AntnetError
from antnet.files.atomic import replacing, sha256_of

_LONGEST_FIRST_LINE = 2**20


def format_json(records: Iterable[str]) -> Iterator[str]:
    """A list, with a record on each line."""
    yield "["
    for number, record in enumerate(records):
        yield (",\n" if number else "\n") + record
    yield "\n]\n"


def format_columns(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Aligned for reading. The last column may be of any length."""
    shown = [[for_a_terminal(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)][:-1]
    for *cells, last in shown:
        yield "  ".join([*map(str.ljust, cells, widths, strict=True), last]).rstrip() + "\n"


def for_a_terminal(text: str) -> str:
    """A name could hold control codes."""
    return text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)


def print_lines(lines: Iterable[str]) -> None:
    # Lines that came out under a live progress bar would be drawn over.
    sys.stdout.buffer.writelines(map(str.encode, [*lines] if sys.stdout.isatty() else lines))
    sys.stdout.flush()


def holds_results(out: Path, first_line: re.Pattern[str]) -> bool:
    """False for a new file. A slip of the hand must not replace a photo or someone's table."""
    if not out.exists() or (out.is_file() and not out.stat().st_size):
        return False
    if out.is_file():
        with out.open(encoding="utf-8-sig", errors="replace") as file:
            if first_line.fullmatch(file.readline(_LONGEST_FIRST_LINE).rstrip()):
                return True
    raise AntnetError(f"{out} exists, and is not as antnet left it; choose another --out.")


def write_lines(out: Path, lines: Iterable[str], *, is_csv: bool) -> None:
    # Excel takes a CSV file with no byte order mark for the system's old code page.
    with replacing(out) as partial:
        with partial.open("w", encoding="utf-8-sig" if is_csv else "utf-8", newline="") as file:
            file.writelines(lines)
        _keep_if_different(out, partial)


def _keep_if_different(out: Path, new: Path) -> None:
    """The earlier file may be of other input, or hold someone's corrections."""
    if out.is_file() and out.stat().st_size and sha256_of(out) != sha256_of(new):
        names = (out.with_stem(f"{out.stem}.earlier-{number}") for number in count(1))
        kept = out.rename(next(name for name in names if not name.exists()))
        say(f"The earlier {out.name} was different, and is kept as {kept.name}.")
