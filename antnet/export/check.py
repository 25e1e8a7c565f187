"""How closely an export follows its model on some photos."""

from collections.abc import Collection, Mapping
from copy import copy
from dataclasses import dataclass

import numpy as np

from antnet.console import counted, meter, say, some_of
from antnet.decide.judge import Verdict
from antnet.errors import AntnetError
from antnet.identify.identifier import Identifier, Question
from antnet.models import Model
from antnet.photos.photo import Photo

LEAST_INT8_AGREEMENT = 0.98
LARGEST_FLOAT32_DIFFERENCE = 1e-4


@dataclass(frozen=True)
class Check:
    specimens: int
    agreement: float  # the share of them that keep their top genus
    same_answer: float  # the share that keep their answer, which may be a subfamily or none
    largest_difference: float  # in any genus's probability
    unusable_photos: int
    specimens_left_out: int  # as their thumbnails were the examples for int8

    def __str__(self) -> str:
        kept = round(self.agreement * self.specimens)
        return (
            f"keeps the top genus for {kept:,} of {counted(self.specimens, 'specimen')} "
            f"({self.agreement:.1%}), with probabilities within {self.largest_difference:.1g}"
        )

    def require_enough(self, *, int8: bool) -> None:
        if int8 and self.agreement < LEAST_INT8_AGREEMENT:
            raise AntnetError(
                f"In int8 the model {self}, which is short of {LEAST_INT8_AGREEMENT:.0%}, so "
                "nothing was written; export it without --int8."
            )
        if not int8 and self.largest_difference > LARGEST_FLOAT32_DIFFERENCE:
            raise AntnetError(
                f"In ONNX the model {self}, not {LARGEST_FLOAT32_DIFFERENCE:g}, so nothing was "
                "written; use the model as it is."
            )


def compare(
    original: Identifier,
    exported: Model,
    specimens: Mapping[str, list[Photo]],
    examples: Collection[str],
) -> Check:
    """Both see the same pixels, and share the original's calibration, as the export will."""
    fresh = [photos for code, photos in specimens.items() if code not in examples]
    if not fresh:
        raise AntnetError("The specimens of --check guide the int8 rounding; check with others.")
    stand_in = copy(original)
    stand_in.model = exported
    outcomes, errors = [], []
    with meter("checking", len(fresh)) as progress:
        for batch in original.batches(fresh):
            shots = (shot for shots in batch for shot in shots)
            errors += [f"{photo.path}: {fault}" for photo, fault in shots if isinstance(fault, str)]
            verdicts = (each.verdicts(batch, Question())[0] for each in (original, stand_in))
            outcomes += [_outcome(a, b) for a, b in zip(*verdicts, strict=True) if a and b]
            progress.advance(len(batch))
    if not outcomes:
        raise AntnetError(f"No photo of --check can be used ({errors[0]}); give others.")
    if errors:
        say(f"{counted(len(errors), 'photo')} could not be used: {some_of(errors, 3)}")
    if left_out := len(specimens) - len(fresh):
        say(f"The check leaves out {counted(left_out, 'specimen')} that guided the rounding.")
    same_top, same_answer, differences = np.transpose(outcomes)
    shares = float(same_top.mean()), float(same_answer.mean())
    return Check(len(outcomes), *shares, float(differences.max()), len(errors), left_out)


def _outcome(before: Verdict, after: Verdict) -> tuple[bool, bool, float]:
    return (
        bool(before.probabilities.argmax() == after.probabilities.argmax()),
        (before.rank, before.name) == (after.rank, after.name),
        float(np.abs(before.probabilities - after.probabilities).max()),
    )
