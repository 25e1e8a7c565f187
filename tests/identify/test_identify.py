import csv
import io
import json
import shutil
from dataclasses import asdict

import pytest

from antnet import AntnetError, Identifier
from antnet.evaluate.run import evaluate_run
from antnet.paper.run import GENERAL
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
        records = {record.specimen: record for record in identifier.identify(photos)}
    assert len(reported) == len(records) == 24
    for row in reported:
        record = records[row["specimen"]]
        assert record.answer.name == row["answer"]
        assert record.candidates[0].probability == pytest.approx(
            float(row["probability"]), abs=1e-6
        )


def test_the_command_and_the_api_give_the_same_records(trained_run, drawer):
    printed = antnet(
        "identify", trained_run.folder, drawer, "--format", "json", "--top", 99, status=1
    )
    with Identifier(str(trained_run.folder)) as identifier:
        assert json.loads(printed.stdout) == [
            asdict(r) for r in identifier.identify(drawer, top=99)
        ]
    mixed, broken, loose = json.loads(printed.stdout)
    assert list(mixed) == ["specimen", "photos", "candidates", "answer", "novelty"]
    assert [photo["view"] for photo in mixed["photos"]] == ["head", "profile", "ventral"]
    assert "not trained on the ventral view" in mixed["photos"][2]["error"]
    assert len(mixed["candidates"]) == 8
    assert sum(c["probability"] for c in mixed["candidates"]) == pytest.approx(1)
    assert (broken["answer"], broken["candidates"]) == ({"rank": "none", "name": None}, [])
    assert broken["photos"][0]["error"] == "not a JPEG, PNG or TIFF"
    assert (loose["photos"][0]["view"], loose["answer"]["rank"]) == (None, "genus")


def test_only_the_general_net_sees_an_unknown_view(trained, drawer):
    with Identifier(trained.folder) as identifier:
        with_all = identifier.identify(drawer / "loose.jpg")[0]
    for training in trained.trainings[1:]:
        trained.weights(training).unlink()
    with Identifier(trained.folder) as identifier:
        assert identifier.identify(drawer / "=1+1_head.jpg")[0].candidates == with_all.candidates


def test_csv_has_the_fixed_columns_and_no_formula(trained_run, drawer, tmp_path):
    out = tmp_path / "genera.csv"
    for _ in range(2):  # its own results may be replaced
        antnet("identify", trained_run.folder, drawer, "--top", 2, "--out", out, status=1)
    header, mixed, broken, _ = csv.reader(io.StringIO(out.read_text(encoding="utf-8-sig")))
    assert header == [
        *("specimen", "answer_rank", "answer_name", "novelty"),
        *("genus_1", "probability_1", "genus_2", "probability_2", "photos", "error"),
    ]
    assert mixed[:2] == ["'=1+1", "genus"]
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
