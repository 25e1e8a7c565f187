"""How high a ranking puts the species that was recorded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from antnet.arrays import Floats, Integers
from antnet.geo.data.occurrences import Records
from antnet.geo.data.taxonomy import Taxonomy
from antnet.report.bootstrap import Estimate, resamplings

CUT = 100  # a species below this rank scores nothing
LEVELS: Sequence[str] = "species", "genus"
SITES_AT_ONCE = 256

type Ranks = dict[str, Integers]  # of each record's species, and of its genus
type Scorer = Callable[[Integers], Floats]  # from some sites' numbers to each species' score


def ranks_of(score: Scorer, records: Records, taxonomy: Taxonomy, frequency: Integers) -> Ranks:
    """A genus scores the sum of its species. Of equals, the commoner in training comes first."""
    levels = [rank for rank in LEVELS if rank in taxonomy.ranks]
    taxa = {level: (taxonomy.numbers(level), taxonomy.membership(level)) for level in levels}
    turns = {
        level: np.argsort(np.argsort(-(frequency @ members), kind="stable"))
        for level, (_, members) in taxa.items()
    }
    ranks: Ranks = {level: np.empty(len(records), np.int32) for level in levels}
    order = np.argsort(records.site, kind="stable")
    starts = np.searchsorted(records.site[order], records.occupied[::SITES_AT_ONCE])
    for batch in np.split(order, starts[1:]):
        sites, rows = np.unique(records.site[batch], return_inverse=True)
        by_species = score(sites)
        for level, (numbers, members) in taxa.items():
            scores, truth = (by_species @ members)[rows], numbers[records.species[batch]]
            own, turn = scores[np.arange(len(batch)), truth, None], turns[level]
            is_ahead = (scores > own) | (scores == own) & (turn < turn[truth, None])
            ranks[level][batch] = 1 + is_ahead.sum(axis=1)
    return ranks


def reciprocal(ranks: Integers) -> Floats:
    return np.where(ranks <= CUT, 1 / ranks, 0)


@dataclass(frozen=True)
class Metrics:
    mrr: Estimate
    mrr_by_taxon: Estimate  # each species or genus counts once, whatever its records
    top_1: Estimate
    top_30: Estimate

    @classmethod
    def of(cls, ranks: Integers, taxa: Integers, blocks: Integers) -> Metrics:
        each = np.ones(len(ranks))
        return cls(
            ratio_by_block(reciprocal(ranks), each, blocks),
            ratio_by_block(
                reciprocal(ranks) * (share := 1 / np.bincount(taxa)[taxa]), share, blocks
            ),
            ratio_by_block(each * (ranks == 1), each, blocks),
            ratio_by_block(each * (ranks <= 30), each, blocks),
        )


def ratio_by_block(above: Floats, below: Floats, blocks: Integers) -> Estimate:
    """A ratio of two sums over records. Whole blocks are resampled, as neighbours are alike."""
    numbers = np.unique(blocks, return_inverse=True)[1]
    drawn = resamplings(int(numbers.max()) + 1)
    over, under = (drawn @ np.bincount(numbers, values) for values in (above, below))
    return Estimate.of(over / np.maximum(under, 1e-12))
