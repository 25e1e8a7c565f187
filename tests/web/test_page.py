import os
import re
import shutil
import socket
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from antnet.photos.find import find_labelled_photos
from tests.web.support import PATIENCE, photos_of, serving, write_files

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
LAPTOP = {"viewport": {"width": 1366, "height": 768}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
PASTE = """(field, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", text);
    field.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
}"""

expect.set_options(timeout=1000 * PATIENCE)


@pytest.fixture(scope="module")
def browser():
    names = os.environ.get("ANTNET_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"
    chromium = next(filter(None, map(shutil.which, names)), None)
    if not chromium:
        missing = pytest.fail if os.environ.get("CI") else pytest.skip
        missing("Chromium is not on the PATH, and ANTNET_CHROMIUM does not name it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=QUIET, timeout=1000 * PATIENCE
        )


@pytest.fixture
def page(browser, request):
    """It fails its test if a script fails, or if anything comes from another host."""
    faults = []

    def check(asked):
        if not asked.url.removeprefix("blob:").startswith("http://127.0.0.1:"):
            faults.append(asked.url)

    with browser.new_context(**getattr(request, "param", LAPTOP)) as context:
        context.set_default_timeout(1000 * PATIENCE)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", check)
        yield page
    assert not faults


@pytest.fixture
def port():
    """Bound but not listening, so that no other process gets it while a server restarts."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        number = holder.getsockname()[1]
        if sys.platform != "linux":  # which alone lets a server bind it too
            holder.close()
        yield number


def drop(page, *paths):
    """As from a file manager, while a redraw puts a new element under the pointer."""
    expect(page.locator("main:visible")).to_have_count(1)
    session = page.context.new_cdp_session(page)
    dragged = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        if kind == "drop":
            cover = page.evaluate_handle("document.body.appendChild(document.createElement('div'))")
            cover.evaluate("cover => { cover.style.cssText = 'position:fixed;inset:0;z-index:9' }")
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 99, "y": 300, "data": dragged})
    cover.evaluate("cover => cover.remove()")


def expect_in_hand(page, code):
    expect(page.locator("#specimen h2")).to_have_text(code)


def expect_pictures(page, selector, count):
    expect(page.locator(selector)).to_have_count(count)
    page.locator(selector).evaluate_all("images => Promise.all(images.map(i => i.decode()))")


def expect_settled(page, specimens):
    """Until then the cards move about."""
    expect(page.locator(".card .status:not(.waiting)")).to_have_count(specimens)
    expect(page.locator("#activity")).to_be_hidden()


def expect_to_fit(page, selector):
    fits = "parts => parts.every(part => part.scrollWidth <= part.clientWidth)"
    assert page.locator(selector).evaluate_all(fits)


def card(page, code):
    return page.get_by_role("region", name=code, exact=True)


def test_a_folder_is_reviewed_by_keyboard_and_survives_a_restart(
    page, model, sample, port, tmp_path
):
    files = [file for number in range(5) for file in photos_of(sample, number)]
    files += [("S0_label.jpg", b""), ("broken_head.jpg", b"text")]
    with serving(model, tmp_path / "workspace", port=port) as client:
        page.goto(client.link)
        drop(page, write_files(tmp_path / "drawer", files))
        expect(page.locator("#report")).to_contain_text("Added 5 specimens")
        expect(page.locator("#report li")).to_have_text(
            [re.compile(r"S0_label\.jpg: .* label"), re.compile(r"broken_head\.jpg: not a JPEG")]
        )
        records = {code: each["record"] for code, each in client.specimens().items()}
        expect_settled(page, 5)

        def certainty(code):
            answer, [likeliest, *_] = records[code]["answer"], records[code]["candidates"]
            rank = ["none", "subfamily", "genus"].index(answer["rank"])
            return rank, not records[code]["flags"], likeliest["probability"]

        order = sorted(records, key=certainty)
        page.get_by_text("Start reviewing").click()
        expect(page.locator("#queue b")).to_have_text(order)
        for key, then in zip("as2u3", [*order[1:4], order[2], order[3]], strict=True):
            page.keyboard.press(key)
            expect_in_hand(page, then)
        page.keyboard.press("c")
        expect(page.get_by_role("combobox", name="Genus")).to_be_focused()
        page.keyboard.type("acanthognathus\n")  # whose letters are also the review's keys
        expect_in_hand(page, order[4])
        page.reload()
        expect(page.locator("#queue b")).to_have_text(order[4:])

    expect(page.locator("#trouble")).to_contain_text("does not answer")
    with serving(model, tmp_path / "workspace", port=port):
        expect(page.locator("#trouble")).to_be_hidden()
        expect(page.locator("#tally")).to_have_text("3 of 5 reviewed")
        page.keyboard.press("s")
        expect(page.locator("#specimen")).to_contain_text("named 3 specimens, and skipped 2")
        with page.expect_download() as download:
            page.get_by_text("Download the results").click()
        assert Path(download.value.path()).read_text().count(",person,") == 3

    assert {p.specimen: p.genus for p in find_labelled_photos([tmp_path / "workspace"])} == {
        order[0]: records[order[0]]["candidates"][0]["genus"],
        order[2]: records[order[2]]["candidates"][2]["genus"],
        order[3]: "Acanthognathus",
    }


@pytest.mark.parametrize("page", [LAPTOP, PHONE], indirect=True, ids=["laptop", "phone"])
def test_one_specimen_shows_its_answer_and_its_evidence(page, desk, sample):
    code = '<img src=x onerror="alert(1)">' + "long" * 20
    files = photos_of(sample, 0, code, ["head", "profile"])
    page.goto(desk.link)
    with page.expect_file_chooser() as chooser:
        page.get_by_text("Choose photos").click()
    chooser.value.set_files([{"name": n, "mimeType": "image/jpeg", "buffer": c} for n, c in files])
    expect_in_hand(page, code)
    record = desk.specimens()[code]["record"]
    genera = [candidate["genus"] for candidate in record["candidates"]]
    expect(page.locator(".answer")).to_contain_text(genera[0])
    expect(page.locator(".candidate i")).to_have_text(genera)
    by_view = [photo["candidate"]["genus"] for photo in record["photos"]]
    expect(page.locator(".photos figcaption i")).to_have_text(by_view)
    expect(page.locator(".references small")).to_have_text(
        [each["specimen"] for each in record["nearest"]]
    )
    expect_pictures(page, "#specimen img", 2 + 3)
    page.get_by_text("Heat map").click()
    expect_pictures(page, "img.heat", 2)

    expect_to_fit(page, "html, main:visible, #specimen, #actions")
    expect(page.locator("#place")).to_be_hidden()
    expect(page.locator("#accept")).to_be_in_viewport(ratio=1)
    page.locator("#accept").click()
    expect(page.locator("#tally")).to_have_text("1 of 1 reviewed")
    page.get_by_role("link", name="Grouping").click()
    expect(card(page, code)).to_contain_text(f"✓ {genera[0]}")
    expect_to_fit(page, "html, main:visible")


def test_the_grouping_can_be_corrected(page, desk, sample, tmp_path):
    [head, profile, dorsal] = (content for _, content in photos_of(sample, 0))
    files = [("A_head.jpg", head), ("IMG_1.jpg", profile), ("IMG_2.jpg", dorsal)]
    page.goto(desk.link)
    with page.expect_file_chooser() as chooser:
        page.get_by_text("Choose a folder").click()
    chooser.value.set_files(write_files(tmp_path / "drawer", [*files, *photos_of(sample, 1, "B")]))
    expect_settled(page, 4)

    card(page, "IMG_1").locator(".grip").drag_to(card(page, "A").locator("header"))
    expect(card(page, "A").locator("figure")).to_have_count(2)
    card(page, "IMG_2").get_by_label("Specimen code").fill("A")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Join").click()
    expect(card(page, "A").locator("figure")).to_have_count(3)
    for at, (name, view) in enumerate([("IMG_1", "dorsal"), ("IMG_2", "profile")], 1):
        with page.expect_response(lambda reply: reply.request.method == "PATCH"):
            page.get_by_label(f"View of drawer/{name}.jpg").select_option(view)
        expect(card(page, "A").locator("select").nth(at)).to_have_value(view)

    card(page, "B").get_by_text("Move", exact=True).first.click()
    page.keyboard.type("C\n")
    expect(card(page, "C")).to_be_visible()
    card(page, "B").get_by_text("Remove").first.click()
    page.locator("#question").get_by_role("button", name="Remove").click()
    expect(card(page, "B").locator("figure")).to_have_count(1)
    assert {
        code: [(Path(photo["path"]).stem, photo["view"]) for photo in each["record"]["photos"]]
        for code, each in desk.specimens().items()
    } == {
        "A": [("A_head", "head"), ("IMG_1", "dorsal"), ("IMG_2", "profile")],
        "B": [("B_profile", "profile")],
        "C": [("B_head", "head")],
    }


@pytest.mark.parametrize("page", [LAPTOP, PHONE], indirect=True, ids=["laptop", "phone"])
def test_places_come_from_tables_and_from_people(page, model, geo_of_sample, sample, tmp_path):
    def give(latitude, longitude):
        page.get_by_label("Latitude").fill(latitude)
        page.get_by_label("Longitude").fill(longitude)
        page.keyboard.press("Enter")

    table = b"path,latitude,longitude\nS0_head.jpg,4.5,1.5\nS1_head.jpg,,\nS2_head.jpg,,\n"
    files = [*(photos_of(sample, number)[0] for number in range(3)), ("photos.csv", table)]
    (tmp_path / "sites.csv").write_text("specimen,latitude,longitude\nS1,-60,-100\n")
    places = page.locator(".card .place")
    with serving(model, tmp_path / "workspace", geo=geo_of_sample) as client:
        page.goto(client.link)
        drop(page, write_files(tmp_path / "drawer", files))
        expect(places).to_have_text(["4.5° N, 1.5° E", "Add a place", "Add a place"])
        drop(page, tmp_path / "sites.csv")
        expect(page.locator("#report")).to_contain_text("sites.csv places 1 specimen")
        expect_settled(page, 3)
        page.get_by_text("One place for all 3").click()
        give("120", "2")
        expect(page.locator("#place-dialog")).to_contain_text("swapped")
        expect_to_fit(page, "html, main:visible, #place-dialog")
        give("2", "2,5")
        expect(places).to_have_text(["4.5° N, 1.5° E", "60° S, 100° W", "2° N, 2.5° E"])
        expect_settled(page, 3)

        card(page, "S1").locator(".verdict").click()
        expect(page.locator(".answer")).to_contain_text("so it was not used")
        page.keyboard.press("p")
        expect(page.get_by_label("Latitude")).to_have_value("-60")
        page.get_by_label("Latitude").evaluate(PASTE, "4.5, 6.5")
        page.keyboard.press("Enter")
        expect(page.locator("#place")).to_contain_text("4.5° N, 6.5° E")
        record = client.specimens()["S1"]["record"]
        both = [each["genus"] for each in record["candidates"] + record["candidates_without_place"]]
        expect(page.locator(".candidate i")).to_have_text(both)
        expect_to_fit(page, "html, main:visible, #specimen")
        page.locator(".candidate").last.click()
        expect(page.locator("#tally")).to_have_text("1 of 3 reviewed")
    [photo] = find_labelled_photos([tmp_path / "workspace"])
    assert (photo.genus, photo.latitude, photo.longitude) == (both[-1], 4.5, 6.5)


def test_quick_keys_decide_one_specimen_each(page, model, sample, tmp_path):
    with serving(model, tmp_path, token="a-long-enough-token") as client:
        client.get(client.link.removeprefix(client.root))
        client.drop(file for number in range(6) for file in photos_of(sample, number))
        client.specimens()
        page.goto(client.link)
        expect(page.locator("#queue li")).to_have_count(6)
        page.keyboard.type("aaa")
        for _ in range(3):  # held down
            page.keyboard.down("a")
        page.keyboard.press("s")
        expect(page.locator("#last")).to_contain_text("skipped")
        decisions = [each["decision"] for each in client.specimens().values()]
    kinds = sorted(decision["kind"] for decision in decisions if decision)
    assert kinds == ["accepted"] * 4 + ["skipped"]
