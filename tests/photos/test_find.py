from pathlib import Path

import pytest

from antnet.errors import AntnetError
from antnet.photos.find import find_labelled_photos, find_photos
from antnet.photos.names import read_name
from antnet.photos.photo import Photo, by_specimen


def folder_of(top, *names):
    for name in names:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).touch()
    return top


def views_by_specimen(*sources):
    specimens = by_specimen(find_photos(sources))
    return {code: sorted(photo.view for photo in shots) for code, shots in specimens.items()}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("casent0005933_p_1_high.jpg", ("casent0005933", "profile")),
        ("blf00976(40)-2_H_12_med.JPG", ("blf00976(40)-2", "head")),
        ("f0004-gyne_d_1.jpg", ("f0004-gyne", "dorsal")),
        ("BLAN_01.13_ventral.jpg", ("BLAN_01.13", "ventral")),
        ("A12 Lateral (2).tif", ("A12", "profile")),
        ("A12/head.jpg", ("A12", "head")),
        ("A12_label.jpg", ("A12", "label")),
        ("P101.jpg", ("P101", "")),
        ("arrowhead.jpg", ("arrowhead", "")),
        ("head_of_A12.jpg", ("head_of_A12", "")),
    ],
)
def test_names(name, expected):
    assert read_name(Path(name)) == expected


def test_a_folder_gives_specimens_and_passes_over_clutter(tmp_path):
    clutter = ["Atta/._a_h_1.jpg", "Atta/Thumbs.db", "Atta/a_l_1.jpg", ".trash/b_h_1.jpg"]
    folder_of(
        tmp_path,
        "Atta/a_h_1.jpg",
        "Atta/a_h_2.PNG",
        "Atta/b/dorsal.tif",
        "Ooceraea/蟻.jpg",
        *clutter,
    )
    (tmp_path / "Atta" / "loop").symlink_to(tmp_path)
    assert views_by_specimen(tmp_path) == {"a": ["head", "head"], "b": ["dorsal"], "蟻": [""]}
    genera = {photo.specimen: photo.genus for photo in find_labelled_photos([tmp_path])}
    assert genera == {"a": "Atta", "b": "Atta", "蟻": "Ooceraea"}


def test_equal_codes_in_different_folders_stay_apart(tmp_path, capsys):
    folder_of(tmp_path, "one/A1_head.jpg", "two/A1_dorsal.jpg", "one/x.jpg", "one/x.png")
    expected = {"one/A1": ["head"], "two/A1": ["dorsal"], "x.jpg": [""], "x.png": [""]}
    assert views_by_specimen(tmp_path) == expected
    assert "kept apart" in capsys.readouterr().err


def test_photos_named_one_by_one_join_and_count_once(tmp_path):
    folder_of(tmp_path, "A1_head.jpg", "A1_dorsal.jpg")
    assert views_by_specimen(*tmp_path.iterdir(), tmp_path) == {"A1": ["dorsal", "head"]}


def test_a_folder_with_a_table_means_the_table(tmp_path):
    folder_of(tmp_path, "unlisted_head.jpg")
    rows = [
        "path,specimen,view,genus",
        r"a\1.jpg,007,H,atta",
        "b/2.jpg,007,Wing,",
        "c_d_1.jpg,,,Atta",
    ]
    (tmp_path / "photos.csv").write_text("\n".join(rows))
    assert [(p.path, p.specimen, p.view, p.genus) for p in find_labelled_photos([tmp_path])] == [
        (tmp_path / "a/1.jpg", "007", "head", "Atta"),
        (tmp_path / "b/2.jpg", "007", "wing", "Atta"),
        (tmp_path / "c_d_1.jpg", "c", "dorsal", "Atta"),
    ]


def test_text_that_looks_the_same_is_the_same(tmp_path):
    rows = "path,specimen,genus\na.jpg,\u00e9 1,Atta\nb.jpg,e\u0301\u00a01,Atta"
    (tmp_path / "photos.csv").write_text(rows, encoding="utf-8")
    assert list(views_by_specimen(tmp_path)) == ["\u00e9 1"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (
            "path,specimen,genus\na.jpg,1,Atta\nb.jpg,1,Eciton",
            "Specimen 1 is listed as Atta and Eciton",
        ),
        ("path,genus\na.jpg,Atta\na.jpg,Eciton", r"lists .*a\.jpg as Atta and Eciton"),
        ("path\na.jpg", "has no genus"),
        ("path,view\na.jpg,../x", "line 2: the view"),
        ("path,split\na.jpg,holdout", "must be train, val or test"),
        ("path,latitude\na.jpg,120", "not between -90 and 90"),
        ("path,genus\n", "no photos"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, table, message):
    (tmp_path / "photos.csv").write_text(table)
    with pytest.raises(AntnetError, match=message):
        find_labelled_photos([tmp_path])


def test_links_never_change_a_genus_or_bring_in_other_folders(tmp_path):
    folder_of(tmp_path, "top/Atta/a.jpg", "top/Eciton/e.JPG", "beside/x.jpg", "far/Myrmica/m.jpg")
    folder_of(tmp_path, "far/unasked.jpg", "top/$RECYCLE.BIN/deleted.jpg")
    links = {
        "top/Atta/compare": "top/Eciton",
        "top/Atta/up": ".",
        "top/Atta/itself": "top/Atta/itself",
        "top/Atta/also": "far/Myrmica",
        "top/Myrmica": "far/Myrmica",
        "far/Myrmica/up": "far",
    }
    for link, target in links.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    genera = {photo.specimen: photo.genus for photo in find_labelled_photos([tmp_path / "top"])}
    assert genera == {"a": "Atta", "e": "Eciton", "m": "Myrmica"}


def test_a_table_from_windows_or_macos_finds_its_files(tmp_path):
    names = ["Atta [2026]/A (1).JPG", "Atta [2026]/e\u0301.jpg", "two/x.jpg", "two/X.jpg"]
    folder_of(tmp_path, *names)
    rows = ["path", r"atta [2026]\a (1).jpg", "ATTA [2026]/\u00e9.jpg", "two/X.JPG", "no/y.jpg"]
    (tmp_path / "Photos.CSV").write_text("\n".join(rows), encoding="utf-8")
    *found, unsure, absent = (photo.path for photo in find_photos([tmp_path]))
    assert all(path.samefile(tmp_path / name) for path, name in zip(found, names[:2], strict=True))
    assert (unsure, absent) == (tmp_path / "two/X.JPG", tmp_path / "no/y.jpg")


def test_na_is_a_code_but_no_view_split_or_subfamily(tmp_path):
    rows = "path,specimen,view,genus,subfamily,split,group\na_head.jpg,NA,NA,Atta\u200b,NA,NA,NA"
    (tmp_path / "photos.csv").write_text(rows, encoding="utf-8")
    expected = Photo(tmp_path / "a_head.jpg", "NA", "head", "Atta", group="NA")
    assert find_labelled_photos([tmp_path]) == [expected]
