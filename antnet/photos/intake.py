"""Taking in labelled photos: their hashes, and the list of those that cannot be read."""

import hashlib
from dataclasses import replace
from pathlib import Path

from antnet.console import counted, say, track
from antnet.files.atomic import write_text
from antnet.files.tables import format_table
from antnet.photos.decode import BadPhotoError, on_all_cores, read_file
from antnet.photos.photo import Photo
from antnet.photos.table import relative_paths

UNREADABLE_TABLE = "unreadable.csv"

type Unreadable = list[tuple[Photo, str]]  # with the reason


def with_hashes(photos: list[Photo]) -> tuple[list[Photo], Unreadable]:
    def hashed(photo: Photo) -> tuple[Photo, str]:
        try:
            return replace(photo, sha256=hashlib.sha256(read_file(photo.path)).hexdigest()), ""
        except BadPhotoError as error:
            return replace(photo, sha256=""), str(error)

    found = list(track(on_all_cores(hashed, photos), "reading photos", len(photos)))
    return [photo for photo, error in found if not error], [pair for pair in found if pair[1]]


def report_unreadable(folder: Path, unreadable: Unreadable) -> None:
    table = folder / UNREADABLE_TABLE
    table.unlink(missing_ok=True)
    if unreadable:
        paths = relative_paths((photo for photo, _ in unreadable), folder)
        errors = [error for _, error in unreadable]
        write_text(table, format_table(["path", "error"], zip(paths, errors, strict=True)))
        for photo, error in unreadable[:10]:
            say(f"{photo.path}: {error}")
        say(f"Left out: {counted(len(unreadable), 'unreadable photo')}, listed in {table}.")
