import os
import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from antnet.photos.find import find_labelled_photos
from tests.web.support import photos_of, serving, write_files

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
LAPTOP = {"viewport": {"width": 1366, "height": 768}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    names = os.environ.get("ANTNET_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"
    chromium = next(filter(None, map(shutil.which, names)), None)
    if not chromium:
        missing = pytest.fail if os.environ.get("CI") else pytest.skip
        missing("Chromium is not on the PATH, and ANTNET_CHROMIUM does not name it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser, request):
    """It fails its test if a script fails, or if anything comes from another host."""
    faults = []

    def check(asked):
        if not asked.url.removeprefix("blob:").startswith("http://127.0.0.1:"):
            faults.append(asked.url)

    with browser.new_context(**getattr(request, "param", LAPTOP)) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", check)
        yield page
    assert not faults


def drop(page, *paths):
    """As from a file manager."""
    expect(page.locator("main:visible")).to_have_count(1)
    session = page.context.new_cdp_session(page)
    dragged = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 99, "y": 300, "data": dragged})


def expect_in_hand(page, code):
    expect(page.locator("#specimen h2")).to_have_text(code)


def expect_pictures(page, selector, count):
    expect(page.locator(selector)).to_have_count(count)
    page.locator(selector).evaluate_all("images => Promise.all(images.map(i => i.decode()))")


def card(page, code):
    return page.get_by_role("region", name=code, exact=True)


def test_a_folder_is_reviewed_by_keyboard_and_survives_a_restart(page, model, sample, tmp_path):
    files = [file for number in range(5) for file in photos_of(sample, number)]
    files += [("S0_label.jpg", b""), ("broken_head.jpg", b"text")]
    with serving(model, tmp_path / "workspace") as client:
        page.goto(client.link)
        drop(page, write_files(tmp_path / "drawer", files))
        expect(page.locator("#report")).to_contain_text("Added 5 specimens")
        expect(page.locator("#report li")).to_have_text(
            [re.compile(r"S0_label\.jpg: .* label"), re.compile(r"broken_head\.jpg: not a JPEG")]
        )
        records = {code: each["record"] for code, each in client.specimens().items()}
        expect(page.locator(".card .status:not(.waiting)")).to_have_count(5)

        def certainty(code):
            answer, [likeliest, *_] = records[code]["answer"], records[code]["candidates"]
            return ["none", "subfamily", "genus"].index(answer["rank"]), likeliest["probability"]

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
    with serving(model, tmp_path / "workspace", port=urlsplit(client.link).port):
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

    fits = "parts => parts.every(part => part.scrollWidth <= part.clientWidth)"
    assert page.locator("html, main:visible, #specimen, #actions").evaluate_all(fits)
    expect(page.locator("#accept")).to_be_in_viewport(ratio=1)
    page.locator("#accept").click()
    expect(page.locator("#tally")).to_have_text("1 of 1 reviewed")
    page.get_by_role("link", name="Grouping").click()
    expect(card(page, code)).to_contain_text(f"✓ {genera[0]}")
    assert page.locator("html, main:visible").evaluate_all(fits)


def test_the_grouping_can_be_corrected(page, desk, sample, tmp_path):
    [head, profile, dorsal] = (content for _, content in photos_of(sample, 0))
    files = [("A_head.jpg", head), ("IMG_1.jpg", profile), ("IMG_2.jpg", dorsal)]
    page.goto(desk.link)
    with page.expect_file_chooser() as chooser:
        page.get_by_text("Choose a folder").click()
    chooser.value.set_files(write_files(tmp_path / "drawer", [*files, *photos_of(sample, 1, "B")]))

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
