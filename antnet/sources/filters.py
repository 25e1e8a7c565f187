"""Which of a collection's specimens are fetched."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from antnet.photos.split import lottery
from antnet.sources.records import RemotePhoto, Specimen

STANDARD_VIEWS = {"head", "dorsal", "profile"}


def is_genus(name: str) -> bool:
    """AntWeb puts a subfamily, a family or `indet` where the genus is unknown."""
    return (
        re.fullmatch("[A-Z][a-z]+", name) is not None
        and not name.endswith(("inae", "idae"))
        and name not in {"Indet", "Undet"}
    )


@dataclass(frozen=True)
class Filters:
    """What is empty does not filter."""

    genera: tuple[str, ...] = ()
    caste: str = ""
    country: str = ""
    max_per_genus: int | None = None

    def admit(self, specimen: Specimen) -> bool:
        places = {"", specimen.country.casefold(), specimen.country_code.casefold()}
        return (
            bool(specimen.code)
            and specimen.family == "Formicidae"
            and is_genus(specimen.genus)
            and (not self.genera or specimen.genus in self.genera)
            and self.caste in {"", specimen.caste}
            and self.country.casefold() in places
        )

    def choose(self, specimens: Iterable[Specimen]) -> list[RemotePhoto]:
        """The photos of those admitted, each code once. The cap favours those with all views."""
        by_code: dict[str, list[RemotePhoto]] = {}
        for specimen in filter(self.admit, specimens):
            if specimen.code not in by_code and (photos := specimen.photos()):
                by_code[specimen.code] = photos
        by_genus = defaultdict(list)
        for photos in sorted(by_code.values(), key=_rank):
            by_genus[photos[0].genus].append(photos)
        chosen = (photos for ranked in by_genus.values() for photos in ranked[: self.max_per_genus])
        return sorted((photo for photos in chosen for photo in photos), key=lambda row: row.path)


def _rank(photos: list[RemotePhoto]) -> tuple[int, bytes]:
    """Neighbouring codes are often nestmates, so equals go by lot and not by code."""
    lacking = STANDARD_VIEWS.difference(photo.view for photo in photos)
    return len(lacking), lottery(0, photos[0].specimen)
