"""The paper's ensemble: a sum over views."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from antnet.arrays import Floats, Integers


def pool(values: Floats, specimens: Iterable[int], views: Iterable[str], count: int) -> Floats:
    """Turn a row for each photo into the mean over views, for each of `count` specimens.

    A repeated view counts once, as its photos' mean. A specimen with no photo gets zeros.
    """
    shots = list(zip(specimens, views, strict=True))
    repeats = Counter(shots)
    views_of = Counter(specimen for specimen, _ in repeats)
    shares = np.array([1 / (repeats[shot] * views_of[shot[0]]) for shot in shots]).reshape(-1, 1)
    totals = np.zeros((count, values.shape[1]))
    np.add.at(totals, np.array([specimen for specimen, _ in shots], int), values * shares)
    return totals


def fuse(scores: Floats, specimens: Iterable[int], views: Iterable[str], count: int) -> Floats:
    """The same, for scores that are sums of probabilities: each row adds up to 1, or to 0."""
    return normalised(pool(scores, specimens, views, count))


def normalised(weights: Floats) -> Floats:
    sums = weights.sum(axis=-1, keepdims=True)
    return weights / np.where(sums > 0, sums, 1)


def rank(probabilities: Floats, top: int) -> Integers:
    """The `top` likeliest labels of each row. Of equals, the lower label comes first."""
    return np.argsort(-probabilities, axis=-1, kind="stable")[..., :top]
