"""The specimens' places are made up."""

import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from antnet import Identifier
from antnet.decide.prior import DEFAULT_STRENGTH
from antnet.errors import AntnetError
from antnet.evaluate.tuning import tune_prior
from antnet.geo.prior import GenusPrior
from antnet.photos.sample import draw_sample
from antnet.photos.table import read_photo_table, write_photo_table
from tests.support import antnet

WEST, EAST, FAR = (4.0, 1.0), (4.0, 7.0), (-40.0, 100.0)


def test_the_ratio_is_one_for_what_the_geo_does_not_know(geo_of_sample):
    prior = GenusPrior(geo_of_sample, ["SyntheticA", "syntheticD", "SyntheticH"], "a model")
    west, east, far, nowhere = prior.at([WEST, EAST, FAR, None])
    # About half the places are western, and A has a third of their records and a seventh of all.
    np.testing.assert_allclose(west.ratios, [7 / 3, 0, 1], atol=0.4)
    np.testing.assert_allclose(east.ratios, [0, 7 / 4, 1], atol=0.4)
    assert (west.ratios[2], far, nowhere) == (1, None, None)
    assert prior.at([None]) == [None]
    with pytest.raises(AntnetError, match="has none of the model's genera"):
        GenusPrior(geo_of_sample, ["Atta"], "a model")


def test_identify_shows_the_candidates_with_and_without_the_place(
    trained_run, sample, geo_of_sample, tmp_path
):
    photos = read_photo_table(sample / "photos.csv")[:6]
    table = tmp_path / "photos.csv"

    def place_first_specimen(latitude, longitude):
        placed = [replace(p, latitude=latitude, longitude=longitude) for p in photos[:3]]
        write_photo_table(table, placed + photos[3:])

    place_first_specimen(*EAST)
    command = "identify", trained_run.folder, table, "--top=8"
    plain = json.loads(antnet(*command, "--format=json").stdout)
    placed, unplaced = json.loads(antnet(*command, "--format=json", "--geo", geo_of_sample).stdout)
    assert placed["candidates_without_place"] == plain[0]["candidates"]
    assert unplaced["candidates_without_place"] is None
    assert unplaced["candidates"] == plain[1]["candidates"]
    before, after = (
        {each["genus"][-1]: each["probability"] for each in record["candidates"]}
        for record in (plain[0], placed)
    )
    assert after["A"] / after["H"] == pytest.approx(before["A"] / before["H"] * 0.1**0.5)
    assert after["D"] / after["H"] > before["D"] / before["H"]

    # A photo that fails keeps the journal, which must not answer for a corrected place.
    photos[5] = replace(photos[5], path=tmp_path / "missing.jpg")
    found = []
    for place in (EAST, WEST):
        place_first_specimen(*place)
        antnet(*command, "--geo", geo_of_sample, "--out", tmp_path / "out.csv", status=1)
        found.append(
            next(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
        )
    assert found[0]["probability_1"] != found[1]["probability_1"]
    assert found[0]["candidates_without_place"] == found[1]["candidates_without_place"] != ""


def test_tuning_uses_new_specimens_and_is_kept_for_that_model(trained_run, geo_of_sample, tmp_path):
    geo, table = shutil.copytree(geo_of_sample, tmp_path / "geo"), tmp_path / "placed.csv"
    draw_sample(tmp_path / "more", specimens=14)

    def place(west, east):
        photos = read_photo_table(tmp_path / "more/photos.csv")
        homes = [west if photo.genus[-1] in "ABC" else east for photo in photos]
        placed = [
            replace(p, latitude=a, longitude=b) for p, (a, b) in zip(photos, homes, strict=True)
        ]
        write_photo_table(table, placed)

    place(WEST, EAST)
    tuning = tune_prior(geo, trained_run.folder, [table], "torch")
    assert tuning.left_out == {"that the model trained on": 112 - tuning.specimens}
    assert 35 <= tuning.specimens <= 40  # a few new drawings are the same as old ones
    assert tuning.strength > DEFAULT_STRENGTH
    with Identifier(trained_run.folder, geo=geo) as identifier:
        assert identifier.prior.strength == tuning.strength
    assert GenusPrior(geo, ["SyntheticA"], "another model").strength == DEFAULT_STRENGTH

    place(EAST, WEST)
    assert "Strength 0, from" in antnet("geo", "tune", geo, trained_run.folder, table).stdout
    place(FAR, FAR)
    with pytest.raises(AntnetError, match=r"has 0 and .* specimens far from every record"):
        tune_prior(geo, trained_run.folder, [table], "torch")
