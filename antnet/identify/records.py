"""What antnet says about one specimen. `dataclasses.asdict` gives the JSON form."""

import json
from dataclasses import dataclass
from typing import Self

from antnet.decide.judge import Flag, Rank

FLAG_WORDS: dict[Flag, str] = {
    "foreign": "unlike any photo that the model knows",
    "novel": "may be of a genus that the model does not know",
    "views-disagree": "the photos disagree, and may be of two specimens",
    "off-checklist": "looks like a genus that is not on the checklist",
    "out-of-range": "looks like a genus that is seldom recorded near this place",
    "uncalibrated": "the model is not calibrated",
}


@dataclass(frozen=True)
class Candidate:
    genus: str
    probability: float


@dataclass(frozen=True)
class PhotoRecord:
    path: str
    view: str | None
    error: str | None  # why the photo was left out
    candidate: Candidate | None = None  # the likeliest genus, by this photo alone
    embedding: list[float] | None = None
    heat_map: str | None = None  # its file


@dataclass(frozen=True)
class Answer:
    rank: Rank
    name: str | None


@dataclass(frozen=True)
class Reference:
    """A labelled specimen that looks alike. `Identifier.reference_photo` takes its `photo`."""

    specimen: str
    genus: str
    view: str | None
    similarity: float
    photo: int


@dataclass(frozen=True)
class Record:
    specimen: str
    photos: list[PhotoRecord]
    candidates: list[Candidate]  # likeliest first
    answer: Answer
    novelty: float | None
    flags: list[Flag]
    nearest: list[Reference]
    model: str  # its folder's name, `@`, and the start of its fingerprint
    antnet: str  # the version
    candidates_without_place: list[Candidate] | None = None  # where a GEO has weighed them

    @property
    def errors(self) -> list[str]:
        return [f"{photo.path}: {photo.error}" for photo in self.photos if photo.error]

    def as_json(self) -> str:
        return json.dumps(self, default=vars, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        photos = [
            PhotoRecord(**photo | {"candidate": (c := photo["candidate"]) and Candidate(**c)})
            for photo in fields["photos"]
        ]
        without_place = fields.get("candidates_without_place")
        nested = {
            "candidates_without_place": without_place and [Candidate(**c) for c in without_place],
            "photos": photos,
            "candidates": [Candidate(**each) for each in fields["candidates"]],
            "answer": Answer(**fields["answer"]),
            "nearest": [Reference(**each) for each in fields["nearest"]],
        }
        return cls(**fields | nested)
