import http.client
import os
import threading
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

import edgeshot
from edgeshot.live.sources.address import Address
from edgeshot.live.web import server
from edgeshot.live.web.controller import PageController
from tests.live.conftest import PATIENCE, eventually
from tests.support import figure, need_program, write_video

HOSTILE = '<img src=x onerror="alert(1)">'
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture
def waving(tmp_path):
    return write_video(tmp_path / "a.mkv", figure("wave", 1, seconds=6).frames)


def test_teaching_from_nothing_on_a_phone(start, waving, tmp_path):
    """Set EDGESHOT_SCREENSHOTS to a folder to keep what the page looked like."""
    path, shots = tmp_path / "room.edgeshot", os.environ.get("EDGESHOT_SCREENSHOTS", tmp_path)
    serve = start("serve", path, waving, "--port", 0)
    link = eventually(
        lambda: [line.split()[1] for line in serve.messages if line.startswith("Open")]
    )[0]
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=need_program("chromium"), args=QUIET)
        page, faults = browser.new_page(viewport={"width": 390, "height": 844}), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request", lambda r: link in r.url or r.url.startswith("data:") or faults.append(r.url)
        )
        page.goto(link)
        page.get_by_role("button", name="Actions").click()

        page.get_by_label("Teach it").fill("wave")
        page.keyboard.press("Tab")
        page.keyboard.down("Space")
        page.wait_for_timeout(2000)
        page.keyboard.up("Space")
        expect(page.locator("#banner")).to_have_text("wave")
        expect(page.locator("#events")).to_contain_text("wave started")
        page.screenshot(path=f"{shots}/phone.png", full_page=True)

        with edgeshot.editing(path) as model:
            model.enroll("bend", figure("bend"))
        page.get_by_label("Teach it").fill(HOSTILE)
        page.locator("#record").click(delay=1500)
        expect(page.locator("#message")).to_contain_text("easily confused with wave")
        expect(page.locator("#classes bdi")).to_have_text(["wave", "bend", HOSTILE])
        assert page.evaluate("document.documentElement.scrollWidth") <= 390

        for answer, labels in (("Cancel", 3), ("Forget it", 2)):
            page.get_by_label(f"Forget {HOSTILE}").click()
            page.get_by_role("button", name=answer).click()
            expect(page.locator("#classes li")).to_have_count(labels)

        page.set_viewport_size({"width": 1100, "height": 860})
        page.get_by_text("Crop", exact=True).click()
        box = page.locator("#stage").bounding_box()
        page.mouse.move(box["x"] + box["width"] / 4, box["y"] + box["height"] / 10)
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] * 0.75, box["y"] + box["height"] * 0.9)
        page.mouse.up()
        page.screenshot(path=f"{shots}/desktop.png")
        page.get_by_role("button", name="Save the crop").click()
        expect(page.locator("#question")).to_contain_text("no longer match")
        assert edgeshot.load(path).crop is None
        page.get_by_role("button", name="Move the crop").click()
        expect(page.locator("#message")).to_have_text("Saved the crop.")
        with page.expect_download() as download:
            page.get_by_text("Download the model").click()
        assert edgeshot.load(download.value.path()).crop == pytest.approx((0.25, 0.1, 0.5, 0.8))
        assert faults == []
    assert serve.stop() == 0


@pytest.fixture
def controller(saved, waving):
    controller, stop = PageController(saved, Address(str(waving)), {}), threading.Event()
    thread = threading.Thread(target=controller.run, args=(stop, lambda event: None))
    thread.start()
    eventually(controller.picture)
    yield controller
    stop.set()
    thread.join()


def status(link, path, body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", urlsplit(link).port)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("POST" if body else "GET", path, body, headers)
    return connection.getresponse().status


def test_other_sites_are_refused(controller, saved):
    forget, before = ("/api/forget", '{"label": "wave"}'), saved.read_bytes()
    with server.serving(controller, "127.0.0.1", 0) as link:
        assert status(link, "/picture.jpg") == 200
        assert status(link, "/picture.jpg", Host="other.example") == 403
        assert status(link, "/picture.jpg", Sec_Fetch_Site="cross-site") == 403
        for origin in ("http://other.example", "null", "http://127.0.0.1:1"):
            assert status(link, *forget, Origin=origin) == 403
        for body in ("[]", "{", '{"label": 5}', '{"other": 1}', " " * 9000):
            assert status(link, "/api/forget", body) == 400
        assert saved.read_bytes() == before
        assert status(link, *forget, Origin=link.rstrip("/")) == 200


def test_off_loopback_everything_needs_the_token(controller, monkeypatch):
    monkeypatch.setattr(server.guard, "is_loopback", lambda host: False)
    with server.serving(controller, "127.0.0.1", 0) as link:
        token, port = link.partition("token=")[2], urlsplit(link).port
        for path in ("/", "/page.js", "/picture.jpg", "/model", "/api/state"):
            assert status(link, path) == status(link, f"{path}?token=wrong") == 401
            assert status(link, path, Cookie=f"edgeshot_{port}={token}") == 200
        assert status(link, f"/?token={token}") == 303
        assert status(link, "/api/forget", '{"label": "wave"}') == 401
