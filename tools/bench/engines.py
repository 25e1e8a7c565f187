"""Each engine's steady rate, through the engine interface alone.

This needs no more than the torch engine does, so it runs on a bare GPU machine:
python -m tools.bench engines --only torch bf16
"""

import re
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

import numpy as np

from antnet.engines import open_engine
from antnet.formats.caffe_pb2 import NetState
from antnet.formats.database import DatabaseWriter, serialise
from antnet.formats.deploy import derive_deployment
from antnet.formats.prototxt import read_solver, training_net
from antnet.formats.weights import write_mean
from tools.bench.timing import CONTENDERS, calls_a_second, print_table, run, speed_cell

ROOT = Path(__file__).parents[2]
SHAPE = (1, 256, 256)
RECORDS = 2048
JOBS = (("training", 1), ("training", 0), ("inference", 1), ("inference", 32))  # 0: the recipe's


def compare(work: Path, contenders: list[str], repeats: int) -> None:
    random = np.random.default_rng(0)
    with DatabaseWriter(work / "lmdb/train_all", RECORDS, int(np.prod(SHAPE))) as database:
        for number in range(RECORDS):
            database.append(
                "noise", serialise(random.integers(64, 192, SHAPE, np.uint8), number % 57)
            )
    write_mean(work / "mean.binaryproto", np.full(SHAPE, 128.0))
    (work / "prototxt").mkdir()

    def rows() -> Iterator[list[str]]:
        for recipe in ("paper", "quick"):
            for job, batch in JOBS:
                images = _write_recipe(work, recipe, batch)
                rates: dict[str, list[float]] = {name: [] for name in contenders}
                costs = {}
                for _ in range(repeats):
                    for name in contenders:
                        cost = run(sys.executable, "-m", __name__, work, name, job, images)
                        rates[name].append(float(cost.output.split()[-1]))
                        costs[name] = cost
                middle = {name: median(found) for name, found in rates.items()}
                yield [recipe, f"{job}, {images}"] + [
                    speed_cell(rate, middle[contenders[0]], costs[name])
                    for name, rate in middle.items()
                ]

    print_table("Engines: images/s, and peak memory", ["recipe", "job, batch", *contenders], rows())


def _write_recipe(work: Path, recipe: str, batch: int) -> int:
    """Give the images in a batch. The rate is tiny, so that noise does not make the net diverge."""
    net = (ROOT / "prototxt" / f"{recipe}.prototxt").read_text()
    solver = (ROOT / "solvers" / recipe / "general.prototxt").read_text()
    if batch:
        net = re.sub(r"batch_size: \d+", f"batch_size: {batch}", net)
        solver = re.sub(r"iter_size: \d+", "", solver)
    train_val = work / "prototxt/train_val.prototxt"
    train_val.write_text(net)
    (work / "solver").write_text(re.sub(r"base_lr: \S+", "base_lr: 1e-6", solver))
    (work / "deploy").write_text(
        derive_deployment(train_val, NetState(stage=["all"]), SHAPE).prototxt
    )
    settings = read_solver(work / "solver")
    return settings.iter_size * training_net(settings, work).layer[0].data_param.batch_size


def _rate(work: Path, contender: str, job: str, images: int) -> float:
    with open_engine(*CONTENDERS[contender]) as engine:
        weights = work / "weights"
        if job == "training":
            with closing(engine.solver(work / "solver", work)) as solver:
                rate = images * calls_a_second(solver.step)
                solver.snapshot(weights, work / "state")
                return rate
        net = engine.net(work / "deploy")
        net.load_weights(weights)
        data = np.random.default_rng(0).normal(0, 30, (images, *SHAPE)).astype(np.float32)
        return images * calls_a_second(lambda n: [net.forward(data, ["prob"]) for _ in range(n)])


if __name__ == "__main__":
    print(_rate(Path(sys.argv[1]), sys.argv[2], sys.argv[3], int(sys.argv[4])))
