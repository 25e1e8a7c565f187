"""How sure an answer must be, for answers to be right as often as the user asks."""

from bisect import bisect_left

import numpy as np

from antnet.arrays import Flags, Floats
from antnet.errors import AntnetError

DEFAULT_PRECISION = 0.95
LEVELS = (*(percent / 100 for percent in range(50, 100)), 0.995, 0.999)
LEAST_PROBABILITY = 0.5  # an answer is at least likelier than not


def level_number(precision: float) -> int:
    """The first of LEVELS that is as strict."""
    if not LEVELS[0] <= precision <= LEVELS[-1]:
        raise AntnetError(f"The precision must be from {LEVELS[0]} to {LEVELS[-1]}.")
    return bisect_left(LEVELS, precision)


def fit_thresholds(probability: Floats, is_right: Flags) -> list[float]:
    """For each of LEVELS, the least probability at which to answer.

    The held-out answers from there up were right that often. To go below the level itself, they
    must clear it by a standard error, or a lucky sample would break the promise.
    """
    order = np.argsort(probability)
    ascending, right = probability[order], is_right[order]
    cuts = np.unique([*ascending, *LEVELS, np.nextafter(ascending.max(initial=0), 2), 1 + 1e-6])
    cuts = cuts[cuts >= LEAST_PROBABILITY]
    named = len(ascending) - np.searchsorted(ascending, cuts)
    rightly = np.concatenate([[0], np.cumsum(right[::-1])])[named]
    wrongly = named - rightly
    # Wilson's lower bound, at one standard error.
    assured = (rightly + 0.5 - np.sqrt(rightly * wrongly / np.maximum(named, 1) + 0.25)) / (
        named + 1
    )
    return [
        float(cuts[(rightly >= level * named) & ((cuts >= level) | (assured >= level))][0])
        for level in LEVELS
    ]
