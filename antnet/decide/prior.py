"""What a specimen's place adds to its photos."""

from dataclasses import dataclass

import numpy as np

from antnet.arrays import Floats, Integers
from antnet.decide.fusion import normalised

# On p(genus | place) / p(genus). Records are patchy, so a place never rules a genus out or in.
FLOOR, CEILING = 0.1, 10
DEFAULT_STRENGTH = 0.5
_STRENGTHS = np.linspace(0, 2, 41)
_PULL = 2  # of the default on a fit, which a few specimens should not overturn


@dataclass(frozen=True)
class Prior:
    ratios: Floats  # for each genus, at one specimen's place
    strength: float

    def on(self, probabilities: Floats) -> Floats:
        return normalised(probabilities * self.ratios.clip(FLOOR, CEILING) ** self.strength)

    def finds_rare(self, genus: int) -> bool:
        return bool(self.ratios[genus] <= FLOOR)


def log_loss(probabilities: Floats, truth: Integers) -> Floats:
    return np.asarray(-np.log(probabilities[np.arange(len(truth)), truth] + 1e-12))


def fit_strength(probabilities: Floats, ratios: Floats, truth: Integers) -> float:
    """The one that makes the true genera likeliest. Each argument has a row for each specimen."""
    losses = [log_loss(Prior(ratios, each).on(probabilities), truth).sum() for each in _STRENGTHS]
    return round(
        float(_STRENGTHS[np.argmin(losses + _PULL * (_STRENGTHS - DEFAULT_STRENGTH) ** 2)]), 2
    )
