"""Without ONNX Runtime, which has no build for the newest Python."""

import os
import sys

import pytest

from antnet.cli import main
from antnet.files.manifest import Manifest
from antnet.models.exported import require_extra
from tests.support import noise


def test_exporting_and_opening_say_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    Manifest("export", [], [], {}, {}).write(tmp_path)
    photo = noise(tmp_path / "ant.png")
    for command, *rest in (["export", "--out", tmp_path / "out"], ["identify", photo]):
        with pytest.raises(SystemExit, match=r"^antnet: Exports need ONNX Runtime; .*\[onnx\]"):
            main([command, str(tmp_path), *map(str, rest)])


def test_its_telemetry_is_off(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    require_extra()
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
