"""The paper's metrics. A ranking has a row of labels for each specimen, likeliest first."""

import numpy as np

from antnet.arrays import Flags, Floats, Integers
from antnet.report.bootstrap import Estimate, mean_of, resamplings

TOP_K = (1, 3, 5)
METRICS = ("accuracy", "average_precision", "minimum_precision")

type Metrics = dict[str, dict[str, Estimate]]


def hits(ranking: Integers, truth: Integers, k: int) -> Flags:
    return np.asarray((ranking[:, :k] == truth[:, None]).any(axis=1))


def precision_by_genus(
    ranking: Integers, truth: Integers, k: int, genera: int, weights: Floats | None = None
) -> Floats:
    """Top-k precision: the answer is the true genus if that is in the top k, else the first.

    As in scikit-learn, a genus that is present and never named scores 0. One that is neither is
    NaN. Each row of `weights` counts the specimens in its own way, and gives a row of results.
    """
    weights = np.ones(len(truth)) if weights is None else weights
    is_right = hits(ranking, truth, k)
    one_hot = np.eye(genera)
    answers = one_hot[np.where(is_right, truth, ranking[:, 0])]
    named, named_rightly = weights @ answers, weights @ (answers * is_right[:, None])
    occurs = named + weights @ one_hot[truth] > 0
    return np.asarray(np.where(occurs, named_rightly / np.maximum(named, 1), np.nan))


def measure(ranking: Integers, truth: Integers, genera: int) -> Metrics:
    found: Metrics = {metric: {} for metric in METRICS}
    for k in TOP_K:
        precisions = precision_by_genus(ranking, truth, k, genera, resamplings(len(truth)))
        found["accuracy"][str(k)] = mean_of(hits(ranking, truth, k).astype(float))
        found["average_precision"][str(k)] = Estimate.of(np.nanmean(precisions, axis=1))
        found["minimum_precision"][str(k)] = Estimate.of(np.nanmin(precisions, axis=1))
    return found


def confusion(answers: Integers, truth: Integers, genera: int) -> Integers:
    """Counts, with a row for each true genus and a column for each answer."""
    return np.bincount(truth * genera + answers, minlength=genera**2).reshape(genera, genera)
