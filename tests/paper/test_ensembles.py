from pathlib import Path

import numpy as np
import pytest

from antnet.paper.diversity import diversity
from antnet.paper.ensembles import Predictions, Side
from antnet.paper.hypotheses import judge_hypotheses
from antnet.paper.published import published
from antnet.paper.run import GENERAL, Training, trainings_for
from antnet.photos.photo import Photo

VIEWS = ["head", "dorsal"]


def test_ensembles_worked_by_hand():
    shots = [("a", "head"), ("a", "dorsal"), ("b", "dorsal")]
    photos = [Photo(Path(), code, view, "X") for code, view in shots]
    scores = {
        GENERAL: np.array([[0.9, 0.1], [0.3, 0.7], [0.2, 0.8]]),
        Training("specific", "head"): np.array([[0.6, 0.4], [0, 0], [0, 0]]),
    }
    found = Side(photos, scores, ["X", "Y"], VIEWS).classifiers
    assert {name: f.probabilities[:, 0].round(6).tolist() for name, f in found.items()} == {
        "general/head": [0.9, 0],
        "general/dorsal": [0.3, 0.2],
        "specific/head": [0.6, 0],
        "ensemble/general": [0.6, 0.2],
        "ensemble/specific": [0.6, 0],
        "ensemble/all": [0.6, 0.2],
    }
    assert found["general/head"].present.tolist() == [True, False]


def test_diversity_worked_by_hand():
    answers = [[0, 0, 1, 1], [0, 1, 0, 1], [0, 0, 0, 1]]
    found = diversity(Predictions(np.eye(2)[row], np.zeros(4, int)) for row in answers)["1"]
    # Each pair has some right on three specimens, and both right on one, two and two.
    expected = {"sc": 9 / 12, "bc": 5 / 12, "oc": 4 / 12}
    assert {name: estimate.value for name, estimate in found.items()} == pytest.approx(expected)


def test_each_verdict_can_be_reached():
    random = np.random.default_rng(0)
    truth = np.repeat(random.integers(0, 5, 600), 2)
    photos = [Photo(Path(), str(row // 2), VIEWS[row % 2], str(t)) for row, t in enumerate(truth)]
    skill = {"transfer_head": 0.9, "transfer_dorsal": 0.3}
    scores = {}
    for training in trainings_for(VIEWS):
        is_right = random.random(len(truth)) < skill.get(training.name, 0.7)
        answers = np.where(is_right, truth, (truth + random.integers(1, 5, len(truth))) % 5)
        scores[training] = np.eye(5)[answers] * [[training.sees(photo.view)] for photo in photos]

    def verdicts(rows):
        side = Side(photos[rows], {t: s[rows] for t, s in scores.items()}, [*"01234"], VIEWS)
        found = judge_hypotheses({"val": side, "test": side}, 0)
        return {number: [f.verdict for f in by_view.values()] for number, by_view in found.items()}

    both = ["supported", "supported"]
    assert verdicts(slice(None)) == {
        "1": both,
        "2": ["supported", "contradicted"],
        "3": both,
        "4": both,
    }
    assert verdicts(slice(6))["4"][0] == "inconclusive"


def test_the_published_table_4_fits_table_3_by_view():
    paper = published()
    for row, view in zip("GST", paper["views"], strict=True):
        for k, found in paper["diversity"][row].items():
            nets = [paper["val"][f"{kind}/{view}"]["accuracy"][k] for kind in paper["iterations"]]
            assert (found["sc"] + found["bc"]) / 2 == pytest.approx(np.mean(nets), abs=0.011)
