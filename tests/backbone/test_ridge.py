import numpy as np
import pytest
from sklearn.linear_model import Ridge as Reference

from antnet.backbone.ridge import PENALTY, RARITY_POWER, Ridge

SIZES = np.array([20, 9, 3])
LABELS = np.repeat([0, 1, 2], SIZES)
FEATURES = np.random.default_rng(0).normal(5, 1, (32, 3000)) + 0.1 * LABELS[:, None]


def reference(rows):
    targets = np.eye(3)[LABELS]
    targets = (targets - targets.mean(axis=0)) / (SIZES / SIZES.mean()) ** RARITY_POWER
    return Reference(PENALTY * FEATURES.var(axis=0).sum()).fit(FEATURES[rows], targets[rows])


def test_the_head_is_scikit_learns():
    weights, biases = Ridge(FEATURES, LABELS, SIZES).head()
    new = np.random.default_rng(1).normal(5, 1, (4, 3000))
    np.testing.assert_allclose(
        new @ weights.T + biases, reference(np.s_[:]).predict(new), atol=1e-3
    )


@pytest.mark.parametrize("sets", [np.arange(32), np.arange(32) % 5, LABELS])
def test_left_out_scores_are_those_of_a_fit_without_them(sets):
    ridge = Ridge(FEATURES, LABELS, SIZES)
    weights, biases = ridge.head()
    scores = FEATURES @ weights.T + biases + ridge.change_without(sets)
    for number in set(sets):
        theirs = reference(sets != number).predict(FEATURES[sets == number])
        np.testing.assert_allclose(scores[sets == number], theirs, atol=2e-3)
