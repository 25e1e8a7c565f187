"""A Darwin Core Archive: AntWeb's own, or a GBIF download."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from sys import intern
from xml.etree.ElementTree import ParseError
from zipfile import is_zipfile

from dwca.descriptors import ArchiveDescriptor, DataFileDescriptor, shorten_term
from dwca.exceptions import InvalidArchive
from dwca.files import CSVDataFile

from antnet.console import say
from antnet.files.atomic import sha256_of
from antnet.sources.bundles import DamagedError, find_file, unpacked
from antnet.sources.client import MEGABYTE, Client
from antnet.sources.filters import Filters
from antnet.sources.listing import Source, collection
from antnet.sources.records import Shot, Specimen, short_hash, subfamily_in

LARGEST_ARCHIVE = 5_000 * MEGABYTE
LARGEST_UNPACKED = 50_000 * MEGABYTE

_MEDIA_TERMS = {"accessURI", "identifier", "type", "title", "creator", "license", "rights"}
# GBIF respells or drops these, so the publisher's own values come first.
_AS_PUBLISHED = {"genus", "subfamily", "specificEpithet", "sex", "higherClassification", "country"}
_SPECIMEN_TERMS = _AS_PUBLISHED | {
    *("catalogNumber", "occurrenceID", "family", "countryCode"),
    *("decimalLatitude", "decimalLongitude"),
}
# The reader does not check meta.xml, so a faulty one fails in many ways.
_FAULTS = (
    InvalidArchive,
    ParseError,
    csv.Error,
    AttributeError,
    LookupError,
    TypeError,
    ValueError,
)

type Terms = defaultdict[str, str]


def local_archive(path: Path, filters: Filters) -> Source:
    files = sorted(filter(Path.is_file, path.rglob("[!.]*"))) if path.is_dir() else [path]
    origin = {"source": "archive", "archive": short_hash(" ".join(map(sha256_of, files)))}
    return collection(origin, filters, lambda _, workspace: _specimens(path, workspace))


def remote_archive(address: str, filters: Filters) -> Source:
    def specimens(client: Client, workspace: Path) -> Iterator[Specimen]:
        path = workspace / f"{short_hash(address)}.zip"
        if not path.exists():
            say("Downloading the archive.")
            client.save(address, LARGEST_ARCHIVE, path)
        try:
            if not is_zipfile(path):
                raise DamagedError(f"{address} gave no zip; check the address, or try later.")
            yield from _specimens(path, workspace)
        except DamagedError:
            path.unlink()
            raise

    return collection({"source": "archive", "archive": address}, filters, specimens)


def _specimens(path: Path, workspace: Path) -> Iterator[Specimen]:
    say("Reading the archive.")
    workspace.mkdir(parents=True, exist_ok=True)
    remedy = "give a Darwin Core Archive of specimens with photos"
    with unpacked(path, LARGEST_UNPACKED, workspace) as top:
        if not (meta := find_file(top, "meta.xml")):
            raise DamagedError(f"{path} has no meta.xml; {remedy}.")
        try:
            layout = ArchiveDescriptor(meta.read_text(encoding="utf-8-sig"))
            if not (shots := _shots(meta.parent, layout)):
                raise DamagedError(f"{path} lists no photos; {remedy}.")
            yield from _photographed(meta.parent, layout, shots)
        except _FAULTS as error:
            raise DamagedError(f"{path} is damaged ({error}); {remedy}.") from error


def _shots(folder: Path, layout: ArchiveDescriptor) -> dict[str, list[Shot]]:
    shots = defaultdict(list)
    for extension in layout.extensions:
        if shorten_term(extension.type) in {"Multimedia", "Image"}:
            for key, row in _rows(folder, extension, _MEDIA_TERMS):
                if row["type"] not in {"Sound", "MovingImage"}:
                    credit = intern(row["creator"]), intern(row["license"] or row["rights"])
                    shots[key].append(
                        Shot(row["accessURI"] or row["identifier"], *credit, row["title"])
                    )
    return shots


def _photographed(
    folder: Path, layout: ArchiveDescriptor, shots: dict[str, list[Shot]]
) -> Iterator[Specimen]:
    """Most records have no photo, and are not held in memory."""
    published = {
        key: {term: intern(value) for term, value in row.items() if value}
        for extension in layout.extensions
        if extension.type == layout.core.type
        for key, row in _rows(folder, extension, _AS_PUBLISHED)
        if key in shots
    }
    for key, row in _rows(folder, layout.core, _SPECIMEN_TERMS):
        if key in shots:
            row.update(published.pop(key, {}))
            lineage = row["higherClassification"]
            yield Specimen(
                code=row["catalogNumber"] or row["occurrenceID"] or key,
                family=row["family"] or ("Formicidae" if "formicidae" in lineage.lower() else ""),
                subfamily=row["subfamily"] or subfamily_in(lineage),
                genus=row["genus"],
                species=row["specificEpithet"],
                caste=row["sex"],
                country=row["country"],
                country_code=row["countryCode"],
                latitude=row["decimalLatitude"],
                longitude=row["decimalLongitude"],
                shots=shots.pop(key),
            )


def _rows(folder: Path, file: DataFileDescriptor, wanted: set[str]) -> Iterator[tuple[str, Terms]]:
    """Each row's specimen key, and the wanted terms by their short names. Absent ones are empty."""
    path = (folder / file.file_location).resolve()
    if not path.is_relative_to(folder.resolve()) or not path.is_file():
        raise InvalidArchive(f"meta.xml names {file.file_location!r}, which is not in it")
    terms = {name: term for term in sorted(file.terms) if (name := shorten_term(term)) in wanted}
    key_term = "id" if file.represents_corefile else "coreid"
    with closing(CSVDataFile(str(folder), file)) as table:
        for key, *values in table.iter_terms([key_term, *terms.values()]):
            yield key, defaultdict(str, zip(terms, values, strict=True))
