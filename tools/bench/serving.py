"""Twenty clients of `antnet serve`, a specimen to a request, against `antnet identify`."""

import json
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import batched
from pathlib import Path
from statistics import median
from typing import Any

import urllib3

from tools.bench.photos import templates, write_photos
from tools.bench.timing import ANTNET, print_table, run

CLIENTS = 20
SPECIMENS = {"paper": 160, "quick": 800}
VIEWS = "hdp"

_connections = urllib3.PoolManager(maxsize=CLIENTS)


def compare(work: Path, photos: Path | None, repeats: int) -> None:
    contents = templates(photos)
    write_photos(work / "labelled", 100 * len(VIEWS), contents, VIEWS)
    paths = write_photos(work / "drawer", max(SPECIMENS.values()) * len(VIEWS), contents, VIEWS)

    def rows() -> Iterator[list[str]]:
        for recipe, specimens in SPECIMENS.items():
            model = work / recipe
            options = "--out", model, "--recipe", recipe, "--min-specimens", 10
            run(*ANTNET, "lmdb", work / "labelled", *options)
            run(*ANTNET, "train", model, "general", "--iterations", 1)
            for solver in (model / "solvers").glob("*_*.prototxt"):  # any weights cost the same
                weights = model / "models" / f"{solver.stem}.caffemodel"
                shutil.copy(weights.with_stem("general"), weights)
            run(*ANTNET, "train", model, "calibration")
            command, server = rates(model, work, paths[: specimens * len(VIEWS)], repeats)
            yield [
                f"a `{recipe}` run",
                f"{command:.1f}",
                f"{server:.1f}",
                f"{server / command:.0%}",
            ]

    header = ["", "`identify`", f"`serve`, {CLIENTS} clients", "share"]
    print_table("Serving: specimens/s, start-up left out", header, rows())


def rates(model: Path, work: Path, paths: list[Path], repeats: int) -> tuple[float, float]:
    """Of the command and of the server. The clients run on the same cores as the server."""
    specimens = list(batched(paths, len(VIEWS), strict=True))
    command, server = [], []
    for _ in range(repeats):
        with _serving(model, work / "workspace") as link, ThreadPoolExecutor(CLIENTS) as clients:
            began = time.perf_counter()
            records = list(clients.map(lambda photos: _ask(link, photos), specimens))
            server.append(len(specimens) / (time.perf_counter() - began))
        # The server has read the model's files, so the command's two starts cost the same.
        start_up, _ = _identify(model, specimens[0])
        seconds, printed = _identify(model, paths)
        if seconds <= start_up:
            sys.exit("The command's start-up varies too much to measure; try on an idle machine.")
        command.append((len(specimens) - 1) / (seconds - start_up))
        _require_the_same(records, printed)
    return median(command), median(server)


def _identify(model: Path, photos: Iterable[Path]) -> tuple[float, list[Any]]:
    command = [*ANTNET, "identify", str(model), *map(str, photos), "--format", "json"]
    began = time.perf_counter()
    output = subprocess.run(command, capture_output=True, check=True).stdout
    return time.perf_counter() - began, json.loads(output)


@contextmanager
def _serving(model: Path, workspace: Path) -> Iterator[str]:
    command = [*ANTNET, "serve", str(model), "--port", "0", "--workspace", str(workspace)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            links = (re.search(r"http://\S+", line) for line in process.stderr or ())
            link = next(filter(None, links))[0]
            _connections.request("GET", f"{link}api/model")
            yield link
        finally:
            process.terminate()


def _ask(link: str, photos: tuple[Path, ...]) -> Any:
    files = [("photos", (path.name, path.read_bytes())) for path in photos]
    reply = _connections.request("POST", f"{link}api/identify", fields=files)
    if reply.status != 200:
        sys.exit(f"The server refused {photos[0]}: {reply.data!r}")
    return reply.json()[0]


def _require_the_same(from_server: list[Any], from_command: list[Any]) -> None:
    for served, printed in zip(from_server, from_command, strict=True):
        ours, theirs = (record["candidates"][0]["probability"] for record in (served, printed))
        if served["specimen"] != printed["specimen"] or abs(ours - theirs) > 1e-4:
            sys.exit(f"The server and the command differ on {served['specimen']}.")
