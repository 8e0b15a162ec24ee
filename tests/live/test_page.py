import errno
import http.client
import os
import re
import signal
import threading
import time
import tracemalloc
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

import edgeshot
from edgeshot.live.sources.address import Address
from edgeshot.live.sources.camera import SourceUpdate
from edgeshot.live.sources.recording import Recording, as_jpeg
from edgeshot.live.web import journal, server
from edgeshot.live.web.controller import PageController
from edgeshot.live.web.editor import Editor, NeedsConfirmationError
from edgeshot.live.web.lessons import Shown, ignore, learn
from edgeshot.live.web.questions import MAX_QUESTIONS, Questions
from edgeshot.live.web.readings import MAX_POINTS, Readings
from edgeshot.live.web.takes import Recorder
from edgeshot.media.frame import ArrayFrame, Origin
from edgeshot.synthetic import meters
from edgeshot.synthetic.marks import draw
from tests.images.rooms import room, showing
from tests.live.browsers import Camera
from tests.live.conftest import PATIENCE, eventually
from tests.support import figure, marks, still, write_video

HOSTILE = '<img src=x onerror="alert(1)">'


@pytest.fixture
def waving(tmp_path):
    return write_video(tmp_path / "a.mkv", figure("wave", 1, seconds=6).frames)


@pytest.fixture
def phone(browser, start, tmp_path):
    """Returns a function that serves a model and opens its page, and gives both.

    Set EDGESHOT_SCREENSHOTS to a folder to keep what the page looked like.
    """
    page, faults = browser.new_page(viewport={"width": 360, "height": 740}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda r: "//127.0.0.1" in r.url or r.url[:4] == "data" or faults.append(r))
    page.set_default_timeout(PATIENCE * 1000)
    shots = os.environ.get("EDGESHOT_SCREENSHOTS", tmp_path)
    page.keep = lambda name: page.screenshot(path=f"{shots}/{name}.png")
    page.tap_on = lambda name: page.get_by_role("button", name=name).first.click()
    page.says = lambda words: expect(page.locator("#message")).to_contain_text(words)

    def opened(path, source, *options, **environment):
        serve = start("serve", path, source, "--port", 0, *options, **environment)
        [link] = eventually(lambda: [m.split()[1] for m in serve.messages if m.startswith("Open")])
        page.goto(link)
        return page, serve

    yield opened
    page.close()
    assert faults == []


def drag(page, start, end):
    """In fractions of the picture."""
    box = page.locator("#picture").bounding_box()
    for (x, y), then in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
        then()


def test_teaching_checking_and_correcting_gestures(phone, waving, model, tmp_path):
    model.watcher()  # compile here, where nothing times out
    page, serve = phone(path := tmp_path / "room.edgeshot", waving)
    page.tap_on("A gesture")
    expect(page.locator("#movers div")).not_to_have_count(0)
    page.get_by_label("Teach it").fill("wave")
    page.tap_on("Hands-free")
    page.tap_on("Cancel")
    page.says("Nothing was recorded")
    page.locator("#record").click(delay=100)
    page.says("Too short")
    page.locator("#record").focus()
    page.keyboard.press("Space", delay=2000)
    expect(page.locator("#banner")).to_have_text("wave")
    expect(page.locator("#events")).to_contain_text("Saw wave")

    page.get_by_label("Teach it").fill("Wave")
    page.tap_on("Hands-free")
    page.says("Learnt wave from seconds")
    expect(page.locator("#classes small")).to_have_text(["2 examples"])
    expect(page.locator("#banner")).to_have_text("wave")
    page.keep("phone")
    page.locator("#classes summary").click()
    expect(page.locator("#classes .examples img")).to_have_count(2)
    expect(page.locator("#classes output")).to_have_text(re.compile(r"0\.[4-9]"))
    page.tap_on("Remove example 2")
    expect(page.locator("#classes small")).to_have_text(["1 example"])
    page.tap_on("Undo removing the example")
    expect(page.locator("#classes small")).to_have_text(["2 examples"])

    page.tap_on("That was…")
    page.locator("#answer").fill(HOSTILE)
    page.keyboard.press("Enter")
    page.says("easily confused with wave")
    with edgeshot.editing(path) as model:
        model.enroll("bend", figure("bend"))
    expect(page.locator("#classes bdi")).to_have_text(["wave", HOSTILE, "bend"])
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.locator("#classes summary").nth(1).click()
    for answer, labels in (("Cancel", 3), ("Forget it", 2)):
        page.get_by_label(f"Forget {HOSTILE}").click()
        page.tap_on(answer)
        expect(page.locator("#classes li")).to_have_count(labels)
    page.tap_on("Rename or merge")
    page.locator("#answer").fill("BEND")
    page.keyboard.press("Enter")
    page.tap_on("Merge them")
    expect(page.locator("#classes small")).to_have_text(["3 examples"])
    page.get_by_label("Sensitivity").fill("0.75")
    page.says("Saved the sensitivity")

    page.set_viewport_size({"width": 740, "height": 360})
    page.evaluate("scrollTo(0, 0)")
    for part in ("#picture", "#record"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    page.keep("landscape")
    with page.expect_download() as download:
        page.get_by_text("Download the model").click()
    assert edgeshot.load(download.value.path()).settings().sensitivity == 0.75

    path.write_bytes(b"damaged")
    expect(page.locator("#invitation")).to_contain_text("damaged")
    page.tap_on("A gesture")
    page.tap_on("Start again")
    expect(page.locator("#record")).to_be_visible()
    assert path.with_name("room.edgeshot.damaged1").read_bytes() == b"damaged"
    serve.send_signal(signal.SIGSTOP)
    expect(page.locator("#banner")).to_have_text("No connection to the device")


def test_pictures_use_the_boxes_on_show(phone, tmp_path):
    wide = cv2.resize(np.hstack([draw(mark) for mark in ("tick", "ring") * 2]), (640, 160))
    source = write_video(tmp_path / "a.mkv", [wide[..., 1]] * 25)
    page, _ = phone(path := tmp_path / "m", source, "--kind", "images", EDGESHOT_TOKEN="密码123")
    page.get_by_text("Crop and regions").click()
    drag(page, (0.02, 0.25), (0.22, 0.75))
    page.get_by_label("Teach it").fill("tick")
    page.locator("#record").click(delay=1500)
    page.says("Learnt tick")
    assert edgeshot.load(path).crop == pytest.approx((0.02, 0.25, 0.2, 0.5), abs=0.02)

    page.get_by_label("The box's name").fill("left")
    page.tap_on("Add a box")
    page.get_by_label("The box's name").fill("right")
    drag(page, (0.5, 0.5), (0.6, 0.3))
    drag(page, (0.75, 0.45), (0.8, 0.9))
    page.tap_on("Save the regions")
    page.says("Saved the regions")
    assert edgeshot.load(path).regions["right"] == pytest.approx((0.45, 0.15, 0.35, 0.75), abs=0.03)
    expect(page.locator("#states li")).to_have_text(
        [re.compile("^left: tick$"), re.compile("^right: ")]
    )
    assert page.locator("#states li").evaluate_all(
        "all => all.every(e => e.scrollWidth <= e.clientWidth)"
    )
    page.keep("regions")
    page.tap_on("Ignore this")
    expect(page.locator("#question")).to_contain_text("stop recognising “tick”")
    page.tap_on("Ignore it")
    expect(page.locator("#background")).to_be_visible()
    page.context.clear_cookies()
    expect(page.locator("#banner")).to_contain_text("Open the new link")


def test_naming_a_box_asks_before_it_moves_a_taught_model(phone, picture_model, tmp_path):
    picture_model.save(path := tmp_path / "m")
    page, _ = phone(path, write_video(tmp_path / "a.mkv", [draw("ring", 1)] * 5))
    page.get_by_text("Crop and regions").click()
    drag(page, (0.1, 0.1), (0.5, 0.5))
    page.get_by_label("The box's name").fill("door")
    page.tap_on("Save the regions")
    expect(page.locator("#question")).to_contain_text("will no longer match")
    page.tap_on("Cancel")
    page.says("Nothing was changed")
    assert edgeshot.load(path).regions == {}


def test_a_tab_undoes_only_its_own_change_and_a_double_tap_removes_one(
    phone, browser, picture_model, tmp_path
):
    picture_model.enroll("tick", *marks("tick", 3))
    picture_model.save(path := tmp_path / "m")
    page, _ = phone(path, write_video(tmp_path / "a.mkv", [draw("star")] * 5))
    page.locator("#classes summary").first.click()
    (remove := page.get_by_label("Remove example 4")).scroll_into_view_if_needed()
    box = remove.bounding_box()
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    page.says("Removed")
    page.wait_for_timeout(300)  # by when its neighbour has taken its place
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    page.tap_on("Undo removing the example")
    expect(page.locator("#classes small").first).to_have_text("4 examples")
    page.keep("undo")
    page.tap_on("Redo removing the example")
    page.says("Redid")
    assert [each.id for each in edgeshot.load(path).examples()] == [1, 2, 3, 5, 6]

    with browser.new_page() as other:
        other.goto(page.url)
        expect(other.locator("#record")).to_be_visible()
        expect(other.locator("#undo")).to_be_hidden()
        page.route("**/api/state", lambda route: route.abort())  # as when a phone sleeps
        other.get_by_label("Teach it").fill("star")
        other.locator("#record").click(delay=1500)
        expect(other.locator("#undo")).to_have_text("Undo teaching star")
    page.tap_on("Undo")
    page.says("has been changed since")
    assert "star" in edgeshot.load(path).labels


def test_a_meter_from_two_taps(phone, tmp_path):
    source = write_video(tmp_path / "a.mkv", [meters.drums(204_171)[..., 1]] * 5, fps=2)
    page, _ = phone(tmp_path / "m", source)
    expect(page.locator("#picture")).to_have_js_property("naturalWidth", 640)
    expect(page.locator("#choose")).to_be_visible()
    page.tap_on("A meter")
    expect(page.locator("#taps div")).to_have_count(2)
    page.tap_on("Clear the marks")
    for point in np.reshape(meters.marks(6), (2, 2)).tolist():
        drag(page, point, point)
    page.get_by_label("After the point").fill("2")
    page.get_by_label("Unit").select_option("m³ (water)")
    page.tap_on("Read it")
    page.says("It reads 2041.71 m³")
    expect(page.locator("#banner")).to_have_text("2041.71 m³")
    assert edgeshot.load(tmp_path / "m").scale.measures == "water"
    expect(page.locator("#events")).to_contain_text("Read 2041.71 m³")
    page.get_by_label("Zoom").fill("2")
    assert page.locator("#window").evaluate(
        "own => own.scrollLeft / own.clientWidth"
    ) == pytest.approx(0.5, abs=0.05)
    expect(page.locator("#message")).to_be_in_viewport()
    page.keep("meter")


def test_a_lost_connection_or_camera_locks_nothing_and_leaves_no_trace(
    phone, picture_model, tmp_path
):
    picture_model.save(path := tmp_path / "m")
    (camera := Camera()).shows(draw("star"))
    page, _ = phone(path, camera.link)
    page.route("**/api/**", lambda route: route.abort())
    page.get_by_label("Sensitivity").fill("0.8")
    page.says("may not have been saved")
    expect(page.locator("#level")).to_have_text("0.50")
    expect(page.locator("#banner")).to_contain_text("No connection")
    page.unroute("**/api/**")
    expect(page.locator("#message")).to_be_empty()

    page.route("**/api/finish*", lambda route: None)  # which is never answered
    page.get_by_label("Teach it").fill("star")
    page.tap_on("Learn this")
    page.says("may not have been saved")
    page.unroute("**/api/finish*")
    page.tap_on("Learn this")
    page.says("Learnt star")

    camera.shows()
    expect(page.locator("#banner")).to_contain_text("No picture")
    page.evaluate("import('./device.js').then((device) => device.act('start'))")
    page.says("The camera sent no pictures")
    camera.shows(draw("star"))
    expect(page.locator("#message")).to_be_empty()
    expect(page.locator("#barred")).to_be_hidden()
    camera.shows()


def test_events_hold_still_in_use_and_come_back_after_an_undo(phone, picture_model, tmp_path):
    picture_model.save(path := tmp_path / "m")
    (camera := Camera()).shows(draw("tick", 1))
    page, _ = phone(path, camera.link)
    events = page.locator("#events bdi")
    expect(events).to_have_text(["Saw tick"])
    events.first.hover()
    before = events.first.bounding_box()
    camera.shows(draw("ring", 1))
    expect(page.locator("#newer")).to_have_text("Show 1 new")
    assert (events.all_inner_texts(), events.first.bounding_box()) == (["Saw tick"], before)
    camera.shows(draw("star"))
    page.tap_on("That was…")
    page.locator("#answer").fill("cross")
    page.keyboard.press("Enter")
    expect(events.filter(has_text="Saw tick")).to_have_count(0)
    page.tap_on("Undo teaching cross")
    expect(events.filter(has_text="Saw tick")).to_have_count(1)
    camera.shows()


def test_a_gesture_that_was_called_nothing_can_be_had_back(phone, waving, tmp_path):
    model = edgeshot.ActionRecognizer(capacity=3)
    model.enroll("wave", figure("wave"))
    model.ignore(figure("walk"))
    model.ignore(figure("wave", 1))
    model.watcher()
    model.save(path := tmp_path / "m")
    page, _ = phone(path, waving)
    page.tap_on("Make room")
    page.says("room for 6")
    page.get_by_label("Teach it").fill("wave")
    page.locator("#record").click(delay=2500)
    expect(page.locator("#question")).to_contain_text("keeps “wave” silent")
    expect(page.locator("#meant img")).to_have_attribute("src", "examples/3.png")
    page.keep("in-the-way")
    page.tap_on("Stop ignoring it")
    expect(page.locator("#banner")).to_have_text("wave")
    assert [each.id for each in edgeshot.load(path).examples()] == [1, 2, 4]


@contextmanager
def running(path, source):
    controller, stop = PageController(path, Address(str(source)), {}), threading.Event()
    thread = threading.Thread(target=controller.run, args=(stop, lambda event: None))
    thread.start()
    try:
        yield controller
    finally:
        stop.set()
        thread.join()


@pytest.fixture
def controller(saved, waving):
    with running(saved, waving) as controller:
        eventually(controller.picture)
        yield controller


def status(link, path, body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", urlsplit(link).port)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("POST" if body else "GET", path, body, headers)
    return connection.getresponse().status


def test_other_sites_are_refused(controller, saved):
    forget, before = ("/api/forget", '{"label": "wave"}'), saved.read_bytes()
    with server.serving(controller, "127.0.0.1", 0) as [link]:
        assert status(link, "/picture.jpg") == 200
        assert status(link, "/picture.jpg", Host="other.example") == 403
        assert status(link, "/picture.jpg", X_Forwarded_For="192.0.2.1") == 403
        assert status(link, "/picture.jpg", Sec_Fetch_Site="cross-site") == 403
        for origin in ("http://other.example", "null", "http://127.0.0.1:1"):
            assert status(link, *forget, Origin=origin) == 403
        for body in ("[]", "{", '{"label": 5}', '{"other": 1}', " " * 9000):
            assert status(link, "/api/forget", body) == 400
        assert saved.read_bytes() == before
        assert status(link, *forget, Origin=link.rstrip("/")) == 200


def test_off_loopback_everything_needs_the_token(controller, monkeypatch):
    monkeypatch.setattr(server.guard, "is_loopback", lambda host: False)
    with server.serving(controller, "127.0.0.1", 0) as [link]:
        token, port = link.partition("token=")[2], urlsplit(link).port
        for path in ("/", "/page.js", "/picture.jpg", "/model", "/api/state"):
            assert status(link, path) == status(link, f"{path}?token=wrong") == 401
            assert status(link, path, Cookie=f"edgeshot_{port}={token}") == 200
        assert status(link, f"/?token={token}") == 303
        assert status(link, "/api/forget", '{"label": "wave"}') == 401


def test_it_works_behind_a_proxy_that_changes_the_host(controller, monkeypatch):
    monkeypatch.setenv("EDGESHOT_TOKEN", "t")
    with server.serving(controller, "127.0.0.1", 0) as [link]:
        proxied = {"Origin": "http://home.example", "Authorization": "Bearer t"}
        assert status(link, "/page.js", **proxied) == 200
        assert status(link, "/api/clear", "{}", X_Edgeshot="page", **proxied) == 200
        assert status(link, "/api/clear", "{}", **proxied) == 403
        connection = http.client.HTTPConnection("127.0.0.1", urlsplit(link).port)
        connection.request("GET", "/?token=t")
        assert connection.getresponse().headers["Location"] == "./"


def test_stalled_downloads_hold_no_copy_of_the_model(controller, saved):
    os.truncate(saved, size := 100 << 20)
    with server.serving(controller, "127.0.0.1", 0) as [link]:
        connections = [
            http.client.HTTPConnection("127.0.0.1", urlsplit(link).port) for _ in range(3)
        ]
        eventually(lambda: controller.state()["trouble"])
        tracemalloc.start()
        for each in connections:
            each.request("GET", "/model")
        responses = [each.getresponse() for each in connections]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        for each in (*responses, *connections):
            each.close()
    assert peak < size / 2


def shot(time_ms, pixels=None):
    pixels = draw("ring") if pixels is None else pixels
    return SourceUpdate(time_ms, ArrayFrame(pixels, Origin()))


def test_a_take_is_one_phones_and_holds_only_what_was_meant(monkeypatch):
    now, recorder = [0.0], Recorder()
    monkeypatch.setattr("edgeshot.live.web.takes.time", SimpleNamespace(monotonic=lambda: now[0]))
    take = recorder.start(shot(0))
    with pytest.raises(edgeshot.InputError, match="Someone else"):
        recorder.start(shot(0))
    assert recorder.end("another's") is None
    for now[0] in np.arange(90) / 10:
        recorder.add(shot(round(1000 * now[0])))
    assert recorder.finish(take, 2, is_stills=False).seconds == 2
    recorder.add(shot(9100))  # as a frame may, just after the end

    for seconds, words in ((2, "no pictures"), (0.3, "Too short"), (31, "Too long")):
        with pytest.raises(edgeshot.EdgeshotError, match=words):
            recorder.finish(recorder.start(shot(0)), seconds, is_stills=False)


def test_a_take_whose_phone_has_gone_bars_neither_that_phone_nor_others_for_long(monkeypatch):
    now, recorder = [0.0], Recorder()
    monkeypatch.setattr("edgeshot.live.web.takes.time", SimpleNamespace(monotonic=lambda: now[0]))
    assert recorder.start(shot(0), "mine") != recorder.start(shot(0), "mine")
    now[0] = 20
    recorder.hear_from("mine")
    with pytest.raises(edgeshot.InputError, match="Someone else"):
        recorder.start(shot(0), "theirs")
    now[0] = 26
    recorder.start(shot(0), "theirs")


def test_events_outlast_a_restart_and_are_bounded(tmp_path):
    own, footage = journal.Journal(folder := tmp_path / "m"), journal.RecentFootage()
    for index in range(journal.MAX_EVENTS + 5):
        footage.add(shot(1000 * index))
        own.keep({"label": str(index)}, footage.frames)
    again = journal.Journal(folder)
    assert again.entries == own.entries
    assert len(list(folder.iterdir())) == journal.MAX_EVENTS
    newest = again.entries[0]["id"]
    assert again.recording(newest).seconds == 3
    again.set_aside(newest)
    again.drop()
    again.put_back(newest)
    assert not list(folder.iterdir())


def test_only_the_most_doubtful_views_are_asked_about_and_each_once(picture_model, tmp_path):
    own, watcher, doubts = Questions(tmp_path), picture_model.watcher(), []
    own.follow(picture_model)
    views = [draw("tick"), *(draw(mark, n) for mark in ("tick", "ring", "star") for n in (1, 2, 3))]
    for index, view in enumerate(each for each in views for _ in range(4)):
        watcher.push(view, 2000 * index)
        own.consider_picture({None: watcher}, shot(2000 * index, view))
        doubts.append(picture_model.doubt_of(watcher.prediction))
    kept = sorted(each["doubt"] for each in Questions(tmp_path).kept.entries)
    assert kept == sorted(set(doubts[4:]))[-MAX_QUESTIONS:]


def test_a_week_of_readings_is_thinned_and_outlasts_a_restart(tmp_path, monkeypatch):
    own, now = Readings(tmp_path), [0]
    monkeypatch.setattr("edgeshot.live.web.readings.time.time", lambda: now[0])
    for now[0] in range(0, 10 * 86_400, 60):
        own.add(now[0], "L")
    own.save()
    points = Readings(tmp_path).points("L")
    assert (len(points), points[-1][1], own.points("m³")) == (MAX_POINTS, now[0], [])
    assert now[0] - points[0][0] == pytest.approx(7 * 86_400, rel=0.01)


def add_events(own, labels):
    for label in labels:
        own.keep({"label": str(label)}, journal.footage_of(draw("ring")))


def test_the_newest_events_are_kept_when_the_clock_steps_back(tmp_path, monkeypatch):
    add_events(journal.Journal(tmp_path / "m"), range(journal.MAX_EVENTS))
    monkeypatch.setattr(time, "time_ns", lambda: 10**12)
    for label in ("a", "b"):
        add_events(journal.Journal(tmp_path / "m"), label)
    labels = [each["label"] for each in journal.Journal(tmp_path / "m").entries]
    assert labels == ["b", "a", *map(str, range(journal.MAX_EVENTS - 1, 1, -1))]


def test_no_footage_piles_up_on_a_full_disk_or_seems_erased_on_a_read_only_one(
    tmp_path, monkeypatch
):
    def fail(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    own, folder = journal.Journal(tmp_path / "m"), tmp_path / "m"
    add_events(own, range(journal.MAX_EVENTS))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fail)
        add_events(own, "abc")
    assert len(list(folder.iterdir())) == journal.MAX_EVENTS - 3
    monkeypatch.setattr(Path, "unlink", fail)
    with pytest.raises(edgeshot.InputError, match="could not be erased: Read-only"):
        own.drop()
    assert {each["id"] for each in own.entries} == {path.stem for path in folder.iterdir()}


def shown(frames):
    recording = Recording()
    for index, frame in enumerate(frames):
        recording.add(ArrayFrame(frame, Origin()), 40 * index)
    return Shown(recording)


def test_a_warning_reaches_the_page_and_an_undone_id_is_not_used_again(saved):
    editor, frames = Editor(saved, {}), figure("jack").frames
    noise = np.random.default_rng(0).integers(256, size=(40, 50), dtype=np.uint8)
    ground = cv2.resize(noise, frames[0].shape[::-1])
    turning = [
        cv2.warpAffine(ground, cv2.getRotationMatrix2D((90, 72), 2 * n, 1), (180, 144))
        for n in range(50)
    ]
    assert "rest the camera" in learn(editor, shown(turning), "jack")["message"]
    editor.undo()
    learn(editor, shown(frames), "jack")
    assert [each.id for each in edgeshot.load(saved).examples()] == [1, 2, 3, 5]
    with edgeshot.editing(saved) as model:
        model.forget("walk")
    assert not editor.history.offer


def test_a_state_that_was_ignored_is_said_to_be_in_the_way(tmp_path):
    editor, closed = Editor(tmp_path / "m", {}), room()
    editor.create("state")
    learn(editor, shown([showing("ring", (160, 120))]), "open")
    ignore(editor, shown([closed]), False)
    editor.remove(learn(editor, shown([closed]), "closed")["in_the_way"])
    assert edgeshot.load(tmp_path / "m").predict(closed).label == "closed"


def test_a_wrong_count_can_be_corrected_after_a_reading_was_typed(tmp_path):
    editor, photo = Editor(tmp_path / "m", {}), meters.drums(204_171)
    scale = {"digits": 5, "decimals": 0, "unit": None, "measures": None, "may_fall": False}
    editor.mark_meter(photo, (*meters.marks(6)[:2], *meters.marks(4)[2:]), [], scale, False)
    learn(editor, shown([photo]), "20417")
    mark = partial(editor.mark_meter, photo, meters.marks(6), [], scale | {"digits": 6})
    with pytest.raises(NeedsConfirmationError, match="Forget them"):
        mark(False)
    assert "It reads 204171" in mark(True)


def test_a_new_meter_reads_the_photo_on_show_and_leaves_no_old_events(tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    with running(tmp_path / "m", inbox) as own:
        add_events(own.journal, ["wave"])
        while not own.picture():  # one that is there before it has looked is passed over
            cv2.imwrite(str(inbox / f"{time.time_ns()}.png"), meters.drums(7))
            time.sleep(0.5)
        scale = {"digits": 6, "decimals": 0, "unit": None, "measures": None, "may_fall": False}
        for _ in range(2):
            before = own.model
            own.mark_meter(meters.marks(6), scale)
            eventually(lambda before=before: own.model is not before and own.state()["reading"])
        assert own.state()["reading"].items() >= {"shown": "000007", "problem": None}.items()
    assert [each["label"] for each in own.journal.entries] == ["000007"]


def test_a_full_model_gets_advice_that_works(tmp_path):
    model = edgeshot.ActionRecognizer(budget="stm32f411")
    with pytest.raises(edgeshot.ModelFullError, match="new model with --board and --capacity"):
        model.enroll("wave", *[figure("wave")] * (model.capacity + 1))
    model.enroll("wave", *[figure("wave")] * model.capacity)
    with pytest.raises(edgeshot.ModelFullError, match="new model with --board and --capacity"):
        model.calibrate(figure("walk"))
    assert edgeshot.ActionRecognizer(budget="stm32f411", capacity=model.capacity + 1)
    edgeshot.ActionRecognizer(capacity=1).save(tmp_path / "m")
    Editor(tmp_path / "m", {}).make_room()
    assert edgeshot.load(tmp_path / "m").capacity == 2
    model.save(tmp_path / "full")
    with pytest.raises(edgeshot.InputError, match=r"example\. Remove one"):
        ignore(Editor(tmp_path / "full", {}), shown(figure("walk").frames), True)


def test_serving_raises_a_capacity_and_never_lowers_it(start, saved, waving):
    for asked in (150, 4):
        serve = start("serve", saved, waving, "--port", 0, "--capacity", asked)
        eventually(lambda serve=serve: any("Open" in line for line in serve.messages))
        assert edgeshot.load(saved).capacity == 150
        serve.kill()


def test_ignoring_says_so_when_nothing_was_stored(tmp_path):
    model = edgeshot.ActionRecognizer(capacity=3)
    model.enroll_many({move: [figure(move)] for move in ("wave", "bend")})
    model.ignore(figure("wave"))  # which is more of a threat than what follows
    model.save(path := tmp_path / "m")
    for clip, words in ((figure("bend", 2), "no room to ignore"), (still(), "Nothing was stored")):
        with pytest.raises(edgeshot.InputError, match=words):
            ignore(Editor(path, {}), shown(clip.frames), True)


@pytest.mark.parametrize("options", [[], ["--kind", "actions", "--capacity", 9]], ids=str)
def test_serving_a_damaged_model_offers_to_start_again(phone, waving, tmp_path, options):
    (tmp_path / "m").write_bytes(b"damaged")
    page, _ = phone(tmp_path / "m", waving, *options)
    expect(page.locator("#invitation")).to_contain_text("damaged")
    assert (tmp_path / "m").read_bytes() == b"damaged"


def test_forgetting_a_wake_gesture_says_what_it_frees(saved):
    with edgeshot.editing(saved) as model:
        model.set("bend", after="wave")
    with pytest.raises(NeedsConfirmationError, match="“bend” will then count at any time"):
        Editor(saved, {}).forget("wave", confirmed=False)
    assert edgeshot.load(saved).settings("bend").after == "wave"


def test_it_says_that_it_waits_for_a_folders_first_picture(phone, tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    page, _ = phone(tmp_path / "m", inbox)
    expect(page.locator("#banner")).to_have_text("Waiting for a new picture")
    page.tap_on("A meter")
    page.keep("waiting")
    (inbox / "1.jpg").write_bytes(as_jpeg(meters.with_dials(2473.45675), 640, 95))
    expect(page.locator("#ways")).to_contain_text("4: clockwise")
