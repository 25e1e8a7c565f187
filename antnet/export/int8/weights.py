"""Rounding a layer's weights, which have a row for each output.

An x86 processor without VNNI adds each two neighbouring products in 16 bits. So no two neighbours
in a row may add up to more than 128, which costs about half a bit.
"""

import numpy as np
from numpy.typing import NDArray

from antnet.arrays import Floats

LARGEST = 127
LARGEST_PAIR = 128
DAMPING = 0.01  # of the mean square input, as other photos will differ from the examples
_COLUMNS_AT_ONCE = 64


def in_bytes(
    rows: Floats, moments: Floats | None, least_step: Floats | float = 0
) -> tuple[NDArray[np.int8], Floats]:
    """The rounded weights, and what a unit stands for in each row. `moments` are the inputs'."""
    pairs = np.abs(rows[:, 1:] + rows[:, :-1]).max(axis=1, initial=0)
    largest = np.maximum(np.abs(rows).max(axis=1), pairs)
    steps = np.maximum(largest / LARGEST, least_step).astype(np.float32)
    steps[steps < np.finfo(np.float32).tiny] = 1
    exact = rows / steps[:, None]
    rounded = np.rint(exact) if moments is None else _making_amends(exact, moments)
    return rounded.astype(np.int8), steps


def _making_amends(exact: Floats, moments: Floats) -> Floats:
    """Each weight makes up for the errors of those before it, so far as their inputs go together.

    This is GPTQ (Frantar et al. 2022), with the moments factored as U D U'.
    """
    damped = moments + np.eye(len(moments)) * (DAMPING * moments.diagonal().mean() or 1)
    upper = np.flip(np.linalg.cholesky(np.flip(damped)))
    shares = np.ascontiguousarray((upper / upper.diagonal()).T, np.float32)
    columns = np.ascontiguousarray(exact.T)
    errors, rounded = np.zeros_like(columns), np.zeros_like(columns)
    for start in range(0, len(columns), _COLUMNS_AT_ONCE):
        block = slice(start, start + _COLUMNS_AT_ONCE)
        for at, aim in enumerate(columns[block] + shares[block, :start] @ errors[:start], start):
            wanted = np.rint(aim + shares[at, start:at] @ errors[start:at])
            neighbour = rounded[at - 1]  # still zero, for the first
            wanted = wanted.clip(-LARGEST_PAIR - neighbour, LARGEST_PAIR - neighbour)
            rounded[at] = wanted.clip(-LARGEST, LARGEST)
            errors[at] = columns[at] - rounded[at]
    return rounded.T
