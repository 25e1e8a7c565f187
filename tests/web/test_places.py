import json
from dataclasses import asdict

import pytest

from antnet import AntnetError, Identifier
from antnet.evaluate.tuning import tune_prior
from antnet.identify.records import Record
from antnet.photos.find import find_labelled_photos
from antnet.web.places import Place, places_in_table
from antnet.web.specimens import KeptPhoto
from antnet.web.store import open_store
from antnet.web.workspace import Workspace
from tests.support import nearly
from tests.web.support import photos_of, rows_of, serving, write_files

WEST, EAST = {"latitude": 4.5, "longitude": 1.5}, {"latitude": 4.5, "longitude": 6.5}


@pytest.fixture(scope="module")
def geo_api(model, geo_of_sample, tmp_path_factory):
    with serving(model, tmp_path_factory.mktemp("workspace"), geo=geo_of_sample) as client:
        yield client


def places_of(client):
    return {code: each["place"] for code, each in client.specimens().items()}


def test_a_place_gives_the_answer_of_a_table_with_it(
    geo_api, model, geo_of_sample, sample, tmp_path, monkeypatch
):
    files = photos_of(sample, 0)
    table = "path,latitude,longitude\n" + "".join(f"{name},4.5,1.5\n" for name, _ in files)
    monkeypatch.chdir(write_files(tmp_path, [*files, ("photos.csv", table.encode())]))
    with Identifier(model, geo=geo_of_sample) as identifier:
        [expected] = identifier.identify("photos.csv")
    [west], [east], [nowhere] = (geo_api.identify(files, data=at) for at in (WEST, EAST, {}))
    assert west == nearly(asdict(expected))
    assert west["candidates"][0]["genus"] != east["candidates"][0]["genus"]
    assert west["candidates_without_place"] == nearly(nowhere["candidates"])


@pytest.mark.parametrize("place", [("", " "), ("0", "0"), ("-90", "180"), ("\u221260,5", "-100")])
def test_no_place_or_a_far_one_changes_nothing(geo_api, sample, place):
    files = photos_of(sample, 0, views=["head"])
    [record] = geo_api.identify(files, data=dict(zip(WEST, place, strict=True)))
    assert record["candidates_without_place"] is None
    assert [record] == nearly(geo_api.identify(files))


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ({"latitude": 4}, "needs both"),
        ({"latitude": "", "longitude": 0}, "needs both"),
        ({"latitude": "nan", "longitude": "nan"}, "needs both"),
        ({"latitude": 120, "longitude": 4}, "swapped"),
        ({"latitude": 4, "longitude": "1e999"}, "between -180 and 180"),
        ({"latitude": "4°30'N", "longitude": 4}, "not a decimal number"),
    ],
)
def test_what_is_no_place_is_refused(geo_api, place, cause):
    assert cause in geo_api.identify([("a.jpg", b"")], data=place, status=400)["detail"]


def test_a_server_without_a_geo_refuses_a_place(api, geo_api):
    assert "--geo" in api.identify([("a.jpg", b"")], data=WEST, status=400)["detail"]
    assert [each.get("api/model").json()["uses_places"] for each in (api, geo_api)] == [False, True]


def test_places_outlast_a_restart_and_reach_the_tables(model, geo_of_sample, sample, tmp_path):
    table = "path,latitude,longitude\nS0_head.jpg,,\nS0_dorsal.jpg,4.5,1.5\nS1_head.jpg,0,0\n"
    files = [*photos_of(sample, 0, views=["head", "dorsal"]), *photos_of(sample, 1, views=["head"])]
    with serving(model, tmp_path) as client:  # which keeps a table's places for a later GEO
        client.drop(files, {"photos.csv": table})
        assert places_of(client) == {"S0": WEST, "S1": None}
        first, second = (client.decide(each, "Atta") for each in client.specimens().values())
    with serving(model, tmp_path, geo=geo_of_sample) as client:
        client.place([second], EAST)
        specimens = client.specimens()
        [expected] = client.identify(files[2:], data=EAST)
        results = rows_of(client.get("api/results.csv").content)
    assert specimens["S0"]["record"]["candidates_without_place"] == nearly(
        first["record"]["candidates"]
    )
    assert specimens["S1"]["record"] == nearly(expected)
    assert specimens["S1"]["decision"] == second["decision"]
    assert [(row["longitude"], row["genus_without_place"]) for row in results] == [
        ("1.5", first["record"]["candidates"][0]["genus"]),
        ("6.5", second["record"]["candidates"][0]["genus"]),
    ]
    assert [(p.specimen, p.latitude, p.longitude) for p in find_labelled_photos([tmp_path])] == [
        *[("S0", 4.5, 1.5)] * 2,
        ("S1", 4.5, 6.5),
    ]


def test_a_workspace_tunes_the_prior(desk, model, geo_of_sample, sample, tmp_path):
    geo = geo_of_sample.copy(tmp_path / "geo")
    for number in range(20):  # with a byte more, and another code, it is not a training photo
        [(name, content)] = photos_of(
            sample, 8 * (number % 10) + 3 * (number // 10), views=["head"]
        )
        desk.drop([(name, content + b"!")])
    specimens = [*desk.specimens().values()]
    for number, specimen in enumerate(specimens):
        desk.decide(specimen, "SyntheticD" if number // 10 else "SyntheticA")
    desk.place(specimens[:10], WEST)
    desk.place(specimens[10:], EAST)
    tuning = tune_prior(geo, model, [desk.workspace], "torch")
    assert (tuning.specimens, tuning.left_out) == (20, {})
    assert tuning.log_loss[1] < tuning.log_loss[0]


def test_a_bad_place_changes_no_specimen(desk, sample):
    desk.drop(photos_of(sample, 0, views=["head"]))
    desk.place(desk.specimens().values(), WEST)
    [specimen] = (before := desk.specimens()).values()
    for latitude, longitude in [(91, 0), (4, ""), (0, 0)]:
        desk.place([specimen], {"latitude": latitude, "longitude": longitude}, status=400)
    desk.place([specimen, {"id": "gone"}], EAST, status=404)
    desk.place([specimen], WEST)
    for text in ("S1,1,2\n", "S0,1,2\nS0,95,2\n"):
        table = {"name": "t.csv", "text": f"specimen,latitude,longitude\n{text}"}
        assert "t.csv" in desk.post("api/places", json=table, status=400).json()["detail"]
    group = {
        "specimen": "A",
        "photos": [{"name": "a", "view": ""}],
        "place": WEST | {"latitude": 91},
    }
    desk.post("api/specimens", data={"group": json.dumps(group)}, files={"photos": b""}, status=422)
    assert desk.specimens() == before

    desk.place([specimen], dict.fromkeys(WEST, ""))
    assert places_of(desk) == {"S0": None}


def test_a_second_drop_fills_in_places_and_replaces_none(desk, sample):
    files = [photos_of(sample, number)[0] for number in range(2)]
    desk.drop(files)
    desk.place([desk.specimens()["S0"]], EAST)
    table = "path,latitude,longitude\nS0_head.jpg,4.5,1.5\nS1_head.jpg,4.5,1.5\n"
    desk.drop(files, {"photos.csv": table})
    assert places_of(desk) == {"S0": EAST, "S1": WEST}


def test_a_place_follows_a_split_and_a_join_but_not_a_stray_photo(desk, sample):
    desk.drop([*photos_of(sample, 0), *photos_of(sample, 1, views=["head"])])
    placed = desk.specimens()["S0"]
    desk.place([placed], WEST)
    for photo, code in zip(placed["photos"], ["new", "S1"], strict=False):
        desk.patch(f"api/photos/{photo['id']}", json={"specimen": code}, status=204)
    assert places_of(desk) == {"S0": WEST, "S1": None, "new": WEST}
    desk.patch(f"api/specimens/{placed['id']}", json={"code": "S1"}, status=204)
    assert places_of(desk) == {"S1": WEST, "new": WEST}


def test_an_answer_for_an_earlier_place_is_not_kept(api, sample, tmp_path):
    [(name, content), *_] = photos_of(sample, 0)
    record = Record.from_json(json.dumps(api.identify([(name, content)])[0]))
    with open_store(tmp_path, "") as store:
        workspace = Workspace(store, [])
        photo = KeptPhoto(name=name, view="head", file=workspace.pictures.keep(content))
        asked, _ = workspace.add("S0", [photo], None)
        workspace.place({asked.id: Place(**WEST)})
        workspace.answer([asked], [record])
        assert workspace.specimen(asked.id).record is None


def test_a_table_of_places_may_be_a_collection_s_export():
    header = "\ufeffcatalogNumber;decimalLatitude;decimalLongitude\r\n"
    text = header + "007;4,5;1,5\r\n007;4,5;1,5\r\n8;NA;NA\r\n9;0;0\r\n;1;1\r\n"
    assert places_in_table("t.csv", text) == {"007": Place(**WEST)}
    with pytest.raises(AntnetError, match=r"t\.csv, line 7: 007 has another place"):
        places_in_table("t.csv", text + "007;1;1\r\n")
