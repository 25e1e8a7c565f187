import numpy as np
import pytest

from antnet.report.trust import Reliability, precision_against_coverage, share


def test_calibration_error_worked_by_hand():
    found = Reliability.of(np.array([0.91, 1.0, 0.55, 0.55]), np.array([1, 0, 1, 1], bool))
    assert found.error == pytest.approx(0.5 * (0.955 - 0.5) + 0.5 * (1 - 0.55))
    assert [each.specimens for each in found.bins] == [2, 2]


def test_a_perfect_models_error_is_a_binomials_mean_deviation():
    found = Reliability.of(np.full(400, 0.55), np.ones(400, bool))
    expected = np.sqrt(2 / np.pi * 0.55 * 0.45 / 400)
    assert found.error_if_perfect == pytest.approx(expected, rel=0.08)


def test_ten_right_of_ten_is_not_certainty():
    assert share(np.ones(10, bool)).low == pytest.approx(10 / (10 + 1.96**2), abs=1e-4)


def test_the_surest_are_named_first():
    named, right = precision_against_coverage(np.array([0.2, 0.9, 0.5]), np.array([1, 1, 0], bool))
    np.testing.assert_allclose([named, right], [[1 / 3, 2 / 3, 1], [1, 1 / 2, 2 / 3]])
