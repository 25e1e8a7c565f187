"""A judge, from what a model made of labelled photos that it did not train on."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from antnet.arrays import Flags, Floats, Integers
from antnet.decide.calibration import HeldOut, calibrate
from antnet.decide.judge import Judge, Verdict
from antnet.decide.references import References, unit_length
from antnet.decide.sightings import ScoreKind, Sightings
from antnet.decide.taxonomy import Taxonomy
from antnet.photos.photo import Photo, by_specimen
from antnet.photos.split import lottery, unit_numbers

MOST_REFERENCES_OF_A_GENUS = 200  # photos
_SPECIMENS_AT_ONCE = 512


@dataclass(frozen=True)
class Trial:
    """A row for each photo. No score comes from a model that had seen the photo's specimen."""

    photos: list[Photo]
    taxonomy: Taxonomy
    kind: ScoreKind
    scores: Floats
    scores_without_genus: Floats
    embeddings: Floats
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
        nearest, nearest_of_others = np.zeros((2, len(self.photos)))
        for chosen, similarities in self._similarities():
            nearest[chosen] = similarities.max(axis=1)
            similarities[self.labels[chosen, None] == self._references.labels] = -1
            nearest_of_others[chosen] = similarities.max(axis=1)
        fair = self.is_fair
        held = HeldOut(
            self.sightings.only(fair),
            self.labels[fair],
            nearest[fair],
            self.scores_without_genus[fair],
            nearest_of_others[fair],
        )
        return Judge(self.taxonomy, calibrate(held, self.taxonomy), self._references)

    def verdicts(self) -> list[Verdict]:
        """What the judge says of each specimen, when it is not among the references."""
        return [
            verdict
            for chosen, similarities in self._similarities()
            for verdict in self.judge.judge(self.sightings.only(chosen), similarities)
        ]

    def _similarities(self) -> Iterator[tuple[Flags, Floats]]:
        """Some specimens' photos at a time. A reference that is linked to a photo is far off."""
        units = np.array(unit_numbers(self.photos))
        for start in range(0, self.sightings.count, _SPECIMENS_AT_ONCE):
            chosen = self.sightings.specimens // _SPECIMENS_AT_ONCE == start // _SPECIMENS_AT_ONCE
            similarities = self._references.similarities(self.embeddings[chosen])
            similarities[units[chosen, None] == units[self._reference_rows]] = -1
            yield chosen, similarities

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
        embeddings = self.embeddings[rows]
        return References(
            specimens=[self.photos[row].specimen for row in rows],
            views=[self.photos[row].view for row in rows],
            labels=self.labels[rows],
            embeddings=unit_length(embeddings).astype(np.float16),
            jpegs=np.frombuffer(b"".join(jpegs), np.uint8),
            jpeg_ends=np.cumsum([len(jpeg) for jpeg in jpegs]),
        )
