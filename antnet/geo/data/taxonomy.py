"""The tree above the species."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from antnet.arrays import Integers

RANKS = (
    *("kingdom", "phylum", "class", "order", "superfamily", "family"),
    *("subfamily", "tribe", "subtribe", "genus", "subgenus"),
)

type Lineage = Sequence[str]


@dataclass(frozen=True)
class Taxonomy:
    """A lineage has a name for each rank, which is empty where the species is unplaced."""

    ranks: list[str]  # from the top down to `species`
    lineages: list[list[str]]  # in the order of the labels

    @classmethod
    def of(cls, parents: Mapping[str, Lineage]) -> Self:
        """From each species' names at `RANKS`. A binomial gives its genus if no row does."""
        columns = dict(zip(RANKS, zip(*parents.values(), strict=True), strict=True))
        if not any(columns["genus"]) and all(" " in species for species in parents):
            columns["genus"] = tuple(species.split()[0] for species in parents)
        kept = {rank: _spelt_alike(names) for rank, names in columns.items() if any(names)}
        return cls(
            [*kept, "species"], [[*row] for row in zip(*kept.values(), parents, strict=True)]
        )

    @cached_property
    def species(self) -> list[str]:
        return [lineage[-1] for lineage in self.lineages]

    @cached_property
    def steps(self) -> list[str]:
        """The ranks that tell species apart."""
        return [rank for rank in self.ranks if self.numbers(rank).any()]

    def names(self, rank: str) -> list[str]:
        return [lineage[self.ranks.index(rank)] for lineage in self.lineages]

    def numbers(self, rank: str) -> Integers:
        """Each species' taxon at that rank. Homonyms under different parents stay apart."""
        depth, found = self.ranks.index(rank) + 1, dict[tuple[str, ...], int]()
        return np.array([found.setdefault((*path[:depth],), len(found)) for path in self.lineages])

    def membership(self, rank: str) -> csr_array:
        """The matrix that adds species up into their taxa."""
        numbers = self.numbers(rank)
        return csr_array((np.ones(len(numbers), np.float32), (np.arange(len(numbers)), numbers)))


def _spelt_alike(names: Sequence[str]) -> list[str]:
    """Names that differ only in letter case take the commonest spelling."""
    spellings = {name.casefold(): name for name, _ in reversed(Counter(names).most_common())}
    return [spellings[name.casefold()] for name in names]


def conflict(one: Lineage, other: Lineage) -> int | None:
    """The lowest rank at which two lineages both have a name, and not the same one."""
    pairs = enumerate(zip(one, other, strict=True))
    return max(
        (at for at, (a, b) in pairs if a and b and a.casefold() != b.casefold()), default=None
    )


def agreed(lineages: Counter[tuple[str, ...]]) -> Lineage:
    """The commonest lineage, with its gaps filled from those that do not contradict it."""
    found, *others = (lineage for lineage, _ in lineages.most_common())
    for other in others:
        if conflict(found, other) is None:
            found = tuple(a or b for a, b in zip(found, other, strict=True))
    return found
