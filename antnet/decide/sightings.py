"""What a model made of the photos of some specimens."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from antnet.arrays import Flags, Floats, Integers
from antnet.decide.fusion import fuse, pool

UNKNOWN_VIEW = "unknown"

# A run's scores are sums of probabilities. A fitted model's are logits, in a unit of their own.
type ScoreKind = Literal["probabilities", "logits"]


@dataclass(frozen=True)
class Sightings:
    """A row for each photo. The specimens are numbered from 0, and each has a photo."""

    scores: Floats
    kind: ScoreKind
    specimens: Integers
    views: list[str]

    @property
    def count(self) -> int:
        return int(self.specimens.max(initial=-1)) + 1

    @cached_property
    def evidence(self) -> Floats:
        """Each specimen's logits, before calibration. They rank the genera."""
        if self.kind == "logits":
            return self.mean_of(self.scores)
        fused = fuse(self.scores, self.specimens, self.views, self.count)
        return np.log(fused.clip(min=np.finfo(np.float64).tiny))

    @cached_property
    def rows(self) -> list[list[int]]:
        """The photos of each specimen."""
        rows: list[list[int]] = [[] for _ in range(self.count)]
        for row, specimen in enumerate(self.specimens):
            rows[specimen].append(row)
        return rows

    @cached_property
    def view_sets(self) -> list[frozenset[str]]:
        return [frozenset(self.views[row] or UNKNOWN_VIEW for row in rows) for rows in self.rows]

    def mean_of(self, values: Floats) -> Floats:
        """From a row for each photo to one for each specimen."""
        return pool(values, self.specimens, self.views, self.count)

    def only(self, chosen: Flags) -> Sightings:
        """Those photos. Their specimens keep their order."""
        specimens = np.unique(self.specimens[chosen], return_inverse=True)[1]
        views = [view for view, is_chosen in zip(self.views, chosen, strict=True) if is_chosen]
        return Sightings(self.scores[chosen], self.kind, specimens, views)

    def one_by_one(self) -> Sightings:
        """Each photo as a specimen of its own."""
        return Sightings(self.scores, self.kind, np.arange(len(self.scores)), self.views)
