"""What antnet says about one specimen. `dataclasses.asdict` gives the JSON form."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class PhotoRecord:
    path: str
    view: str | None
    error: str | None  # why the photo was left out


@dataclass(frozen=True)
class Candidate:
    genus: str
    probability: float


@dataclass(frozen=True)
class Answer:
    rank: Literal["genus", "subfamily", "none"]
    name: str | None


@dataclass(frozen=True)
class Record:
    specimen: str
    photos: list[PhotoRecord]
    candidates: list[Candidate]  # likeliest first
    answer: Answer
    novelty: float | None = None

    @property
    def errors(self) -> list[str]:
        return [f"{photo.path}: {photo.error}" for photo in self.photos if photo.error]
