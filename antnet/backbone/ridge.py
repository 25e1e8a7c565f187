"""Ridge regression from features to genera.

It has one closed-form solution, from which follow exactly the scores that it would give any set of
photos had it been fitted without them. So calibration costs no second fit and no specimens.
"""

from collections.abc import Iterator

import numpy as np
import scipy.linalg

from antnet.arrays import Floats, Integers

PENALTY = 0.02  # as a share of the features' variance
# Ridge shrinks a rare genus's scores most. They are divided by this power of its size.
RARITY_POWER = 0.2
_FREE_INTERCEPT = 100  # a constant feature this large is hardly penalised
_COLUMNS_AT_ONCE = 2048


class Ridge:
    def __init__(self, features: Floats, labels: Integers, specimens_of_genus: Integers) -> None:
        self._features = features
        self._centre = features.mean(axis=0, dtype=np.float32)
        kernel = np.zeros((len(features), len(features)), order="F")
        for block in self._centred_blocks():
            scipy.linalg.blas.dsyrk(1, block.T, beta=1, c=kernel, trans=True, overwrite_c=True)
        self._variance = max(float(kernel.diagonal().mean()), 1e-12)
        kernel /= self._variance
        kernel += _FREE_INTERCEPT
        kernel[np.diag_indices_from(kernel)] += PENALTY
        self._inverse = scipy.linalg.inv(kernel, overwrite_a=True, assume_a="pos")

        targets = np.eye(len(specimens_of_genus))[labels]
        lift = (specimens_of_genus / specimens_of_genus.mean()) ** -RARITY_POWER
        self._dual = self._inverse @ ((targets - targets.mean(axis=0)) * lift)

    def head(self) -> tuple[Floats, Floats]:
        """The weights, with a row for each genus, and the biases."""
        weights = np.hstack([self._dual.T @ block for block in self._centred_blocks()])
        weights /= self._variance
        return weights, _FREE_INTERCEPT * self._dual.sum(axis=0) - weights @ self._centre

    def change_without(self, sets: Integers) -> Floats:
        """What a fit without all photos of the same number in `sets` adds to a photo's scores."""
        change = PENALTY * self._dual
        order = np.argsort(sets, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(sets[order])) + 1):
            change[rows] -= np.linalg.solve(self._inverse[np.ix_(rows, rows)], self._dual[rows])
        return np.asarray(change)

    def _centred_blocks(self) -> Iterator[Floats]:
        for start in range(0, self._features.shape[1], _COLUMNS_AT_ONCE):
            columns = slice(start, start + _COLUMNS_AT_ONCE)
            yield self._features[:, columns].astype(float) - self._centre[columns]
