import pytest

from tests.sources.servers import Gbif, Reply, collection
from tests.sources.support import photo_route, photos_in, rows, write_lists


@pytest.fixture(autouse=True)
def gbif(api):
    return Gbif(api, collection())


@pytest.mark.parametrize("name", ["photos.csv", "holiday.jpg"])
def test_a_folder_of_the_users_is_left_alone(fetch_paper, out, name):
    out.mkdir(parents=True)
    (out / name).write_text("mine")
    assert "holds other files" in fetch_paper().err
    assert [(path.name, path.read_text()) for path in out.iterdir()] == [(name, "mine")]


def test_an_edited_table_is_left_alone(fetch_paper, out):
    fetch_paper("--dry-run")
    table = out / "photos.csv"
    table.write_text(edited := table.read_text().replace(",Atta,", ",Acromyrmex,"))
    assert "has been edited" in fetch_paper().err
    assert table.read_text() == edited
    table.rename(out / "mine.csv")
    assert fetch_paper().status == 0


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (["gbif"], "genera Atta, not unset"),
        (["gbif", "--genus", "Atta", "--max-per-genus", 2], "max per genus unset, not 2"),
        (["antweb", "--genus", "Atta"], "source gbif, not antweb"),
    ],
)
def test_another_source_or_filter_is_refused(fetch, out, api, other, message):
    fetch("gbif", "--genus", "Atta", "--dry-run")
    table, api.requests = (out / "photos.csv").read_bytes(), []
    outcome = fetch(*other)
    assert outcome.status == 1
    assert message in outcome.err
    assert fetch("gbif", "--genus", "atta,Atta").status == 0
    assert ((out / "photos.csv").read_bytes(), api.requests) == (table, [])


def test_other_lists_are_refused(fetch_paper, lists):
    fetch_paper("--dry-run")
    write_lists(lists, train=3)
    assert "was fetched with lists" in fetch_paper().err


def test_a_fetch_that_found_nothing_does_not_bind_the_folder(fetch):
    assert "No photo of an identified ant" in fetch("gbif", "--country", "Brasil").err
    assert fetch("gbif", "--country", "Brazil", "--dry-run").status == 0


def test_a_table_without_a_split_names_only_photos_that_came(fetch, out, host):
    lost = "Atta/casent03/casent03_h_1_high.jpg"
    host.routes[photo_route(lost)] = Reply(status=404)
    for options in ([], ["--dry-run"]):
        assert fetch("gbif", *options).status == 0
        assert {row["path"] for row in rows(out / "photos.csv")} == photos_in(out)
        assert [row["path"] for row in rows(out / "missing.csv")] == [lost]
    host.routes = {}
    fetch("gbif")
    assert lost in {row["path"] for row in rows(out / "photos.csv")}
