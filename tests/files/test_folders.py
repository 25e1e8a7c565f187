import pytest

from antnet.errors import AntnetError
from antnet.files.atomic import replacing
from antnet.files.manifest import Manifest, read_manifest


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
