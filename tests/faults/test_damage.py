"""Each file of a model in turn is removed, cut short or garbled."""

import random
import re
import shutil
from dataclasses import replace

import pytest

from antnet import AntnetError, Identifier
from antnet.cli import main
from antnet.evaluate.model import evaluate_models
from tests.support import edit

FOLDERS = {"train": "run", "fit": "model", "export": "exported"}
UNREAD = shutil.ignore_patterns("lmdb", "snapshots", "scores", "report", ".*")


@pytest.fixture(params=FOLDERS)
def model(request, stages, tmp_path):
    made = stages(request.param)[1] / FOLDERS[request.param]
    return shutil.copytree(made, tmp_path / "copy", ignore=UNREAD)


@pytest.fixture
def photo(sample):
    return sample / "SyntheticA/synthetic-a001_head.jpg"


def damages(content, seed):
    """A changed digit or letter leaves text well formed, which is the hardest kind to notice."""
    yield from (None, b"", content[: len(content) // 2])
    plain = [match.start() for match in re.finditer(rb"[0-8b-y]", content[-20_000:])]
    for at in random.Random(seed).sample(plain, 3):
        changed = bytearray(content)
        changed[max(0, len(content) - 20_000) + at] ^= 1
        yield changed


def test_damage_changes_no_answer_without_a_word(model, photo, capsys):
    def answers():
        with Identifier(model) as identifier:
            return [replace(record, model="") for record in identifier.identify(photo)]

    whole, usual, noticed = answers(), capsys.readouterr().err, set()
    for path in sorted(model.rglob("*.*")):
        content = path.read_bytes()
        for damaged in damages(content, path.name):
            path.unlink()
            if damaged is not None:
                path.write_bytes(damaged)
            try:
                found, said = answers(), capsys.readouterr().err.replace(usual, "")
            except (AntnetError, FileNotFoundError) as error:
                found, said = [], str(error)
                capsys.readouterr()
                assert str(model) in said
                assert "\n" not in said
            if found != whole:
                noticed.add(path.name)
                assert path.name in said or "calibration" in said, (path, said)
                assert path.suffix != ".caffemodel" or path.name in said
                assert all(record.answer.rank == "none" for record in found)
            path.write_bytes(content)
    assert {"model.json", "calibration.json", "references.safetensors"} < noticed


def test_a_newer_model_asks_for_an_upgrade(model, photo):
    edit(model / "model.json", '"format_version": 1', '"format_version": 2')
    with pytest.raises(SystemExit, match="upgrade antnet"):
        main(["identify", str(model), str(photo)])


def test_a_cut_list_of_training_photos_does_not_flatter_a_model(model, sample, tmp_path):
    edit(model / "split.csv", r"(?s)\n.*", "\n")
    with pytest.raises(AntnetError, match=r"split\.csv"):
        evaluate_models([model], [sample], tmp_path / "report", "torch", 0.95)
