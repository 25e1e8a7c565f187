"""Timing whole commands, and steady work."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from tempfile import TemporaryFile

import psutil

ANTNET = (sys.executable, "-m", "antnet")
STEADY_SECONDS = 2
CONTENDERS = {
    "caffe": ("caffe", "float32"),
    "torch": ("torch", "float32"),
    "bf16": ("torch", "bf16"),
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # the peak of resident memory, summed over the command's processes
    output: str = ""


def run(*command: object, kill_after: float | None = None) -> Cost:
    peak, is_killed = 0, False
    with TemporaryFile("w+") as log:
        began = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=log, stderr=log)
        parent = psutil.Process(process.pid)
        while process.returncode is None:
            with suppress(psutil.Error):
                family = [parent, *parent.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                if kill_after and time.perf_counter() - began > kill_after:
                    is_killed = True
                    for member in family:
                        member.kill()
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
        seconds = time.perf_counter() - began
        log.seek(0)
        output = log.read()
    if process.returncode and not is_killed:
        sys.exit(f"{command} failed:\n{output[-2000:]}")
    return Cost(seconds, peak / 1e6, output)


def calls_a_second(repeat: Callable[[int], object]) -> float:
    """After warming up, make more calls until they take long enough."""
    repeat(2)
    count = 2
    while True:
        began = time.perf_counter()
        repeat(count)
        if (seconds := time.perf_counter() - began) > STEADY_SECONDS:
            return count / seconds
        count = max(2 * count, int(1.2 * STEADY_SECONDS * count / seconds))


def speed_cell(rate: float, baseline: float, cost: Cost) -> str:
    return f"{rate:,.1f} ({rate / baseline:.1f}x), {cost.megabytes / 1000:.1f} GB"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """As Markdown, a row at a time."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
