"""Whether probabilities and answers can be taken at their word."""

from dataclasses import dataclass

import numpy as np

from antnet.arrays import Flags, Floats
from antnet.report.bootstrap import CONFIDENCE, RESAMPLES, Estimate

BINS = 10


@dataclass(frozen=True)
class Bin:
    specimens: int
    probability: float
    accuracy: Estimate


@dataclass(frozen=True)
class Reliability:
    """Of the first candidate's probability, in BINS of equal width."""

    error: float  # the expected calibration error
    error_if_perfect: float  # its mean, were each specimen right with just that probability
    bins: list[Bin]

    @classmethod
    def of(cls, probability: Floats, is_right: Flags) -> Reliability:
        members = np.minimum(probability * BINS, BINS - 1).astype(int)[:, None] == np.arange(BINS)

        def error(outcomes: Flags) -> float:
            return float(np.abs((outcomes - probability) @ members).sum() / len(probability))

        random = np.random.default_rng(0)
        draws = (random.random(len(probability)) < probability for _ in range(RESAMPLES))
        bins = [
            Bin(int(inside.sum()), float(probability[inside].mean()), share(is_right[inside]))
            for inside in members.T
            if inside.any()
        ]
        return cls(error(is_right), float(np.mean([error(draw) for draw in draws])), bins)


def share(flags: Flags) -> Estimate:
    """With Wilson's interval, which unlike a bootstrap has some width when all are true."""
    from scipy.stats import binomtest

    low, high = binomtest(int(flags.sum()), len(flags)).proportion_ci(CONFIDENCE, "wilson")
    return Estimate(float(flags.mean()), float(low), float(high))


def precision_against_coverage(probability: Floats, is_right: Flags) -> tuple[Floats, Floats]:
    """The share named and the share of those right, when the surest are named first."""
    named = np.arange(1, len(is_right) + 1)
    return named / len(named), np.cumsum(is_right[np.argsort(-probability, kind="stable")]) / named
