"""What a listing says of a specimen, and the rows that it becomes. Listings are not trusted."""

import hashlib
import ntpath
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from antnet.photos.names import LABEL, VIEW_NAMES, read_name, tidy
from antnet.sources.addresses import antweb_photo, web_host

LONGEST_TEXT = 500
LONGEST_ADDRESS = 2000
LONGEST_NAME = 100

_ANTWEB_NAME = re.compile(r"(?P<stem>.+_(?P<shot>[a-z])_\d+)_(low|med|high|thumbview)\.jpg")


class RemotePhoto(NamedTuple):
    """A row of a fetched table."""

    path: str
    specimen: str
    view: str
    genus: str
    url: str
    split: str = ""
    subfamily: str = ""
    species: str = ""
    caste: str = ""
    country: str = ""
    latitude: float | None = None
    longitude: float | None = None
    photographer: str = ""
    licence: str = ""


class Shot(NamedTuple):
    """A photo as a listing gives it."""

    address: str
    photographer: str = ""
    licence: str = ""
    title: str = ""


@dataclass(slots=True)
class Specimen:
    """Takes a listing's values as they come, and holds them as a table can."""

    code: str
    family: str = ""
    subfamily: str = ""
    genus: str = ""
    species: str = ""
    caste: str = ""
    country: str = ""
    country_code: str = ""
    latitude: Any = None
    longitude: Any = None
    shots: list[Shot] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.code = one_line(self.code).lower()
        self.family = one_line(self.family).capitalize()
        subfamily = one_line(self.subfamily).capitalize()
        self.subfamily = subfamily if re.fullmatch("[A-Z][a-z]+inae", subfamily) else ""
        self.genus = one_line(self.genus).capitalize()
        self.species = one_line(self.species)
        self.caste = one_line(self.caste).lower()
        self.country = one_line(self.country)
        self.country_code = one_line(self.country_code)
        self.latitude, self.longitude = _place(self.latitude, self.longitude)
        self.shots = [Shot(*shot) for shot in self.shots]

    def photos(self) -> list[RemotePhoto]:
        """Its photos, without those of labels."""
        found: dict[str, RemotePhoto] = {}
        for shot in self.shots:
            if located := _locate(shot):
                name, view, address = located
                path = "/".join(map(safe_name, (self.genus, self.code, name)))
                photo = RemotePhoto(
                    *(path, self.code, view, self.genus, address),
                    subfamily=self.subfamily,
                    species=self.species,
                    caste=self.caste,
                    country=self.country or self.country_code,
                    latitude=self.latitude,
                    longitude=self.longitude,
                    photographer=one_line(shot.photographer),
                    licence=one_line(shot.licence),
                )
                found.setdefault(path, photo)
        return [found[path] for path in sorted(found)]


def one_line(value: object) -> str:
    """Any value of a listing, as short and tidy text."""
    return "" if value is None else tidy(str(value)[:LONGEST_TEXT])


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def safe_name(name: str) -> str:
    """One file name, on any system. A name that has to change stays distinct from all others."""
    safe = re.sub(r"[^A-Za-z0-9()._-]", "_", name)[-LONGEST_NAME:].strip(".")
    if safe and safe == name and not ntpath.isreserved(name):
        return name
    return f"{short_hash(name)}_{safe}"


def subfamily_in(classification: object) -> str:
    """The subfamily in Darwin Core's `higherClassification`."""
    match = re.search(r"\b[a-z]+inae\b", one_line(classification), re.IGNORECASE)
    return match[0] if match else ""


def _place(latitude: Any, longitude: Any) -> tuple[float, float] | tuple[None, None]:
    try:
        north, east = float(latitude), float(longitude)
    except TypeError, ValueError, OverflowError:
        return None, None
    return (north, east) if abs(north) <= 90 and abs(east) <= 180 else (None, None)


def _locate(shot: Shot) -> tuple[str, str, str] | None:
    """The file name, view and address of a photo that is worth fetching."""
    address = str(shot.address).strip()
    host = web_host(address)
    if not host or not address.isprintable() or len(address) > LONGEST_ADDRESS:
        return None
    *_, folder, name = map(unquote, f"/{urlsplit(address).path}".split("/"))
    if match := _ANTWEB_NAME.fullmatch(name.lower()):
        view = VIEW_NAMES.get(match["shot"], LABEL)  # an unknown shot may not show the ant either
        if f".{host}".endswith(".antweb.org"):
            # The other sizes can be smaller than a net's input, and `www` turns scripts away.
            name = f"{name[: match.end('stem')]}_high.jpg"
            address = antweb_photo(folder, name)
    else:
        is_label = re.search(r"\blabels?\b", one_line(shot.title), re.IGNORECASE)
        view = LABEL if is_label else read_name(Path(safe_name(name)))[1]
        # Other collections may give every photo the same name.
        suffix = re.search(r"\.(jpe?g|png|tiff?)$", name.lower())
        name = short_hash(address) + (suffix[0] if suffix else ".jpg")
    return None if view == LABEL else (name, view, address)
