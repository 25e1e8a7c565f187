import signal
import subprocess

import pytest

from antnet.photos.find import find_labelled_photos
from antnet.sources import download
from antnet.sources import fetch as fetch_module
from tests.sources.servers import HTML, JPEG, STORAGE_DENIAL, Reply, cut, in_turn
from tests.sources.support import photo_route, photos_in, rows, write_lists
from tests.support import ANTNET, wait_for


def missing(out):
    return {row["path"]: (row["status"], row["reason"]) for row in rows(out / "missing.csv")}


def test_a_dry_run_then_the_photos_then_nothing(fetch_paper, listed, out, host):
    dry = fetch_paper("--dry-run")
    table = (out / "photos.csv").read_bytes()
    assert "24 photos, 2 genera, 8 specimens (4 train, 2 val, 2 test)" in dry.out
    assert (dry.status, host.requests) == (0, [])

    for _ in range(2):
        outcome = fetch_paper()
        assert (outcome.status, outcome.out) == (0, dry.out)
        assert sorted(host.paths()) == sorted(map(photo_route, listed))
    assert len({request.port for request in host.requests}) <= download.CONNECTIONS
    assert [photo.path.read_bytes() for photo in find_labelled_photos([out])] == [JPEG] * 24
    assert (out / "photos.csv").read_bytes() == table


def test_photos_that_are_gone_are_listed_and_keep_their_rows(fetch_paper, listed, out, host):
    faults = [
        (Reply(status=404), "HTTP 404"),
        (Reply(HTML, headers={"Content-Type": "image/jpeg"}), "not a JPEG, PNG or TIFF"),
        (Reply(JPEG[: len(JPEG) // 2]), "damaged or cut short"),
        (Reply(b""), "empty file"),
        (Reply(STORAGE_DENIAL, 403), "HTTP 403"),
    ]
    gone = dict(zip(listed[3::5], faults, strict=True))
    host.routes = {photo_route(path): reply for path, (reply, _) in gone.items()}
    assert fetch_paper().status == 0
    assert missing(out) == {path: ("gone", reason) for path, (_, reason) in gone.items()}
    assert photos_in(out) == set(listed) - set(gone)
    assert [row["path"] for row in rows(out / "photos.csv")] == listed

    host.routes = {}
    assert fetch_paper().status == 0
    assert photos_in(out) == set(listed)
    assert not (out / "missing.csv").exists()


@pytest.mark.parametrize("failure", [cut(JPEG), Reply([JPEG[:900]])], ids=["length", "no length"])
def test_a_cut_connection_is_tried_again(fetch_paper, listed, out, host, failure):
    host.routes[photo_route(listed[0])] = in_turn(failure, Reply(JPEG))
    assert fetch_paper().status == 0
    assert (out / listed[0]).read_bytes() == JPEG


def test_a_passing_failure_fails_the_command_but_not_the_rest(fetch_paper, listed, out, host):
    host.routes = {photo_route(path): Reply(status=500) for path in listed[2:12]}
    outcome = fetch_paper()
    assert outcome.status == 1
    assert "10 photos failed" in outcome.err
    assert missing(out) == dict.fromkeys(listed[2:12], ("failed", "HTTP 500"))
    assert len(photos_in(out)) == 14


@pytest.mark.parametrize(
    ("ban", "message"),
    [
        (Reply(HTML, 403), "refused the request"),
        (Reply(STORAGE_DENIAL, 403), "refused the request"),
        (Reply(status=429, headers={"Retry-After": 80000}), "quota"),
        (Reply(HTML), "in a row"),
    ],
)
def test_stops_when_the_host_turns_it_away(
    fetch_paper, lists, out, host, monkeypatch, ban, message
):
    monkeypatch.setattr(download, "MOST_GONE_IN_A_ROW", 5)
    listed = write_lists(lists, train=8)
    host.default = lambda _: Reply(JPEG) if len(host.requests) <= 8 else ban
    outcome = fetch_paper()
    assert outcome.status == 1
    assert message in outcome.err
    assert len(host.requests) < 32 < len(listed)

    host.default = Reply(JPEG)
    assert fetch_paper().status == 0
    assert photos_in(out) == set(listed)


def test_vanished_photos_at_the_start_do_not_block_the_rest(fetch_paper, listed, out, host):
    host.routes = {photo_route(path): Reply(STORAGE_DENIAL, 403) for path in listed[:9]}
    assert fetch_paper().status == 1  # with no photo yet, this looks like a ban
    assert {status for status, _ in missing(out).values()} == {"failed"}
    assert fetch_paper().status == 0
    assert missing(out) == dict.fromkeys(listed[:9], ("gone", "HTTP 403"))


def test_a_finished_folder_needs_no_working_host(fetch_paper, listed, out, host):
    host.routes = {photo_route(path): Reply(status=404) for path in listed[5:15]}
    assert fetch_paper().status == 0
    before = missing(out)
    host.routes, host.default = {}, Reply(status=502)
    assert fetch_paper().status == 0
    assert missing(out) == before


def test_nothing_at_all_is_a_failure(fetch_paper, host):
    host.default = Reply(status=404)
    outcome = fetch_paper()
    assert outcome.status == 1
    assert "No photo could be fetched (HTTP 404)" in outcome.err


@pytest.mark.parametrize(
    ("options", "typed", "status", "photos"),
    [
        ([], "", 1, 0),
        ([], "n\n", 1, 0),
        ([], "y\n", 0, 24),
        (["--yes"], "", 0, 24),
        (["--dry-run"], "", 0, 0),
    ],
)
def test_asks_before_a_large_download(
    fetch_paper, host, monkeypatch, options, typed, status, photos
):
    monkeypatch.setattr(fetch_module, "LARGE_DOWNLOAD", 24)
    outcome = fetch_paper(*options, typed=typed)
    assert (outcome.status, len(host.requests)) == (status, photos)
    assert "24 photos, roughly 2.9 MB" in outcome.err
    assert "antweb@antweb.org" in outcome.err
    assert "Download" not in outcome.out


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_fetch_resumes_and_a_second_is_refused(
    fetch_paper, lists, listed, out, host, ending
):
    def stall(_):
        def body():
            yield JPEG[:100]
            while not host.closing.wait(0.01):
                yield b"."

        return Reply(body())

    host.routes = {photo_route(path): stall for path in listed[10:]}
    command = [*ANTNET, "fetch", "paper", "--lists", lists, "--out", out]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as child:
        try:
            wait_for(lambda: len(host.requests) == 10 + download.CONNECTIONS)
            assert "Another process" in fetch_paper().err
            child.send_signal(ending)
            assert child.wait(10) != 0
        finally:
            child.kill()
    assert photos_in(out) == set(listed[:10])

    host.routes, host.requests = {}, []
    assert fetch_paper().status == 0
    assert sorted(host.paths()) == sorted(map(photo_route, listed[10:]))
    assert {(out / path).read_bytes() for path in listed} == {JPEG}
