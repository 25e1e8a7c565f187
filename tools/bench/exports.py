"""Exports beside what they replace: Caffe, a run on torch, and a backbone under plain timm."""

import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np

from antnet.files.manifest import read_manifest
from antnet.models import open_model
from tools.bench.photos import templates, write_photos
from tools.bench.timing import ANTNET, Cost, calls_a_second, print_table, run, speed_cell

PAPER_BATCH = 32
BACKBONE_BATCH = 4
COLD_STARTS = 3  # in a turn
TIMM = "timm"

type Contender = tuple[Path, str]  # a model, and any engine of its own, or TIMM


def compare(work: Path, photos: Path | None, repeats: int) -> None:
    contents = templates(photos)
    write_photos(work / "profiles", 100, contents, views="p")
    write_photos(work / "three views", 300, contents)
    write_photos(work / "few", 20, contents, views="p")

    def trained(recipe: str, source: str, nets: str) -> Path:
        options = "--recipe", recipe, "--min-specimens", 10
        run(*ANTNET, "lmdb", work / source, "--out", work / recipe, *options)
        run(*ANTNET, "train", work / recipe, nets, "--iterations", 1)
        return work / recipe

    def rates() -> Iterator[list[str]]:
        paper = trained("paper", "profiles", "general")
        title = f"the paper's net, batch {PAPER_BATCH}; Caffe"
        yield [title, *_rates([(paper, "caffe"), *_exports(paper)], PAPER_BATCH, repeats)]
        fitted = work / "fitted"
        run(*ANTNET, "fit", work / "few", "--out", fitted, "--cache", work / "features")
        title = f"a fitted model, batch {BACKBONE_BATCH}; its backbone under plain timm"
        yield [title, *_rates([(fitted, TIMM), *_exports(fitted)], BACKBONE_BATCH, repeats)]

    header = ["model; baseline", "baseline", "export", "export, int8"]
    print_table("Exports: images/s, and peak memory", header, rates())

    quick = trained("quick", "three views", "all")
    specimen = write_photos(work / "specimen", 3, contents)
    costs: dict[Path, list[Cost]] = {quick: [], _export(quick): []}
    for _ in range(COLD_STARTS * repeats):
        for model, found in costs.items():
            found.append(run(*ANTNET, "identify", model, *specimen))
    seconds = [median(cost.seconds for cost in found) for found in costs.values()]
    print_table(
        "One specimen in three views, by a `quick` run's seven nets: the whole command",
        ["the run on torch, s", "its export, s", "ratio"],
        [[*(f"{each:.2f}" for each in seconds), f"{seconds[0] / seconds[1]:.1f}x"]],
    )


def _export(model: Path, *options: str) -> Path:
    folder = model.with_name(" ".join([model.name, "export", *options]))
    run(*ANTNET, "export", model, "--out", folder, *options)
    return folder


def _exports(model: Path) -> list[Contender]:
    return [(_export(model), ""), (_export(model, "--int8"), "")]


def _rates(contenders: list[Contender], batch: int, repeats: int) -> list[str]:
    """Each in a process of its own, in turn. The first is the baseline."""
    costs: dict[Contender, list[Cost]] = {contender: [] for contender in contenders}
    for _ in range(repeats):
        for contender, found in costs.items():
            found.append(run(sys.executable, "-m", __name__, *contender, batch))
    middles = [median(float(c.output.split()[-1]) for c in found) for found in costs.values()]
    pairs = zip(middles, costs.values(), strict=True)
    return [speed_cell(rate, middles[0], found[-1]) for rate, found in pairs]


def _model_rate(folder: Path, engine: str, batch: int) -> float:
    with open_model(folder, engine) as model:
        pixels = np.random.default_rng(0).integers(0, 256, (batch, *model.shape), np.uint8)
        return batch * calls_a_second(lambda n: [model.score(pixels, "") for _ in range(n)])


def _timm_rate(folder: Path, batch: int) -> float:
    """With random weights, which are as quick, and with no pooling or head."""
    import timm
    import torch

    architecture = read_manifest(folder).provenance["architecture"]
    side = architecture["side"]
    network = timm.create_model(architecture["name"], img_size=side, num_classes=0).eval()
    images = torch.randn(batch, 3, side, side)
    with torch.inference_mode():
        return batch * calls_a_second(lambda n: [network(images) for _ in range(n)])


if __name__ == "__main__":
    folder, engine, batch = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
    print(_timm_rate(folder, batch) if engine == TIMM else _model_rate(folder, engine, batch))
