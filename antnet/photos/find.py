"""PHOTOS, which is a photo, a folder or a table, as a list of photos with distinct specimens."""

import os
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from antnet.console import counted, say, some_of
from antnet.errors import AntnetError
from antnet.photos.names import LABEL, read_name, tidy
from antnet.photos.photo import Photo, by_specimen
from antnet.photos.spelling import Speller
from antnet.photos.table import TABLE_NAME, read_photo_table

TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".tab"}
# The second row cannot be decoded. Those photos are found so that they are reported.
PHOTO_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff"),
    *(".heic", ".heif", ".avif", ".webp", ".bmp", ".gif"),
}
_SYSTEM_FOLDERS = ("__macosx", "@eadir", "$recycle.bin", "system volume information", "lost+found")

# A photo, and the table, folder or file within which its specimen's code is unique.
type Scoped = tuple[Photo, str]


def find_photos(sources: Iterable[Path]) -> list[Photo]:
    found: dict[tuple[str, str], Scoped] = {}
    for source in sources:
        listed = [(photo, scope) for photo, scope in _read(source) if photo.view != LABEL]
        if not listed and source.suffix.casefold() not in PHOTO_SUFFIXES:
            raise AntnetError(f"There are no photos of specimens in {source}.")
        for photo, scope in listed:
            found.setdefault((os.path.abspath(photo.path), photo.specimen), (photo, scope))
    if not found:
        raise AntnetError("Those are photos of labels; give photos of the specimens.")
    if shared := _shared_codes(found.values()):
        say(
            f"{counted(len(shared), 'specimen code')} in more than one place: "
            f"{some_of([*shared])}. They are kept apart; a table's `specimen` column can join them."
        )
    return _with_distinct_codes(found.values(), shared)


def group_photos(listed: Iterable[Photo], table: Path) -> list[Photo]:
    """The same for photos that are not on this disk, given as the rows of `table`."""
    found = [row for row in _completed(listed, table) if row[0].view != LABEL]
    return _with_distinct_codes(found, _shared_codes(found))


def is_passed_over(folder_name: str) -> bool:
    return folder_name.casefold().startswith((".", *_SYSTEM_FOLDERS))


def is_photo_name(name: str) -> bool:
    return not name.startswith(".") and os.path.splitext(name)[1].casefold() in PHOTO_SUFFIXES


def find_labelled_photos(sources: Iterable[Path]) -> list[Photo]:
    """The same, where each specimen must have one genus. Any of its rows may give that."""
    photos = find_photos(sources)
    spellings = defaultdict(set)
    for photo in photos:
        spellings[photo.genus.casefold()].add(photo.genus)
    labelled = []
    for code, shots in by_specimen(photos).items():
        genera = {photo.genus.casefold() for photo in shots} - {""}
        if not genera:
            raise AntnetError(
                f"{shots[0].path} has no genus; put it in a folder named for its genus, or give "
                "that in a table's `genus` column."
            )
        if len(genera) > 1:
            names = " and ".join(sorted({photo.genus for photo in shots} - {""}))
            raise AntnetError(f"Specimen {code} is listed as {names}; correct its genus or code.")
        written = spellings[genera.pop()]
        genus = min(written).capitalize() if len(written) > 1 else min(written)
        labelled += [
            photo if photo.genus == genus else replace(photo, genus=genus) for photo in shots
        ]
    return labelled


def _read(source: Path) -> Iterator[Scoped]:
    if source.is_dir() and (table := Speller().on_disk(source / TABLE_NAME)).is_file():
        source = table
    if source.is_dir():
        for path in _photos_below(source):
            genus = next(iter(path.parts[len(source.parts) : -1]), "")
            code, view = read_name(path)
            yield _scoped_by_name(Photo(path, code, view, tidy(genus)))
    elif not source.exists():
        raise AntnetError(f"There is no photo, folder or table at {source}.")
    elif source.suffix.casefold() in TABLE_SUFFIXES:
        yield from _completed(_listed_in(source), source)
    elif source.suffix.casefold() in {".xls", ".xlsx", ".ods", ".numbers"}:
        raise AntnetError(f"{source} is a workbook; save it as CSV UTF-8.")
    else:
        code, view = read_name(source)
        yield _scoped_by_name(Photo(source, code, view))


def _listed_in(table: Path) -> Iterator[Photo]:
    speller, genera = Speller(), dict[tuple[Path, str], str]()
    for photo in read_photo_table(table):
        path = speller.on_disk(photo.path)
        first = genera.setdefault((path, photo.specimen), photo.genus) if photo.genus else ""
        if first.casefold() != photo.genus.casefold():
            raise AntnetError(f"{table} lists {path} as {first} and {photo.genus}; remove one row.")
        yield photo if path is photo.path else replace(photo, path=path)


def _completed(listed: Iterable[Photo], source: Path) -> Iterator[Scoped]:
    """A photo's name gives what its row leaves empty."""
    table = os.path.abspath(source)
    for photo in listed:
        if photo.specimen and photo.view:
            yield photo, table
            continue
        code, view = read_name(photo.path)
        named = replace(photo, specimen=photo.specimen or code, view=photo.view or view)
        yield (named, table) if photo.specimen else _scoped_by_name(named)


def _scoped_by_name(photo: Photo) -> Scoped:
    path = os.path.abspath(photo.path)
    return photo, os.path.dirname(path) if photo.view else path


def _photos_below(top: Path) -> list[Path]:
    """A folder counts once, and by its own path if it has one, since that names its genus."""

    def fail(error: OSError) -> None:
        raise error

    found: list[Path] = []
    seen, links = set(top.resolve().parents), deque([top])
    while links:
        for folder, subfolders, names in links.popleft().walk(on_error=fail, follow_symlinks=True):
            if (real := folder.resolve()) in seen:
                subfolders.clear()
                continue
            seen.add(real)
            found += [folder / name for name in names if is_photo_name(name)]
            below = [folder / name for name in sorted(subfolders) if not is_passed_over(name)]
            subfolders[:] = [path.name for path in below if not path.is_symlink()]
            # A link to a folder above it would bring in that folder's other branches.
            links += (p for p in below if p.is_symlink() and not real.is_relative_to(p.resolve()))
    return sorted(found, key=lambda path: (path.parts[:-1], path.name))


def _shared_codes(found: Iterable[Scoped]) -> dict[str, str]:
    """Each code that is in several places, and the folder that holds them all."""
    scopes = defaultdict(set)
    for photo, scope in found:
        scopes[photo.specimen].add(scope)
    return {code: os.path.commonpath(places) for code, places in scopes.items() if len(places) > 1}


def _with_distinct_codes(found: Iterable[Scoped], shared: dict[str, str]) -> list[Photo]:
    """Keep equal codes from different places apart, by putting the place before the code."""
    photos = []
    for photo, scope in found:
        if photo.specimen in shared:
            place = Path(scope).relative_to(shared[photo.specimen])
            code = place if place.stem == photo.specimen else place / photo.specimen
            # They may be one animal after all, so they stay on one side of a split.
            group = photo.group or f"{photo.genus} {photo.specimen}".strip()
            photos.append(replace(photo, specimen=tidy(code.as_posix()), group=group))
        else:
            photos.append(photo)
    return photos
