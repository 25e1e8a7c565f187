import gzip
import itertools
import time
from contextlib import closing
from email.utils import formatdate

import pytest

from antnet import __version__
from antnet.sources import client as client_module
from antnet.sources.client import ATTEMPTS, Client, GoneError, StopError, TransientError
from tests.sources.servers import KEY, Reply, cut, in_turn


@pytest.fixture
def get(api):
    with closing(Client()) as client:
        yield lambda **options: client.get(f"{api.url}/it", 10**6, **options)


def test_says_who_it_is_and_keeps_its_connection(api, get):
    api.default = Reply(gzip.compress(b"fine"), headers={"Content-Encoding": "gzip"})
    assert [get(), get()] == [b"fine", b"fine"]
    assert api.requests[0].headers["User-Agent"].startswith(f"antnet/{__version__} ")
    assert api.requests[0].port == api.requests[1].port


@pytest.mark.parametrize(
    "failure",
    [cut(b"whole"), Reply(status=500), Reply(status=503, headers={"Retry-After": "soon"})],
)
def test_retries_a_few_times(api, get, failure):
    api.default = in_turn(failure, failure, Reply(b"whole"), failure)
    assert get() == b"whole"
    with pytest.raises(TransientError):
        get()
    assert len(api.requests) == 3 + ATTEMPTS


def test_waits_as_long_as_it_is_told(api, get):
    api.default = in_turn(Reply(status=429, headers={"Retry-After": 1}), Reply(b"now"))
    started = time.monotonic()
    assert get() == b"now"
    assert time.monotonic() - started >= 1


@pytest.mark.parametrize(
    ("status", "retry_after", "message", "requests"),
    [
        (403, 0, "refused the request", 1),
        (429, 7200, "quota .* is spent .* in 2.0 h", 1),
        (429, formatdate(time.time() + 72_000, usegmt=True), r"in (19|20)\.\d h", 1),
        (503, 86400, "is closed .* in 24.0 h", 1),
        (429, 0, "too many", ATTEMPTS),
    ],
    ids=["forbidden", "quota", "date", "closed", "throttled"],
)
def test_asks_nothing_more_after_a_stop(api, get, status, retry_after, message, requests):
    api.default = Reply(status=status, headers={"Retry-After": retry_after})
    for _ in range(2):
        with pytest.raises(StopError, match=message):
            get()
    assert len(api.requests) == requests


def trickle(_):
    def drops():
        while True:
            time.sleep(0.01)
            yield b"."

    return Reply(drops())


@pytest.mark.parametrize("is_silent", [True, False])
def test_gives_up_on_silence_and_on_a_trickle(api, get, monkeypatch, is_silent):
    monkeypatch.setattr(client_module, "TIMEOUT_SECONDS", 0.05)
    api.default = api.hang if is_silent else trickle
    with pytest.raises(TransientError):
        get()


@pytest.mark.parametrize(
    "flood",
    [
        Reply(itertools.repeat(bytes(2**16))),
        Reply(gzip.compress(bytes(2 * 10**6)), headers={"Content-Encoding": "gzip"}),
    ],
)
def test_reads_no_more_than_its_limit(api, get, flood):
    api.default = flood
    with pytest.raises(GoneError, match="larger than 1 MB"):
        get()


@pytest.mark.parametrize("is_same_host", [True, False])
def test_the_key_does_not_follow_a_redirect(api, host, get, is_same_host):
    target = api if is_same_host else host
    target.routes["/moved"] = Reply(b"there")
    endless = itertools.repeat(b"." * 1000)
    api.routes["/it"] = Reply(endless, 307, {"Location": f"{target.url}/moved"})
    assert get(key=KEY) == b"there"
    assert api.requests[0].headers["X-API-Key"] == KEY
    assert target.requests[-1].path == "/moved"
    assert KEY not in str(target.requests[-1].headers)


def test_follows_no_redirect_to_a_file_or_in_a_circle(api, get, tmp_path):
    (tmp_path / "private").write_text("private")
    for location in ((tmp_path / "private").as_uri(), "/it"):
        api.default = Reply(status=302, headers={"Location": location})
        with pytest.raises(GoneError, match="redirect"):
            get()
