"""Holding records out, by spatial block or at random."""

from typing import Literal

import numpy as np

from antnet.arrays import Integers
from antnet.errors import AntnetError
from antnet.geo.data.occurrences import Records
from antnet.geo.data.places import Places

TRAIN, VAL, TEST = range(3)
TEST_SHARE, VAL_SHARE = 0.2, 0.05
FEWEST_BLOCKS = 50
SMALLEST_BLOCK = 1 / 1024

type Method = Literal["block", "random"]


def block_side(sites: Places) -> float:
    """One degree, halved until a small region has enough blocks."""
    side = 1.0
    while side > SMALLEST_BLOCK and sites.cells(side).max() + 1 < min(FEWEST_BLOCKS, len(sites)):
        side /= 2
    return side


def split_records(records: Records, method: Method, side: float, seed: int) -> Integers:
    """TRAIN, VAL or TEST for each record, by one draw for each block or record."""
    units = (
        records.sites.cells(side)[records.site] if method == "block" else np.arange(len(records))
    )
    draws = np.random.default_rng(seed).random(units.max() + 1)
    if len(draws) < 5:
        raise AntnetError(
            f"The records make only {len(draws)} {'block' if method == 'block' else 'record'}s, "
            "too few to hold any out; add places, or lower --block-degrees."
        )
    parts = np.select([draws < TEST_SHARE, draws < TEST_SHARE + VAL_SHARE], [TEST, VAL], TRAIN)
    # Chance could leave a small table without one of the parts.
    order = np.argsort(draws)
    tested = np.clip((parts == TEST).sum(), 1, len(draws) - 2)
    parts[order[[0, tested, -1]]] = TEST, VAL, TRAIN
    return np.asarray(parts[units], np.int8)
