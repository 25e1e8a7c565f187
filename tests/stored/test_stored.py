"""What a release has stored, every later one opens with the same answers. Never renew these."""

import json
from pathlib import Path

import pytest

from antnet.files.manifest import FORMAT_VERSION
from tests.stored.make import FOLDERS, answers
from tests.support import nearly


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("name", FOLDERS)
def test_a_stored_folder_gives_its_stored_answers(version, name):
    if name == "export":
        pytest.importorskip("onnxruntime")
    stored = Path(__file__).with_name(f"version-{version}")
    assert answers(stored, name) == nearly(
        json.loads((stored / "answers.json").read_text())[name], 1e-3
    )
