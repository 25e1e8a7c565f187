import io
import json
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from PIL import Image

from antnet import Identifier
from antnet.identify.identifier import Question
from antnet.web.limits import MOST_REQUEST_BYTES, MOST_REQUEST_FILES
from tests.support import antnet, nearly
from tests.web.support import PATIENCE, Client, photos_of, serving, write_files


def test_the_reply_is_the_json_of_the_command(api, model, sample, tmp_path):
    [(_, head), (_, profile), _] = photos_of(sample, 1)
    files = [
        *photos_of(sample, 0, "one/A1"),
        *photos_of(sample, 2, "two/A1", ["head"]),
        ("one/A1_l_1.jpg", head),
        ("B 7/profile.jpg", profile),
        ("B 7/ventral.jpg", head),
        ("Zoë.jpg", head),
        ("broken_head.jpg", head[:200]),
        ("empty.png", b""),
    ]
    names = [name for name, _ in files]
    drawer = write_files(tmp_path, files)
    printed = antnet("identify", model, *names, "--format", "json", cwd=drawer, status=1)
    records = api.identify(files)
    assert records == nearly(json.loads(printed.stdout))
    codes = [record["specimen"] for record in records]
    assert codes == ["one/A1", "two/A1", "B 7", "Zoë", "broken", "empty"]


def test_twenty_clients_each_get_their_own_answer(api, model, sample, tmp_path, monkeypatch):
    requests = [photos_of(sample, number) for number in range(20)]
    tops = [3 + number % 2 for number in range(20)]
    monkeypatch.chdir(write_files(tmp_path, [file for files in requests for file in files]))
    with Identifier(model) as identifier:
        expected = [
            [asdict(record) for record in identifier.identify([name for name, _ in files], top)]
            for files, top in zip(requests, tops, strict=True)
        ]

    def ask(files, top):
        with Client(api.link) as client:
            return client.identify(files, params={"top": top})

    with ThreadPoolExecutor(20) as clients:
        assert list(clients.map(ask, requests, tops)) == nearly(expected)


def test_the_checklist_and_the_precision_are_those_of_the_server(model, sample, tmp_path):
    files = photos_of(sample, 0)
    with Identifier(model) as identifier:
        [free] = identifier.identify(write_files(tmp_path / "drawer", files))
    checklist = [candidate.genus for candidate in free.candidates[1:3]]
    with serving(model, tmp_path / "w", Question(precision=0.8, checklist=checklist)) as client:
        [record] = client.identify(files)
        assert client.get("api/model").json()["precision"] == 0.8
    assert "off-checklist" in record["flags"]
    assert record["answer"] == {"rank": "none", "name": None}


def test_a_name_is_never_a_path(api, sample, tmp_path):
    [(_, content)] = photos_of(sample, 0, views=["head"])
    (tmp_path / "real.jpg").write_bytes(content)
    (tmp_path / "link").symlink_to(tmp_path / "secret")
    files = [(str(tmp_path / "real.jpg"), b""), (f"{tmp_path}/link/head.jpg", content)]
    unread, linked, bare, up = api.identify([*files, ("head.jpg", content), ("../..", content)])
    assert unread["photos"][0]["error"] == "empty file"
    assert (linked["specimen"], bare["specimen"]) == ("link", "specimen")
    assert up["candidates"]


def test_files_of_one_name_are_not_merged(api, sample):
    [(_, head), (_, profile), _] = photos_of(sample, 0)
    assert len(api.identify([("image.jpg", head), ("image.jpg", profile)])) == 2
    refusal = api.identify([("A_head.jpg", head), ("A_head.jpg", profile)], status=400)
    assert "Two files are named A_head.jpg" in refusal["detail"]


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ({}, 422, "multipart field `photos`"),
        ({"files": {"photo": ("a.jpg", b"")}}, 422, "multipart field `photos`"),
        ({"data": {"photos": "a.jpg"}}, 422, "multipart field `photos`"),
        ({"data": b"x", "headers": {"Content-Type": "multipart/form-data"}}, 400, "boundary"),
        ({"files": {"photos": ("a_label.jpg", b"")}}, 400, "labels"),
        ({"files": {"photos": ("a" * 1001, b"")}}, 400, "1,000 characters"),
        ({"files": {"photos": ("a.jpg", b"")}, "params": {"top": 0}}, 422, "top"),
        ({"files": {"photos": ("a.jpg", b"")}, "params": {"precision": 95}}, 400, "0.5 to 0.999"),
        ({"files": [("photos", ("a.jpg", b""))] * (MOST_REQUEST_FILES + 1)}, 400, "500"),
    ],
)
def test_a_bad_request_is_told_its_cause(api, options, status, cause):
    assert cause in api.post("api/identify", status=status, **options).json()["detail"]


def test_too_many_bytes_are_refused_before_they_are_sent(api):
    connection = HTTPConnection(urlsplit(api.root).netloc, timeout=PATIENCE)
    connection.request("POST", "/api/identify", headers={"Content-Length": MOST_REQUEST_BYTES + 1})
    reply = connection.getresponse()
    assert reply.status == 413
    assert "500 MB" in json.load(reply)["detail"]
    connection.close()


def test_too_many_bytes_are_refused_when_no_length_is_given(model, tmp_path, monkeypatch):
    monkeypatch.setattr("antnet.web.app.MOST_REQUEST_BYTES", 1000)
    start = b'--x\r\nContent-Disposition: form-data; name="photos"; filename="a.jpg"\r\n\r\n'
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    with serving(model, tmp_path) as client:
        reply = client.post("api/identify", iter([start, bytes(2000)]), headers=headers, status=413)
    assert "MB at most" in reply.json()["detail"]


def test_too_many_pixels_are_refused_by_the_header(api):
    out = io.BytesIO()
    Image.new("L", (1, 1)).save(out, "PNG")
    small = out.getvalue()
    header = b"IHDR" + struct.pack(">II", 13_000, 13_000) + small[24:29]
    huge = small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]
    [record] = api.identify([("huge.png", huge)])
    assert record["photos"][0]["error"] == "more than 150 megapixels"


def test_reference_photos_are_served(api, sample):
    [record] = api.identify(photos_of(sample, 0))
    picture = api.get(f"api/references/{record['nearest'][0]['photo']}")
    assert Image.open(io.BytesIO(picture.content)).format == "JPEG"
    for number in (-1, 10**6):
        api.get(f"api/references/{number}", status=404)


def test_the_description_has_the_record_and_no_page_from_elsewhere(api, sample):
    description = api.get("openapi.json").json()
    [record] = api.identify(photos_of(sample, 0))
    assert "multipart/form-data" in json.dumps(description["paths"]["/api/identify"]["post"])
    assert [*description["components"]["schemas"]["Record"]["properties"]] == [*record]
    for path in ("docs", "redoc"):
        api.get(path, status=404)
