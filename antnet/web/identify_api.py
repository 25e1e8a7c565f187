"""The part of the API that keeps nothing: the model, and its answers."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, File, Form, Query, Response, UploadFile
from pydantic import BaseModel, Field

from antnet import __version__
from antnet.errors import AntnetError
from antnet.identify.identifier import Question
from antnet.identify.records import FLAG_WORDS, Record
from antnet.photos.decode import MOST_PIXELS
from antnet.photos.photo import USUAL_VIEWS, in_usual_order
from antnet.web.grouping import group_names
from antnet.web.limits import MOST_DROPPED_FILES, MOST_REQUEST_BYTES, MOST_REQUEST_FILES
from antnet.web.places import at_place, typed_place
from antnet.web.scorer import Scorer, Unread
from antnet.web.workspace import MissingError

Degrees = Annotated[str, Form(description="Decimal degrees, for all of the specimens.")]


class Jpeg(Response):
    media_type = "image/jpeg"


class Limits(BaseModel):
    request_bytes: int = MOST_REQUEST_BYTES
    request_files: int = MOST_REQUEST_FILES
    dropped_files: int = MOST_DROPPED_FILES
    photo_pixels: int = MOST_PIXELS


class About(BaseModel):
    name: str
    antnet: str = __version__
    genera: list[str]
    views: list[str] = Field(description="Those that the model was trained on.")
    all_views: list[str] = Field(description="Those that a photo may be given on the page.")
    is_synthetic: bool
    uses_places: bool = Field(description="Whether the server has a GEO.")
    precision: float
    checklist: list[str] | None
    flags: dict[str, str] = Field(description="Each flag of a record, in words.")
    limits: Limits = Limits()


def identify_api(scorer: Scorer, question: Question, is_synthetic: bool) -> APIRouter:
    api, identifier = APIRouter(prefix="/api", tags=["Identifying"]), scorer.identifier

    @api.post("/identify")
    async def identify(
        photos: Annotated[list[UploadFile], File(description="Names give specimens and views.")],
        latitude: Degrees = "",
        longitude: Degrees = "",
        top: Annotated[int, Query(ge=1, description="How many genera to list.")] = question.top,
        precision: Annotated[
            float, Query(description="How often an answer must be right.")
        ] = question.precision,
    ) -> list[Record]:
        """A record for each specimen, as from `antnet identify --format json`."""
        asked = replace(question, top=top, precision=precision)
        if (place := typed_place(latitude, longitude)) and not identifier.prior:
            raise AntnetError("This server cannot use a place; leave it out, or serve with --geo.")
        specimens: dict[str, list[Unread]] = {}
        for number, photo in group_names([file.filename or "" for file in photos]).items():
            unread = at_place(photo, place), photos[number].file.read
            specimens.setdefault(photo.specimen, []).append(unread)
        if not specimens:
            raise AntnetError("Those are photos of labels; give photos of the specimens.")
        return await scorer.identify(specimens.values(), asked)

    @api.get("/model")
    async def model() -> About:
        """What the model knows, and the server's settings and limits."""
        return About(
            name=identifier.name,
            genera=identifier.labels,
            views=identifier.views,
            all_views=in_usual_order([*USUAL_VIEWS, *identifier.views]),
            is_synthetic=is_synthetic,
            uses_places=identifier.prior is not None,
            precision=question.precision,
            checklist=None if question.checklist is None else [*question.checklist],
            flags={str(flag): words for flag, words in FLAG_WORDS.items()},
        )

    @api.get("/references/{number}", response_class=Jpeg)
    async def reference_photo(number: int) -> Jpeg:
        """A small picture of a record's `nearest[].photo`."""
        try:
            return Jpeg(identifier.reference_photo(number))
        except AntnetError as error:
            raise MissingError(str(error)) from None

    return api
