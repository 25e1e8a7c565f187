"""Twenty clients of `antnet serve`, a specimen to a request, against `antnet identify`."""

import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import batched
from pathlib import Path
from statistics import median
from typing import Any

import requests

from tools.bench.photos import templates, write_photos
from tools.bench.timing import ANTNET, print_table, run

CLIENTS = 20
SPECIMENS = 400
VIEWS = "hdp"


def compare(work: Path, photos: Path | None, repeats: int) -> None:
    contents = templates(photos)
    write_photos(work / "labelled", 100 * len(VIEWS), contents, VIEWS)
    paths = write_photos(work / "drawer", SPECIMENS * len(VIEWS), contents, VIEWS)

    def rows() -> Iterator[list[str]]:
        for recipe in ("paper", "quick"):
            model = work / recipe
            options = "--out", model, "--recipe", recipe, "--min-specimens", 10
            run(*ANTNET, "lmdb", work / "labelled", *options)
            run(*ANTNET, "train", model, "general", "--iterations", 1)
            command, server = rates(model, work, paths, repeats)
            yield [f"`{recipe}` net", f"{command:.1f}", f"{server:.1f}", f"{server / command:.0%}"]

    header = ["", "`identify`", f"`serve`, {CLIENTS} clients", "share"]
    print_table("Serving: specimens/s, start-up left out", header, rows())


def rates(model: Path, work: Path, paths: list[Path], repeats: int) -> tuple[float, float]:
    """Of the command and of the server. The clients run on the same cores as the server."""
    specimens = list(batched(paths, len(VIEWS), strict=True))
    command, server = [], []
    for _ in range(repeats):
        start_up = run(*ANTNET, "identify", model, *specimens[0]).seconds
        whole = run(*ANTNET, "identify", model, *paths, "--format", "json")
        command.append((len(specimens) - 1) / (whole.seconds - start_up))
        with _serving(model, work / "workspace") as link, ThreadPoolExecutor(CLIENTS) as clients:
            began = time.perf_counter()
            records = list(clients.map(lambda photos: _ask(link, photos), specimens))
            server.append(len(specimens) / (time.perf_counter() - began))
        _require_the_same(records, whole.output)
    return median(command), median(server)


@contextmanager
def _serving(model: Path, workspace: Path) -> Iterator[str]:
    command = [*ANTNET, "serve", str(model), "--port", "0", "--workspace", str(workspace)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            links = (re.search(r"http://\S+", line) for line in process.stderr or ())
            link = next(filter(None, links))[0]
            requests.get(f"{link}api/model").raise_for_status()
            yield link
        finally:
            process.terminate()


def _ask(link: str, photos: tuple[Path, ...]) -> Any:
    files = [("photos", (path.name, path.read_bytes())) for path in photos]
    reply = requests.post(f"{link}api/identify", files=files)
    reply.raise_for_status()
    return reply.json()[0]


def _require_the_same(records: list[Any], output: str) -> None:
    lines = (line for line in output.splitlines() if line.startswith("{"))
    for served, line in zip(records, lines, strict=True):
        printed = json.loads(line.removesuffix(","))
        ours, theirs = (record["candidates"][0]["probability"] for record in (served, printed))
        if served["specimen"] != printed["specimen"] or abs(ours - theirs) > 1e-4:
            sys.exit(f"The server and the command differ on {served['specimen']}.")
