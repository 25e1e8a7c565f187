"""The labelled photos that a model keeps, to compare new ones with and to show."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from antnet.arrays import Floats, Integers, Pixels


@dataclass(frozen=True)
class References:
    """A row for each photo."""

    specimens: list[str]
    views: list[str]
    labels: Integers
    embeddings: Floats
    jpegs: Pixels  # their thumbnails' files, end to end
    jpeg_ends: Integers

    @cached_property
    def _directions(self) -> Floats:
        return unit_length(self.embeddings)

    def similarities(self, embeddings: Floats) -> Floats:
        """The cosine between each embedding and each reference's."""
        return unit_length(embeddings) @ self._directions.T

    def nearest(self, similarities: Floats, count: int) -> list[tuple[int, float]]:
        """Given one specimen's rows of `similarities`, the closest photo of `count` specimens."""
        closest = similarities.max(axis=0)
        found: dict[str, tuple[int, float]] = {}
        for row in np.argsort(-closest, kind="stable"):
            found.setdefault(self.specimens[row], (int(row), float(closest[row])))
            if len(found) == count:
                break
        return list(found.values())

    def thumbnail(self, row: int) -> bytes:
        return self.jpegs[self.jpeg_ends[row - 1] if row else 0 : self.jpeg_ends[row]].tobytes()


def unit_length(rows: Floats) -> Floats:
    rows = rows.astype(np.float32)
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12))
