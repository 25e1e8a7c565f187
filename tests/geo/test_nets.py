from contextlib import closing

import numpy as np
import pytest
import torch

from antnet.geo.data.environment import Environment
from antnet.geo.data.glc import LAYERS, Patches
from antnet.geo.data.occurrences import read_occurrences
from antnet.geo.data.places import Places
from antnet.geo.data.taxonomy import Taxonomy
from antnet.geo.folder import Geo
from antnet.geo.model import Predictor
from antnet.geo.nets.atlas import Atlas
from antnet.geo.nets.clnn import Ssn3
from antnet.geo.nets.embeddings import poincare_distance, poincare_lineages
from antnet.geo.nets.interface import Sites
from antnet.geo.settings import Settings
from antnet.geo.survey import take_survey
from antnet.geo.train import train_geo
from antnet.geo.trainee import Batches
from antnet.photos.decode import on_all_cores
from tests.geo.world import label_at, random_places


def accuracy(geo):
    places = random_places(200, seed=2)
    probabilities = np.vstack([*Predictor.of(geo).predict(Places(places))])
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-5)
    return np.mean(probabilities.argmax(axis=1) == label_at(*places.T))


def test_the_default_model_learns_a_planted_rule(trained_world):
    assert accuracy(Geo(trained_world / "geo")) > 0.95


@pytest.mark.parametrize("model", ["ssn1", "ssn2", "ssn3", "ssn4"])
def test_each_clnn_learns_a_planted_rule(world, tmp_path, model):
    geo = train_geo(world / "records.csv", world / "rasters", tmp_path, Settings(model), 150)
    assert accuracy(geo) > 0.9


def test_records_keep_their_labels_through_shuffling_and_parallel_loading(world):
    survey = take_survey(
        read_occurrences(world / "records.csv"), world / "rasters", Settings("ssn1")
    )
    records = survey.records[survey.parts == 0]
    net = Predictor(survey, records).net
    batches = Batches(net, records, Sites(records.sites, survey.summaries), seed=0)
    orders = set()
    with closing(on_all_cores(batches.make, range(40))) as loaded:
        for patches, targets in loaded:
            cover, warmth = (patches[:, :, 12:20, 12:20].mean(dim=(2, 3)) > 0).T
            assert torch.equal((2 * warmth + cover)[targets.rows], targets.species)
            orders.add(tuple(targets.species.tolist()))
    assert len(orders) == 40


def test_the_papers_size_has_23_million_parameters():
    sizes = {"class": 8, "order": 50, "family": 170, "genus": 1000, "species": 3336}
    lineages = [[str(n * size // 3336) for size in sizes.values()] for n in range(3336)]
    environment = Environment(Patches(None), LAYERS)
    assert sum(layer.width(expand=True) for layer in LAYERS[21:31]) == 29
    with torch.device("meta"):
        net = Ssn3(environment, Taxonomy([*sizes], lineages), "paper")
    assert round(sum(each.numel() for each in net.parameters()) / 1e6) == 23
    net.taxa = net.taxa.to("meta")
    assert net(torch.empty(2, environment.width(expand=True), 64, 64)).shape == (2, 5, 128)


def test_poincare_distances_follow_the_formula_and_embeddings_the_tree():
    u, v = torch.tensor([0.3, 0.4]), torch.tensor([-0.6, 0.1])
    by_hand = torch.acosh(1 + 2 * (u - v).square().sum() / ((1 - u @ u) * (1 - v @ v)))
    assert poincare_distance(u, v).item() == pytest.approx(by_hand.item(), rel=1e-5)
    assert poincare_distance(10 * u, v).isfinite()

    torch.manual_seed(0)
    species = torch.arange(36)
    points = poincare_lineages(torch.stack([species // 12, species // 3, species], dim=1))
    nearest_genus = poincare_distance(points[:, 2, None], points[::3, 1]).argmin(dim=1)
    assert torch.equal(nearest_genus, species // 3)
    radii = points.norm(dim=2).mean(dim=0)
    assert radii[0] < radii[2] < 1


def test_in_training_a_place_never_sees_its_own_records(world):
    survey = take_survey(read_occurrences(world / "records.csv"), None, Settings())
    records = survey.records
    atlas = Atlas(records, Sites(records.sites, survey.summaries), 1, fewest=5)
    own = atlas.around(records.sites, None).cells[:, :1]
    near = atlas.around(records.sites, np.random.default_rng(0))
    assert not ((near.cells == own) & ~near.is_hidden).any()
