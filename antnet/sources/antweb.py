"""AntWeb's API, version 4. It has daily quotas, so as little as possible is asked."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from antnet.console import counted, say, track
from antnet.errors import AntnetError
from antnet.sources.client import Client
from antnet.sources.filters import Filters
from antnet.sources.listing import Api, Page, Source, collection
from antnet.sources.records import Shot, Specimen

PAGE_SIZE = 500
PAGE_SIZE_WITHOUT_KEY = 25


def antweb_source(base: str, key: str, filters: Filters) -> Source:
    if not re.fullmatch(r"[!-~]*", key):
        raise AntnetError("ANTWEB_API_KEY holds spaces or odd characters; copy the key again.")
    if len(filters.country) == 2:
        raise AntnetError("AntWeb's API knows countries by name; give one such as Madagascar.")

    def specimens(client: Client, workspace: Path) -> Iterator[Specimen]:
        if not key:
            say(
                "Without a key, AntWeb answers 50 requests a day. Get a free one at "
                "https://www.antweb.org/apiKey.do, and set ANTWEB_API_KEY."
            )
        api = Api(client, base, workspace, PAGE_SIZE if key else PAGE_SIZE_WITHOUT_KEY, key)
        for genus in filters.genera or [""]:
            yield from _with_photos(api, genus, filters)

    return collection({"source": "antweb"}, filters, specimens)


def _with_photos(api: Api, genus: str, filters: Filters) -> Iterator[Specimen]:
    """Specimens in the order of their codes, up to the cap. An empty `genus` means all."""
    # The photos of a whole genus take few requests, but would waste records on the unwanted.
    wants_whole_genera = not (filters.caste or filters.country or filters.max_per_genus)
    shots_in = cache(lambda name: _shots(api, "taxaImages", {"genus": name.lower()}))
    taken = Counter[str]()
    for specimen in _specimens(api, genus, filters):
        if not filters.admit(specimen) or taken[specimen.genus] == filters.max_per_genus:
            continue
        shots = shots_in(specimen.genus) if wants_whole_genera else {}
        if specimen.code not in shots:
            shots = _shots(api, "images", {"specimenCode": specimen.code})
        specimen.shots = shots.get(specimen.code, [])
        if specimen.photos():
            taken[specimen.genus] += 1
            yield specimen
        if taken[genus] == filters.max_per_genus:
            return


def _specimens(api: Api, genus: str, filters: Filters) -> Iterator[Specimen]:
    # Names are case-sensitive. One with capitals is taken as typed: Antigua and Barbuda.
    country = filters.country.title() if filters.country.islower() else filters.country
    asked = {"genus": genus, "caste": filters.caste, "country": country}
    query = {"hasImage": "true", "fossil": "false"} | {k: v for k, v in asked.items() if v}
    total = api.page("specimens", query, _read_specimens).total
    say(f"Listing {counted(total, 'specimen') if total else 'specimens'} of {genus or 'ants'}.")
    listed = _pages(api, "specimens", query, "afterCode", lambda _, reply: _read_specimens(reply))
    return track(listed, "listing specimens", total) if total else listed


def _shots(api: Api, route: str, query: dict[str, str]) -> dict[str, list[Shot]]:
    """Pages count photos, so a specimen can be on two."""
    shots = defaultdict[str, list[Shot]](list)
    for specimen in _pages(api, route, query, "offset", partial(_read_shots, api.page_size)):
        shots[specimen.code] += specimen.shots
    return shots


def _pages(
    api: Api, route: str, query: dict[str, str], cursor: str, read: Callable[[str, Any], Page]
) -> Iterator[Specimen]:
    start, starts = "", set[str]()
    previous: list[Specimen] = []

    def read_new(reply: Any) -> Page:
        """Refuse a repeated page before it is kept."""
        page = read(start, reply)
        if page.following in starts or (previous and page.specimens == previous):
            raise AntnetError(f"{api.base} gives the same page again; check the address.")
        return page

    while True:
        starts.add(start)
        page = api.page(route, query | {cursor: start} if start else query, read_new)
        yield from page.specimens
        if page.following is None:
            return
        start, previous = page.following, page.specimens


def _read_specimens(reply: Any) -> Page:
    specimens = [
        Specimen(
            code=record["specimenCode"],
            family=record.get("family") or "Formicidae",  # the route gives ants alone by default
            subfamily=record.get("subfamily"),
            genus=record.get("genus"),
            species=record.get("species"),
            caste=record.get("caste"),
            country=record.get("country"),
            latitude=record.get("decimalLatitude"),
            longitude=record.get("decimalLongitude"),
        )
        for record in reply["specimens"]
        if not record.get("fossil") and record.get("antImageCount") != 0
    ]
    about = reply["metaData"]
    is_last = about.get("complete") or not reply["specimens"]
    following = None if is_last else str(about["nextAfterCode"])
    return Page(specimens, following, int(about.get("total") or 0))


def _read_shots(page_size: int, offset: str, reply: Any) -> Page:
    if "taxaImages" in reply:
        entries = [entry for taxon in reply["taxaImages"] for entry in taxon["specimen"]]
    else:
        entries = reply["images"]
    specimens = [
        Specimen(entry["specimenCode"], shots=[*map(_shot, entry["images"])]) for entry in entries
    ]
    # These routes have no flag for the end. It is a short page that the server did not cut.
    count, about = sum(len(specimen.shots) for specimen in specimens), reply["metaData"]
    is_short = count < min(page_size, int(about.get("limit") or page_size))
    is_last = not count or (is_short and not about.get("limitNotice"))
    return Page(specimens, None if is_last else str(int(offset or 0) + count))


def _shot(image: Any) -> Shot:
    addresses = image.get("urls") or image.get("urls:") or [""]  # the API uses both spellings
    return Shot(max(addresses, key=lambda address: address.endswith("_high.jpg")))
