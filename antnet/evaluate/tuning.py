"""Fitting the strength of a GEO's prior to one photo model."""

from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from antnet.console import counted
from antnet.decide.prior import Prior, fit_strength, log_loss
from antnet.errors import AntnetError
from antnet.evaluate.model import assess, trained_on
from antnet.identify.identifier import Identifier
from antnet.photos.find import find_labelled_photos
from antnet.photos.intake import with_hashes
from antnet.photos.photo import Photo, by_specimen, place_of

FEWEST_SPECIMENS = 20


@dataclass(frozen=True)
class Tuning:
    model: str
    strength: float
    specimens: int
    left_out: dict[str, int]
    unreadable_photos: int
    # Without the prior, and with it. These specimens chose the strength, so they flatter it.
    accuracy: list[float]
    log_loss: list[float]


def tune_prior(geo: Path, model: Path, sources: list[Path], engine: str) -> Tuning:
    photos, unreadable = with_hashes(find_labelled_photos(sources))
    with Identifier(model, engine, geo) as identifier:
        assert identifier.prior
        if not identifier.judge:
            raise AntnetError(f"{model} is not calibrated; run `antnet train {model} calibration`.")
        labels = {genus.casefold(): number for number, genus in enumerate(identifier.labels)}
        usable, left_out = _choose(photos, trained_on(model, photos), identifier)
        _require_enough(len(usable), left_out)
        assessment, undecodable = assess(identifier, usable)
        left_out += Counter({"with no usable photo": len(usable) - len(assessment.cases)})
        _require_enough(len(assessment.cases), left_out)

        truth = np.array([labels[shots[0].genus.casefold()] for shots, _ in assessment.cases])
        without = np.array([verdict.without_place for _, verdict in assessment.cases])
        ratios = np.array([v.prior.ratios for _, v in assessment.cases if v.prior])
        strength = fit_strength(without, ratios, truth)
        both = without, Prior(ratios, strength).on(without)
        tuning = Tuning(
            model=model.resolve().name,
            strength=strength,
            specimens=len(truth),
            left_out=dict(left_out),
            unreadable_photos=len(unreadable) + len(undecodable),
            accuracy=[float((each.argmax(axis=1) == truth).mean()) for each in both],
            log_loss=[float(log_loss(each, truth).mean()) for each in both],
        )
        identifier.prior.store(asdict(tuning))
    return tuning


def _choose(
    photos: list[Photo], seen: set[str], identifier: Identifier
) -> tuple[list[list[Photo]], Counter[str]]:
    """The specimens to tune on, and why the others are left out."""
    assert identifier.prior
    specimens, known = by_specimen(photos).values(), {each.casefold() for each in identifier.labels}
    usable, left_out = [], Counter[str]()
    for shots, prior in zip(
        specimens, identifier.prior.at([*map(place_of, specimens)]), strict=True
    ):
        faults = {
            "that the model trained on": shots[0].specimen in seen,
            "of a genus that the model does not know": shots[0].genus.casefold() not in known,
            "with no coordinates": not place_of(shots),
            "far from every record": not prior,
        }
        if fault := next((words for words, holds in faults.items() if holds), None):
            left_out[fault] += 1
        else:
            usable.append(shots)
    return usable, left_out


def _require_enough(count: int, left_out: dict[str, int]) -> None:
    if count < FEWEST_SPECIMENS:
        reasons = "".join(f" and {counted(n, 'specimen')} {why}" for why, n in left_out.items())
        raise AntnetError(
            f"Tuning needs {FEWEST_SPECIMENS} new, labelled specimens with coordinates, and has "
            f"{count}{reasons}; add some, or keep the default strength."
        )
