"""The known records, gathered into small cells, and those that lie near a place."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from torch import Tensor

from antnet.arrays import Floats, Integers
from antnet.geo.data.occurrences import Records
from antnet.geo.data.places import Places, kilometres
from antnet.geo.nets.interface import Sites

CELLS_ALONG_A_BLOCK = 10
NEIGHBOURS = 256
SHARE_THAT_SEES_ITS_BLOCK = 0.2


@dataclass(frozen=True)
class Neighbourhoods:
    """For a batch of places. A candidate is a place and a species that its neighbours have."""

    cells: Tensor  # (places, neighbours), nearest first
    distances: Tensor  # of those, as logarithms
    is_hidden: Tensor
    commonness: Tensor  # (places, species), as logarithms
    # For each species in each neighbour:
    neighbour: Tensor  # its place in `cells`, flattened
    candidate: Tensor
    abundance: Tensor
    # For each candidate:
    place: Tensor
    species: Tensor
    tallies: Tensor  # of its records, of the neighbours that have it, and of the blocks that do


class Atlas:
    def __init__(self, records: Records, sites: Sites, block_degrees: float, fewest: int) -> None:
        """`fewest` is how many records a species needed to be listed."""
        self._block_degrees, self._fewest = block_degrees, fewest
        known = sites[records.occupied]
        cell = known.places.cells(block_degrees / CELLS_ALONG_A_BLOCK)
        members = _grouping(cell)
        sizes = members.sum(axis=1)[:, None]
        self._counts: csr_array = members @ records.matrix[records.occupied]
        self._tree = KDTree(members @ known.places.directions / sizes)
        self.summaries = torch.from_numpy(members @ known.summaries / sizes).float()
        effort = np.c_[sizes, self._counts.sum(axis=1), np.diff(self._counts.indptr)]
        self.effort = torch.from_numpy(np.log(effort) / 2).float()

        some_site = known.places[np.unique(cell, return_index=True)[1]]
        self._cell_corners = self._corners(some_site, CELLS_ALONG_A_BLOCK)
        self._blocks, self._block_of = np.unique(self._corners(some_site), return_inverse=True)
        self._by_block: csr_array = _grouping(self._block_of) @ self._counts
        self._frequency = records.frequency.astype(np.float32)
        self._blocks_with = (self._by_block > 0).sum(axis=0)

    def around(self, places: Places, random: np.random.Generator | None) -> Neighbourhoods:
        """In training, a place never sees its own cell, and seldom its own block.

        That teaches how to get from the neighbours to a place that has no records.
        """
        spare = int(np.bincount(self._block_of).max()) if random else 0
        wanted = range(1, min(self._tree.n, NEIGHBOURS + spare) + 1)
        chords, cells = self._tree.query(places.directions, wanted)
        is_hidden = np.zeros(cells.shape, bool)
        own = np.zeros((len(places), len(self._frequency)), np.float32)
        if random:
            block = np.searchsorted(self._blocks, self._corners(places)).clip(
                max=len(self._blocks) - 1
            )
            own = self._by_block[block].toarray()
            own_cell = self._corners(places, CELLS_ALONG_A_BLOCK)[:, None]
            is_blind = random.random((len(places), 1)) >= SHARE_THAT_SEES_ITS_BLOCK
            is_hidden = self._cell_corners[cells] == own_cell
            is_hidden |= is_blind & (self._block_of[cells] == block[:, None])
            kept = np.argsort(is_hidden, axis=1, kind="stable")[:, :NEIGHBOURS]
            chords, cells, is_hidden = (
                np.take_along_axis(each, kept, axis=1) for each in (chords, cells, is_hidden)
            )
        found = self._counts[cells.ravel()].tocoo()
        is_seen = ~is_hidden.ravel()[found.row]
        neighbour, counts = found.row[is_seen].astype(int), found.data[is_seen]
        codes = neighbour // cells.shape[1] * own.shape[1] + found.col[is_seen]
        having = np.bincount(codes, minlength=own.size)
        candidates = np.flatnonzero(having)
        numbers = np.empty(own.size, int)
        numbers[candidates] = np.arange(len(candidates))
        place, species = np.divmod(candidates, own.shape[1])

        # A count below the least that a species needs to be listed would give away hidden records.
        commonness = np.log1p(np.maximum(self._frequency - own, self._fewest))
        blocks = self._blocks_with[species] - (own[place, species] > 0)
        tallies = np.c_[
            commonness[place, species] / 2 - 2, np.log(having[candidates]), np.log1p(blocks) - 2
        ]
        return Neighbourhoods(
            cells=torch.from_numpy(cells),
            distances=_floats(np.log1p(kilometres(chords) / self._block_degrees)),
            is_hidden=torch.from_numpy(is_hidden),
            commonness=_floats(commonness),
            neighbour=torch.from_numpy(neighbour),
            candidate=torch.from_numpy(numbers[codes]),
            abundance=_floats(np.log(counts)),
            place=torch.from_numpy(place),
            species=torch.from_numpy(species),
            tallies=_floats(tallies),
        )

    def _corners(self, places: Places, parts: int = 1) -> Integers:
        """One number for each place's block, or for its part of one."""
        rows, columns = np.floor(places.degrees / (self._block_degrees / parts)).astype(int).T
        return np.asarray((rows << 32) + columns)


def _grouping(numbers: Integers) -> csr_array:
    return csr_array((np.ones(len(numbers), np.float32), (numbers, np.arange(len(numbers)))))


def _floats(values: Floats) -> Tensor:
    return torch.from_numpy(values.astype(np.float32, copy=False))
