"""How unlike every known genus a specimen is.

The clues are how weak the best genus's evidence and its lead are, how far the photos are from the
references, and how little of them the references explain. Their weights come from specimens that
were scored with their genus left out.
"""

from dataclasses import dataclass

import numpy as np

from antnet.arrays import Flags, Floats, Integers
from antnet.decide.sightings import Sightings

FOREIGN = 3  # spreads beyond the usual distance, where a photo is not of the same kind of thing
# A few photos can agree by chance, so a spread counts so many more, at this log distance.
IMAGINED_PHOTOS, IMAGINED_SPREAD = 4, 0.3
LEAST_SHARE_KEPT = 0.7  # of the specimens of known genera, however weak the clues are


@dataclass(frozen=True)
class Distance:
    """The usual logarithm of the distance from a photo to its nearest reference."""

    median: float
    spread: float

    @classmethod
    def fit(cls, distance: Floats) -> Distance:
        logs = _logarithm(distance)
        median = float(np.median(logs))
        # Only the far side counts: near-copies would widen the other.
        far = np.append(logs[logs >= median] - median, [IMAGINED_SPREAD] * IMAGINED_PHOTOS)
        return cls(median, float(np.sqrt(np.mean(far**2))))

    def strangeness(self, distance: Floats) -> Floats:
        return (_logarithm(distance) - self.median) / self.spread


@dataclass(frozen=True)
class Novelty:
    """A logistic model of the clues, in which known and unknown genera are equally likely."""

    weights: list[float]
    bias: float
    limit: float  # above which no genus is named

    @classmethod
    def fit(cls, known: Floats, unknown: Floats, genera: Integers) -> Novelty:
        """Each genus counts equally as an unknown one, however many specimens it has."""
        from scipy.optimize import minimize

        both = np.vstack([known, unknown])
        centre, scale = both.mean(axis=0), np.maximum(both.std(axis=0), 1e-6)
        signs = np.repeat([1, -1], [len(known), len(unknown)])
        shares = 1 / np.bincount(genera)[genera]
        counts = np.concatenate([np.ones(len(known)), shares / shares.mean()])

        def loss(parameters: Floats) -> float:
            logits = ((both - centre) / scale) @ parameters[1:] + parameters[0]
            return float(np.logaddexp(0, signs * logits) @ counts + (parameters[1:] ** 2).sum() / 2)

        clue_count = both.shape[1]
        bounds = [(None, None), *[(0, None)] * clue_count]  # no clue may count the wrong way
        bias, *slopes = minimize(loss, np.zeros(1 + clue_count), bounds=bounds).x
        weights = slopes / scale
        fitted = cls(weights.tolist(), float(bias - centre @ weights), limit=1)
        limit = max(0.5, float(np.quantile(fitted.of(known), LEAST_SHARE_KEPT, method="higher")))
        return cls(fitted.weights, fitted.bias, limit)

    def of(self, clues: Floats) -> Floats:
        """From 0 to 1. Whatever the weights, it nears 1 past FOREIGN."""
        known = _logistic(-clues @ self.weights - self.bias)
        return 1 - known * _logistic(4 * (FOREIGN - clues[:, 0]))


def clues_of(seen: Sightings, strangeness: Floats, explained: Floats) -> Floats:
    """A row for each specimen. Each clue rises with novelty, and the first is the strangeness."""
    second, best = np.sort(seen.evidence, axis=1)[:, -2:].T
    of_photos = np.column_stack([strangeness, -explained])
    return np.column_stack([seen.mean_of(of_photos), -best, second - best])


def is_foreign(clues: Floats) -> Flags:
    return clues[:, 0] > FOREIGN


def _logarithm(distance: Floats) -> Floats:
    return np.log(np.maximum(distance, 1e-5))


def _logistic(logits: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -logits))
