"""On simulated specimens, for which the true probabilities are known."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from antnet.decide.learn import Trial
from antnet.decide.novelty import Distance
from antnet.decide.precision import LEVELS, fit_thresholds, level_number
from antnet.decide.prior import Prior
from antnet.decide.probability import fit_sharpness, probabilities_of
from antnet.decide.sightings import Sightings
from antnet.decide.store import read_judge, write_judge
from antnet.decide.taxonomy import Taxonomy
from antnet.photos.photo import Photo

GENERA = ["A", "B", "C", "D", "E", "F"]
TAXONOMY = Taxonomy(GENERA, {"A": "Ab", "B": "Ab", "C": "Cd", "D": "Cd", "E": "Ef", "F": "Ef"})
NOISE = 0.4


def simulate(labels, seed):
    """A score is 1 for the true genus, plus noise. The true sharpness is views / NOISE**2."""
    random = np.random.default_rng(seed)
    scores = np.eye(7)[labels, :6] + random.normal(0, NOISE, (len(labels), 6))
    centres = np.random.default_rng(0).normal(0, 1, (7, 64))
    return scores, 3 + centres[labels] + random.normal(0, 1, (len(labels), 64))


@pytest.fixture(scope="module")
def judge():
    labels = np.arange(2400) // 2 % 6
    photos = [
        Photo(Path(), str(row // 2), ["head", "profile"][row % 2], GENERA[label])
        for row, label in enumerate(labels)
    ]
    scores, embeddings = simulate(labels, seed=1)
    without = np.where(np.eye(6, dtype=bool)[labels], scores.min(axis=1, keepdims=True), scores)
    fair = np.ones(len(labels), bool)
    return Trial(
        photos, TAXONOMY, "logits", scores, without, embeddings, embeddings, fair, b"%d".__mod__
    ).judge


def verdicts(judge, scores, embeddings, views, **options):
    count = len(scores) // len(views)
    seen = Sightings(
        np.array(scores), "logits", np.repeat(np.arange(count), len(views)), views * count
    )
    return judge.judge(seen, judge.references.compare(embeddings), **options)


def test_each_set_of_views_gets_its_true_sharpness(judge):
    for views in (["head"], ["head", "profile"], ["unknown"]):
        found = judge.calibration.scale(frozenset(views)).sharpness
        assert found == pytest.approx(len(views) / NOISE**2, rel=0.12)


@pytest.mark.parametrize("precision", [0.9, 0.95, 0.99])
def test_new_specimens_are_named_rightly_as_often_as_asked(judge, precision):
    labels = np.arange(1500) % 6
    found = verdicts(judge, *simulate(labels, seed=2), ["head"], precision=precision)
    right = [v.name == GENERA[n] for v, n in zip(found, labels, strict=True) if v.rank == "genus"]
    assert np.mean(right) > precision - 0.01
    assert len(right) > 0.2 * len(labels)


def test_an_unknown_genus_is_novel_and_another_kind_of_thing_is_foreign(judge):
    scores, embeddings = simulate(np.full(200, 6), seed=3)
    unknown = verdicts(judge, scores, embeddings, ["head", "profile"])
    assert np.mean([bool({"novel", "foreign"} & {*v.flags}) for v in unknown]) > 0.9
    [foreign] = verdicts(judge, [[9, 0, 0, 0, 0, 0]], -embeddings[:1], ["head"])
    assert (foreign.rank, foreign.flags) == ("none", ["foreign"])
    assert foreign.novelty > 0.999


def test_the_answer_falls_back_to_the_subfamily_and_then_to_none(judge):
    scores = [[1.5, 0, 0, 0, 0, 0], [1.5, 1.5, 0, 0, 0, 0], [1.5, 0, 1.5, 0, 0, 0]]
    found = verdicts(judge, scores, simulate([0, 0, 0], seed=4)[1], ["head"])
    assert [(v.rank, v.name) for v in found] == [
        ("genus", "A"),
        ("subfamily", "Ab"),
        ("none", None),
    ]
    assert {judge.references.labels[row] for v in found for row, _ in v.nearest} == {0}


def test_two_specimens_under_one_code_are_flagged(judge):
    scores = [[2.5, 0, 0, 0, 0, 0], [0, 0, 1, 0, 0, 0]]
    [found] = verdicts(judge, scores, simulate([0, 2], seed=5)[1], ["head", "profile"])
    assert "views-disagree" in found.flags
    assert found.rank != "genus"


def test_a_checklist_settles_a_doubt_but_forces_nothing(judge):
    scores = [[1.5, 1.45, 0, 0, 0, 0], [0.9, 1.5, 0, 0, 0, 0]]
    embeddings, listed = simulate([0, 1], seed=6)[1], np.array(GENERA) != "B"
    settled, outside = verdicts(judge, scores, embeddings, ["head"], checklist=listed)
    assert (settled.name, settled.probabilities[1]) == ("A", 0)
    assert (outside.rank, outside.flags) == ("none", ["off-checklist"])


def test_a_stored_judge_is_the_same_and_serves_only_its_weights(judge, tmp_path):
    write_judge(tmp_path, judge, "abc")
    again = read_judge(tmp_path, GENERA, "abc")
    assert again.calibration == judge.calibration
    assert again.references.thumbnail(7) == judge.references.thumbnail(7) != b""
    assert read_judge(tmp_path, GENERA, "other") is None


def test_a_hidden_reference_is_as_good_as_absent(judge):
    kept, embeddings = judge.references, simulate([1, 2], seed=7)[1]
    hidden = np.tile(kept.labels == 1, (2, 1))
    rest = ~hidden[0]
    views = np.array(kept.views)[rest].tolist()
    fewer = type(kept)([], views, kept.labels[rest], kept.embeddings[rest], None, None)
    ours, theirs = kept.compare(embeddings, hidden), fewer.compare(embeddings)
    np.testing.assert_allclose(ours.distance, theirs.distance, atol=1e-6)
    np.testing.assert_allclose(ours.explained, theirs.explained, atol=0.05)


def test_a_few_right_specimens_do_not_make_a_model_certain():
    evidence = np.eye(3)
    assert probabilities_of(evidence, fit_sharpness(evidence, np.arange(3))).max() == pytest.approx(
        4 / 5
    )


@given(st.lists(st.integers(-500, 500), min_size=2, unique=True), st.floats(0.01, 1000))
def test_calibration_keeps_the_ranking(evidence, sharpness):
    found = probabilities_of(np.array(evidence), sharpness)
    assert np.argsort(found).tolist() == np.argsort(evidence).tolist()
    np.testing.assert_allclose(found, softmax(np.multiply(evidence, sharpness)), atol=1e-12)


def test_thresholds_worked_by_hand():
    def at(precision, probability, is_right):
        return fit_thresholds(np.array(probability), np.array(is_right, bool))[
            level_number(precision)
        ]

    assert at(0.95, [0.7] * 5, [1] * 5) == 0.95  # five specimens prove nothing
    assert at(0.95, [0.7] * 40, [1] * 40) == 0.5  # 40 / 41 is assured
    assert 0.98 < at(0.95, [0.98, 0.98, 0.999], [0, 1, 1]) <= 0.999
    assert at(0.95, [1.0, 1.0], [0, 1]) > 1
    assert at(0.9, [], []) == 0.9
    assert LEVELS[level_number(0.951)] == 0.96


def test_a_place_settles_a_doubt_but_overrules_neither_the_photos_nor_a_flag(judge):
    def at_home_of_b(scores, genus_of_embedding):
        embeddings = simulate(np.array([genus_of_embedding]), seed=5)[1]
        prior = Prior(np.array([0, 50, 1, 1, 1, 1]), strength=1)
        [alone] = verdicts(judge, [scores], embeddings, ["head"])
        [placed] = verdicts(judge, [scores], embeddings, ["head"], priors=[prior])
        np.testing.assert_array_equal(placed.without_place, alone.probabilities)
        return (alone.rank, alone.name), (placed.rank, placed.name), placed.flags

    doubtful, fairly_sure, sure = ([a, b, 0, 0, 0, 0] for a, b in [(1, 1), (1.2, 0.6), (2, 0)])
    assert at_home_of_b(doubtful, 0) == (("subfamily", "Ab"), ("genus", "B"), [])
    assert at_home_of_b(sure, 0) == (("genus", "A"), ("genus", "A"), ["out-of-range"])
    assert at_home_of_b(fairly_sure, 0) == (("genus", "A"), ("subfamily", "Ab"), ["out-of-range"])
    alone, placed, flags = at_home_of_b([0.3, 0.3, 0.2, 0.2, 0.2, 0.2], 6)
    assert (alone, placed) == (("none", None), ("none", None))
    assert flags in (["novel"], ["foreign"])


def test_the_usual_spread_is_the_photos_own_unless_they_are_few():
    distances = np.exp(np.random.default_rng(0).normal(-2, 0.08, 1000))
    assert Distance.fit(distances).spread == pytest.approx(0.08, abs=0.01)
    assert Distance.fit(np.full(4, 0.1)).spread > 0.2
