"""Where a specimen was collected: typed, or in a table."""

import io
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field

from antnet.errors import AntnetError
from antnet.files.coordinates import COORDINATE_ALIASES, coordinates_of
from antnet.files.tables import Row, rows_of
from antnet.photos.names import tidy
from antnet.photos.photo import Photo, place_of

_ALIASES = COORDINATE_ALIASES | {"catalognumber": "specimen"}


class Place(BaseModel, frozen=True):
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)

    @classmethod
    def of(cls, photos: Iterable[Photo]) -> Self | None:
        """The place that the command takes from a specimen's photos."""
        found = place_of(photos)
        return cls(latitude=found[0], longitude=found[1]) if found else None


def at_place(photo: Photo, place: Place | None) -> Photo:
    return replace(photo, latitude=place.latitude, longitude=place.longitude) if place else photo


class _Typed(Row):
    """A request's fields, which are read like a table's cells."""

    def error(self, fault: str) -> AntnetError:
        return AntnetError(f"That is no place: {fault}.")


def typed_place(latitude: str, longitude: str) -> Place | None:
    """None if both are empty."""
    cells = {"latitude": latitude.strip(), "longitude": longitude.strip()}
    row = _Typed(Path(), 0, cells)
    if any(cells.values()) and not coordinates_of(row):
        raise row.error("it needs both a latitude and a longitude")
    return _place_in(row)


def places_in_table(name: str, text: str) -> dict[str, Place]:
    """By specimen. A row without a code, or without a place, is passed over."""
    lines = io.StringIO(text.removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}"), newline=None)
    places: dict[str, Place] = {}
    for row in rows_of(Path(name), lines, ["specimen", "latitude", "longitude"], aliases=_ALIASES):
        code, place = tidy(row["specimen"]), _place_in(row)
        if code and place and places.setdefault(code, place) != place:
            raise row.error(f"{code} has another place in an earlier row")
    return places


def _place_in(row: Row) -> Place | None:
    latitude, longitude = coordinates_of(row) or (None, None)
    return Place.of([Photo(Path(), "", latitude=latitude, longitude=longitude)])
