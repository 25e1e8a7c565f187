"""Each command on a small input and on ten times that. All is synthetic, and the nets are slim."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import timm
from safetensors.torch import save_file

from antnet.files.tables import format_table
from tools.bench.photos import templates, write_photos
from tools.bench.timing import ANTNET, Cost, print_table, run

PHOTOS, BATCH, RECORDS, PLACES = 600, 10_000, 20_000, 10_000
SPECIES = 1000
BACKBONE = "test_efficientnet_ln"  # next to nothing, so that all around it shows
PYTHON_API = "import antnet, sys; antnet.Identifier(sys.argv[1]).identify(sys.argv[2])"


def compare(work: Path) -> None:
    small, large = (dict(_costs(work / f"{times}x", times)) for times in (1, 10))
    rows = (
        [
            job,
            *(
                f"{cost.seconds:.1f} s, {cost.megabytes / 1000:.1f} GB"
                for cost in (one, large[job])
            ),
        ]
        for job, one in small.items()
    )
    print_table("Scaling: whole commands", ["", "that size", "ten times"], rows)


def _costs(work: Path, times: int) -> Iterator[tuple[str, Cost]]:
    def antnet(*arguments: object) -> Cost:
        return run(*ANTNET, *arguments)

    photos, drawer, net, geo = (work / name for name in ("photos", "drawer", "run", "geo"))
    contents = templates(None, size=(160, 100))
    write_photos(photos, times * PHOTOS, contents)
    write_photos(drawer, times * BATCH, contents)
    yield f"`lmdb`, {PHOTOS} photos", antnet("lmdb", photos, "--out", net, "--recipe=quick")
    yield "`train` on them, 1 iteration", antnet("train", net, "general", "--iterations=1")
    yield "`evaluate` that run", antnet("evaluate", net)
    yield "`export` it", antnet("export", net, "--out", work / "export")
    yield "the Python API, on those photos", run(sys.executable, "-c", PYTHON_API, net, photos)
    batch = work / "export", drawer, "--out", work / "genera.csv"
    yield f"`identify`, {BATCH:,} photos, by the export", antnet("identify", *batch)
    save_file(timm.create_model(BACKBONE).state_dict(), weights := work / "random.safetensors")
    backbone = "--backbone", BACKBONE, "--weights", weights, "--cache", work / "features"
    yield f"`fit`, {PHOTOS} photos", antnet("fit", photos, "--out", work / "model", *backbone)

    records, places = _write_records(work / "records.csv", times * RECORDS), work / "places.csv"
    _write_records(places, times * PLACES)
    training = records, "--out", geo, "--iterations=20"
    yield f"`geo train`, {RECORDS:,} records, 20 iterations", antnet("geo", "train", *training)
    yield "`geo evaluate`", antnet("geo", "evaluate", geo)
    asked = geo, places, "--out", work / "species.csv"
    yield f"`geo predict`, {PLACES:,} places", antnet("geo", "predict", *asked)
    drawn = geo, "G7", "--out", work / "map.png", f"--cells={times * 4000}"
    yield "`geo map`, 4,000 cells", antnet("geo", "map", *drawn)


def _write_records(path: Path, count: int) -> Path:
    """Each species has a home, and is found around it."""
    random = np.random.default_rng(count)
    species = random.integers(SPECIES, size=count)
    homes = np.random.default_rng(0).uniform([-40, -100], [40, 100], (SPECIES, 2))
    places = (homes[species] + random.normal(0, 3, (count, 2))).round(4).tolist()
    rows = ([*place, f"G{n % 50} s{n}"] for place, n in zip(places, species, strict=True))
    path.write_text(format_table(["latitude", "longitude", "species"], rows))
    return path
