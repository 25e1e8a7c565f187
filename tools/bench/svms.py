"""A whole search for C: shared kernel matrices beside plain `SVC`, on synthetic features."""

import time

import numpy as np
from sklearn.svm import SVC

from antnet.arrays import Integers
from antnet.paper.svm.machine import Kernels
from antnet.paper.svm.search import TRIALS, search_strength
from tools.bench.timing import print_table

TRAIN, VAL, WIDTH, GENERA = 700, 200, 4096, 57


def compare() -> None:
    random = np.random.default_rng(0)
    labels = random.integers(0, GENERA, TRAIN + VAL)
    hidden = (
        random.normal(size=(len(labels), 128)) + 0.4 * random.normal(size=(GENERA, 128))[labels]
    )
    values = np.maximum(hidden @ random.normal(0, 0.12, (128, WIDTH)), 0).astype(np.float32)
    train, val, truth = values[:TRAIN], values[TRAIN:], labels[TRAIN:]

    def row(kernel: str) -> list[str]:
        answers: dict[float, Integers] = {}

        def accuracy_of(strength: float) -> float:
            machine = kernels.fit(strength / kernels.spread)
            answers[strength] = kernels.scores(machine, "val", GENERA).argmax(axis=1)
            return float((answers[strength] == truth).mean())

        began = time.perf_counter()
        kernels = Kernels({"train": train, "val": val}, labels[:TRAIN])
        if kernel == "rbf":
            kernels.to_rbf()
        search_strength(accuracy_of, seed=0)
        ours = time.perf_counter() - began

        began = time.perf_counter()
        same = [
            SVC(C=strength / kernels.spread, kernel=kernel, gamma="auto")
            .fit(train, labels[:TRAIN])
            .predict(val)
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
