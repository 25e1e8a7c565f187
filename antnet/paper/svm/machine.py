"""scikit-learn's `SVC` on kernel matrices that every trial of a search shares."""

import numpy as np
import sklearn
from sklearn.svm import SVC

from antnet.arrays import Floats, Integers

_ROWS_AT_ONCE = 2048


class Kernels:
    """The kernel between each side's photos and the training photos: linear, until `to_rbf`."""

    def __init__(self, features: dict[str, Floats], labels: Integers) -> None:
        # In label order, each pair of genera reads two compact blocks of the matrix.
        order = np.argsort(labels, kind="stable")
        self.labels = labels[order]
        train = features["train"][order].astype(np.float64)
        self._gamma = 1 / train.shape[1]  # the default of the paper's scikit-learn, 0.18
        self._squares: dict[str, Floats] = {}
        self.matrices: dict[str, Floats] = {}
        for split, values in features.items():
            rows = train if split == "train" else values.astype(np.float64)
            self._squares[split] = np.einsum("ij,ij->i", rows, rows)
            self.matrices[split] = _gram(train) if split == "train" else rows @ train.T

    @staticmethod
    def bytes_needed(features: dict[str, Floats]) -> int:
        """At the peak: the matrices, and the features in both precisions."""
        training, width = map(int, features["train"].shape)
        return sum(map(len, features.values())) * (8 * training + (4 + 8) * width)

    def to_rbf(self) -> None:
        """In place, as the matrix of the paper's profiles takes 8 GB."""
        for split, matrix in self.matrices.items():
            matrix *= 2
            matrix -= self._squares[split][:, None]
            matrix -= self._squares["train"]
            matrix *= self._gamma
            np.exp(matrix, out=matrix)

    @property
    def spread(self) -> float:
        """The training photos' variance in the kernel's space. C scales inversely to it."""
        train = self.matrices["train"]
        return max(float(train.diagonal().mean() - train.mean()), 1e-12)

    def fit(self, c: float) -> SVC:
        with sklearn.config_context(assume_finite=True):
            return SVC(C=c, kernel="precomputed").fit(self.matrices["train"], self.labels)

    def scores(self, machine: SVC, split: str, genera: int) -> Floats:
        """Positive scores that rank `SVC.predict` first, and the rest as `decision_function` does.

        That is the number of one-against-one contests won, with ties broken by the summed margins.
        libsvm would work these out a photo at a time; here they are one product for each genus.
        """
        matrix, count = self.matrices[split], len(machine.classes_)
        sign = -1 if count == 2 else 1  # scikit-learn turns a two-class machine round
        coefficients = np.zeros((len(self.labels), count - 1))
        coefficients[machine.support_] = sign * machine.dual_coef_.T
        ends = np.searchsorted(self.labels, machine.classes_, side="right")
        blocks = [slice(start, end) for start, end in zip([0, *ends[:-1]], ends, strict=True)]
        pulls = np.stack([matrix[:, block] @ coefficients[block] for block in blocks], axis=1)

        first, second = np.triu_indices(count, 1)
        margins = pulls[:, first, second - 1] + pulls[:, second, first] + sign * machine.intercept_
        of_first, of_second = np.eye(count)[first], np.eye(count)[second]
        votes = (margins > 0) @ of_first + (margins <= 0) @ of_second
        summed = margins @ (of_first - of_second)
        ranked = 1 + votes + summed / (3 * (np.abs(summed) + 1))
        ranked[np.arange(len(votes)), votes.argmax(axis=1)] += 1
        scores = np.zeros((len(matrix), genera))
        scores[:, machine.classes_] = ranked
        return scores


def _gram(rows: Floats) -> Floats:
    """`rows @ rows.T`, computing half of it."""
    matrix = np.empty((len(rows), len(rows)))
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
        matrix[block, start:] = rows[block] @ rows[start:].T
        matrix[block.stop :, block] = matrix[block, block.stop :].T
    return matrix
