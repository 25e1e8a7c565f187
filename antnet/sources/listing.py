"""Listing a source's photos once, however often the listing is interrupted."""

import json
import shutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from antnet.console import say, some_of
from antnet.errors import AntnetError
from antnet.files.atomic import read_json, write_text
from antnet.photos.table import TABLE_NAME
from antnet.sources.client import MEGABYTE, Client
from antnet.sources.filters import Filters
from antnet.sources.records import RemotePhoto, Specimen, short_hash

LARGEST_REPLY = 64 * MEGABYTE
_PAGES = "pages"

type Tables = dict[str, list[RemotePhoto]]


@dataclass(frozen=True)
class Source:
    identity: dict[str, Any]  # all that decides which photos are listed
    list_tables: Callable[[Client, Path], Tables]  # may keep its own files in that folder


@dataclass(frozen=True)
class Page:
    specimens: list[Specimen]
    following: str | None  # where the next page starts
    total: int = 0


@dataclass(frozen=True)
class Api:
    """A JSON API whose pages are kept, so that no quota is spent twice."""

    client: Client
    base: str
    workspace: Path
    page_size: int
    key: str = ""

    def ask[T](self, route: str, query: Mapping[str, str], read: Callable[[Any], T]) -> T:
        address = f"{self.base.rstrip('/')}/{route}"
        content = self.client.get(address, LARGEST_REPLY, query, self.key)
        try:
            return read(json.loads(content))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise AntnetError(
                f"{address} did not answer as the API should; check the address, or try later."
            ) from error

    def page(self, route: str, query: Mapping[str, str], read: Callable[[Any], Page]) -> Page:
        kept = _remembered(
            self.workspace / _PAGES,
            [route, query],
            lambda: asdict(self.ask(route, {**query, "limit": str(self.page_size)}, read)),
        )
        specimens = [Specimen(**fields) for fields in kept.pop("specimens")]
        return Page(specimens, **kept)


def collection(
    origin: dict[str, str],
    filters: Filters,
    specimens: Callable[[Client, Path], Iterable[Specimen]],
) -> Source:
    """A source that changes from day to day. A folder keeps the listing that it first got."""
    identity = {**origin, **asdict(filters), "genera": [*filters.genera]}
    identity["country"] = filters.country.casefold()

    def list_anew(client: Client, workspace: Path) -> list[RemotePhoto]:
        photos = filters.choose(specimens(client, workspace))
        if not photos:
            shutil.rmtree(workspace / _PAGES, ignore_errors=True)
            raise AntnetError(
                "No photo of an identified ant matches; check the source, and the spelling of "
                "--genus and --country."
            )
        if absent := set(filters.genera).difference(photo.genus for photo in photos):
            say(f"No photos of {some_of(sorted(absent))} match.")
        return photos

    def list_tables(client: Client, folder: Path) -> Tables:
        workspace = folder / "listing"
        rows = _remembered(folder, identity, lambda: list_anew(client, workspace))
        shutil.rmtree(workspace, ignore_errors=True)
        return {TABLE_NAME: [RemotePhoto(*row) for row in rows]}

    return Source(identity, list_tables)


def _remembered(folder: Path, question: object, answer: Callable[[], Any]) -> Any:
    path = folder / f"{short_hash(json.dumps(question, sort_keys=True))}.json"
    if path.exists():
        return read_json(path)
    value = answer()
    write_text(path, json.dumps(value))
    return value
