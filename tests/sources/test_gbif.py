import json

import pytest

from antnet.photos.find import find_labelled_photos
from tests.sources.servers import HTML, USABLE, Ant, Gbif, Reply, collection, json_reply
from tests.sources.support import photos_in, rows, specimens


@pytest.fixture(autouse=True)
def gbif(api):
    return Gbif(api, collection())


def test_lists_every_page_and_keeps_identified_ants(fetch, out, api, gbif):
    gbif.ants.insert(5, gbif.ants[0])  # as when the order changes between pages
    outcome = fetch("gbif")
    assert (outcome.status, specimens(out)) == (0, USABLE)
    assert "counted 21 specimens and listed 20" in outcome.err
    assert len(find_labelled_photos([out])) == len(photos_in(out)) == 15 * 3 + 1
    assert [int(request.query["offset"]) for request in api.requests] == [*range(0, 21, 4)]


@pytest.mark.parametrize(
    ("options", "codes", "requests"),
    [
        (["--genus", "pheidole"], {f"casent2{number}" for number in range(5)}, 3),
        (["--country", "cr"], {"casent10"}, 1),
        (["--country", "costa rica"], {"casent10"}, 5),
    ],
)
def test_filters(fetch, out, api, options, codes, requests):
    fetch("gbif", "--dry-run", *options)
    assert (specimens(out), len(api.requests)) == (codes, requests)


def test_genera_are_picked_out_where_names_cannot_be_looked_up(fetch, out, api):
    del api.routes["/species/match"]
    fetch("gbif", "--dry-run", "--genus", "Atta", "--max-per-genus", 4)
    assert [row["genus"] for row in rows(out / "photos.csv")] == ["Atta"] * 12


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--genus", "Attta"], 1, "no ants under Attta"),
        (["--genus", "Oligomyrmex"], 1, "try 'Carebara'"),
        (["--genus", "Myrmicinae"], 2, "not the name of a genus"),
        (["--caste", "worker"], 2, "has no caste"),
        (["--api-url", "file:///api"], 2, "starts with http"),
    ],
)
def test_mistakes_are_explained(fetch, options, status, message):
    outcome = fetch("gbif", *options)
    assert outcome.status == status
    assert message in outcome.err


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply(HTML), "did not answer as the API should"),
        (json_reply({"results": [7], "endOfRecords": True}), "did not answer as the API should"),
        (json_reply({"results": [], "endOfRecords": False, "count": 200_000}), "narrow it"),
    ],
)
def test_unusable_replies_are_explained(fetch, api, reply, message):
    api.routes["/occurrence/search"] = reply
    assert message in fetch("gbif").err


def test_hostile_names_stay_inside_the_folder(fetch, out, tmp_path, gbif, host, api):
    names = ["../../../up", "..", str(tmp_path / "absolute"), "=1+1", "a\nb\x1b[2J", "\ud800" * 400]
    records = [gbif.record(0, Ant("a", genus="../.."))]
    for name in names:
        address = f"{host.url}/..%2F..%2F..%2F..%2Fup_h_1_high.jpg"
        media = [{"identifier": address, "creator": name}]
        records.append(gbif.record(0, Ant(name)) | {"media": media})
    api.routes["/occurrence/search"] = json_reply({"results": records, "endOfRecords": True})
    assert fetch("gbif").status == 0
    saved = set(tmp_path.rglob("*.jpg"))
    assert {path.parent.parent for path in saved} == {out / "Atta"}
    assert {photo.path for photo in find_labelled_photos([out])} == saved
    assert len(saved) == len(names)
    assert ",=1+1" not in (out / "photos.csv").read_text()


def test_a_recorded_specimen(fetch, out, api, real_data):
    record = json.loads((real_data / "services/antweb_occurrence_6196662952.json").read_bytes())
    api.routes["/occurrence/search"] = json_reply({"results": [record], "endOfRecords": True})
    fetch("gbif")
    dorsal, head, profile = rows(out / "photos.csv")
    assert (dorsal["view"], profile["view"]) == ("dorsal", "profile")
    assert head == {
        "path": "Terataner/casent4026135/casent4026135_h_1_high.jpg",
        "specimen": "casent4026135",
        "view": "head",
        "genus": "Terataner",
        "url": "https://static.antweb.org/images/casent4026135/casent4026135_h_1_high.jpg",
        "split": "",
        "subfamily": "Myrmicinae",
        "species": "alluaudi",
        "caste": "",
        "country": "Madagascar",
        "latitude": "-12.3292",
        "longitude": "49.33899",
        "photographer": "Nomena Rasoarimalala",
        "licence": record["media"][1]["license"],
    }
