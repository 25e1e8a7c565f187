import csv
import json
import shutil
from dataclasses import replace

import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

from antnet import AntnetError, Identifier
from antnet.evaluate.model import evaluate_models
from antnet.photos.table import read_photo_table, write_photo_table
from tests.support import antnet


@pytest.fixture
def table(sample, tmp_path):
    """A table of the sample's specimens that have those codes."""

    def write(*codes, change=lambda photo: photo):
        photos = read_photo_table(sample / "photos.csv")
        write_photo_table(
            tmp_path / "given.csv", [change(p) for p in photos if p.specimen[-4:] in codes]
        )
        return tmp_path / "given.csv"

    return write


def test_the_figures_are_those_of_identifys_records(fitted, table, tmp_path):
    photos = table("a001", "a008", "d008", "f008", "b001", "c001")
    printed = antnet("evaluate", fitted, photos, "--out", tmp_path / "out")
    results = json.loads((tmp_path / "out/results.json").read_text())
    assert results["left_out"] == {"trained on": 1}
    assert "Left out: 1 specimen trained on" in printed.stdout
    with Identifier(fitted) as identifier:
        records = {r.specimen[-4].upper(): r for r in identifier.identify(photos)[1:]}
    answers = [records[genus].candidates[0].genus[-1] for genus in "ADF"]
    assert results["test"]["ensemble/all"]["accuracy"]["1"] == accuracy_score([*"ADF"], answers)
    trust = results["trust"]["test"]
    novelty = [records[genus].novelty for genus in "ADFBC"]
    assert trust["novelty_auroc"] == pytest.approx(roc_auc_score([0, 0, 0, 1, 1], novelty))
    assert trust["unknown"]["genus"] == sum(records[g].answer.rank == "genus" for g in "BC")
    with (tmp_path / "out/predictions.csv").open() as file:
        for row in csv.DictReader(file):
            ours = records[row["genus"][-1]].candidates[0].probability
            assert float(row["probability"]) == pytest.approx(ours, abs=1e-4)
    assert (
        "Reliability, and precision against coverage" in (tmp_path / "out/index.html").read_text()
    )


def test_two_models_meet_only_on_specimens_that_neither_trained_on(
    fitted, trained_run, sample, tmp_path
):
    tested = {p.specimen for p in trained_run.photos() if p.split == "test"}
    fair = {code for code in tested if code[-4] in "adfg" and int(code[-3:]) > 5}
    for _ in range(2):  # its own report may be replaced
        findings = evaluate_models([fitted, trained_run.folder], [sample], tmp_path, "torch", 0.95)
    for found in findings.sides["test"]:
        assert {photos[0].specimen for photos, _ in found.cases} == fair
    assert findings.left_out == {
        "trained on": 76 - len(fair),
        "of a genus that only one model knows": 4,
    }
    results = json.loads((tmp_path / "results.json").read_text())
    first, second = (
        r["test"]["ensemble/all"]["accuracy"]["1"] for r in (results, results["compared"])
    )
    assert results["compared"]["lead_over_it"]["value"] == pytest.approx(first - second)


def test_a_renamed_training_photo_is_still_left_out(fitted, table, tmp_path):
    photos = table("a001", change=lambda photo: replace(photo, specimen="new"))
    with pytest.raises(AntnetError, match=r"No specimen is left .*1 specimen trained on"):
        evaluate_models([fitted], [photos], tmp_path / "out", "torch", 0.95)


def test_only_unknown_genera_and_a_name_with_markup(fitted, table, tmp_path):
    model = shutil.copytree(fitted, tmp_path / "<b>")
    findings = evaluate_models([model], [table("b001")], tmp_path / "out", "torch", 0.95)
    assert "of 1 got a genus" in findings.summary()
    assert "<title>&lt;b&gt;" in (tmp_path / "out/index.html").read_text()


def test_a_models_own_report_is_not_replaced(fitted, table):
    with pytest.raises(AntnetError, match="holds other files"):
        evaluate_models([fitted], [table("a008")], fitted / "report", "torch", 0.95)


def test_wrong_usage(fitted, table):
    assert "needs --out" in antnet("evaluate", fitted, table("a008"), status=2).stderr
    assert "give PHOTOS" in antnet("evaluate", fitted, status=2).stderr
