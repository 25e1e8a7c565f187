import numpy as np
import pytest
from sklearn.svm import SVC

from antnet.decide.fusion import rank
from antnet.paper.svm import machine
from antnet.paper.svm.machine import Kernels
from antnet.paper.svm.search import TRIALS, search_strength


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("present", [[1, 4], [0, 1, 2, 4, 5, 6]])
def test_the_ranking_is_plain_svcs(kernel, present, monkeypatch):
    monkeypatch.setattr(machine, "_ROWS_AT_ONCE", 64)
    random = np.random.default_rng(0)
    labels = random.choice(present, 500)
    values = (random.normal(size=(500, 12)) + 0.6 * random.normal(size=(7, 12))[labels]).astype("f")
    train, val = values[:200], values[200:]
    kernels = Kernels({"train": train, "val": val}, labels[:200])
    if kernel == "rbf":
        kernels.to_rbf()
    ranking = rank(kernels.scores(kernels.fit(0.7), "val", genera=7), len(present))

    plain = SVC(C=0.7, kernel=kernel, gamma="auto").fit(train, labels[:200])
    assert np.array_equal(ranking[:, 0], plain.predict(val))
    if len(present) > 2:
        by_decision = plain.classes_[rank(plain.decision_function(val), len(present))]
        for ours, theirs in zip(ranking.tolist(), by_decision.tolist(), strict=True):
            assert ours[1:] == [genus for genus in theirs if genus != ours[0]]


def test_the_search_finds_a_peak_and_repeats_itself():
    def tried(seed):
        asked = []
        best = search_strength(lambda s: asked.append(s) or -abs(np.log(s / 30)), seed)
        assert 20 < best < 45
        return asked

    assert tried(0) == tried(0) != tried(1)
    assert len(tried(0)) == TRIALS
