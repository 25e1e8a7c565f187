"""The labelled photos that a model keeps, to compare new ones with and to show."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from antnet.arrays import Flags, Floats, Integers, Pixels
from antnet.decide.fusion import normalised

NEIGHBOURS = 32
_PENALTY = 0.1  # on the neighbours' weights


@dataclass(frozen=True)
class Likeness:
    """How some photos compare with the references: a row for each."""

    distance: Floats  # to the nearest: 1 less the cosine
    # The rest is about how a photo departs from the average reference of its view.
    neighbours: Integers  # the references that depart most like it
    similarities: Floats  # the cosine with each of them
    explained: Floats  # the share of its departure that a blend of theirs gives


@dataclass(frozen=True)
class References:
    """A row for each photo."""

    specimens: list[str]
    views: list[str]
    labels: Integers
    embeddings: Floats
    jpegs: Pixels  # their thumbnails' files, end to end
    jpeg_ends: Integers

    def compare(self, embeddings: Floats, hidden: Flags | None = None) -> Likeness:
        """`hidden` says, for each photo and each reference, to act as if that were not there."""
        photos, kept = unit_length(embeddings), self._directions
        cosines = photos @ kept.T
        if hidden is not None:
            cosines[hidden] = -1
        views = self._view_numbers[cosines.argmax(axis=1)]  # also for a photo that names none
        members, centres, along, lengths = (each[views] for each in self._by_view)
        alike = (cosines - along - ((photos - centres) * centres).sum(axis=1)[:, None]) / lengths
        if hidden is not None:
            alike[hidden] = -np.inf
            centres = normalised((members & ~hidden).astype(np.float32)) @ kept
        neighbours = np.argsort(-alike, axis=1, kind="stable")[:, :NEIGHBOURS]

        similarities, explained = [], []
        for row, (rows, centre) in enumerate(zip(neighbours, centres, strict=True)):
            theirs = unit_length(kept[rows] - centre) * np.isfinite(alike[row, rows, None])
            shared = theirs @ unit_length(photos[[row]] - centre)[0]
            blend = np.linalg.solve(theirs @ theirs.T + _PENALTY * np.eye(len(rows)), shared)
            similarities.append(shared)
            explained.append(np.sqrt(blend @ shared))
        distance = 1 - cosines.max(axis=1).astype(float)
        return Likeness(distance, neighbours, np.array(similarities), np.array(explained))

    def nearest(self, likeness: Likeness, photos: list[int], count: int) -> list[tuple[int, float]]:
        """The closest photo, and its similarity, of the `count` specimens closest to those."""
        rows, similarities = likeness.neighbours[photos].flat, likeness.similarities[photos].ravel()
        found: dict[str, tuple[int, float]] = {}
        # A specimen that is itself a reference ties with itself, but for rounding.
        for at in np.argsort(-similarities.clip(max=0.9999), kind="stable"):
            found.setdefault(self.specimens[rows[at]], (int(rows[at]), float(similarities[at])))
            if len(found) == count:
                break
        return list(found.values())

    def thumbnail(self, row: int) -> bytes:
        return self.jpegs[self.jpeg_ends[row - 1] if row else 0 : self.jpeg_ends[row]].tobytes()

    @cached_property
    def _directions(self) -> Floats:
        return unit_length(self.embeddings)

    @cached_property
    def _view_numbers(self) -> Integers:
        return np.unique(self.views, return_inverse=True)[1]

    @cached_property
    def _by_view(self) -> tuple[Flags, Floats, Floats, Floats]:
        """A view's references, their centre, and each one's product with and distance from it."""
        members = np.unique(self._view_numbers)[:, None] == self._view_numbers
        centres = normalised(members.astype(np.float32)) @ self._directions
        along = centres @ self._directions.T
        squares = 1 - 2 * along + (centres**2).sum(axis=1, keepdims=True)
        return members, centres, along, np.sqrt(np.maximum(squares, 1e-6))


def unit_length(rows: Floats) -> Floats:
    rows = rows.astype(np.float32)
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12))
