"""A judge, from what a model made of labelled photos that it did not train on."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from antnet.arrays import Flags, Floats, Integers
from antnet.decide.calibration import HeldOut, calibrate
from antnet.decide.judge import Judge, Verdict
from antnet.decide.references import Likeness, References, unit_length
from antnet.decide.sightings import ScoreKind, Sightings
from antnet.decide.taxonomy import Taxonomy
from antnet.photos.photo import Photo, by_specimen
from antnet.photos.split import lottery, unit_numbers

MOST_REFERENCES_OF_A_GENUS = 200  # photos
_PHOTOS_AT_ONCE = 512


@dataclass(frozen=True)
class Trial:
    """A row for each photo. No score comes from a model that had seen the photo's specimen."""

    photos: list[Photo]
    taxonomy: Taxonomy
    kind: ScoreKind
    scores: Floats
    scores_without_genus: Floats
    embeddings: Floats
    reference_embeddings: Floats  # what to keep of a photo that becomes a reference
    is_fair: Flags  # the model had seen the photo's genus
    thumbnail: Callable[[int], bytes]

    @cached_property
    def labels(self) -> Integers:
        numbers = {genus: number for number, genus in enumerate(self.taxonomy.genera)}
        return np.array([numbers[photo.genus] for photo in self.photos])

    @cached_property
    def sightings(self) -> Sightings:
        numbers = {code: number for number, code in enumerate(by_specimen(self.photos))}
        specimens = np.array([numbers[photo.specimen] for photo in self.photos])
        return Sightings(self.scores, self.kind, specimens, [photo.view for photo in self.photos])

    @cached_property
    def judge(self) -> Judge:
        fair, seen = self.is_fair, self.sightings.only(self.is_fair)
        known, unknown = self._likeness, self._compare(hiding_genus=True)
        calibration = calibrate(
            HeldOut(seen, known.distance[fair], known.explained[fair]),
            HeldOut(
                replace(seen, scores=self.scores_without_genus[fair]),
                unknown.distance[fair],
                unknown.explained[fair],
            ),
            self.labels[fair],
            self.taxonomy,
        )
        return Judge(self.taxonomy, calibration, self._references)

    def verdicts(self) -> list[Verdict]:
        """What the judge says of each specimen, when it is not among the references."""
        return self.judge.judge(self.sightings, self._likeness)

    @cached_property
    def _likeness(self) -> Likeness:
        return self._compare(hiding_genus=False)

    def _compare(self, *, hiding_genus: bool) -> Likeness:
        """A photo never sees the references that are linked to it."""
        units, parts = np.array(unit_numbers(self.photos)), []
        for start in range(0, len(units), _PHOTOS_AT_ONCE):
            rows = slice(start, start + _PHOTOS_AT_ONCE)
            hidden = units[rows, None] == units[self._reference_rows]
            if hiding_genus:
                hidden |= self.labels[rows, None] == self._references.labels
            parts.append(vars(self._references.compare(self.embeddings[rows], hidden)).values())
        return Likeness(*map(np.concatenate, zip(*parts, strict=True)))

    @cached_property
    def _reference_rows(self) -> list[int]:
        taken, rows = Counter[str](), []
        for row, photo in sorted(enumerate(self.photos), key=lambda r: lottery(0, r[1].specimen)):
            taken[photo.genus] += 1
            if taken[photo.genus] <= MOST_REFERENCES_OF_A_GENUS:
                rows.append(row)
        return sorted(rows)

    @cached_property
    def _references(self) -> References:
        rows = self._reference_rows
        jpegs = [self.thumbnail(row) for row in rows]
        embeddings = self.reference_embeddings[rows]
        return References(
            specimens=[self.photos[row].specimen for row in rows],
            views=[self.photos[row].view for row in rows],
            labels=self.labels[rows],
            embeddings=unit_length(embeddings).astype(np.float16),
            jpegs=np.frombuffer(b"".join(jpegs), np.uint8),
            jpeg_ends=np.cumsum([len(jpeg) for jpeg in jpegs]),
        )
