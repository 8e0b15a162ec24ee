"""Several events at once, from a watcher that says what it is told to."""

import json
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest

import edgeshot
from edgeshot.live import watching
from edgeshot.live.mqtt import _State
from edgeshot.live.pairing import CONFIRM_MS
from edgeshot.live.sources.address import Address
from edgeshot.live.sources.camera import SourceUpdate
from edgeshot.live.web.controller import PageController
from edgeshot.media.frame import ArrayFrame, Origin
from edgeshot.model.results import Event
from tests.support import figure, stream_of, write_video

FRAME = ArrayFrame(np.zeros((4, 4, 3), np.uint8), Origin())
LEFT, RIGHT = (0.1, 0.2, 0.2, 0.6), (0.7, 0.2, 0.2, 0.6)


def start(label, mover, box=None):
    return Event("start", label, 0.5, 0, mover=mover, box=box)


def end(label, mover):
    return Event("end", label, 0.6, 0, mover=mover)


def brief(events):
    return [(event.event, event.label, event.mover) for event in events]


class FakeWatcher:
    def __init__(self):
        self.scores, self.due = {"wave": 0.5, "bend": 0.6}, []

    def push(self, frame, time_ms):
        events, self.due = self.due, []
        return events

    def close(self, time_ms):
        return self.push(None, time_ms)


@pytest.fixture
def path(tmp_path, monkeypatch):
    """The file of a model whose watchers are fake."""
    model = SimpleNamespace(
        kind="images",
        labels=["wave"],
        regions={},
        watcher=lambda crop: FakeWatcher(),
        describe=dict,
        rules=list,
        examples=list,
    )
    monkeypatch.setattr(watching, "load", lambda path: model)
    monkeypatch.setattr(watching, "RELOAD_CHECK_SECONDS", 0)
    (tmp_path / "model").write_text("a")
    return tmp_path / "model"


@pytest.fixture
def monitor(path):
    return watching.Monitor(path)


def says(monitor, *events, time_ms=0):
    monitor.watchers[0].due = list(events)
    return brief(monitor.process(SourceUpdate(time_ms, FRAME)))


def reload(monitor, path):
    path.write_text(path.read_text() + "a")
    assert monitor.process(SourceUpdate(0)) == []


def test_each_mover_has_its_own_events(monitor):
    starts = start("wave", 0), start("wave", 1), start("bend", 2)
    assert says(monitor, *starts) == brief(starts)
    assert says(monitor, end("wave", 0)) == [("end", "wave", 0)]
    assert brief(monitor.process(SourceUpdate(9, loss="gone"))) == [
        ("end", "wave", 1),
        ("end", "bend", 2),
        ("source_lost", None, None),
    ]
    assert monitor.in_view == []


def test_closing_may_give_a_start_and_its_end(monitor):
    monitor.watchers[0].due = whole = [start("wave", 3), end("wave", 3)]
    assert monitor.close(0) == whole


def test_crops_do_not_share_their_movers(path):
    monitor = watching.Monitor(path, ["0,0,.5,1", ".5,0,.5,1"])
    monitor.watchers[1].due = [start("wave", 0)]
    says(monitor, start("wave", 0))
    says(monitor, end("wave", 0))
    assert [(event.event, event.crop) for event in monitor.close(0)] == [("end", 1)]


def test_an_event_carries_over_a_reload_to_the_nearest_mover_and_keeps_its_id(monitor, path):
    says(monitor, start("wave", 4, LEFT), start("wave", 7, RIGHT))
    for _ in range(2):
        reload(monitor, path)
        assert says(monitor, start("wave", 0, RIGHT)) == []
    assert says(monitor, time_ms=CONFIRM_MS) == [("end", "wave", 4)]
    assert says(monitor, end("wave", 0), time_ms=CONFIRM_MS) == [("end", "wave", 7)]


def test_a_fresh_id_does_not_clash_with_one_that_carries_over(monitor, path):
    says(monitor, start("wave", 0, LEFT))
    reload(monitor, path)
    assert says(monitor, start("bend", 0, RIGHT)) == [("start", "bend", 1)]
    assert says(monitor, start("wave", 1, LEFT)) == []
    ends = says(monitor, end("bend", 0), end("wave", 1))
    assert ends == [("end", "bend", 1), ("end", "wave", 0)]


@pytest.mark.parametrize(("mover", "box"), [(0, LEFT), (None, None)])
def test_another_label_in_the_same_place_ends_what_carries_over(monitor, path, mover, box):
    says(monitor, start("wave", mover, box))
    reload(monitor, path)
    events = says(monitor, start("bend", mover, box))
    assert [event[:2] for event in events] == [("end", "wave"), ("start", "bend")]


def test_what_carries_over_may_be_confirmed_at_the_close(monitor, path):
    says(monitor, start("wave", 5), start("bend", 6))
    reload(monitor, path)
    monitor.watchers[0].due = [start("wave", 0), end("wave", 0)]
    assert brief(monitor.close(0)) == [("end", "wave", 5), ("end", "bend", 6)]


def test_json_has_only_the_optional_keys_that_apply():
    assert list(Event("source_lost", None, None, 0).as_json()) == [
        "event",
        "label",
        "score",
        "time",
    ]
    record = json.loads(json.dumps(start("wave", 0, LEFT).as_json()))
    assert (record["mover"], record["box"]) == (0, list(LEFT))


def test_only_a_live_event_has_a_wall_clock_time(model, tmp_path, monkeypatch):
    video = write_video(tmp_path / "a.mkv", stream_of(figure("wave", 1)).frames[:85])
    assert [event.at for event in edgeshot.watch(model, video)] == [None, None]
    with video.open("rb") as file:
        monkeypatch.setattr("sys.stdin", file)
        began = round(time.time(), 3)
        first, second = (event.as_json()["at"] for event in edgeshot.watch(model, "-"))
    assert began <= first <= second <= round(time.time(), 3)


def test_a_label_is_on_in_mqtt_until_its_last_event_ends():
    own = _State()
    for event, label, labels in [
        (start("wave", 0), "wave", ["wave"]),
        (start("bend", 1), "wave", ["wave", "bend"]),
        (start("wave", 2), "wave", ["wave", "bend"]),
        (end("wave", 0), "wave", ["wave", "bend"]),
        (end("wave", 2), "bend", ["bend"]),
        (end("bend", 1), None, []),
    ]:
        own.update(event)
        state = json.loads(own.payload())
        assert state == {"label": label, "score": label and 0.5, "labels": labels}


def test_the_page_shows_every_label_that_is_on(path, videos):
    controller, seen = PageController(path, Address(str(videos / "wave" / "1.mkv")), {}), []
    watcher, stop = controller.monitor.watchers[0], threading.Event()
    watcher.due = [start("wave", 0), start("bend", 1), start("wave", 2), end("wave", 0)]

    def on_event(event):
        seen.append(sorted(label for label, _ in controller.state()["seeing"]))
        stop.set()

    controller.run(stop, on_event)
    assert (seen[0], seen[-1]) == (["bend", "wave"], [])
