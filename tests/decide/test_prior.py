import numpy as np
import pytest
from scipy.special import softmax

from antnet.decide.prior import Prior, fit_strength


def test_a_case_worked_by_hand():
    found = Prior(np.array([0, 1, 4, 900]), strength=1).on(np.array([0.7, 0.1, 0.1, 0.1]))
    np.testing.assert_allclose(found, np.array([0.07, 0.1, 0.4, 1]) / 1.57)


@pytest.mark.parametrize("strength", [0, 1])
def test_the_fit_finds_the_strength_that_made_the_labels(strength):
    random = np.random.default_rng(0)
    photos, places = softmax(random.normal(size=(3000, 5)), 1), random.uniform(-2, 2, (3000, 5))
    truth = random.multinomial(1, softmax(np.log(photos) + strength * places, 1)).argmax(axis=1)
    assert fit_strength(photos, np.exp(places), truth) == pytest.approx(strength, abs=0.1)
