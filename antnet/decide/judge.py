"""From a model's scores to an answer at the rank that they support."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from antnet.arrays import Flags, Floats
from antnet.decide.calibration import Calibration, Scale
from antnet.decide.fusion import normalised
from antnet.decide.novelty import clues_of, is_foreign
from antnet.decide.precision import DEFAULT_PRECISION, level_number
from antnet.decide.probability import probabilities_of
from antnet.decide.references import Likeness, References
from antnet.decide.sightings import Sightings
from antnet.decide.taxonomy import Taxonomy

NEAREST_SHOWN = 3
LEAST_AGREEMENT = 0.02  # the chance that two photos of a specimen are of one genus

type Rank = Literal["genus", "subfamily", "none"]
type Flag = Literal["foreign", "novel", "views-disagree", "off-checklist", "uncalibrated"]


@dataclass(frozen=True)
class Verdict:
    probabilities: Floats
    by_photo: Floats  # what each photo alone would give
    rank: Rank
    name: str | None
    novelty: float | None
    flags: list[Flag]
    nearest: list[tuple[int, float]]  # rows of the references, and their similarity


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
    ) -> list[Verdict]:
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
            rank, name = self._answer(probabilities, flags, scale, level_number(precision))
            nearest = self.references.nearest(likeness, rows, NEAREST_SHOWN)
            verdicts.append(
                Verdict(probabilities, by_photo[rows], rank, name, novelty, flags, nearest)
            )
        return verdicts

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
        if {*flags} <= {"novel", "views-disagree"} and share >= least[level]:
            return "subfamily", self.taxonomy.subfamilies[int(subfamily)]
        return "none", None


def withhold(seen: Sightings) -> list[Verdict]:
    """For a model with no calibration: its plain probabilities, and no answer."""
    by_photo = probabilities_of(seen.one_by_one().evidence, 1)
    return [
        Verdict(probabilities, by_photo[rows], "none", None, None, ["uncalibrated"], [])
        for probabilities, rows in zip(probabilities_of(seen.evidence, 1), seen.rows, strict=True)
    ]


def _disagree(by_photo: Floats) -> bool:
    """Two photos are each fairly sure, and not of the same genus."""
    sure = by_photo[by_photo.max(axis=1) > 0.5]
    return bool((sure @ sure.T).min(initial=1) < LEAST_AGREEMENT)
