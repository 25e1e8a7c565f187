"""What one model said of some labelled specimens, and the figures that follow."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.metrics import roc_auc_score

from antnet.arrays import Flags, Floats, Integers
from antnet.decide.fusion import pool, rank
from antnet.decide.judge import Verdict
from antnet.decide.sightings import UNKNOWN_VIEW
from antnet.decide.taxonomy import Taxonomy
from antnet.paper.ensembles import ENSEMBLE_OF_ALL, Predictions
from antnet.photos.photo import Photo, in_usual_order
from antnet.report.bootstrap import Estimate
from antnet.report.metrics import Metrics
from antnet.report.trust import Reliability, share

type Case = tuple[list[Photo], Verdict]  # the photos that were scored


@dataclass(frozen=True)
class Answers:
    """Counts of specimens, by the rank of their answer."""

    specimens: int
    genus: int
    genus_right: int
    subfamily: int
    subfamily_right: int
    none: int
    views_disagree: int


@dataclass(frozen=True)
class Trust:
    known: Answers  # specimens of the model's genera
    unknown: Answers
    precision: Estimate | None  # of a named genus, among the known
    coverage: Estimate | None  # the share of the known that get a genus
    reliability: Reliability | None
    novelty_auroc: float | None


@dataclass(frozen=True)
class Assessment:
    model: str
    is_fitted: bool
    taxonomy: Taxonomy
    cases: list[Case]

    @cached_property
    def known(self) -> list[Case]:
        return [case for case in self.cases if case[0][0].genus in self.taxonomy.genera]

    @cached_property
    def unknown(self) -> list[Case]:
        return [case for case in self.cases if case[0][0].genus not in self.taxonomy.genera]

    @cached_property
    def truth(self) -> Integers:
        genera = self.taxonomy.genera
        return np.array([genera.index(photos[0].genus) for photos, _ in self.known], int)

    @cached_property
    def probabilities(self) -> Floats:
        rows = [verdict.probabilities for _, verdict in self.known]
        return np.reshape(rows, (-1, len(self.taxonomy.genera)))

    @cached_property
    def is_right(self) -> Flags:
        return np.asarray(rank(self.probabilities, 1)[:, 0] == self.truth)

    @cached_property
    def metrics(self) -> dict[str, Metrics]:
        """For each view alone, and for all together."""
        if not self.known:
            return {}
        views = np.array([p.view or UNKNOWN_VIEW for photos, _ in self.known for p in photos])
        owners = np.array([at for at, (photos, _) in enumerate(self.known) for _ in photos])
        by_photo = np.vstack([verdict.by_photo for _, verdict in self.known])
        classifiers = {}
        for view in in_usual_order(views.tolist()):
            chosen = views == view
            name = f"{'backbone' if self.is_fitted else 'model'}/{view}"
            classifiers[name] = pool(
                by_photo[chosen], owners[chosen], views[chosen], len(self.known)
            )
        classifiers[ENSEMBLE_OF_ALL] = self.probabilities
        return {name: Predictions(rows, self.truth).metrics() for name, rows in classifiers.items()}

    @cached_property
    def trust(self) -> Trust:
        is_named = np.array([verdict.rank == "genus" for _, verdict in self.known], bool)
        novelty = [verdict.novelty for _, verdict in (*self.known, *self.unknown)]
        is_new = np.arange(len(novelty)) >= len(self.known)
        has_both = self.known and self.unknown and None not in novelty
        best = self.probabilities.max(axis=1)
        return Trust(
            known=self._answers(self.known),
            unknown=self._answers(self.unknown),
            precision=share(self.is_right[is_named]) if is_named.any() else None,
            coverage=share(is_named) if self.known else None,
            reliability=Reliability.of(best, self.is_right) if self.known else None,
            novelty_auroc=float(roc_auc_score(is_new, novelty)) if has_both else None,
        )

    def _answers(self, cases: list[Case]) -> Answers:
        said = [(photos[0], verdict.rank, verdict.name) for photos, verdict in cases]
        genera = [name == photo.genus for photo, rank, name in said if rank == "genus"]
        subfamilies = [
            name == self.taxonomy.subfamily_of.get(photo.genus, photo.subfamily.capitalize())
            for photo, rank, name in said
            if rank == "subfamily"
        ]
        return Answers(
            specimens=len(cases),
            genus=len(genera),
            genus_right=sum(genera),
            subfamily=len(subfamilies),
            subfamily_right=sum(subfamilies),
            none=len(cases) - len(genera) - len(subfamilies),
            views_disagree=sum("views-disagree" in verdict.flags for _, verdict in cases),
        )

    def mistakes(self) -> list[Case]:
        """The most confident first."""
        wrong = [case for case, right in zip(self.known, self.is_right, strict=True) if not right]
        return sorted(wrong, key=lambda case: -case[1].probabilities.max())
