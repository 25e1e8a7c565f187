import codecs
import csv
import io
import json
import shutil
from dataclasses import asdict

import numpy as np
import pytest

from antnet import AntnetError, Identifier
from antnet.evaluate.run import evaluate_run
from antnet.paper.run import GENERAL
from antnet.photos.decode import decode
from tests.support import antnet


@pytest.fixture
def drawer(sample, tmp_path):
    drawer = tmp_path / "drawer"
    drawer.mkdir()
    for name, view in {
        "=1+1_head": "head",
        "=1+1_p_1": "profile",
        "=1+1_v_1": "dorsal",
        "loose": "head",
    }.items():
        shutil.copy(sample / f"SyntheticA/synthetic-a001_{view}.jpg", drawer / f"{name}.jpg")
    (drawer / "broken_head.jpg").write_text("not a photo")
    return drawer


def test_on_the_held_out_photos_it_agrees_with_the_report(trained, engine):
    evaluate_run(trained, engine)
    reported = list(csv.DictReader((trained.report / "predictions.csv").read_text().splitlines()))
    photos = [photo.path for photo in trained.photos() if photo.split != "train"]
    for name in ("lmdb", "snapshots", "scores"):
        shutil.rmtree(trained.folder / name)
    with Identifier(trained.folder, engine.name) as identifier:
        records = {record.specimen: record for record in identifier.identify(photos, top=8)}
        sharpness = identifier.judge.calibration.scales["dorsal head profile"].sharpness
    assert len(reported) == len(records) == 24
    for row in reported:
        record = records[row["specimen"]]
        assert record.candidates[0].genus == row["answer"]
        # Calibration raises the plain sum to a power, which can be undone.
        plain = np.array([each.probability for each in record.candidates]) ** (1 / sharpness)
        assert plain[0] / plain.sum() == pytest.approx(float(row["probability"]), abs=1e-5)


def test_the_command_and_the_api_give_the_same_records(trained_run, drawer):
    printed = antnet(
        "identify", trained_run.folder, drawer, "--format", "json", "--top", 99, status=1
    )
    with Identifier(str(trained_run.folder)) as identifier:
        assert json.loads(printed.stdout) == [
            asdict(r) for r in identifier.identify(drawer, top=99)
        ]
    mixed, broken, loose = json.loads(printed.stdout)
    assert list(mixed)[:5] == ["specimen", "photos", "candidates", "answer", "novelty"]
    assert [photo["view"] for photo in mixed["photos"]] == ["head", "profile", "ventral"]
    assert "not trained on the ventral view" in mixed["photos"][2]["error"]
    assert len(mixed["candidates"]) == 8
    assert sum(c["probability"] for c in mixed["candidates"]) == pytest.approx(1)
    assert (broken["answer"], broken["candidates"]) == ({"rank": "none", "name": None}, [])
    assert broken["photos"][0]["error"] == "not a JPEG, PNG or TIFF"
    assert (loose["photos"][0]["view"], len(loose["candidates"])) == (None, 8)


def test_only_the_general_net_sees_an_unknown_view(trained, drawer):
    with Identifier(trained.folder) as identifier:
        pixels = decode((drawer / "loose.jpg").read_bytes())[None]
        with_all, _ = identifier.model.score(pixels, "")
    for training in trained.trainings[1:]:
        trained.weights(training).unlink()
    with Identifier(trained.folder) as identifier:
        np.testing.assert_array_equal(identifier.model.score(pixels, "head")[0], with_all)


def test_changed_weights_give_no_answer_until_they_are_calibrated(trained, drawer):
    trained.weights(trained.trainings[1]).unlink()
    command = "identify", trained.folder, drawer / "loose.jpg", "--format", "json"
    printed = antnet(*command)
    [record] = json.loads(printed.stdout)
    assert f"antnet train {trained.folder} calibration" in printed.stderr
    assert (record["flags"], record["novelty"]) == (["uncalibrated"], None)
    assert (record["answer"]["rank"], len(record["candidates"])) == ("none", 5)
    antnet("train", trained.folder, "calibration")
    [record] = json.loads(antnet(*command).stdout)
    assert 0 <= record["novelty"] <= 1
    assert len(record["nearest"]) == 3


def test_csv_has_the_fixed_columns_and_no_formula(trained_run, drawer, tmp_path):
    out = tmp_path / "genera.csv"
    for _ in range(2):  # its own results may be replaced
        antnet("identify", trained_run.folder, drawer, "--top", 2, "--out", out, status=1)
    header, mixed, broken, _ = csv.reader(io.StringIO(out.read_text(encoding="utf-8-sig")))
    assert header == [
        *("specimen", "answer_rank", "answer_name", "novelty"),
        *("genus_1", "probability_1", "genus_2", "probability_2", "photos", "error"),
        *("flags", "nearest", "model", "antnet"),
    ]
    assert mixed[0] == "'=1+1"
    assert out.read_bytes().startswith(codecs.BOM_UTF8)
    assert broken[:8] == ["broken", "none", *[""] * 6]


def test_out_does_not_replace_another_kind_of_file(trained_run, drawer):
    photo = drawer / "loose.jpg"
    before = photo.read_bytes()
    assert (
        "choose another"
        in antnet("identify", trained_run.folder, drawer, "--out", photo, status=1).stderr
    )
    assert photo.read_bytes() == before


def test_damaged_weights_are_named(trained, drawer, engine):
    weights = trained.weights(GENERAL)
    weights.write_bytes(weights.read_bytes()[:5000])
    with (
        Identifier(trained.folder, engine.name) as identifier,
        pytest.raises(AntnetError, match=r"general\.caffemodel is damaged"),
    ):
        identifier.identify(drawer)


def test_an_untrained_run_says_what_to_run(built_run, drawer):
    assert "antnet train" in antnet("identify", built_run.folder, drawer, status=1).stderr
