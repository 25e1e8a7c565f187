import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from antnet import AntnetError, Identifier
from antnet.backbone import fit as fit_module
from antnet.backbone.fit import Settings, fit_model
from antnet.cli.fit import DEFAULT_BACKBONE
from antnet.evaluate.fitted import report_fit
from antnet.photos.photo import Photo
from antnet.photos.table import read_photo_table, write_photo_table
from tests.support import antnet


@pytest.fixture
def fit(fitted, feature_cache, tmp_path):
    """Fit some of the photos whose features `fitted` has left in the cache."""

    def run(photos, **settings):
        write_photo_table(tmp_path / "given.csv", photos)
        settings = Settings(DEFAULT_BACKBONE, feature_cache, **settings)
        return fit_model([tmp_path / "given.csv"], tmp_path / "model", settings)

    return run


def test_a_moved_model_names_new_specimens_with_no_network(fitted, sample, tmp_path):
    moved = shutil.copytree(fitted, tmp_path / "moved")
    Image.new("RGB", (300, 200), "grey").save(tmp_path / "blank_head.jpg")
    photos = [*sample.glob("Synthetic[ADFG]/*009_*"), tmp_path / "blank_head.jpg"]
    nowhere = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    *ants, blank = json.loads(
        antnet("identify", moved, *photos, "--format=json", env=nowhere).stdout
    )
    right = [r["candidates"][0]["genus"][-1].lower() == r["specimen"][-4] for r in ants]
    assert sum(right) >= 3  # of four, from five specimens of each
    for record in ants:
        assert len({each["specimen"] for each in record["nearest"]}) == 3
    assert (blank["answer"]["rank"], blank["flags"]) == ("none", ["foreign"])
    assert blank["novelty"] > 0.99 > max(record["novelty"] for record in ants)
    assert {path.suffix for path in moved.glob("[!.]*.*")} == {".json", ".safetensors", ".csv"}


def test_the_report_scores_a_specimen_as_a_fit_without_it_does(fit, few_photos, tmp_path):
    trial = fit(few_photos).trial
    fit(few_photos[3:], replace=True)
    with Identifier(tmp_path / "model") as identifier:
        for row, photo in enumerate(few_photos[:3]):
            [scores], _ = identifier.model.score(identifier.load(photo)[1][None], photo.view)
            # The targets' offset and scale follow the genera's sizes, which differ by one.
            np.testing.assert_allclose(scores, trial.scores[row], atol=0.06)


def test_the_report_has_a_runs_layout(fitted):
    results = json.loads((fitted / "report/results.json").read_text())
    views = {f"backbone/{view}" for view in ("head", "dorsal", "profile")}
    assert (set(results["val"]), results["test"]) == (views | {"ensemble/all"}, {})
    alone = max(results["val"][name]["accuracy"]["1"] for name in views)
    assert results["val"]["ensemble/all"]["accuracy"]["1"] > max(alone, 0.85)
    assert "synthetic" in (fitted / "report/index.html").read_text()


def test_more_photos_renew_a_model_and_only_they_are_looked_at(fit, few_photos, sample, capsys):
    fit(few_photos)
    everything = read_photo_table(sample / "photos.csv")
    rare = [p for p in everything if p.genus == "SyntheticB" and p.view == "head"][:3]
    capsys.readouterr()
    trial = fit(few_photos + rare).trial
    assert "Looking at 3 new photos" in capsys.readouterr().err
    assert "SyntheticB" in trial.taxonomy.genera


def test_a_model_of_other_photos_is_replaced_only_on_request(fit, few_photos, tmp_path):
    fit(few_photos)
    before = (tmp_path / "model/model.json").read_bytes()
    with pytest.raises(AntnetError, match=r"3 photos that these lack .* --replace"):
        fit(few_photos[3:])
    assert (tmp_path / "model/model.json").read_bytes() == before
    fit(few_photos[3:], replace=True)
    assert (tmp_path / "model/model.json").read_bytes() != before


def test_a_planted_wrong_label_is_listed(fit, few_photos, tmp_path):
    wrong = few_photos[0].specimen
    photos = [
        replace(p, genus="SyntheticG", subfamily="") if p.specimen == wrong else p
        for p in few_photos
    ]
    findings = report_fit(tmp_path / "model", fit(photos))
    with (tmp_path / "model/report/suspects.csv").open() as file:
        [row] = csv.DictReader(file)
    assert (row["specimen"], row["genus"], row["answer"]) == (wrong, "SyntheticG", "SyntheticA")
    assert f"Perhaps mislabelled: {wrong}" in findings.summary()


def test_test_specimens_and_their_groups_are_held_out(fit, few_photos, tmp_path):
    photos = [replace(p, group="tray") for p in few_photos[:6]] + few_photos[6:]
    photos[0] = replace(photos[0], split="test")
    fitted = fit(photos)
    assert len(fitted.trial.photos) == len(few_photos) - 6
    assert report_fit(tmp_path / "model", fitted).as_json()["specimens"] == {"val": 18, "test": 2}


def test_several_sources_a_taxonomy_and_a_bad_photo(fitted, few_photos, tmp_path):
    for photo in few_photos:
        folder = tmp_path / ("old" if photo.genus < "SyntheticF" else "new") / photo.genus
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(photo.path, folder)
    (folder / "broken_head.jpg").write_text("no photo")
    (tmp_path / "taxa.csv").write_text("Genus;Subfamily\nsynthetica;ONEINAE\nAtta;Myrmicinae\n")
    arguments = tmp_path / "old", tmp_path / "new", "--taxonomy", tmp_path / "taxa.csv"
    printed = antnet("fit", *arguments, "--out", tmp_path / "model", status=1)
    assert "broken_head.jpg: not a JPEG" in printed.stderr
    with Identifier(tmp_path / "model") as identifier:
        assert len(identifier.labels) == 4
        assert identifier.judge.taxonomy.subfamily_of == {"SyntheticA": "Oneinae"}


def test_what_cannot_be_fitted_is_refused(fit, few_photos, tmp_path, monkeypatch):
    with pytest.raises(AntnetError, match="two genera, and has SyntheticA"):
        fit(few_photos[:9])
    with pytest.raises(AntnetError, match="not of one `group`"):
        fit([replace(photo, group=photo.genus) for photo in few_photos])
    with pytest.raises(AntnetError, match="puts SyntheticA in Other and Oneinae"):
        fit([replace(few_photos[0], subfamily="other"), *few_photos[1:]])
    monkeypatch.setattr(fit_module, "MOST_PHOTOS", 59)
    with pytest.raises(AntnetError, match="60 photos, and a fit takes up to 59"):
        fit(few_photos)


def test_a_folder_with_other_files_is_left_alone(fit, few_photos, tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/notes.txt").write_text("mine")
    with pytest.raises(AntnetError, match="holds other files"):
        fit(few_photos, replace=True)


@pytest.mark.parametrize(
    "name", ["weights.safetensors", "references.safetensors", "calibration.json", "model.json"]
)
def test_a_half_copied_model_is_refused(fitted, tmp_path, name):
    path = shutil.copytree(fitted, tmp_path / "copy") / name
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(AntnetError, match="restore it from a copy"):
        Identifier(path.parent)


def test_a_model_of_real_ants_has_no_answer_for_a_beetle(real_data, feature_cache, tmp_path):
    ants = [
        Photo(path, path.stem, "profile", genus, subfamily)
        for genus, subfamily in {"Formica": "Formicinae", "Pheidole": "Myrmicinae"}.items()
        for path in sorted((real_data / "ants" / genus).glob("*.jpg"))[:15]
    ]
    beetles = read_photo_table(real_data / "beetles/photos.csv")[::261]
    write_photo_table(tmp_path / "ants.csv", ants)
    write_photo_table(tmp_path / "beetles.csv", [replace(p, view="profile") for p in beetles])
    fit_model(
        [tmp_path / "ants.csv"], tmp_path / "model", Settings(DEFAULT_BACKBONE, feature_cache)
    )
    with Identifier(tmp_path / "model") as identifier:
        records = identifier.identify(tmp_path / "beetles.csv")
    assert [record.answer.rank for record in records] == ["none"] * 10
