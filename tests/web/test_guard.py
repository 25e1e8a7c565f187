import re
import signal
import socket
import subprocess
from urllib.parse import urlsplit

import pytest

from antnet import AntnetError
from antnet.identify.identifier import Question
from tests.support import ANTNET
from tests.web.support import Client, photos_of, serving

TOKEN = "a-long-enough-token"


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "ants.example"},
        {"Host": "localhost.ants.example:8000"},
        {"Host": "ants.example", "Origin": "http://ants.example"},
        {"Origin": "http://ants.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_are_refused(api, headers):
    api.get("api/specimens", headers=headers, status=403)
    api.identify([("a.jpg", b"")], headers=headers, status=403)


@pytest.mark.parametrize("host", ["localhost:8000", "LOCALHOST", "127.0.0.1:9", "[::1]:8000"])
def test_any_name_of_the_loopback_is_answered(api, host):
    api.get("api/model", headers={"Host": host, "Origin": f"http://{host}"})


def test_another_site_may_link_to_the_page_but_not_frame_it(api):
    reply = api.get("", headers={"Sec-Fetch-Site": "cross-site"})
    assert "frame-ancestors 'none'" in reply.headers["Content-Security-Policy"]


def test_a_token_is_needed_for_everything(model, tmp_path):
    with serving(model, tmp_path, token=TOKEN) as client:
        for path in ("", "main.js", "openapi.json", "api/model", f"api/model?token={TOKEN}"):
            client.get(path, status=401)
        client.get("?token=wrong-é", status=401)
        client.get("api/model", headers={"Authorization": "Bearer wrong"}, status=401)
        client.get("api/model", headers={"Authorization": f"Bearer {TOKEN}", "Host": "lab.example"})

        welcome = client.get(f"?token={TOKEN}")
        assert welcome.url == client.root
        assert "HttpOnly" in welcome.history[0].headers["Set-Cookie"]
        client.get("api/model")
        client.get("api/model", headers={"Origin": "http://ants.example"}, status=403)


def test_an_address_for_other_machines_gets_a_token(model, tmp_path):
    with serving(model, tmp_path, host="0.0.0.0") as server:
        link = urlsplit(server.link)
        with Client(f"http://127.0.0.1:{link.port}/") as client:
            client.get("api/model", status=401)
            client.get(f"?{link.query}")
            client.get("api/model")


def refusal(*arguments, **address):
    with pytest.raises(AntnetError) as caught, serving(*arguments, **address):
        pass
    return str(caught.value)


def test_what_stops_the_start_is_named(model, tmp_path):
    assert "12 or more" in refusal(model, tmp_path, token="short")
    assert "none of the model's genera" in refusal(model, tmp_path, Question(checklist=["Atta"]))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in refusal(model, tmp_path, port=taken.getsockname()[1])


def test_a_folder_of_other_files_is_not_made_a_workspace(model, tmp_path):
    (tmp_path / "photos.csv").write_text("mine")
    assert "holds other files" in refusal(model, tmp_path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [
        ("photos.csv", "mine")
    ]


def test_a_damaged_workspace_is_named_and_left_alone(model, tmp_path):
    for name in ("workspace.sqlite", "photos.csv"):
        (tmp_path / name).write_text("not a database")
    assert "workspace.sqlite is damaged" in refusal(model, tmp_path)
    assert (tmp_path / "photos.csv").read_text() == "not a database"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_command_holds_its_workspace_until_it_is_stopped(model, sample, tmp_path, stop):
    command = [*ANTNET, "serve", model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=tmp_path) as process:
        try:
            links = (re.search(r"http://127\.0\.0\.1:\S+", line) for line in process.stderr)
            with Client(next(filter(None, links))[0]) as client:
                client.drop(photos_of(sample, 0))
                client.decide(client.specimens()["S0"], "Atta")
            assert "Another process" in refusal(model, tmp_path / "antnet-workspace")
        finally:
            process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    with serving(model, tmp_path / "antnet-workspace") as client:
        assert client.specimens()["S0"]["decision"]["genus"] == "Atta"
