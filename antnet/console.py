"""Messages and progress. Both go to standard error, which leaves standard output to results."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

SECONDS_BETWEEN_LOG_LINES = 30

# Messages hold users' file names, so nothing in them is markup.
_console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(message: str) -> None:
    _console.print(message)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def some_of(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and how many follow."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 1.5 * length:
            return f"{seconds / length:.1f} {unit}"
    return f"{seconds:.0f} s"


class Meter:
    """How far a job is: a bar on a terminal, and a line now and then in a log."""

    def __init__(self, bar: Progress, title: str, total: int, done: int) -> None:
        self._bar, self._title, self._total = bar, title, total
        self._task = bar.add_task(title, total=total, completed=done, status="")
        self._done = self._done_at_start = done
        self._started = self._logged = time.monotonic()

    def advance(self, count: int = 1, note: str = "") -> None:
        self._done += count
        now = time.monotonic()
        seconds_each = (now - self._started) / max(1, self._done - self._done_at_start)
        left = duration(seconds_each * (self._total - self._done))
        status = ", ".join(filter(None, [f"{self._done:,}/{self._total:,}", note, f"{left} left"]))
        self._bar.update(self._task, completed=self._done, status=status)
        if now - self._logged > SECONDS_BETWEEN_LOG_LINES and not _console.is_terminal:
            self._logged = now
            say(f"{self._title}: {status}")


@contextmanager
def meter(title: str, total: int, done: int = 0) -> Iterator[Meter]:
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=16),
        TextColumn("{task.fields[status]}", markup=False),
        console=_console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
        disable=not _console.is_terminal,
    ) as bar:
        yield Meter(bar, title, total, done)


def track[T](items: Iterable[T], title: str, total: int) -> Iterator[T]:
    with meter(title, total) as progress:
        for item in items:
            yield item
            progress.advance()
