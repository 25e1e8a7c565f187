"""Evidence to probabilities, by one fitted factor. It cannot change a ranking."""

import numpy as np

from antnet.arrays import Floats, Integers
from antnet.decide.fusion import normalised

SHARPNESS_RANGE = (1e-3, 1e3)


def probabilities_of(evidence: Floats, sharpness: float | Floats) -> Floats:
    logits = sharpness * (evidence - evidence.max(axis=-1, keepdims=True)).astype(float)
    # Below this, exp would round to 0 and lose the order.
    return normalised(np.exp(np.where(logits < -600, -600 - np.log1p(-logits), logits)))


def fit_sharpness(evidence: Floats, truth: Integers) -> float:
    """The factor of greatest likelihood, as if one more specimen had gone to its closest rival.

    That is Platt's prior. Without it, a few specimens that are all right would give certainty.
    """
    rows = np.arange(len(truth))
    rivals = evidence.copy()
    rivals[rows, truth] = -np.inf
    doubt = 1 / (len(truth) + 2)
    observed = (1 - doubt) * evidence[rows, truth].sum() + doubt * rivals.max(axis=1).sum()
    low, high = SHARPNESS_RANGE
    for _ in range(30):  # the likelihood is concave, and peaks where the two sums meet
        middle = float(np.sqrt(low * high))
        expected = (probabilities_of(evidence, middle) * evidence).sum()
        low, high = (middle, high) if expected < observed else (low, middle)
    return middle
