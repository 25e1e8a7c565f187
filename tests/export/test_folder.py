"""What an export's folder holds, and what becomes of a damaged or an occupied one."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from antnet import AntnetError, Identifier
from antnet.cli import main
from antnet.export.folder import staged
from antnet.export.write import export_model
from antnet.files.manifest import Manifest
from tests.support import ROOT, edit, noise

ORIGIN = {"source_fingerprint": "abc", "int8": False}
KILLED_WHILE_MOVING = """
import os, sys
from pathlib import Path
from antnet.export import folder
def publish_one(written, path, publish=folder.publish):
    publish(written, path)
    os._exit(9)
folder.publish = publish_one
with folder.staged(Path(sys.argv[1]), {}) as staging:
    for name in ("model.json", "stale.onnx", "unmoved.onnx"):
        (staging / name).touch()
"""


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def write(folder, origin=ORIGIN, content="net"):
    with staged(folder, origin) as staging:
        Manifest("export", [], [], {}, origin).write(staging)
        (staging / "net.onnx").write_text(content)


def test_it_names_no_local_folder(exported, trained_run, sample):
    assert {path.suffix for path in exported.iterdir()} == {
        *(".onnx", ".json", ".safetensors", ".csv", ".txt")
    }
    for path in exported.iterdir():
        for local in (ROOT, sys.prefix, sample.name + "/", exported.parent):
            assert os.fsencode(local) not in path.read_bytes(), path
    rows = list(csv.reader((exported / "split.csv").read_text().splitlines()))
    assert rows[0] == ["path", "specimen", "view", "genus", "split", "group", "sha256"]
    assert rows[1:] == [
        [p.path.name, p.specimen, p.view, p.genus, p.split, p.group, p.sha256]
        for p in trained_run.photos()
    ]


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: os.truncate(path, 40)])
def test_any_missing_or_short_file_is_named(exported, tmp_path, harm):
    shutil.copytree(exported, tmp_path, dirs_exist_ok=True)
    for name in names_in(exported):
        harm(tmp_path / name)
        with pytest.raises(AntnetError, match=name):
            Identifier(tmp_path)
        shutil.copy(exported / name, tmp_path)


@pytest.mark.parametrize(
    ("name", "pattern", "replacement"),
    [
        ("export.json", '"nets"', '"knots"'),
        ("export.json", r'"general.onnx",', '"other.onnx",'),
        ("export.json", r'"general.onnx",', ""),
        ("export.json", r"(?s).+", "[]"),
        ("model.json", '"SyntheticA",', ""),
        ("model.json", '"shape"', '"form"'),
    ],
)
def test_an_edited_description_is_refused(exported, tmp_path, name, pattern, replacement):
    shutil.copytree(exported, tmp_path, dirs_exist_ok=True)
    edit(tmp_path / name, pattern, replacement)
    with pytest.raises(AntnetError, match="again"):
        Identifier(tmp_path)


def test_only_the_same_export_is_replaced(tmp_path):
    write(tmp_path)
    (tmp_path / "notes.txt").touch()
    write(tmp_path, content="renewed")
    for change in ({"int8": True}, {"source_fingerprint": "other"}):
        with pytest.raises(AntnetError, match="an export of other weights"):
            write(tmp_path, ORIGIN | change)
    assert names_in(tmp_path) == ["model.json", "net.onnx", "notes.txt"]
    assert (tmp_path / "net.onnx").read_text() == "renewed"


def test_other_files_are_left_alone(trained, tmp_path_factory):
    photo = noise(tmp_path_factory.mktemp("mine") / "photo.png")
    before = names_in(trained.folder)
    for out, fault in [(photo, "a file"), (photo.parent, "other files"), (trained.folder, "a run")]:
        with pytest.raises(AntnetError, match=fault):
            export_model(trained.folder, out)
    assert (names_in(photo.parent), names_in(trained.folder)) == (["photo.png"], before)


def test_a_failure_leaves_what_was_there(tmp_path):
    write(tmp_path / "old")
    for name in ("old", "new"):
        with pytest.raises(KeyboardInterrupt), staged(tmp_path / name, ORIGIN) as staging:  # noqa: PT012
            (staging / "net.onnx").write_text("half")
            raise KeyboardInterrupt
    assert names_in(tmp_path) == ["old"]
    assert names_in(tmp_path / "old") == ["model.json", "net.onnx"]
    assert (tmp_path / "old/net.onnx").read_text() == "net"


def test_the_next_export_clears_away_a_killed_one(tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_MOVING, tmp_path]).returncode == 9
    assert "model.json" not in names_in(tmp_path)
    assert any(tmp_path.glob("*.onnx"))
    write(tmp_path)
    assert names_in(tmp_path) == ["model.json", "net.onnx"]


def test_a_second_writer_is_turned_away(tmp_path):
    with staged(tmp_path, ORIGIN) as staging:
        (staging / "model.json").write_text("first")
        with pytest.raises(AntnetError, match="Another process"):
            write(tmp_path)
    assert (tmp_path / "model.json").read_text() == "first"


def test_a_bad_photo_is_named_and_the_check_goes_on(general_only, tmp_path, capsys):
    noise(tmp_path / "photos/good_head.png")
    (tmp_path / "photos/bad_head.png").write_text("not a photo")
    options = "--out", str(tmp_path / "out"), "--check", str(tmp_path / "photos")
    with pytest.raises(SystemExit, match="1"):
        main(["export", str(general_only.folder), *options])
    assert "bad_head.png: not a JPEG" in capsys.readouterr().err
    check = json.loads((tmp_path / "out/model.json").read_text())["provenance"]["check"]
    assert (check["specimens"], check["unusable_photos"]) == (1, 1)
