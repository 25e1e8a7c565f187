"""From a model's scores to an answer at the rank that they support."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from antnet.arrays import Flags, Floats
from antnet.decide.calibration import Calibration, Scale
from antnet.decide.fusion import normalised
from antnet.decide.novelty import clues_of, is_foreign
from antnet.decide.precision import DEFAULT_PRECISION, level_number
from antnet.decide.prior import Prior
from antnet.decide.probability import probabilities_of
from antnet.decide.references import Likeness, References
from antnet.decide.sightings import Sightings
from antnet.decide.taxonomy import Taxonomy

NEAREST_SHOWN = 3
LEAST_AGREEMENT = 0.02  # the chance that two photos of a specimen are of one genus

type Rank = Literal["genus", "subfamily", "none"]
type Flag = Literal[
    "foreign", "novel", "views-disagree", "off-checklist", "out-of-range", "uncalibrated"
]


@dataclass(frozen=True)
class Verdict:
    probabilities: Floats
    by_photo: Floats  # what each photo alone would give
    rank: Rank
    name: str | None
    novelty: float | None
    flags: list[Flag]
    nearest: list[tuple[int, float]]  # rows of the references, and their similarity
    prior: Prior | None = None  # which `probabilities` then include
    without_place: Floats | None = None

    def weighed(self, prior: Prior) -> Verdict:
        """The same answer, with the candidates as the place makes them."""
        own = self.probabilities
        return replace(self, probabilities=prior.on(own), prior=prior, without_place=own)


@dataclass(frozen=True)
class Judge:
    taxonomy: Taxonomy
    calibration: Calibration
    references: References

    def judge(
        self,
        seen: Sightings,
        likeness: Likeness,
        precision: float = DEFAULT_PRECISION,
        checklist: Flags | None = None,
        priors: Sequence[Prior | None] = (),
    ) -> list[Verdict]:
        level = level_number(precision)
        strangeness = self.calibration.strangeness(likeness.distance, seen.views)
        clues = clues_of(seen, strangeness, likeness.explained)
        by_photo = self.probabilities(seen.one_by_one())
        verdicts = []
        for number, probabilities in enumerate(self.probabilities(seen)):
            rows, scale = seen.rows[number], self.calibration.scale(seen.view_sets[number])
            novelty = float(scale.novelty.of(clues[[number]])[0])
            flags: list[Flag] = []
            if is_foreign(clues[[number]]):
                flags.append("foreign")
            elif novelty > scale.novelty.limit:
                flags.append("novel")
            if _disagree(by_photo[rows]):
                flags.append("views-disagree")
            if checklist is not None and checklist[probabilities.argmax()]:
                probabilities = normalised(probabilities * checklist)
            elif checklist is not None:
                flags.append("off-checklist")
            rank, name = self._answer(probabilities, flags, scale, level)
            nearest = self.references.nearest(likeness, rows, NEAREST_SHOWN)
            verdict = Verdict(probabilities, by_photo[rows], rank, name, novelty, flags, nearest)
            prior = priors[number] if priors else None
            verdicts.append(self._at_place(verdict, prior, scale, level) if prior else verdict)
        return verdicts

    def _at_place(self, alone: Verdict, prior: Prior, scale: Scale, level: int) -> Verdict:
        """A place settles a doubt between genera. It never overrules the photos, or a flag."""
        verdict, first = alone.weighed(prior), int(alone.probabilities.argmax())
        if alone.rank == "genus":
            if verdict.probabilities.argmax() != first:
                rank, name = self._answer(verdict.probabilities, ["out-of-range"], scale, level)
                return replace(verdict, rank=rank, name=name, flags=["out-of-range"])
            return replace(verdict, flags=["out-of-range"]) if prior.finds_rare(first) else verdict
        rank, name = self._answer(verdict.probabilities, alone.flags, scale, level)
        return replace(verdict, rank=rank, name=name) if rank == "genus" else verdict

    def probabilities(self, seen: Sightings) -> Floats:
        sharpness = [self.calibration.scale(views).sharpness for views in seen.view_sets]
        return probabilities_of(seen.evidence, np.reshape(sharpness, (-1, 1)))

    def _answer(
        self, probabilities: Floats, flags: list[Flag], scale: Scale, level: int
    ) -> tuple[Rank, str | None]:
        if not flags and probabilities.max() >= scale.genus_thresholds[level]:
            return "genus", self.taxonomy.genera[probabilities.argmax()]
        subfamily, share = self.taxonomy.likeliest(probabilities)
        least = scale.novel_subfamily_thresholds if "novel" in flags else scale.subfamily_thresholds
        if {*flags} <= {"novel", "views-disagree", "out-of-range"} and share >= least[level]:
            return "subfamily", self.taxonomy.subfamilies[int(subfamily)]
        return "none", None


def withhold(seen: Sightings, priors: Sequence[Prior | None]) -> list[Verdict]:
    """For a model with no calibration: its plain probabilities, and no answer."""
    by_photo = probabilities_of(seen.one_by_one().evidence, 1)
    verdicts = [
        Verdict(probabilities, by_photo[rows], "none", None, None, ["uncalibrated"], [])
        for probabilities, rows in zip(probabilities_of(seen.evidence, 1), seen.rows, strict=True)
    ]
    return [v.weighed(prior) if prior else v for v, prior in zip(verdicts, priors, strict=True)]


def _disagree(by_photo: Floats) -> bool:
    """Two photos are each fairly sure, and not of the same genus."""
    sure = by_photo[by_photo.max(axis=1) > 0.5]
    return bool((sure @ sure.T).min(initial=1) < LEAST_AGREEMENT)
