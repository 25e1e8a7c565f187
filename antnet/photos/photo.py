"""A photo, and what is known of its specimen."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

SPLITS = ("train", "val", "test")
USUAL_VIEWS = ("head", "dorsal", "profile", "ventral")  # in the order of the paper's tables


@dataclass(frozen=True, slots=True)
class Photo:
    """Text that is not known is empty."""

    path: Path
    specimen: str
    view: str = ""
    genus: str = ""
    subfamily: str = ""
    split: str = ""
    group: str = ""
    latitude: float | None = None
    longitude: float | None = None
    sha256: str = ""


def by_specimen(photos: Iterable[Photo]) -> dict[str, list[Photo]]:
    specimens: dict[str, list[Photo]] = {}
    for photo in photos:
        specimens.setdefault(photo.specimen, []).append(photo)
    return specimens


def place_of(photos: Iterable[Photo]) -> tuple[float, float] | None:
    """A specimen's latitude and longitude. Many tables have 0, 0 for none."""
    for photo in photos:
        place = photo.latitude, photo.longitude
        if place[0] is not None and place[1] is not None and any(place):
            return place[0], place[1]
    return None


def specimens_by_genus(photos: Iterable[Photo]) -> Counter[str]:
    return Counter(shots[0].genus for shots in by_specimen(photos).values())


def knows_view(trained_on: list[str], view: str) -> bool:
    """A photo of no named view may be of any, and so may those of a model that names none."""
    return not view or not trained_on or view in trained_on


def in_usual_order(views: Iterable[str]) -> list[str]:
    views = set(views)
    return [view for view in USUAL_VIEWS if view in views] + sorted(views.difference(USUAL_VIEWS))
