"""Whole commands with the paper's net: start-up, decoding, snapshots and validation included."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from tools.bench.photos import templates, write_photos
from tools.bench.timing import ANTNET, CONTENDERS, Cost, print_table, run, speed_cell

ITERATIONS = 16
IMAGES_IN_AN_ITERATION = 256
PHOTOS = 1500
NETS_FOR_A_PHOTO = 3


def compare(work: Path, photos: Path | None, contenders: list[str], repeats: int) -> None:
    folder, contents = work / "run", templates(photos)
    write_photos(work / "labelled", 100, contents, views="p")
    write_photos(work / "drawer", PHOTOS, contents, views="p")
    run(*ANTNET, "lmdb", work / "labelled", "--out", folder, "--min-specimens", 10)

    def train(name: str) -> Cost:
        engine, precision = CONTENDERS[name]
        options = "--engine", engine, "--precision", precision, "--iterations", ITERATIONS
        return run(*ANTNET, "train", folder, "general", "--restart", *options)

    def identify(name: str) -> Cost:
        for net in ("specific_profile", "transfer_profile"):
            shutil.copy(folder / "models/general.caffemodel", folder / f"models/{net}.caffemodel")
        return run(*ANTNET, "identify", folder, work / "drawer", "--engine", name)

    def rows() -> Iterator[list[str]]:
        jobs = (
            (f"`train`, {ITERATIONS} iterations", train, ITERATIONS * IMAGES_IN_AN_ITERATION),
            (
                f"`identify`, {PHOTOS:,} photos by {NETS_FOR_A_PHOTO} nets",
                identify,
                PHOTOS * NETS_FOR_A_PHOTO,
            ),
        )
        for title, job, images in jobs:
            costs: dict[str, list[Cost]] = {
                n: [] for n in contenders if job is train or n != "bf16"
            }
            for _ in range(repeats):
                for name, found in costs.items():
                    found.append(job(name))
            rates = {
                name: images / median(c.seconds for c in found) for name, found in costs.items()
            }
            yield [title] + [
                speed_cell(rates[name], rates[contenders[0]], costs[name][-1])
                if name in costs
                else ""
                for name in contenders
            ]

    print_table("Commands: images/s, and peak memory", ["", *contenders], rows())
