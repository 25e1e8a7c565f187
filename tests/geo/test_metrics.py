import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import label_ranking_average_precision_score, top_k_accuracy_score
from sklearn.metrics.pairwise import haversine_distances

from antnet.geo import baselines
from antnet.geo.data.occurrences import Records, read_occurrences
from antnet.geo.data.places import Places
from antnet.geo.data.split import TEST, split_records
from antnet.geo.data.taxonomy import Taxonomy
from antnet.geo.metrics import Metrics, ranks_of, reciprocal


def random_records(sites, species, count, seed=0):
    random = np.random.default_rng(seed)
    pairs = np.sort(random.choice(sites * species, count, replace=False))
    return Records(Places(random.uniform(-60, 60, (sites, 2))), *np.divmod(pairs, species), species)


def test_the_metrics_are_scikit_learns():
    records = random_records(700, 40, 900)
    scores = np.random.default_rng(1).random((700, 40))
    taxonomy = Taxonomy(["species"], [[str(n)] for n in range(40)])
    ranks = ranks_of(scores.__getitem__, records, taxonomy, records.frequency)["species"]
    found = Metrics.of(ranks, records.species, records.site)
    truth, given = np.eye(40)[records.species], scores[records.site]
    assert found.mrr.value == pytest.approx(label_ranking_average_precision_score(truth, given))
    assert found.top_30.value == pytest.approx(top_k_accuracy_score(records.species, given, k=30))
    by_species = [np.mean(1 / ranks[records.species == n]) for n in range(40)]
    assert found.mrr_by_taxon.value == pytest.approx(np.mean(by_species))


def test_a_case_worked_by_hand():
    taxonomy = Taxonomy(["genus", "species"], [["A", "A a"], ["B", "B b"], ["B", "B c"]])
    records = Records(Places(np.zeros((1, 2))), np.zeros(3, int), np.arange(3), 3)
    ranks = ranks_of(lambda _: np.array([[0.4, 0.3, 0.3]]), records, taxonomy, np.array([9, 1, 2]))
    assert ranks["species"].tolist() == [1, 3, 2]  # of the two that tie, the commoner is first
    assert ranks["genus"].tolist() == [2, 1, 1]
    best = ranks_of(baselines.best_attainable(records), records, taxonomy, np.ones(3))
    assert sorted(best["species"]) == [1, 2, 3]
    assert reciprocal(np.array([1, 100, 101])).tolist() == [1, 0.01, 0]


def test_an_interval_is_wider_where_records_come_in_blocks():
    blocks = np.repeat(np.arange(10), 50)
    ranks, taxa = 1 + 9 * (blocks % 2), np.zeros(500, int)
    together, apart = (Metrics.of(ranks, taxa, each).mrr for each in (blocks, np.arange(500)))
    assert together.value == pytest.approx(apart.value) == 0.55
    assert together.high - together.low > 5 * (apart.high - apart.low)


def test_the_baselines_agree_with_plain_versions(monkeypatch):
    known, places = random_records(150, 6, 400), random_records(20, 6, 20, seed=1).sites
    km = 6371 * haversine_distances(np.radians(places.degrees), np.radians(known.sites.degrees))
    found = baselines.nearest_neighbours(known, places)(np.arange(20))
    np.testing.assert_allclose(found, 1 / (1 + km) @ known.matrix.toarray(), rtol=1e-6)

    monkeypatch.setattr(baselines, "TREES", 1)
    found = baselines.random_forest(known, np.empty((150, 0)), places, np.empty((20, 0)))
    forest = RandomForestClassifier(1, min_samples_leaf=20, random_state=0)
    forest.fit(known.sites.degrees[known.site], known.species)
    np.testing.assert_allclose(found(np.arange(20)), forest.predict_proba(places.degrees))


def test_the_baselines_of_the_real_records_are_the_known_ones(real_data):
    occurrences = read_occurrences(real_data / "geo/occurrences.csv.gz")
    taxonomy = occurrences.common(5, True)
    records = occurrences.as_records(taxonomy.species, True)
    is_tested = split_records(records, "block", 1, seed=0) == TEST
    known, tested = records[~is_tested], records[is_tested]
    assert (len(records), len(tested)) == (109_681, 19_968)
    ranks = ranks_of(
        baselines.nearest_neighbours(known, tested.sites), tested, taxonomy, known.frequency
    )
    assert [round(reciprocal(each).mean(), 3) for each in ranks.values()] == [0.138, 0.441]
