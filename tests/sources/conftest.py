import io
import socket
from dataclasses import dataclass

import pytest

from antnet.cli import main
from antnet.sources import client
from tests.sources.servers import JPEG, Reply, Server
from tests.sources.support import write_lists


@pytest.fixture
def api():
    server = Server()
    yield server
    server.close()


@pytest.fixture
def host():
    """A photo host that has every photo."""
    server = Server()
    server.default = Reply(JPEG)
    yield server
    server.close()


@pytest.fixture(autouse=True)
def only_local_servers(monkeypatch, api, host):
    """No test can reach another machine: not in this process, and not in a child."""
    for name in ("LISTS_URL", "ARCHIVE_URL", "GBIF_API", "ANTWEB_API"):
        monkeypatch.setenv(f"ANTNET_{name}", api.url)
    monkeypatch.setenv("ANTNET_PHOTO_HOST", host.url)
    monkeypatch.delenv("ANTWEB_API_KEY", raising=False)
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.setenv(name, api.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    resolve = socket.getaddrinfo

    def resolve_ours(name, port, *arguments, **options):
        assert (name, port) in {api.server_address, host.server_address}
        return resolve(name, port, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_ours)
    monkeypatch.setattr(client, "FIRST_PAUSE_SECONDS", 0.001)


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def out(tmp_path):
    return tmp_path / "deep" / "down" / "out"


@pytest.fixture
def fetch(out, capsys, monkeypatch):
    """Run `antnet fetch ... --out OUT`."""

    def run(*arguments, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as ending:
            main(["fetch", *map(str, arguments), "--out", str(out)])
        code, printed = ending.value.code, capsys.readouterr()
        if isinstance(code, str):
            return Outcome(1, printed.out, printed.err + code)
        return Outcome(code or 0, printed.out, printed.err)

    return run


@pytest.fixture
def lists(tmp_path):
    return tmp_path / "lists"


@pytest.fixture
def listed(lists):
    """The 24 photos of `lists`."""
    return write_lists(lists)


@pytest.fixture
def fetch_paper(fetch, lists, listed):
    return lambda *options, **given: fetch("paper", "--lists", lists, *options, **given)
