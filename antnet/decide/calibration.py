"""All that deciding learns from specimens that the model did not train on."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from antnet.arrays import Flags, Floats, Integers
from antnet.decide.novelty import Distance, Novelty, clues_of, is_foreign
from antnet.decide.precision import DEFAULT_PRECISION, fit_thresholds, level_number
from antnet.decide.probability import fit_sharpness, probabilities_of
from antnet.decide.sightings import UNKNOWN_VIEW, ScoreKind, Sightings
from antnet.decide.taxonomy import Taxonomy

LEAST_SPECIMENS = 15  # for some views to get their own scale, unless half of all have them


@dataclass(frozen=True)
class HeldOut:
    """Labelled photos, as a model that did not train on them sees them."""

    sightings: Sightings
    distance: Floats  # these two as in a Likeness
    explained: Floats


@dataclass(frozen=True)
class Scale:
    """How to read the evidence of one set of views. There is a threshold for each of LEVELS."""

    sharpness: float
    novelty: Novelty
    genus_thresholds: list[float]
    subfamily_thresholds: list[float]
    novel_subfamily_thresholds: list[float]  # stricter, as the genus may be one it never saw


@dataclass(frozen=True)
class Calibration:
    kind: ScoreKind
    specimens: int
    distances: dict[str, Distance]  # by view
    scales: dict[str, Scale]  # by views, sorted and joined with spaces

    def scale(self, views: frozenset[str]) -> Scale:
        """That of the most of those views, or else that of one photo of any view."""
        fitting = [name for name in self.scales if views.issuperset(name.split())]
        return self.scales[max(fitting, key=lambda name: name.count(" "), default=UNKNOWN_VIEW)]

    def strangeness(self, distance: Floats, views: list[str]) -> Floats:
        found = self.distances[UNKNOWN_VIEW].strangeness(distance)
        for view, usual in self.distances.items():
            chosen = np.equal(views, view)
            found[chosen] = usual.strangeness(distance[chosen])
        return found


def calibrate(
    known: HeldOut, unknown: HeldOut, labels: Integers, taxonomy: Taxonomy
) -> Calibration:
    """`unknown` has the same photos as `known`, seen without anything of their genus."""
    seen = known.sightings
    groups = _view_groups(seen)
    everything = {UNKNOWN_VIEW: np.ones(len(labels), bool)}
    distances = {
        name: Distance.fit(known.distance[chosen])
        for name, chosen in (groups | everything).items()
        if " " not in name
    }
    calibration = Calibration(seen.kind, seen.count, distances, {})

    def fit(name: str, chosen: Flags) -> Scale:
        evidence, clues = [], []
        for held in (known, unknown):
            some = held.sightings.one_by_one() if name == UNKNOWN_VIEW else held.sightings
            some = some.only(chosen)
            strangeness = calibration.strangeness(held.distance[chosen], some.views)
            evidence.append(some.evidence)
            clues.append(clues_of(some, strangeness, held.explained[chosen]))
        truth = labels[chosen][[rows[0] for rows in some.rows]]
        return _fit_scale(evidence, clues, truth, taxonomy)

    scales = {name: fit(name, chosen) for name, chosen in (groups | everything).items()}
    return replace(calibration, scales=scales)


def _view_groups(seen: Sightings) -> dict[str, Flags]:
    """For each set of views that enough specimens have, those photos of those specimens."""
    having = Counter[tuple[str, ...]]()
    for views, count in Counter(seen.view_sets).items():
        named = sorted(views - {UNKNOWN_VIEW})
        for size in {1, 2, 3, len(named)} - {0}:
            having.update(dict.fromkeys(combinations(named, size), count))
    groups = {}
    for subset, count in sorted(having.items()):
        if count >= min(LEAST_SPECIMENS, seen.count / 2):
            has_all = np.array([views.issuperset(subset) for views in seen.view_sets])
            groups[" ".join(subset)] = has_all[seen.specimens] & np.isin(seen.views, subset)
    return groups


def _fit_scale(
    evidence: list[Floats], clues: list[Floats], truth: Integers, taxonomy: Taxonomy
) -> Scale:
    """Each list has the specimens as they are, and then as if their genus were unknown."""
    sharpness = fit_sharpness(evidence[0], truth)
    probabilities = probabilities_of(np.vstack(evidence), sharpness)
    novelty = Novelty.fit(clues[0], clues[1], truth)
    is_familiar = novelty.of(np.vstack(clues)) <= novelty.limit
    truth, is_known = np.tile(truth, 2), np.repeat([True, False], len(truth))

    best, is_right = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    genus_thresholds = fit_thresholds(
        best[is_familiar & is_known], is_right[is_familiar & is_known]
    )

    subfamilies, shares = taxonomy.likeliest(probabilities)
    is_listed = taxonomy.numbers[truth] >= 0

    def subfamily_thresholds(chosen: Flags) -> list[float]:
        chosen = chosen & is_listed
        return fit_thresholds(shares[chosen], (subfamilies == taxonomy.numbers[truth])[chosen])

    is_unsure = best < genus_thresholds[level_number(DEFAULT_PRECISION)]
    return Scale(
        sharpness,
        novelty,
        genus_thresholds,
        subfamily_thresholds(is_familiar & is_known & is_unsure),
        subfamily_thresholds(~is_familiar & ~is_foreign(np.vstack(clues))),
    )
