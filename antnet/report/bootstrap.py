"""Percentile intervals from resampling specimens."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from antnet.arrays import Floats

RESAMPLES = 1000
CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Floats) -> Estimate:
        """From a statistic under each of `resamplings`."""
        tail = (1 - CONFIDENCE) / 2
        low, high = np.quantile(values[1:], [tail, 1 - tail])
        return cls(float(values[0]), float(low), float(high))


@lru_cache(maxsize=2)
def resamplings(count: int) -> Floats:
    """How often each specimen is drawn: once in the first row, and at random in the others."""
    drawn = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    return np.vstack([np.ones(count), drawn])


def mean_of(values: Floats) -> Estimate:
    """The mean over specimens. Of their differences, this is a paired bootstrap."""
    return Estimate.of(resamplings(len(values)) @ values / len(values))
