import shutil
import subprocess

import numpy as np
import pytest

from antnet.errors import AntnetError
from antnet.evaluate.geo import evaluate_split, evaluate_table
from antnet.files.locks import exclusive
from antnet.geo.data.places import Places
from antnet.geo.folder import Geo
from antnet.geo.model import Predictor
from antnet.geo.settings import Settings
from antnet.geo.train import train_geo
from tests.geo.world import random_places, write_raster, write_records
from tests.support import ANTNET, antnet, wait_for


def answers(folder):
    return np.vstack([*Predictor.of(Geo(folder)).predict(Places(random_places(20, seed=3)))])


def train(land, folder, iterations=100, **settings):
    return train_geo(
        land / "records.csv", land / "rasters", folder, Settings(**settings), iterations
    )


def test_a_moved_folder_needs_neither_the_rasters_nor_its_snapshots(land, tmp_path):
    before = answers(land / "geo")
    moved = shutil.move(land / "geo", tmp_path / "moved")
    shutil.rmtree(land)
    shutil.rmtree(moved / "snapshots")
    np.testing.assert_array_equal(answers(moved), before)
    assert {path.suffix for path in moved.rglob("[!.]*.*")} == {".json", ".safetensors", ".tif"}


def test_it_says_when_its_rasters_have_changed(land, capsys):
    before = answers(land / "geo")
    assert "changed" not in capsys.readouterr().err
    write_raster(land / "rasters/warmth.tif", np.random.default_rng(0).random((8, 8)))
    np.testing.assert_array_equal(answers(land / "geo"), before)
    assert "have changed (warmth.tif)" in capsys.readouterr().err
    with pytest.raises(AntnetError, match="made from other records, rasters or settings"):
        train(land, land / "geo")


def test_no_damaged_file_changes_an_answer(land):
    folder, before = land / "geo", answers(land / "geo")
    refused = set()
    for path in [path for path in folder.rglob("[!.]*.*") if "snapshots" not in path.parts]:
        whole, middle = path.read_bytes(), path.stat().st_size * 3 // 4
        for damaged in (whole[:middle], whole[:middle] + b"7" + whole[middle + 1 :]):
            path.write_bytes(damaged)
            try:
                np.testing.assert_array_equal(answers(folder), before)
            except AntnetError:
                refused.add(path.name)
        path.write_bytes(whole)
    assert refused >= {"model.json", "records.safetensors", "all.safetensors", "warmth.tif"}


def test_other_settings_and_other_files_are_never_replaced_unasked(land):
    with pytest.raises(AntnetError, match="pass --restart"):
        train(land, land / "geo", seed=1)
    with pytest.raises(AntnetError, match="holds other files"):
        train(land, land)
    with exclusive(land / "geo", "geo"), pytest.raises(AntnetError, match="Another process"):
        train(land, land / "geo")
    geo = train_geo(land / "records.csv", None, land / "geo", Settings(), 1, restart=True)
    assert not Predictor.of(geo).survey.environment.layers
    assert not any((land / "geo/layers").iterdir())


def test_a_trial_and_a_kill_end_as_one_unbroken_training(land, tmp_path):
    folder = tmp_path / "broken"
    train(land, folder, iterations=7)
    command = ["geo", "train", land / "records.csv", "--rasters", land / "rasters", "--out", folder]
    with subprocess.Popen([*ANTNET, *command, "--iterations=100"]) as process:
        wait_for((folder / "snapshots/split_iter_100.state").exists, 300)
        process.kill()
    antnet(*command, "--iterations=100")
    np.testing.assert_allclose(answers(folder), answers(land / "geo"), atol=1e-3)


def test_an_unfinished_folder_is_not_taken_for_a_model(land, tmp_path, monkeypatch):
    monkeypatch.setattr(Geo, "finish", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        train(land, tmp_path / "new", iterations=1)
    with pytest.raises(AntnetError, match="not trained yet"):
        answers(tmp_path / "new")


def test_the_held_out_scores_are_of_a_model_that_never_saw_them(tmp_path):
    """No rule ties these species to places, so only memory could beat chance."""
    random = np.random.default_rng(0)
    rows = [f"{a},{b},S s{random.integers(20)}\n" for a, b in random_places(500, seed=0)]
    (tmp_path / "noise.csv").write_text("".join(["latitude,longitude,species\n", *rows]))
    geo = train_geo(tmp_path / "noise.csv", None, tmp_path / "geo", Settings(), 60)
    found = evaluate_split(geo)
    assert found.metrics["species"]["blend"].top_1.value < 0.15
    assert found.metrics["species"]["best attainable"].mrr.value == pytest.approx(1)
    assert len(Predictor.of(geo).known) == 500 > 3 * found.records


def test_a_table_is_scored_only_on_records_that_are_new(land):
    geo = Geo(land / "geo")
    with pytest.raises(AntnetError, match="400 records that the model has seen"):
        evaluate_table(geo, land / "records.csv")
    rounded = random_places(400, seed=1)[:50].round(3)
    table = write_records(land / "more.csv", np.vstack([rounded, random_places(30, seed=9)]))
    table.write_text(table.read_text() + "1,1,,,Nova species\n50,50,,,Beta calida\n")
    found = evaluate_table(geo, table)
    assert (found.records, sorted(found.left_out.values())) == (30, [1, 1, 50])
    mrr = {name: each.mrr.value for name, each in found.metrics["species"].items()}
    assert mrr["blend"] > 0.95 > 0.7 > mrr["frequency"]
