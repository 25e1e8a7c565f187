"""A whole search for C: shared kernel matrices beside plain `SVC`, on synthetic features.

`python -m tools.bench.svms` times a part of a search at the paper's size instead, in 14 GB.
"""

import resource
import time

import numpy as np
from sklearn.svm import SVC

from antnet.arrays import Floats, Integers
from antnet.paper.svm.machine import Kernels
from antnet.paper.svm.search import TRIALS, search_strength
from tools.bench.timing import print_table

TRAIN, VAL, WIDTH, GENERA = 700, 200, 4096, 57
PAPER_TRAIN, PAPER_HELD_OUT = 32_297, 10_659  # profiles, which are the most


def synthetic_features(train: int, val: int) -> tuple[dict[str, Floats], Integers, Integers]:
    """With the labels of each side."""
    random = np.random.default_rng(0)
    labels = random.integers(0, GENERA, train + val)
    hidden = (
        random.normal(size=(len(labels), 128)) + 0.4 * random.normal(size=(GENERA, 128))[labels]
    )
    values = np.maximum(hidden @ random.normal(0, 0.12, (128, WIDTH)), 0).astype(np.float32)
    return {"train": values[:train], "val": values[train:]}, labels[:train], labels[train:]


def at_paper_size() -> None:
    """One trial of each kernel, from the middle of the search's range."""
    features, labels, _ = synthetic_features(PAPER_TRAIN, PAPER_HELD_OUT)
    rows, began = [], time.process_time()

    def note(step: str) -> None:
        nonlocal began
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        rows.append([step, f"{-began + (began := time.process_time()):.0f}", f"{peak:.1f}"])

    kernels = Kernels(features, labels)
    for kernel in ("linear", "rbf"):
        if kernel == "rbf":
            kernels.to_rbf()
        note(f"{kernel} kernels")
        kernels.scores(kernels.fit(10 / kernels.spread), "val", GENERA)
        note(f"one {kernel} trial")
    title = f"SVMs on {PAPER_TRAIN:,} x {WIDTH:,} features"
    print_table(title, ["step", "processor seconds", "peak GB so far"], rows)


def compare() -> None:
    features, labels, truth = synthetic_features(TRAIN, VAL)

    def row(kernel: str) -> list[str]:
        answers: dict[float, Integers] = {}

        def accuracy_of(strength: float) -> float:
            machine = kernels.fit(strength / kernels.spread)
            answers[strength] = kernels.scores(machine, "val", GENERA).argmax(axis=1)
            return float((answers[strength] == truth).mean())

        began = time.perf_counter()
        kernels = Kernels(features, labels)
        if kernel == "rbf":
            kernels.to_rbf()
        search_strength(accuracy_of, seed=0)
        ours = time.perf_counter() - began

        began = time.perf_counter()
        same = [
            SVC(C=strength / kernels.spread, kernel=kernel, gamma="auto")
            .fit(features["train"], labels)
            .predict(features["val"])
            == found
            for strength, found in answers.items()
        ]
        plain = time.perf_counter() - began
        return [
            kernel,
            f"{plain:.1f}",
            f"{ours:.1f}",
            f"{plain / ours:.0f}x",
            f"{np.mean(same):.2%}",
        ]

    print_table(
        f"SVMs: {TRIALS} trials on {TRAIN:,} x {WIDTH:,} features of {GENERA} genera",
        ["kernel", "plain `SVC`, s", "antnet, s", "ratio", "same predictions"],
        map(row, ("linear", "rbf")),
    )


if __name__ == "__main__":
    at_paper_size()
