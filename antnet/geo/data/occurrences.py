"""Records of a species at a place."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from antnet.arrays import Flags, Integers
from antnet.console import counted, say, some_of
from antnet.errors import AntnetError
from antnet.files.coordinates import coordinates_of
from antnet.files.tables import Row
from antnet.geo.data import glc
from antnet.geo.data.places import Places
from antnet.geo.data.tables import place_rows
from antnet.geo.data.taxonomy import RANKS, Lineage, Taxonomy, agreed, conflict
from antnet.photos.names import tidy

_tidied = lru_cache(2**16)(tidy)


@dataclass(frozen=True)
class Records:
    """Each record is a species at one of the sites, and no two are alike."""

    sites: Places
    site: Integers
    species: Integers
    species_count: int

    def __len__(self) -> int:
        return len(self.site)

    def __getitem__(self, chosen: Flags) -> Self:
        """Some of the records, among the same sites."""
        return type(self)(self.sites, self.site[chosen], self.species[chosen], self.species_count)

    @cached_property
    def matrix(self) -> csr_array:
        """Sites by species."""
        shape = len(self.sites), self.species_count
        return csr_array((np.ones(len(self), np.float32), (self.site, self.species)), shape)

    @cached_property
    def frequency(self) -> Integers:
        return np.bincount(self.species, minlength=self.species_count)

    @cached_property
    def occupied(self) -> Integers:
        return np.unique(self.site)


@dataclass(frozen=True)
class Occurrences:
    """The rows of a table that have a species and coordinates."""

    path: Path
    places: Places
    names: list[str]
    lines: Integers
    parents: dict[str, Lineage]
    glc_ids: dict[str, str]  # the challenge's number for each species

    def as_records(self, species: list[str], chosen: Flags) -> Records:
        """The chosen rows that are of those species, each species once at a place."""
        numbers = {name.casefold(): number for number, name in enumerate(species)}
        labels = np.array([numbers.get(name.casefold(), -1) for name in self.names])
        kept = chosen & (labels >= 0)
        sites, site = self.places[kept].distinct()
        pairs = np.unique(site * len(species) + labels[kept])
        return Records(sites, *np.divmod(pairs, len(species)), len(species))

    def common(self, least: int, chosen: Flags) -> Taxonomy:
        """The species that the chosen rows have at `least` places."""
        species = sorted(self.parents)
        frequency = self.as_records(species, chosen).frequency
        kept = [name for name, count in zip(species, frequency, strict=True) if count >= least]
        if len(kept) < 2:
            raise AntnetError(
                f"{self.path} needs two species with records at {counted(least, 'place')} or "
                "more; add records, or lower --min-records."
            )
        if rare := len(species) - len(kept):
            say(
                f"Left out {counted(rare, 'species', 'species')} with records at fewer than "
                f"{counted(least, 'place')} (--min-records)."
            )
        return Taxonomy.of({name: self.parents[name] for name in kept})


def read_occurrences(path: Path) -> Occurrences:
    degrees, names, lines, files = [], [], [], []
    spellings, glc_ids = dict[str, str](), dict[str, str]()
    lineages: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    first_rows: dict[tuple[str, tuple[str, ...]], Row] = {}
    left_out = Counter[str]()
    for row in place_rows(path, ["species", "occurrencestatus", *RANKS]):
        name = _tidied(glc.species_name(row) or row.value("species"))
        place = coordinates_of(row)
        if fault := _fault(row, name, place):
            left_out[fault] += 1
            continue
        label = row["species_glc_id"]
        name = spellings.setdefault(label or name.casefold(), name)
        if label and glc_ids.setdefault(name, label) != label:  # two labels under one name
            name = spellings[label] = f"{name} ({label})"
            glc_ids[name] = label
        if glc.is_glc(row):
            files.append(glc.patch_file(row))
        lineage = tuple([_tidied(row.value(rank)) if rank in row.cells else "" for rank in RANKS])
        lineages[name][lineage] += 1
        first_rows.setdefault((name, lineage), row)
        degrees.append(place)
        names.append(name)
        lines.append(row.line)
    if not names:
        raise AntnetError(f"{path} has no row with a species, a latitude and a longitude.")
    for fault, count in left_out.items():
        say(f"Left out {counted(count, 'row')} of {path} {fault}.")
    _check_lineages(lineages, first_rows, settle=bool(files))
    places = Places(np.array(degrees), np.array(files) if files else None)
    parents = {name: agreed(found) for name, found in lineages.items()}
    return Occurrences(path, places, names, np.array(lines), parents, glc_ids)


def _fault(row: Row, name: str, place: tuple[float, float] | None) -> str:
    if not name:
        return "with no species"
    if not place:
        return "with no coordinates"
    if place == (0, 0):
        return "at 0, 0, which stands for no coordinates"
    return "of an absence" if row["occurrencestatus"].casefold() == "absent" else ""


def _check_lineages(
    lineages: dict[str, Counter[tuple[str, ...]]],
    first_rows: dict[tuple[str, tuple[str, ...]], Row],
    *,
    settle: bool,
) -> None:
    """GeoLifeCLEF's labels and ranks are from different checklists, so it is not refused."""
    settled = {}
    for name, found in lineages.items():
        for one, other in combinations(found, 2):
            if (at := conflict(one, other)) is None:
                continue
            if not settle:
                raise first_rows[name, other].error(
                    f"{name} has two lineages: its {RANKS[at]} is {other[at]} here, and {one[at]} "
                    f"on line {first_rows[name, one].line}; give each species its full name and "
                    "one lineage"
                )
            settled[name] = True
    if settled:
        say(f"These species have two lineages, and keep their commoner one: {some_of([*settled])}.")
