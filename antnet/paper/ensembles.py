"""The paper's classifiers: each net on each view, and the four ensembles."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from antnet.arrays import Flags, Floats, Integers
from antnet.decide.fusion import fuse, rank
from antnet.decide.sightings import UNKNOWN_VIEW
from antnet.paper.run import TRAINING_KINDS, Training
from antnet.photos.photo import Photo, by_specimen
from antnet.report.metrics import TOP_K, Metrics, hits, measure

ENSEMBLE_OF_ALL = "ensemble/all"


@dataclass(frozen=True)
class Predictions:
    """One classifier's answers: a row for each specimen, of zeros if it saw no photo of it."""

    probabilities: Floats
    truth: Integers

    @property
    def present(self) -> Flags:
        return np.asarray(self.probabilities.any(axis=1))

    @property
    def ranking(self) -> Integers:
        return rank(self.probabilities, max(TOP_K))

    def is_right(self, k: int = 1) -> Flags:
        return hits(self.ranking, self.truth, k) & self.present

    def metrics(self) -> Metrics:
        seen = self.present
        return measure(self.ranking[seen], self.truth[seen], self.probabilities.shape[1])


class Side:
    """The validation or the test specimens, with what every classifier makes of them."""

    def __init__(
        self,
        photos: list[Photo],
        scores: Mapping[Training, Floats],
        labels: list[str],
        views: list[str],
    ) -> None:
        self._photos, self._scores = photos, scores
        self.views = views or [UNKNOWN_VIEW]
        self.specimens = by_specimen(photos)
        self.truth = np.array([labels.index(shots[0].genus) for shots in self.specimens.values()])
        self.classifiers: dict[str, Predictions] = {}
        for kind in dict.fromkeys(training.kind for training in scores):
            for view in self.views:
                self._add(f"{kind}/{view}", [kind], [view])
        for kind in TRAINING_KINDS:
            self._add(f"ensemble/{kind}", [kind], [*self.views, UNKNOWN_VIEW])
        self._add(ENSEMBLE_OF_ALL, list(TRAINING_KINDS), [*self.views, UNKNOWN_VIEW])

    @property
    def leading(self) -> str:
        """What speaks for the run: all nets together, or an SVM if there is no net."""
        return (
            ENSEMBLE_OF_ALL if ENSEMBLE_OF_ALL in self.classifiers else next(iter(self.classifiers))
        )

    def _add(self, name: str, kinds: list[str], views: list[str]) -> None:
        if (predictions := self.combine(kinds, views)).present.any():
            self.classifiers[name] = predictions

    def combine(self, kinds: list[str], views: list[str]) -> Predictions:
        """Sum the nets of those kinds over those views."""
        total = np.zeros(next(iter(self._scores.values())).shape)
        for training, scores in self._scores.items():
            if training.kind in kinds:
                total += scores
        number = {code: index for index, code in enumerate(self.specimens)}
        rows = [
            row for row, photo in enumerate(self._photos) if (photo.view or UNKNOWN_VIEW) in views
        ]
        specimens = [number[self._photos[row].specimen] for row in rows]
        seen_as = [self._photos[row].view for row in rows]
        return Predictions(fuse(total[rows], specimens, seen_as, len(number)), self.truth)

    def nets(self, kind: str = "", view: str = "") -> dict[str, Predictions]:
        """The single nets, of one kind or on one view if that is given."""
        names = [
            f"{each_kind}/{each_view}"
            for each_kind in ([kind] if kind else TRAINING_KINDS)
            for each_view in ([view] if view else self.views)
        ]
        return {name: self.classifiers[name] for name in names if name in self.classifiers}
