"""The authors' own split, from the lists that their crawler left."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from antnet.console import say
from antnet.errors import AntnetError
from antnet.files.atomic import write_bytes
from antnet.photos.names import VIEW_NAMES
from antnet.photos.photo import SPLITS
from antnet.photos.table import TABLE_NAME
from antnet.sources.addresses import antweb_photo
from antnet.sources.bundles import find_file, unpacked
from antnet.sources.client import MEGABYTE, Client
from antnet.sources.listing import Source, Tables
from antnet.sources.records import RemotePhoto, safe_name, short_hash

EXCLUDED_TABLE = "excluded.csv"
LARGEST_LIST = 20 * MEGABYTE
LARGEST_BUNDLE = 500 * MEGABYTE
_EXCLUDED = "abnorm"  # the authors' word

# Of dataset_<key>.txt at the pinned commit.
LIST_SHA256 = {
    "trainh": "64be0237dee3d015c7a8bfd204b514c26880161ac788418f1f791d05ece2ff6d",
    "traind": "6dd4361cece9fe4d8dd0af5e046cea4cbb47422ab9bd97506351c117d33a96d3",
    "trainp": "316f3064b545d73e68ad9c0119bd2ca34a0f56dd9c6c188c8366627dd7f429fe",
    "valh": "b0839427746bfb8d7e5fd4bd14610646bb92c08e1f51f035d7ee8fbb64f39012",
    "vald": "34281b56672ff8961f8c191bab7535c72466224a83cd6a5eb258a7e9ad78f8a5",
    "valp": "bee43ad3564a11ede5c59b6cf7978fffb7686d154471f32d3e8e36eb66ced472",
    "testh": "31ec714b12c01abd8a7942dc5f76915a90eca992fe15bb49ace5c874e47f061b",
    "testd": "ddbbbd89292b424cb2f1fed3c992a41eb8d2652ef79ff39b43148bdfece4f6e9",
    "testp": "69debb481f2f5b9d44aa1f826fa8089d450e98d083c59859096dd953b37a7a70",
    "abnormh": "2b74a755f1432da485291b5360a1caa00f89ccb07d03ff6f2360ecf3e610b6dd",
    "abnormd": "1b210181a6a16507f28395903dd31a495247da71e27dff83c39aaa67d7dbcdec",
    "abnormp": "4713091053dc3e9be3557725ef29769f2daf01ba563bbb204faeca2ad4b85f32",
}


def paper_source(lists: Path | None, lists_url: str, with_excluded: bool) -> Source:
    """The lists in a folder or zip, or else those at `lists_url`, which must be the authors'."""
    keys = _keys([*SPLITS, _EXCLUDED] if with_excluded else SPLITS)
    given = _read_lists(lists, keys) if lists else {}
    digests = LIST_SHA256 | {key: _sha256(content) for key, content in given.items()}
    if digests != LIST_SHA256:
        say(f"The lists in {lists} are not the authors', so this will not be the paper's split.")

    def list_tables(client: Client, folder: Path) -> Tables:
        contents = given or {key: _download(client, lists_url, key, folder) for key in keys}
        tables = {TABLE_NAME: _photos(contents, SPLITS)}
        if with_excluded:
            tables[EXCLUDED_TABLE] = _photos(contents, [_EXCLUDED])
        return tables

    split = short_hash(" ".join(digests[key] for key in _keys(SPLITS)))
    return Source({"source": "paper", "lists": split}, list_tables)


def _keys(sides: Iterable[str]) -> list[str]:
    return [side + shot for side in sides for shot in "hdp"]


def _file_name(key: str) -> str:
    return f"dataset_{key}.txt"


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read_lists(lists: Path, keys: list[str]) -> dict[str, bytes]:
    contents = {}
    with unpacked(lists, LARGEST_BUNDLE) as folder:
        for key in keys:
            if not (path := find_file(folder, _file_name(key))):
                raise AntnetError(
                    f"{lists} has no {_file_name(key)}; give the authors' dataset57/split folder, "
                    "or a zip of it."
                )
            contents[key] = path.read_bytes().replace(b"\r\n", b"\n")  # as Git may check them out
    return contents


def _download(client: Client, lists_url: str, key: str, folder: Path) -> bytes:
    path = folder / _file_name(key)
    if path.exists() and _sha256(content := path.read_bytes()) == LIST_SHA256[key]:
        return content
    address = f"{lists_url.rstrip('/')}/{path.name}"
    content = client.get(address, LARGEST_LIST)
    if _sha256(content) != LIST_SHA256[key]:
        raise AntnetError(
            f"{address} does not have the checksum of the authors' list; try again, or give a "
            "copy of the lists with --lists."
        )
    write_bytes(path, content)
    return content


def _photos(contents: dict[str, bytes], sides: Iterable[str]) -> list[RemotePhoto]:
    photos: dict[str, RemotePhoto] = {}
    for key in _keys(sides):
        for photo in _parse(key, contents[key]):
            if photos.setdefault(photo.path, photo) != photo:
                raise AntnetError(f"{photo.path} is in two lists; remove it from one.")
    if not photos:
        raise AntnetError("The lists name no photos; give the authors' lists.")
    return [photos[path] for path in sorted(photos)]


def _parse(key: str, content: bytes) -> Iterator[RemotePhoto]:
    split, view = key[:-1].removeprefix(_EXCLUDED), VIEW_NAMES[key[-1]]
    for number, line in enumerate(content.decode("utf-8-sig", "replace").splitlines(), 1):
        if not line.strip():
            continue
        match = re.fullmatch(r"([^/]+)/([^/]+)/([^/]+) \d+", line.strip())
        if not match or any(safe_name(part) != part for part in match.groups()):
            raise AntnetError(
                f"{_file_name(key)}, line {number}: expected `Genus/code/file.jpg label` with "
                "plain file names; correct the line, or remove it."
            )
        genus, code, name = match.groups()
        path = f"{genus}/{code}/{name}"
        yield RemotePhoto(path, code, view, genus, antweb_photo(code, name), split)
