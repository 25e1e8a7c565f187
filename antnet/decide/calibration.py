"""All that deciding learns from specimens that the model did not train on."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from antnet.arrays import Flags, Floats, Integers
from antnet.decide.novelty import FOREIGN, Distance, Novelty, clues
from antnet.decide.precision import DEFAULT_PRECISION, fit_thresholds, level_number
from antnet.decide.probability import fit_sharpness, probabilities_of
from antnet.decide.sightings import UNKNOWN_VIEW, ScoreKind, Sightings
from antnet.decide.taxonomy import Taxonomy

LEAST_SPECIMENS = 15  # for some views to get their own scale, unless half of all have them


@dataclass(frozen=True)
class HeldOut:
    """Photos as the model sees them without their specimen, and without their whole genus."""

    sightings: Sightings
    labels: Integers
    similarity: Floats  # to the nearest reference
    scores_without_genus: Floats
    similarity_without_genus: Floats


@dataclass(frozen=True)
class Scale:
    """How to read the evidence of one set of views. There is a threshold for each of LEVELS."""

    sharpness: float
    novelty: Novelty
    genus_thresholds: list[float]
    subfamily_thresholds: list[float]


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

    def strangeness(self, similarity: Floats, views: list[str]) -> Floats:
        found = self.distances[UNKNOWN_VIEW].strangeness(similarity)
        for view, distance in self.distances.items():
            chosen = np.equal(views, view)
            found[chosen] = distance.strangeness(similarity[chosen])
        return found


def calibrate(held: HeldOut, taxonomy: Taxonomy) -> Calibration:
    seen = held.sightings
    views = np.array(seen.views)
    groups = _view_groups(seen)
    distances = {
        name: Distance.fit(held.similarity[views == name]) for name in groups if " " not in name
    } | {UNKNOWN_VIEW: Distance.fit(held.similarity)}
    calibration = Calibration(seen.kind, seen.count, distances, {})
    usual = calibration.strangeness(held.similarity, seen.views)
    strange = calibration.strangeness(held.similarity_without_genus, seen.views)
    unknown = replace(seen, scores=held.scores_without_genus)

    def fit(known: Sightings, unknown: Sightings, chosen: Flags) -> Scale:
        known, unknown = known.only(chosen), unknown.only(chosen)
        truth = held.labels[chosen][[rows[0] for rows in known.rows]]
        strangeness = known.mean_of(usual[chosen]), unknown.mean_of(strange[chosen])
        return _fit_scale((known.evidence, unknown.evidence), strangeness, truth, taxonomy)

    scales = {name: fit(seen, unknown, chosen) for name, chosen in groups.items()}
    scales[UNKNOWN_VIEW] = fit(seen.one_by_one(), unknown.one_by_one(), np.ones(len(views), bool))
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
    evidence: tuple[Floats, Floats],
    strangeness: tuple[Floats, Floats],
    truth: Integers,
    taxonomy: Taxonomy,
) -> Scale:
    """Each pair has the specimens as they are, and then as if their genus were unknown."""
    sharpness = fit_sharpness(evidence[0], truth)
    probabilities = probabilities_of(np.vstack(evidence), sharpness)
    known, unknown = map(clues, evidence, strangeness, strict=True)
    novelty = Novelty.fit(known, unknown)
    is_familiar = novelty.of(np.vstack([known, unknown])) <= novelty.limit
    truth, is_known = np.tile(truth, 2), np.repeat([True, False], len(truth))

    best, is_right = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    genus_thresholds = fit_thresholds(
        best[is_familiar & is_known], is_right[is_familiar & is_known]
    )

    # A subfamily is offered for what gets no genus, and much of that is of an unknown genus.
    is_named = is_familiar & (best >= genus_thresholds[level_number(DEFAULT_PRECISION)])
    is_left = ~is_named & (np.concatenate(strangeness) <= FOREIGN) & (taxonomy.numbers[truth] >= 0)
    subfamilies, shares = taxonomy.likeliest(probabilities[is_left])
    subfamily_thresholds = fit_thresholds(shares, subfamilies == taxonomy.numbers[truth[is_left]])
    return Scale(sharpness, novelty, genus_thresholds, subfamily_thresholds)
