"""The `auto` engine. The cards are simulated."""

import pytest

from antnet.engines import choice


@pytest.mark.parametrize(
    ("cards", "caffe_drives", "torch_drives", "expected"),
    [
        ([], False, False, "caffe"),
        (["current"], False, True, "torch"),
        (["old"], True, False, "caffe"),
        (["in between"], True, True, "caffe"),
        (["with a broken driver"], False, False, "caffe"),
    ],
)
def test_caffe_unless_only_torch_drives_the_card(
    monkeypatch, capsys, cards, caffe_drives, torch_drives, expected
):
    monkeypatch.setattr(choice, "find_python", lambda: "python")
    monkeypatch.setattr(choice, "nvidia_cards", lambda: cards)
    monkeypatch.setattr(choice, "_caffe_has_gpu", lambda: caffe_drives)
    monkeypatch.setattr(choice, "torch_has_gpu", lambda: torch_drives)
    assert choice.choose_engine() == expected
    assert ("Using the torch engine" in capsys.readouterr().err) == (expected == "torch")


def test_torch_where_caffe_has_no_build(monkeypatch):
    monkeypatch.setattr(choice, "find_python", lambda: None)
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    assert choice.choose_engine() == "torch"
