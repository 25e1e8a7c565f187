"""Table 4: how often pairs of classifiers are right together."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from antnet.paper.ensembles import Predictions, Side
from antnet.paper.run import TRAINING_KINDS
from antnet.report.bootstrap import Estimate, mean_of
from antnet.report.metrics import TOP_K

# Some correct, both correct, only one correct.
MEASURES = {"sc": np.logical_or, "bc": np.logical_and, "oc": np.logical_xor}

type Diversity = dict[str, dict[str, Estimate]]


def diversity(classifiers: Iterable[Predictions]) -> Diversity:
    """Each measure's mean over all pairs, by k, on the specimens that every classifier saw."""
    members = list(classifiers)
    shared = np.all([member.present for member in members], axis=0)
    if len(members) < 2 or not shared.any():
        return {}
    table = {}
    for k in TOP_K:
        pairs = list(combinations([member.is_right(k)[shared] for member in members], 2))
        table[str(k)] = {
            name: mean_of(np.mean([measure(*pair) for pair in pairs], axis=0))
            for name, measure in MEASURES.items()
        }
    return table


def diversity_tables(side: Side) -> dict[str, dict[str, Diversity]]:
    """Grouped as the paper's text says, and as its figures suggest."""
    everything = {"all": diversity(side.nets().values())}
    tables = {
        "by_training": {kind: diversity(side.nets(kind=kind).values()) for kind in TRAINING_KINDS},
        "by_view": {view: diversity(side.nets(view=view).values()) for view in side.views},
    }
    return {grouping: rows | everything for grouping, rows in tables.items()}
