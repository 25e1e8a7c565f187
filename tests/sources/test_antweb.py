import pytest

from antnet.photos.find import find_labelled_photos
from tests.sources.servers import KEY, USABLE, Ant, AntWeb, Reply, collection, json_reply
from tests.sources.support import photos_in, rows, specimens


@pytest.fixture(autouse=True)
def antweb(api, monkeypatch, only_local_servers):
    monkeypatch.setenv("ANTWEB_API_KEY", KEY)
    return AntWeb(api, [*collection(), Ant("fossil1", fossil=True)])


def test_merges_pages_and_shows_the_key_to_the_api_alone(fetch, out, api, host):
    outcome = fetch("antweb")
    assert (outcome.status, specimens(out)) == (0, USABLE)
    photos = find_labelled_photos([out])
    assert len(photos) == len(photos_in(out)) == 15 * 3 + 1
    assert {(p.subfamily, p.latitude, p.longitude) for p in photos} == {("Myrmicinae", -3.5, -60)}
    assert "/images" not in api.paths()

    assert {request.headers["X-API-Key"] for request in api.requests} == {KEY}
    assert not any(KEY in str(request.headers) for request in host.requests)
    assert KEY not in outcome.out + outcome.err
    assert not any(KEY.encode() in path.read_bytes() for path in out.rglob("*") if path.is_file())


def test_a_listing_goes_on_from_day_to_day(fetch, out, api, antweb, monkeypatch):
    monkeypatch.delenv("ANTWEB_API_KEY")
    antweb.requests_left = 5
    first = fetch("antweb", "--dry-run")
    assert first.status == 1
    assert "Without a key" in first.err
    assert "is spent (HTTP 429: Daily limit reached); run the command again in 11.1 h" in first.err

    monkeypatch.setenv("ANTWEB_API_KEY", KEY)
    for status in (1, 0):
        antweb.requests_left = 5
        assert fetch("antweb", "--dry-run").status == status
    assert specimens(out) == USABLE
    pages = [(request.path, str(request.query | {"limit": ""})) for request in api.requests]
    assert len(pages) == len(set(pages)) + 2  # only the two that were refused are asked twice


def test_a_cap_spends_no_quota_on_the_rest(fetch, out, api):
    fetch("antweb", "--genus", "Atta", "--genus", "Pheidole", "--max-per-genus", 2, "--dry-run")
    assert specimens(out) == {"casent00", "casent01", "casent20", "casent21"}
    assert api.paths() == ["/specimens", "/images", "/images"] * 2


@pytest.mark.parametrize(
    ("options", "code", "caste"),
    [(["--caste", "Male"], "casent24", "male"), (["--country", "costa rica"], "casent10", "queen")],
)
def test_filters_are_the_servers_work(fetch, out, api, options, code, caste):
    fetch("antweb", "--dry-run", *options)
    assert {(row["specimen"], row["caste"]) for row in rows(out / "photos.csv")} == {(code, caste)}
    assert api.paths() == ["/specimens", "/images"]


def test_specimens_that_their_genus_does_not_list_are_asked_for(fetch, out, api):
    api.routes["/taxaImages"] = json_reply({"metaData": {"imageCount": 0}, "taxaImages": []})
    fetch("antweb", "--dry-run")
    assert specimens(out) == USABLE


@pytest.mark.parametrize("route", ["/specimens", "/taxaImages"])
def test_paging_that_goes_nowhere_ends(fetch, out, api, antweb, route):
    def first_page(request):
        request.query = {"limit": 500}
        return antweb.answer(request)

    api.routes[route] = first_page
    assert "the same page again" in fetch("antweb").err
    api.routes[route] = antweb.answer
    fetch("antweb", "--dry-run")
    assert specimens(out) == USABLE


@pytest.mark.parametrize("key", ["aw_revoked", "aw_revoked\nsecond line"])
def test_a_bad_key_is_explained_and_not_shown(fetch, monkeypatch, key):
    monkeypatch.setenv("ANTWEB_API_KEY", key)
    outcome = fetch("antweb")
    assert outcome.status == 1
    assert "ANTWEB_API_KEY" in outcome.err
    assert "aw_revoked" not in outcome.err


def test_a_stopped_download_does_not_look_whole(fetch, out, host):
    host.default = Reply(status=403)
    assert fetch("antweb").status == 1
    assert (specimens(out), photos_in(out)) == (USABLE, set())
