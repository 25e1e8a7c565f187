"""The names of files on a client's machine, as specimens and views."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Self

from pydantic import BaseModel, Field

from antnet.errors import AntnetError
from antnet.photos.find import group_photos, is_passed_over, is_photo_name
from antnet.photos.names import read_name
from antnet.photos.photo import Photo, by_specimen
from antnet.photos.table import TABLE_NAME, read_photo_table
from antnet.web.limits import LONGEST_NAME, MOST_REQUEST_FILES
from antnet.web.places import Place

type Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME)]
type View = Annotated[str, Field(pattern=r"^[\w-]{0,40}$", description="Empty if unknown.")]


class NamedPhoto(BaseModel, frozen=True):
    name: Name
    view: View


class Group(BaseModel):
    """The photos of one specimen."""

    specimen: Name
    photos: list[NamedPhoto] = Field(min_length=1, max_length=MOST_REQUEST_FILES)
    place: Place | None = None


class LeftOut(BaseModel):
    name: str
    reason: str


class Grouping(BaseModel):
    groups: list[Group]
    left_out: list[LeftOut]
    kept_apart: list[str] = Field(description="Specimens whose code is in several folders.")


class _Elsewhere(Path):
    """A path on the client's machine, which is never looked up on this one."""

    def resolve(self, strict: bool = False) -> Self:
        return self


# What stands for the folder of files that come without one, so `head.jpg` is of `specimen`.
_ROOT = _Elsewhere("/specimen")


def code_in(name: str) -> str:
    """The specimen's code, by that name alone."""
    return read_name(_path(name))[0]


def group_names(names: Sequence[str], rows: Sequence[Photo] = ()) -> dict[int, Photo]:
    """The photo for each name that is not of a label, by its position in `names`.

    `rows` are those of a table, one for each name.
    """
    positions: dict[Path, int] = {}
    repeats = Counter[Path]()
    listed = []
    for at, name in enumerate(names):
        if len(name) > LONGEST_NAME:
            raise AntnetError(f"A file's name may have {LONGEST_NAME:,} characters at most.")
        path = first = _path(name)
        while path in positions:
            if read_name(path)[1]:
                raise AntnetError(
                    f"Two files are named {name}, so their specimens cannot be told apart; "
                    "send them with their folders, or one specimen at a time."
                )
            repeats[first] += 1
            path = first.parent / str(repeats[first] + 1) / first.name
        positions[path] = at
        listed.append(replace(rows[at], path=path) if rows else Photo(path, ""))
    return {
        positions[photo.path]: replace(photo, path=Path(names[positions[photo.path]]))
        for photo in group_photos(listed, _ROOT / TABLE_NAME)
    }


def group_drop(names: Sequence[str], tables: dict[str, str]) -> Grouping:
    """What the command would make of these files. `tables` has each `photos.csv`, by its name."""
    rows = {row.path: row for name, text in tables.items() for row in _read_table(name, text)}
    tabled = {_path(name).parent for name in tables}
    kept, left_out = [], []
    for name in names:
        *folders, file = _parts(name)
        if name in tables or file.startswith(".") or any(map(is_passed_over, folders[1:])):
            continue
        if (path := _path(name)) in rows:
            kept.append((name, rows[path]))
        elif not is_photo_name(file):
            left_out.append(LeftOut(name=name, reason="not a JPEG, PNG or TIFF"))
        elif tabled.intersection(path.parents):
            left_out.append(LeftOut(name=name, reason=f"not listed in {TABLE_NAME}"))
        else:
            kept.append((name, Photo(path, "")))
    absent = rows.keys() - {row.path for _, row in kept}
    left_out += [
        LeftOut(name=path.relative_to(_ROOT).as_posix(), reason="listed, but not in the folder")
        for path in sorted(absent)
    ]
    photos = group_names([name for name, _ in kept], [replace(row, group="") for _, row in kept])
    name_of = {photo.path: kept[at][0] for at, photo in photos.items()}
    left_out += [
        LeftOut(name=name, reason="a photo of a label")
        for at, (name, _) in enumerate(kept)
        if at not in photos
    ]
    specimens = by_specimen(photos.values())
    groups = [
        Group(
            specimen=code,
            photos=[NamedPhoto(name=name_of[p.path], view=p.view) for p in shots],
            place=Place.of(shots),
        )
        for code, shots in specimens.items()
    ]
    kept_apart = [code for code, shots in specimens.items() if shots[0].group]
    return Grouping(groups=groups, left_out=left_out, kept_apart=kept_apart)


def _read_table(name: str, text: str) -> list[Photo]:
    with TemporaryDirectory() as folder:
        table = Path(folder, TABLE_NAME)
        table.write_text(text, encoding="utf-8", errors="replace", newline="")
        try:
            rows = read_photo_table(table)
        except AntnetError as error:
            raise AntnetError(str(error).replace(str(table), name)) from None
    home = _path(name).parent
    written = (row.path.as_posix().removeprefix(Path(folder).as_posix()) for row in rows)
    return [
        replace(row, path=home.joinpath(*_parts(path)))
        for row, path in zip(rows, written, strict=True)
    ]


def _path(name: str) -> Path:
    return _ROOT.joinpath(*_parts(name))


def _parts(name: str) -> list[str]:
    parts = [part for part in re.split(r"[/\\]", name) if part not in {"", "."}]
    return ["__" if part == ".." else part for part in parts] or ["photo"]
