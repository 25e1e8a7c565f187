"""Inputs and outputs of `antnet fetch`."""

import csv
from pathlib import Path


def rows(table):
    with Path(table).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def specimens(folder):
    return {row["specimen"] for row in rows(folder / "photos.csv")}


def photos_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*.jpg")}


def photo_route(path):
    """Where the photo host has the photo that a table calls `path`."""
    return f"/images/{path.split('/', 1)[1]}"


def write_lists(folder, train=2):
    """Lists like the authors', of two genera. Gives the paths of the split's photos, in order."""
    folder.mkdir(exist_ok=True)
    paths = []
    for side, count in {"train": train, "val": 1, "test": 1, "abnorm": 1}.items():
        genera = ["Zatania"] if side == "abnorm" else ["Atta", "Pheidole"]
        for shot in "hdp":
            lines = [
                f"{genus}/{code}/{code}_{shot}_1_high.jpg {label}\n"
                for label, genus in enumerate(genera)
                for code in (f"{side}{label}({number:03})" for number in range(count))
            ]
            (folder / f"dataset_{side}{shot}.txt").write_text("".join(lines))
            paths += [line.split()[0] for line in lines if side != "abnorm"]
    return sorted(paths)
