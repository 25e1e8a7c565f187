"""A run's LMDBs and its mean."""

import shutil
from pathlib import Path

import numpy as np

from antnet.arrays import Floats, Integers
from antnet.console import track
from antnet.formats.database import DatabaseWriter, serialise
from antnet.paper.recipes import ALL_VIEWS
from antnet.paper.spool import Spool
from antnet.photos.decode import SHAPE, on_all_cores
from antnet.photos.photo import SPLITS, Photo
from antnet.photos.split import lottery
from antnet.photos.table import relative_paths


def write_databases(
    folder: Path,
    photos: list[Photo],
    spool: Spool,
    *,
    run: Path,
    labels: list[str],
    views: list[str],
    seed: int,
) -> Floats:
    """Write every side's LMDB for each view and for all views. Give the training photos' mean."""
    shutil.rmtree(folder, ignore_errors=True)
    label_of = {genus: label for label, genus in enumerate(labels)}
    records = sorted(
        zip(photos, relative_paths(photos, run), strict=True),
        key=lambda record: lottery(
            seed, f"{record[0].specimen} {record[0].view} {record[0].sha256}"
        ),
    )

    def write(job: tuple[str, str]) -> Integers:
        split, stage = job
        chosen = [r for r in records if r[0].split == split and stage in {ALL_VIEWS, r[0].view}]
        total = np.zeros(SHAPE, np.uint32)  # exact for 16 million photos
        with (
            spool.reader() as read,
            DatabaseWriter(folder / f"{split}_{stage}", len(chosen), total.size) as database,
        ):
            for photo, name in chosen:
                pixels = read(photo.sha256)
                database.append(name, serialise(pixels, label_of[photo.genus]))
                if job == jobs[0]:
                    total += pixels
        return total

    jobs = [(split, stage) for split in SPLITS for stage in (ALL_VIEWS, *views)]
    totals = list(track(on_all_cores(write, jobs, ahead=len(jobs)), "writing LMDBs", len(jobs)))
    return totals[0] / sum(photo.split == "train" for photo in photos)
