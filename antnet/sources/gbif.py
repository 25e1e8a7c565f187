"""AntWeb's specimens through GBIF's occurrence search."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from antnet.console import counted, meter, say
from antnet.errors import AntnetError
from antnet.sources.client import Client, GoneError
from antnet.sources.filters import Filters
from antnet.sources.listing import Api, Page, Source, collection
from antnet.sources.records import Shot, Specimen, subfamily_in

PAGE_SIZE = 300
DEEPEST_RECORD = 100_000  # the search pages no further
PHOTOGRAPHED_ANTS = {
    "datasetKey": "13b70480-bd69-11dd-b15f-b8a03c50a862",
    "familyKey": "4342",
    "mediaType": "StillImage",
}


def gbif_source(base: str, filters: Filters) -> Source:
    def specimens(client: Client, workspace: Path) -> Iterator[Specimen]:
        api = Api(client, base, workspace, PAGE_SIZE)
        # The search takes a country's code. A name is matched in the results.
        country = {"country": filters.country.upper()} if len(filters.country) == 2 else {}
        for taxon in _taxa(api, filters.genera):
            yield from _search(api, PHOTOGRAPHED_ANTS | country | taxon)

    return collection({"source": "gbif"}, filters, specimens)


def _taxa(api: Api, genera: tuple[str, ...]) -> list[dict[str, str]]:
    """A query for each genus, or one for all ants."""
    try:
        return [{"genusKey": _genus_key(api, genus)} for genus in genera] or [{}]
    except GoneError:
        say("The server does not look up names, so all ants are listed and the genera picked out.")
        return [{}]


def _genus_key(api: Api, genus: str) -> str:
    query = {"name": genus, "rank": "GENUS", "family": "Formicidae"}
    name, key = api.ask(
        "species/match", query, lambda match: (match.get("genus"), match.get("genusKey"))
    )
    if name != genus or not key:
        hint = f"try {name!r}" if name and key else "check its spelling"
        raise AntnetError(f"GBIF files no ants under {genus}; {hint}.")
    return str(key)


def _search(api: Api, query: dict[str, str]) -> Iterator[Specimen]:
    def page_at(offset: str) -> Page:
        return api.page(
            "occurrence/search", query | {"offset": offset}, lambda reply: _read(reply, int(offset))
        )

    page = page_at("0")
    total, codes = page.total, set()
    if total > DEEPEST_RECORD - PAGE_SIZE:
        raise AntnetError(
            f"GBIF has {total:,} such specimens, which is more than its search can list; narrow "
            "it with --genus or --country, or use `antnet fetch archive`."
        )
    with meter("listing specimens", total) as progress:
        while True:
            yield from page.specimens
            codes |= {specimen.code for specimen in page.specimens}
            progress.advance(len(page.specimens))
            if page.following is None:
                break
            page = page_at(page.following)
    if len(codes) < total:  # the order of results can change between pages
        say(
            f"GBIF counted {counted(total, 'specimen')} and listed {len(codes):,}; "
            "`antnet fetch archive` gives them all."
        )


def _read(reply: Any, offset: int) -> Page:
    specimens = [_specimen(record) for record in reply["results"]]
    end = offset + len(specimens)
    is_last = reply["endOfRecords"] or not specimens or end > DEEPEST_RECORD - PAGE_SIZE
    return Page(specimens, None if is_last else str(end), int(reply.get("count") or 0))


def _specimen(record: Any) -> Specimen:
    return Specimen(
        code=record.get("catalogNumber") or record["key"],
        family=record.get("family"),
        subfamily=subfamily_in(record.get("higherClassification")),
        genus=record.get("genus"),
        species=record.get("specificEpithet"),
        country=record.get("country"),
        country_code=record.get("countryCode"),
        latitude=record.get("decimalLatitude"),
        longitude=record.get("decimalLongitude"),
        shots=[
            Shot(*map(medium.get, ("identifier", "creator", "license", "title")))
            for medium in record.get("media") or []
            if medium.get("type", "StillImage") == "StillImage"
        ],
    )
