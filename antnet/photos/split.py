"""The paper's split: 70/20/10 in each genus, by specimen."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from antnet.photos.photo import Photo, by_specimen

HELD_OUT_PERCENT = {"val": 20, "test": 10}
LINKS = {"specimen": "specimen", "group": "group", "sha256": "identical file"}


@dataclass
class _Unit:
    """Specimens that must stay together."""

    photos: list[Photo]
    genera: Counter[str]  # specimens of each
    may_be_held_out: bool
    side: str


def split_photos(photos: Sequence[Photo], views: Sequence[str], seed: int) -> list[Photo]:
    """Give every photo a side. One that has a side keeps it, and those linked to it join it."""
    units = [_unit(linked, views) for linked in _linked(photos)]
    units.sort(key=lambda unit: lottery(seed, min(photo.specimen for photo in unit.photos)))
    sizes = Counter[str]()
    held = {side: Counter[str]() for side in HELD_OUT_PERCENT}
    for unit in units:
        sizes.update(unit.genera)
        if unit.side in held:
            held[unit.side].update(unit.genera)
    free = [unit for unit in units if not unit.side and unit.may_be_held_out]

    def hold_out(unit: _Unit, side: str) -> None:
        if all(
            sizes[genus] - count > sum(counts[genus] for counts in held.values())
            for genus, count in unit.genera.items()
        ):  # each genus keeps something to train on
            unit.side = side
            held[side].update(unit.genera)

    for side, percent in HELD_OUT_PERCENT.items():
        quota = {genus: size * percent // 100 for genus, size in sizes.items()}
        for unit in free:
            short = {genus: quota[genus] - held[side][genus] for genus in unit.genera}
            gain = sum(abs(short[g]) - abs(short[g] - count) for g, count in unit.genera.items())
            if not unit.side and gain > 0:
                hold_out(unit, side)
        # Where every group overshoots the quota, the smallest is better than none.
        for unit in sorted(free, key=lambda unit: len(unit.photos)):
            if not unit.side and all(quota[g] and not held[side][g] for g in unit.genera):
                hold_out(unit, side)

    sides = {photo.specimen: unit.side or "train" for unit in units for photo in unit.photos}
    return [
        photo if photo.split else replace(photo, split=sides[photo.specimen]) for photo in photos
    ]


def lottery(seed: int, name: str) -> bytes:
    """A seeded sort key that is the same on every machine and in every release of every library."""
    return hashlib.sha256(f"{seed} {name}".encode()).digest()


def split_sha256(photos: Sequence[Photo]) -> str:
    """Names a split by its file names and their sides. Empty if no photo has a side."""
    lines = sorted(f"{photo.path.name} {photo.split}\n" for photo in photos if photo.split)
    return hashlib.sha256("".join(lines).encode()).hexdigest() if lines else ""


def find_leaks(photos: Sequence[Photo]) -> dict[str, list[str]]:
    """The specimens, groups and identical files that are on more than one side."""
    leaks = {}
    for field, kind in LINKS.items():
        sharing = defaultdict(list)
        for photo in photos:
            if value := getattr(photo, field):
                sharing[value].append(photo)
        if crossing := [
            shots[0].path.name if field == "sha256" else value
            for value, shots in sharing.items()
            if len({photo.split for photo in shots}) > 1
        ]:
            leaks[kind] = crossing
    return leaks


def _unit(photos: list[Photo], views: Sequence[str]) -> _Unit:
    specimens = by_specimen(photos).values()
    one_of_each = sorted(views)
    return _Unit(
        photos,
        Counter(shots[0].genus for shots in specimens),
        not views
        or all(sorted(photo.view for photo in shots) == one_of_each for shots in specimens),
        next((photo.split for photo in photos if photo.split), ""),
    )


def unit_numbers(photos: Sequence[Photo]) -> list[int]:
    """A number for each photo, which it shares with those that must stay on its side."""
    numbers = {p.specimen: number for number, unit in enumerate(_linked(photos)) for p in unit}
    return [numbers[photo.specimen] for photo in photos]


def _linked(photos: Sequence[Photo]) -> Iterator[list[Photo]]:
    """The sets of photos that a specimen, a group or a file's content joins."""
    sharing = defaultdict(list)
    for index, photo in enumerate(photos):
        for link in _links(photo):
            sharing[link].append(index)
    seen = set()
    for first in range(len(photos)):
        reached, waiting = [], [first]
        while waiting:
            if (index := waiting.pop()) not in seen:
                seen.add(index)
                reached.append(photos[index])
                for link in _links(photos[index]):
                    waiting += sharing.pop(link, ())
        if reached:
            yield reached


def _links(photo: Photo) -> list[tuple[str, str]]:
    """`Nest 1` and `nest 1` may well be one colony."""
    return [(field, value.casefold()) for field in LINKS if (value := getattr(photo, field))]
