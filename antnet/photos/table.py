"""Photos as the rows of a table."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from antnet.files.atomic import write_text
from antnet.files.tables import Row, format_table, read_table
from antnet.photos.names import VIEW_NAMES, tidy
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
    return [_photo(row, folder) for row in read_table(path, COLUMNS[:1], COLUMNS[1:])]


def _photo(row: Row, folder: Path) -> Photo:
    if not row["path"] or "\0" in row["path"]:
        raise row.error("the row has no usable path")
    view = row["view"].casefold()
    # A view becomes part of file names and of the net.
    if view == "all" or not re.fullmatch(r"[\w-]{0,40}", view):
        raise row.error(f"the view {row['view']!r} must be one word, and not `all`")
    split = _SPLIT_NAMES.get(row["split"].casefold())
    if split is None:
        raise row.error(f"the split {row['split']!r} must be train, val or test")
    return Photo(
        path=folder / row["path"].replace("\\", "/"),
        specimen=tidy(row["specimen"]),
        view=VIEW_NAMES.get(view, "" if view == "unknown" else view),
        genus=tidy(row["genus"]),
        subfamily=tidy(row["subfamily"]),
        split=split,
        group=tidy(row["group"]),
        latitude=_degrees(row, "latitude", 90),
        longitude=_degrees(row, "longitude", 180),
        sha256=row["sha256"],
    )


def _degrees(row: Row, column: str, limit: int) -> float | None:
    degrees = row.number(column)
    if degrees is not None and abs(degrees) > limit:
        raise row.error(f"the {column} {row[column]} is not between -{limit} and {limit}")
    return degrees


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
        paths.append(f"{routes[parent]}/{name}".removeprefix("./"))
    return paths


def write_photo_table(path: Path, photos: list[Photo]) -> None:
    rows = (
        [relative, *(getattr(photo, column) for column in COLUMNS[1:])]
        for photo, relative in zip(photos, relative_paths(photos, path.parent), strict=True)
    )
    write_text(path, format_table(COLUMNS, rows))
