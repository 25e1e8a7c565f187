"""The paper's ensemble: a sum over views."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from antnet.arrays import Floats, Integers


def fuse(scores: Floats, specimens: Sequence[int], views: Sequence[str], count: int) -> Floats:
    """Turn a row for each photo into probabilities for each of `count` specimens.

    A repeated view counts once, as its photos' mean. A specimen with no photo gets zeros.
    """
    shots = list(zip(specimens, views, strict=True))
    repeats = Counter(shots)
    shares = np.array([1 / repeats[shot] for shot in shots]).reshape(-1, 1)
    totals = np.zeros((count, scores.shape[1]))
    np.add.at(totals, np.asarray(specimens, int), scores * shares)
    sums = totals.sum(axis=1, keepdims=True)
    return totals / np.where(sums > 0, sums, 1)


def rank(probabilities: Floats, top: int) -> Integers:
    """The `top` likeliest labels of each row. Of equals, the lower label comes first."""
    return np.argsort(-probabilities, axis=-1, kind="stable")[..., :top]
