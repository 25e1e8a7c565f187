"""What a workspace holds about a specimen. The API gives the same fields."""

from datetime import UTC, datetime
from typing import Literal, Self
from uuid import uuid4

from pydantic import BaseModel, Field

from antnet.identify.records import Record
from antnet.web.grouping import NamedPhoto
from antnet.web.places import Place


def new_id() -> str:
    return uuid4().hex


class KeptPhoto(NamedPhoto, frozen=True):
    id: str = Field(default_factory=new_id)
    file: str = Field(description="The workspace's copy, which is named by its sha256.")


class Decision(BaseModel, frozen=True):
    """What a person said, and what the model had said then."""

    kind: Literal["accepted", "corrected", "skipped"]
    genus: str | None
    at: str
    model: str
    model_answer: str | None
    model_genus: str | None
    model_probability: float | None

    @classmethod
    def on(cls, record: Record, genus: str | None) -> Self:
        likeliest = next(iter(record.candidates), None)
        is_agreed = likeliest and likeliest.genus == genus
        return cls(
            kind="skipped" if genus is None else "accepted" if is_agreed else "corrected",
            genus=genus,
            at=datetime.now(UTC).isoformat(timespec="seconds"),
            model=record.model,
            model_answer=record.answer.name,
            model_genus=likeliest.genus if likeliest else None,
            model_probability=round(likeliest.probability, 6) if likeliest else None,
        )


class Specimen(BaseModel, frozen=True):
    id: str = Field(default_factory=new_id)
    edition: int = Field(default=0, description="Counts the changes that people have made to it.")
    code: str
    photos: list[KeptPhoto]
    place: Place | None = None
    decision: Decision | None = None
    record: Record | None = Field(default=None, description="Null until the model has seen it.")

    @property
    def genus(self) -> str | None:
        """The genus that a person gave it."""
        return self.decision.genus if self.decision else None

    def decided(self, decision: Decision | None) -> Self:
        return self._edited(decision=decision)

    def placed(self, place: Place | None) -> Self:
        return self if place == self.place else self._edited(place=place, record=None)

    def regrouped(self, photos: list[KeptPhoto], code: str | None = None) -> Self:
        return self._edited(photos=photos, code=code or self.code, record=None)

    def _edited(self, **changes: object) -> Self:
        return self.model_copy(update={"edition": self.edition + 1, **changes})
