"""hyperopt's search for C."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from hyperopt import fmin, hp, tpe

TRIALS = 20
RANDOM_TRIALS = 8  # before the estimator of Parzen trees takes over
STRENGTHS = (0.1, 1000)  # C, times the spread of the features


def search_strength(accuracy_of: Callable[[float], float], seed: int) -> float:
    """The most accurate strength tried, and of equals the weakest.

    The seed and the accuracies fix the trials, so a search resumes by replaying recorded answers.
    """
    tried: dict[float, float] = {}

    def error_of(strength: float) -> float:
        strength = float(f"{strength:.4g}")
        tried[strength] = accuracy_of(strength)
        return 1 - tried[strength]

    fmin(
        error_of,
        hp.loguniform("strength", *map(math.log, STRENGTHS)),
        algo=partial(tpe.suggest, n_startup_jobs=RANDOM_TRIALS),
        max_evals=TRIALS,
        rstate=np.random.default_rng(seed),
        verbose=False,
    )
    return max(sorted(tried), key=tried.__getitem__)
