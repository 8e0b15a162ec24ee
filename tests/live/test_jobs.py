"""Each job in a browser, from no model to an event on the broker.

For WebKit too: EDGESHOT_WEBKIT=1 xvfb-run pytest tests/live/test_jobs.py
"""

import io
import json
import os
import urllib.request

import numpy as np
import pytest
from PIL import Image

import edgeshot
from edgeshot.synthetic import meters
from tests.images.rooms import box_at, lamp, part, room, showing
from tests.live.browsers import Camera, Chromium, WebKit
from tests.live.conftest import eventually
from tests.support import figure, stream_of

ENGINES = ["chromium", *["webkit"] * bool(os.environ.get("EDGESHOT_WEBKIT"))]


@pytest.fixture(
    params=[(each, width) for each in ENGINES for width in (360, 1200)], ids="{0[0]}-{0[1]}".format
)
def page(request, start, broker, tmp_path):
    """Call its `begin` with a job, and what the camera shows at first."""
    engine, width = request.param
    own = (
        WebKit(start, width)
        if engine == "webkit"
        else Chromium(request.getfixturevalue("browser"), width)
    )
    broker.run()
    own.camera, own.path, seen = Camera(), tmp_path / "home", broker.listen()[1]
    own.published = lambda **fields: eventually(
        lambda: json.loads(seen.get("edgeshot/home/event", "{}")).items() >= fields.items()
    )

    def begin(job, *frames, fps=5):
        own.camera.shows(*frames, fps=fps)
        serve = start("serve", own.path, own.camera.link, "--port", 0, "--mqtt", broker.url)
        [own.link] = eventually(
            lambda: [m.split()[1] for m in serve.messages if m.startswith("Open")]
        )
        own.open(own.link)
        own.shows("#banner", "Not taught yet")
        own.keep("choice")
        own.tap(job)
        own.shows("#step", "Step 1")

    def learn(label, button="Learn this"):
        own.fill("#label", label)
        own.tap(button)
        own.shows("#message", f"Learnt {label}")

    own.begin, own.learn = begin, learn
    yield own
    own.close()
    own.camera.shows()
    own.camera.shutdown()
    assert own.faults == []


def test_a_gesture(page, model):
    model.watcher()  # compile here, where nothing times out
    page.begin("A state", *stream_of(figure("wave", 1)).frames, fps=25)
    page.tap("Choose another job")
    page.tap("A gesture")
    page.shows("#advice", "Hands-free")
    page.keep("gesture-1")
    page.camera.shows(*figure("wave", 1).frames, fps=25)
    page.learn("wave", "Hands-free")
    page.camera.shows(*stream_of(figure("wave", 2)).frames, fps=25)
    page.shows("#step", "Done")
    page.published(event="start", label="wave")
    page.shows("#sent", "wave")
    page.shows("#which", "Which is this?")
    eventually(lambda: page.run("() => asked.naturalWidth"))
    with urllib.request.urlopen(f"{page.link}examples/1.png") as tile:
        assert Image.open(io.BytesIO(tile.read())).n_frames > 8

    with edgeshot.editing(page.path) as own:
        own.enroll("bend", figure("bend"))
    page.camera.shows(*stream_of(figure("walk")).frames, fps=25)
    page.shows("#rates", "bend")
    page.tap("Listen to the room")
    page.shows("#barred", "listening")
    page.open(page.link)
    page.shows("#listen", "Stop listening (4")
    page.tap("Stop listening")
    page.shows("#rates", "too soon to tell")
    page.fill("#rates select", "Only just after bend")
    page.shows("#message", "only just after “bend”")
    assert edgeshot.load(page.path).settings("wave").after == "bend"
    page.keep("gesture-2")


def test_a_state_and_its_questions(page):
    page.begin("A state", lamp((40, 40, 40), 40))
    page.learn("off")
    page.open(page.link)  # a reload keeps the step
    page.shows("#step", "Step 2")
    page.keep("state-1")
    page.camera.shows(lamp((250, 230, 90), 40))
    page.shows("#classes", "off")
    page.learn("on")
    page.shows("#step", "Done")
    page.published(event="start", label="on")
    page.shows("#broker", "Connected")
    page.shows("#events", "Saw on")

    taught = edgeshot.load(page.path).example_counts()["on"]
    page.tap("Erase events")
    page.camera.shows(lamp((170, 90, 220), 40))
    page.shows("#waiting", "1 question")
    eventually(lambda: page.run("() => asked.naturalWidth"))
    page.keep("state-2")
    page.run(
        "() => [...choices.children].forEach((each) => (each.textContent = `=${each.textContent}`))"
    )
    page.tap("=on")
    page.shows("#tally", "of your last 1 answer right")
    assert edgeshot.load(page.path).example_counts()["on"] == taught + 1
    page.tap("Undo teaching on")
    page.shows("#waiting", "1 question")
    assert page.texts("#tally") == [""]


def test_a_thing(page):
    page.begin("A thing", showing("tick", (70, 80)))
    page.fill("#label", "parcel")
    page.tap("Learn this")
    page.shows("#message", "First drag a box")
    x, y, width, height = box_at(70, 80)
    page.drag((x, y), (x + width, y + height))
    page.keep("thing-1")
    page.learn("parcel")
    page.camera.shows(showing("tick", (220, 150)))
    page.published(event="start", label="parcel")
    left = "() => parseFloat(movers.firstChild?.style.left) || 0"
    eventually(lambda: abs(page.run(left) / 100 - box_at(220, 150)[0]) < 0.05)
    page.shows("#step", "Done")
    page.keep("thing-2")
    page.camera.shows(room())
    page.shows("#banner", "Nothing it knows")
    page.tap("Ignore this")
    page.shows("#message", "It will ignore that")


def test_a_defect(page):
    page.begin("A defect", part(0))
    for index in range(5):
        page.camera.shows(part(index))
        page.shows("#advice", f"it has {index}")
        assert index >= 3 or not page.texts("#movers .bad")
        page.keep("defect-1")
        page.tap("Learn this")
    page.shows("#advice", "a bad one")
    page.published(event="start", label="good")
    page.camera.shows(part(11, "stain"))
    page.shows("#banner", "Not good")
    page.shows("#movers .bad")
    page.published(event="end", label="good")
    page.keep("defect-2")


def test_a_meter(page):
    page.begin("A meter", meters.with_dials(2473.45675))
    page.open(page.link)  # a reload keeps the job
    page.shows("#ways", "4: clockwise")
    first = np.array(meters.marks(5)[:2])
    page.drag(first, first - (0.08, 0), lambda: (page.shows("#lens"), page.keep("meter-1")))
    page.drag(first - (0.08, 0), first)
    page.fill("[name=digits]", "6")
    page.fill("[name=unit]", "m³ (water)")
    page.tap("Read it")
    page.shows("#message", "There are 5 digits")
    page.fill("[name=digits]", "5")
    page.tap("Read it")
    page.shows("#message", "It reads 02473.4567 m³")
    page.published(event="reading", value=2473.4567)
    page.shows("#step", "Done")
    page.camera.shows(meters.with_dials(2473.45705))
    page.shows("#highest", "2473.457 m³")

    page.tap("The meter's marks")
    page.camera.shows(meters.with_dials(1200.34565))
    page.shows("#why", "held back, since the meter cannot have come to it")
    page.keep("meter-2")
    page.tap("Type the true reading")
    page.shows("#question", "What does the meter show?")
    page.fill("#answer", "1200.3456")
    page.tap("Teach it")
    page.published(event="reading", value=1200.3456)

    page.tap("The meter's marks")
    page.fill("[name=unit]", "L (water)")
    page.fill("[name=decimals]", "1")
    page.tap("Read it")
    page.shows("#events", "0120.03456 L")
    page.shows("#events", "01200.3456 m³")
