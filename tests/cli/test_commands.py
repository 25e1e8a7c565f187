import json
import re
import subprocess
import sys

import pytest
from typer.main import get_command

from antnet.cli import app
from tests.support import ROOT, antnet


def make(*arguments):
    command = ["make", "--no-print-directory", "-o", ".venv/.ready", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "antnet", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "typer" in imported
    assert not {"numpy", "cv2", "torch", "matplotlib"} & set(imported)


@pytest.mark.parametrize(
    "arguments",
    [["train", "run", "everything"], ["identify", "model", "x", "--top", "0"], ["lmdb", "x"]],
)
def test_wrong_usage_exits_with_2(arguments):
    assert "Usage:" in antnet(*arguments, status=2).stderr


def test_a_mistake_gets_one_line(tmp_path):
    assert re.fullmatch(
        r"antnet: .* has no model\.json; .*\n", antnet("evaluate", tmp_path, status=1).stderr
    )


def test_make_demo_runs_every_stage(sample, tmp_path, caffe):
    run = tmp_path / "my run"
    done = make("demo", f"DATA={sample}", f"RUN={run}", "ITERATIONS=2", "SEED=3", "ENGINE=caffe")
    assert done.returncode == 0, done.stderr
    assert "synthetic" in done.stdout
    assert len(json.loads((run / "report/results.json").read_text())["test"]) == 13
    assert json.loads((run / "model.json").read_text())["provenance"]["seed"] == 3


def test_make_lmdb_without_photos_says_how_to_get_some(tmp_path):
    done = make("lmdb", f"DATA={tmp_path}/none")
    assert done.returncode
    assert "To get some" in done.stderr


def test_the_lock_file_names_only_the_public_index():
    hosts = set(re.findall(r'"(\w+://[^/"]*)', (ROOT / "uv.lock").read_text()))
    assert hosts == {"https://pypi.org", "https://files.pythonhosted.org"}


@pytest.mark.parametrize(("settings", "fetches"), [([], True), (["DATA=mine"], False)])
def test_make_paper_runs_the_stages_in_order(settings, fetches):
    planned = make("--dry-run", "paper", "MAKE=true", *settings).stdout
    stages = re.findall(
        r"antnet (fetch|evaluate)|create_(lmdb)|antnet train .* (\w+) *$", planned, re.M
    )
    expected = ["fetch"] * fetches + ["lmdb", "general", "specific", "transfer", "svm", "evaluate"]
    assert ["".join(groups) for groups in stages] == expected
    assert ("runs/paper-paper" if fetches else "runs/mine-paper") in planned


def test_every_command_has_an_example_in_its_help():
    def helps(command):
        for name, each in getattr(command, "commands", {}).items():
            yield name, each.help
            yield from helps(each)

    found = [*helps(get_command(app))]
    assert {"fit", "paper", "map"} <= {name for name, _ in found}
    assert not [name for name, text in found if "Example: antnet" not in text]
