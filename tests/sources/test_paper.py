import hashlib
import json
import shutil
from importlib.resources import files
from zipfile import ZipFile

import pytest

from antnet.photos.find import find_labelled_photos
from antnet.photos.split import split_sha256
from antnet.sources import paper
from tests.sources.servers import HTML, Reply
from tests.sources.support import photos_in, rows


def test_the_authors_lists_give_the_papers_split(fetch, real_data, api, out):
    with ZipFile(real_data / "paper-split" / "lists.zip") as lists:
        api.routes = {f"/{name}": Reply(lists.read(name)) for name in lists.namelist()}
    outcome = fetch("paper", "--dry-run", "--excluded-genera")
    assert outcome.out.splitlines() == [
        f"{out / 'photos.csv'}: 116,806 photos, 57 genera, 35,701 specimens "
        "(25,037 train, 7,118 val, 3,546 test)",
        f"{out / 'excluded.csv'}: 540 photos, 180 genera, 180 specimens",
    ]
    published = json.loads(files("antnet.paper").joinpath("published.json").read_text())
    assert split_sha256(find_labelled_photos([out])) == published["split_sha256"]


def test_downloaded_lists_are_checked_and_kept(fetch, fetch_paper, lists, api, monkeypatch):
    for key in paper.LIST_SHA256:
        content = (lists / f"dataset_{key}.txt").read_bytes()
        monkeypatch.setitem(paper.LIST_SHA256, key, hashlib.sha256(content).hexdigest())
        api.routes[f"/dataset_{key}.txt"] = Reply(content)
    good, api.routes["/dataset_valh.txt"] = api.routes["/dataset_valh.txt"], Reply(HTML)
    assert "dataset_valh.txt does not have the checksum" in fetch("paper").err

    api.routes["/dataset_valh.txt"] = good
    assert fetch("paper", "--dry-run").status == 0
    api.routes = {}
    assert fetch("paper", "--dry-run").status == 0
    same = fetch_paper("--dry-run")
    assert same.status == 0
    assert "not the authors'" not in same.err


def test_a_zip_of_the_repository_with_windows_line_ends(fetch, lists, listed, out, tmp_path):
    with ZipFile(tmp_path / "repository.zip", "w") as archive:
        for path in lists.iterdir():
            content = path.read_bytes().replace(b"\n", b"\r\n")
            archive.writestr(f"crawler/dataset57/split/{path.name}", content)
    outcome = fetch("paper", "--lists", tmp_path / "repository.zip", "--dry-run")
    assert "not the authors'" in outcome.err
    first, *_ = table = rows(out / "photos.csv")
    assert [row["path"] for row in table] == listed
    assert (first["specimen"], first["view"], first["split"]) == ("test0(000)", "dorsal", "test")
    assert first["url"] == "https://static.antweb.org/images/test0(000)/test0(000)_d_1_high.jpg"
    assert fetch("paper", "--lists", lists, "--dry-run").status == 0


def test_excluded_genera_can_be_added_and_never_become_labels(fetch_paper, listed, out):
    fetch_paper()
    assert fetch_paper("--excluded-genera").status == 0
    assert {photo.genus for photo in find_labelled_photos([out])} == {"Atta", "Pheidole"}
    excluded = rows(out / "excluded.csv")
    assert [(row["genus"], row["split"]) for row in excluded] == [("Zatania", "")] * 3
    assert photos_in(out) == {*listed, *(row["path"] for row in excluded)}


@pytest.mark.parametrize(
    "line", ["../../x.jpg 0", "/tmp/x.jpg 0", "Atta/..\\..\\a/x.jpg 0", "Atta/a/x.jpg", "x.jpg 0"]
)
def test_a_line_that_is_not_a_plain_path_is_refused(fetch_paper, lists, host, line):
    (lists / "dataset_valh.txt").write_text(f"\n{line}\n")
    assert "dataset_valh.txt, line 2" in fetch_paper().err
    assert not host.requests


def test_faulty_lists_are_explained(fetch, fetch_paper, lists):
    shutil.copy(lists / "dataset_valh.txt", lists / "dataset_testh.txt")
    assert "is in two lists" in fetch_paper().err
    (lists / "dataset_vald.txt").unlink()
    assert "has no dataset_vald.txt" in fetch_paper().err
    assert "not a readable zip" in fetch("paper", "--lists", lists / "dataset_valh.txt").err
