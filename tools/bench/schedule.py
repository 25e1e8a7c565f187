"""python -m tools.bench.schedule FOLDER: how long the paper's seven trainings take.

They run as `antnet train all`, on LMDBs of the paper's size that repeat a synthetic sample. Each
net stops at --iterations, and its last period between two validations stands for those that are
left. FOLDER needs 25 GB, and this wants a GPU.
"""

import argparse
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice, product
from pathlib import Path

from antnet.formats.database import Database, DatabaseWriter
from antnet.formats.prototxt import read_solver
from antnet.paper.build import Settings, build_run
from antnet.paper.recipes import ALL_VIEWS
from antnet.paper.run import Run, Training
from antnet.photos.decode import on_all_cores
from antnet.photos.sample import draw_sample
from tools.bench.timing import ANTNET, print_table, run

PHOTOS = {"train": 84_814, "val": 21_354}  # in all three views


def full_size_run(folder: Path) -> Run:
    draw_sample(folder / "sample")
    build_run(folder / "sample", folder / "run", Settings("paper", 10, 0, []))
    built = Run(folder / "run")

    def enlarge(job: tuple[str, str]) -> None:
        path, (split, stage) = built.database(*job), job
        small = Database(path)
        records = [datum.SerializeToString() for datum in small.datums(0, len(small))]
        named = cycle(zip(small.names, records, strict=True))
        count = PHOTOS[split] // (1 if stage == ALL_VIEWS else len(built.manifest.views))
        shutil.rmtree(path)
        with DatabaseWriter(path, count, len(records[0])) as database:
            for name, record in islice(named, count):
                database.append(name.decode(), record)

    list(on_all_cores(enlarge, product(PHOTOS, (ALL_VIEWS, *built.manifest.views))))
    return built


def measure(built: Run, precision: str, iterations: int) -> None:
    saved_at: dict[tuple[Training, int], float] = {}
    options = "--precision", precision, "--iterations", iterations, "--restart"
    with ThreadPoolExecutor() as pool:
        command = pool.submit(run, *ANTNET, "train", built.folder, "all", *options)
        while not command.done():
            for training in built.trainings:
                saved_at.setdefault((training, built.history(training).iteration), time.monotonic())
            time.sleep(0.05)
    cost, rows, left = command.result(), [], 0.0
    for training in built.trainings:
        solver, history = read_solver(built.solver(training)), built.history(training)
        period = saved_at[training, iterations] - saved_at[training, iterations - solver.snapshot]
        left += period * (solver.max_iter - iterations) / solver.snapshot
        rows.append([training.name, f"{period:.1f}", f"{history.validations[-1].accuracy:.3f}"])
    print_table(history.engines[0], ["net", "last period, s", "validation accuracy"], rows)
    print(f"\nThe command took {cost.seconds:.0f} s and {cost.megabytes / 1000:.1f} GB.")
    print(f"At their full lengths, the trainings would take {(cost.seconds + left) / 60:.1f} min.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--precision", default="bf16")
    parser.add_argument("--iterations", type=int, default=4000, choices=range(4000, 30_001, 2000))
    given = parser.parse_args()
    measure(full_size_run(given.folder), given.precision, given.iterations)
