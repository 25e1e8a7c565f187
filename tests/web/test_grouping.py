import pytest

from antnet import AntnetError
from antnet.photos.find import find_photos
from antnet.photos.photo import by_specimen
from antnet.web.grouping import group_drop
from tests.web.support import write_files


def as_the_command_finds(folder):
    return {
        code: {(photo.path.relative_to(folder.parent).as_posix(), photo.view) for photo in photos}
        for code, photos in by_specimen(find_photos([folder])).items()
    }


def as_the_page_finds(grouping):
    return {g.specimen: {(photo.name, photo.view) for photo in g.photos} for g in grouping.groups}


def test_a_dropped_folder_is_grouped_as_by_the_command(tmp_path):
    names = [
        *("d/one/A1_head.jpg", "d/one/A1_p_1_high.JPG", "d/two/A1_head.jpg", "d/one/A1_l_1.jpg"),
        *("d/A13/dorsal.png", "d/A13/Lateral.tif", "d/head.jpg", "d/P101.jpg", "d/two/P101.jpg"),
        *("d/notes.docx", "d/.DS_Store", "d/__MACOSX/B_head.jpg", "d/one/._A1_head.jpg"),
    ]
    write_files(tmp_path, [(name, b"") for name in names])
    grouping = group_drop(names, {})
    assert as_the_page_finds(grouping) == as_the_command_finds(tmp_path / "d")
    assert grouping.kept_apart == ["one/A1", "two/A1", "P101.jpg", "two/P101.jpg"]
    assert [each.name for each in grouping.left_out] == ["d/notes.docx", "d/one/A1_l_1.jpg"]


def test_a_folder_with_a_table_means_that_table(tmp_path):
    table = (
        "\ufeffPath;Specimen;View;Group\r\nx\\1.jpg;007;h;nest\r\n./y/2.jpg;007;Lateral;nest\r\n"
        "B_dorsal.jpg;;;\r\ntag.jpg;007;label;\r\n"
    )
    names = ["d/x/1.jpg", "d/y/2.jpg", "d/B_dorsal.jpg", "d/tag.jpg", "d/other.jpg", "d/photos.csv"]
    write_files(tmp_path, [(name, table.encode()) for name in names])
    grouping = group_drop(names, {"d/photos.csv": table + "gone.jpg;C;;\r\n"})
    assert as_the_page_finds(grouping) == as_the_command_finds(tmp_path / "d")
    assert not grouping.kept_apart
    assert {each.name: each.reason for each in grouping.left_out} == {
        "d/other.jpg": "not listed in photos.csv",
        "d/gone.jpg": "listed, but not in the folder",
        "d/tag.jpg": "a photo of a label",
    }


def test_a_bad_table_is_named_as_the_client_knows_it():
    with pytest.raises(AntnetError, match=r"^d/photos\.csv, line 2: the view"):
        group_drop(["d/photos.csv"], {"d/photos.csv": "path,view\na.jpg,from above\n"})
