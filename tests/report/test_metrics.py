import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from antnet.decide.fusion import rank
from antnet.report.bootstrap import mean_of
from antnet.report.metrics import confusion, measure, precision_by_genus


@pytest.mark.parametrize("seed", range(5))
def test_against_scikit_learn(seed):
    random = np.random.default_rng(seed)
    truth = random.integers(0, 10, 60)
    scores = random.random((60, 12)) + 0.4 * np.eye(12)[truth]
    scores[:, [0, 11]] -= 2  # one genus is never named, and one is neither named nor present
    ranking = rank(scores, 5)
    found = measure(ranking, truth, 12)
    for k in (1, 3, 5):
        accuracy = metrics.top_k_accuracy_score(truth, scores, k=k, labels=range(12))
        answers = [t if t in row[:k] else row[0] for t, row in zip(truth, ranking, strict=True)]
        precisions = metrics.precision_score(truth, answers, average=None, zero_division=0)
        assert found["accuracy"][str(k)].value == pytest.approx(accuracy)
        assert found["average_precision"][str(k)].value == pytest.approx(precisions.mean())
        assert found["minimum_precision"][str(k)].value == pytest.approx(precisions.min())
    expected = metrics.confusion_matrix(truth, ranking[:, 0], labels=range(12))
    assert np.array_equal(confusion(ranking[:, 0], truth, 12), expected)


def test_top_k_precision_worked_by_hand():
    ranking = np.array([[0, 1, 2], [0, 1, 2], [0, 1, 2], [2, 0, 1]])
    truth = np.array([0, 1, 2, 2])
    # At k = 1 the answers are 0, 0, 0, 2. At k = 2 they are 0, 1, 0, 2.
    assert precision_by_genus(ranking, truth, 1, 3) == pytest.approx([1 / 3, 0, 1])
    assert precision_by_genus(ranking, truth, 2, 3) == pytest.approx([1 / 2, 1, 1])


def test_an_interval_is_the_binomial_one():
    found = mean_of(np.repeat([1.0, 0.0], [280, 120]))
    expected = np.array(stats.binom.interval(0.95, 400, 0.7)) / 400
    assert found.value == pytest.approx(0.7)
    assert [found.low, found.high] == pytest.approx(expected, abs=0.008)
