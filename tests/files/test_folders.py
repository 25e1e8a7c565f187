import json

import numpy as np
import pytest

from antnet.errors import AntnetError
from antnet.files.arrays import store, stored
from antnet.files.atomic import read_json, replacing, write_json
from antnet.files.manifest import Manifest, read_manifest
from tests.support import edit


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")

    def write_half():
        with replacing(path) as partial:
            partial.write_text("ne")
            raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        write_half()
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("file", "old")]


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    Manifest("run", [], [], {}, {}, format_version=99).write(tmp_path)
    with pytest.raises(AntnetError, match="upgrade antnet"):
        read_manifest(tmp_path)


@pytest.mark.parametrize("content", ['{"kind": "ru', "[]", '{"format_version": 1}'])
def test_a_damaged_manifest_is_named(tmp_path, content):
    (tmp_path / "model.json").write_text(content)
    with pytest.raises(AntnetError, match=r"model\.json is damaged"):
        read_manifest(tmp_path)


def test_a_changed_value_is_noticed_and_a_change_of_layout_is_not(tmp_path):
    path = tmp_path / "file.json"
    write_json(path, {"sizes": {10: 0.1, 9: (1e-30, "é")}})
    path.write_text(json.dumps(json.loads(path.read_bytes()), sort_keys=True))
    assert read_json(path) == {"sizes": {"10": 0.1, "9": [1e-30, "é"]}}
    edit(path, r"0\.1", "0.7")
    with pytest.raises(AntnetError, match="changed since it was written"):
        read_json(path)
    edit(path, '"checksum": "[0-9a-f]+",', "")
    assert read_json(path)["sizes"]["10"] == 0.7


def test_a_newer_format_is_not_taken_for_damage(tmp_path):
    Manifest("run", [], [], {}, {}).write(tmp_path)
    edit(tmp_path / "model.json", '"format_version": 1', '"format_version": 2, "more": []')
    with pytest.raises(AntnetError, match="upgrade antnet"):
        read_manifest(tmp_path)


def test_arrays_with_any_byte_changed_are_the_same_or_absent(tmp_path):
    path, arrays = tmp_path / "arrays", {"a": np.float16([[1, 2]]), "none": np.empty((0, 3))}
    store(path, "key", arrays)
    content = path.read_bytes()
    np.testing.assert_equal(stored(path, "key"), arrays)
    for at in range(len(content)):
        path.write_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
        if found := stored(path, "key"):
            np.testing.assert_equal({name: found[name] for name in arrays}, arrays)
