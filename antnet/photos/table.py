"""Photos as the rows of a table."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from antnet.errors import AntnetError
from antnet.files.atomic import sha256_of, write_text
from antnet.files.coordinates import COORDINATE_ALIASES, coordinates_of
from antnet.files.manifest import read_manifest
from antnet.files.tables import Row, format_table, read_table
from antnet.photos.names import VIEW_NAMES, escaped, tidy
from antnet.photos.photo import SPLITS, Photo

TABLE_NAME = "photos.csv"
SPLIT_TABLE = "split.csv"  # in a model's folder: the photos that it was made from
COLUMNS = (
    *("path", "specimen", "view", "genus", "subfamily"),
    *("split", "group", "latitude", "longitude", "sha256"),
)
_SPLIT_NAMES = {
    **{name: name for name in ("", *SPLITS)},
    "training": "train",
    "valid": "val",
    "validation": "val",
    "testing": "test",
}


def read_photo_table(path: Path) -> list[Photo]:
    """One photo for each row, with just what the row says."""
    folder = path.parent
    return [
        _photo(row, folder)
        for row in read_table(path, COLUMNS[:1], COLUMNS[1:], aliases=COORDINATE_ALIASES)
    ]


def read_own_photos(model: Path) -> list[Photo]:
    """The photos that a model was made from."""
    table = model / SPLIT_TABLE
    if read_manifest(model).provenance.get("split_sha256") not in {None, sha256_of(table)}:
        raise AntnetError(
            f"{table} has changed since {model} was made; restore it from a copy, or make a new "
            "model from it."
        )
    return read_photo_table(table)


def _photo(row: Row, folder: Path) -> Photo:
    if not row["path"] or "\0" in row["path"]:
        raise row.error("the row has no usable path")
    view = tidy(row.value("view")).casefold()
    # A view becomes part of file names and of the net.
    if view == "all" or not re.fullmatch(r"[\w-]{0,40}", view):
        raise row.error(f"the view {row['view']!r} must be one word, and not `all`")
    split = _SPLIT_NAMES.get(row.value("split").casefold())
    if split is None:
        raise row.error(f"the split {row['split']!r} must be train, val or test")
    latitude, longitude = coordinates_of(row) or (None, None)
    return Photo(
        path=folder / row["path"].replace("\\", "/"),
        specimen=tidy(row["specimen"]),
        view=VIEW_NAMES.get(view, "" if view == "unknown" else view),
        genus=tidy(row["genus"]),
        subfamily=tidy(row.value("subfamily")),
        split=split,
        group=tidy(row["group"]),
        latitude=latitude,
        longitude=longitude,
        sha256=row["sha256"],
    )


def relative_paths(photos: Iterable[Photo], folder: Path) -> list[str]:
    """Each photo's path as a table in `folder` gives it."""
    folder = folder.resolve()
    routes: dict[str, str] = {}
    paths = []
    for photo in photos:
        parent, name = os.path.split(photo.path)
        if parent not in routes:
            real = Path(parent).resolve()
            route = real.relative_to(folder, walk_up=True) if real.anchor == folder.anchor else real
            routes[parent] = route.as_posix()
        paths.append(escaped(f"{routes[parent]}/{name}".removeprefix("./")))
    return paths


def write_photo_table(path: Path, photos: list[Photo], home: Path | None = None) -> None:
    """`home` is the folder that the table will be moved to."""
    paths = relative_paths(photos, home or path.parent)
    rows = (
        [relative, *(getattr(photo, column) for column in COLUMNS[1:])]
        for photo, relative in zip(photos, paths, strict=True)
    )
    write_text(path, format_table(COLUMNS, rows))
