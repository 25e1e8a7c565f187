import csv
import json
import shutil
import subprocess

import pytest

from antnet import AntnetError, Identifier
from antnet.identify import batch
from antnet.identify.batch import identify_into
from antnet.identify.identifier import Question
from antnet.photos.find import find_photos
from antnet.photos.photo import by_specimen
from tests.support import ANTNET, antnet, wait_for


@pytest.fixture(scope="module")
def identifier(trained_run):
    with Identifier(trained_run.folder) as opened:
        yield opened


@pytest.fixture
def drawer(sample, tmp_path):
    return shutil.copytree(sample / "SyntheticA", tmp_path / "drawer")


@pytest.fixture
def run_into(identifier, drawer, tmp_path):
    def run(form="json", model=identifier, **asked):
        specimens = by_specimen(find_photos([drawer])).values()
        return identify_into(tmp_path / "out", form, model, specimens, Question(**asked))

    return run


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_after_a_kill_the_same_command_ends_as_an_unbroken_one(trained_run, sample, tmp_path):
    for copy in range(30):
        for photo in sample.glob("*/*_head.jpg"):
            (tmp_path / f"{copy}-{photo.name}").symlink_to(photo)
    out, journal = tmp_path / "out/genera.csv", tmp_path / "out/genera.csv.unfinished"
    command = "identify", trained_run.folder, tmp_path, "--out", out
    with subprocess.Popen([*ANTNET, *command], stderr=subprocess.DEVNULL) as first:
        wait_for(lambda: journal.exists() and journal.stat().st_size > 30_000)
        first.kill()
    assert not out.exists()
    antnet(*command)
    assert list(out.parent.iterdir()) == [out]
    found = rows(out)
    assert len(found) == len({row["specimen"] for row in found}) == 2400
    alike = [row for row in found if row["specimen"].endswith("a001")]
    assert [float(row["probability_1"]) for row in alike] == pytest.approx(
        [float(alike[0]["probability_1"])] * 30, abs=1e-5
    )


def test_only_failed_and_changed_specimens_are_scored_again(run_into, drawer, tmp_path, capsys):
    broken, changed = drawer / "synthetic-a002_head.jpg", drawer / "synthetic-a003_head.jpg"
    content = broken.read_bytes()
    broken.write_bytes(b"")
    assert run_into() == 1
    before = json.loads((tmp_path / "out").read_text())
    broken.write_bytes(content)
    changed.write_bytes(content)
    assert run_into() == 0
    assert "Going on: 8 specimens done before" in capsys.readouterr().err
    after = json.loads((tmp_path / "out").read_text())
    assert [number for number in range(10) if before[number] != after[number]] == [1, 2]
    assert not (tmp_path / "out.unfinished").exists()


def test_saved_records_do_not_answer_another_question(run_into, drawer, tmp_path):
    (drawer / "broken.jpg").touch()
    run_into(top=1)
    run_into(top=3)
    assert len(json.loads((tmp_path / "out").read_text())[1]["candidates"]) == 3


@pytest.mark.parametrize("form", ["table", "csv", "json", "dwc"])
def test_another_models_results_are_neither_replaced_nor_mixed_in(
    run_into, fitted, drawer, tmp_path, form
):
    (drawer / "broken.jpg").touch()
    run_into(form)
    run_into(form)
    with Identifier(fitted) as other:
        for name in ("out", "out.unfinished"):
            with pytest.raises(AntnetError, match=f"{name} holds results from another model"):
                run_into(form, other)
            (tmp_path / name).unlink()


def test_a_table_with_someones_own_column_is_kept(run_into, tmp_path):
    run_into("csv")
    (tmp_path / "out").write_text(
        (tmp_path / "out").read_text().replace("antnet\n", "antnet,notes\n")
    )
    with pytest.raises(AntnetError, match="not as antnet left it"):
        run_into("csv")


def test_two_commands_do_not_share_a_file(run_into, identifier, tmp_path):
    with (
        batch._open_journal(tmp_path / "out.unfinished", identifier.name),
        pytest.raises(AntnetError, match="Another process is writing"),
    ):
        run_into()


def test_darwin_core_and_a_checklist(fitted, sample, tmp_path):
    photos = sorted(sample.glob("Synthetic[AD]/*001_*"))
    (tmp_path / "list.txt").write_text("synthetica minor\nAtta\n")
    options = "--format=dwc", "--checklist", tmp_path / "list.txt", "--precision=0.5"
    printed = antnet("identify", fitted, *photos, *options, "--out", tmp_path / "dwc.csv")
    assert "unknown to the model: Atta" in printed.stderr
    listed, outside = rows(tmp_path / "dwc.csv")
    assert [listed[term] for term in ("scientificName", "taxonRank", "subfamily")] == [
        *("SyntheticA", "genus", "Oneinae")
    ]
    assert (outside["scientificName"], outside["catalogNumber"]) == ("", "synthetic-d001")
    assert "SyntheticD" in outside["identificationRemarks"]
    assert "not on the checklist" in outside["identificationRemarks"]


def test_embeddings_and_heat_maps_on_request(run_into, identifier, drawer, tmp_path):
    for path in sorted(drawer.iterdir())[1:]:
        path.unlink()
    run_into("csv", embeddings=True, heat_maps=tmp_path / "heat")
    [row], [record] = rows(tmp_path / "out"), identifier.identify(drawer, embeddings=True)
    embedding = [float(cell) for name, cell in row.items() if name.startswith("embedding_")]
    assert embedding == record.photos[0].embedding
    assert sum(value**2 for value in embedding) == pytest.approx(1, abs=1e-3)
    [saved] = (tmp_path / "heat").iterdir()
    assert saved.name.startswith("synthetic-a001_dorsal")
    inside = antnet("identify", "model", drawer, "--heat-maps", drawer / "heat", status=2)
    assert "outside PHOTOS" in inside.stderr
