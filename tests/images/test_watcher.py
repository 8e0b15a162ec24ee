"""A picture's state lasts as long as its evidence, and no longer."""

from types import SimpleNamespace

import numpy as np
import pytest

import edgeshot
from edgeshot.images.watcher import GRACE_MS, RELEASE_MS, PictureWatcher
from edgeshot.live.sources.camera import SourceUpdate
from edgeshot.live.watching import Monitor
from edgeshot.media.frame import ArrayFrame, Origin
from edgeshot.model.results import Prediction
from edgeshot.model.settings import Rule
from edgeshot.synthetic.marks import draw
from tests.firmware.host import device_of

LABELS, THRESHOLDS = ["free", "taken"], [0.985, 0.985]
FREE, NEAR_MISS, TAKEN, NEITHER = (0.99, 0.9), (0.98, 0.9), (0.985, 0.995), (0.978, 0.98)


def events_of(*shots, step_ms=100, is_stills=False):
    """A shot is each class's score."""
    model = SimpleNamespace(labels=LABELS, thresholds=THRESHOLDS, crop=None)
    model.rules = lambda: [Rule()] * 2
    model.predict = lambda scores: Prediction.by_thresholds(LABELS, scores, THRESHOLDS, 0.1)
    watcher, origin = PictureWatcher(model), Origin(is_stills=is_stills)
    frames = ((ArrayFrame(shot, origin), step_ms * index) for index, shot in enumerate(shots))
    return [(e.event, e.label, round(1000 * e.time)) for f in frames for e in watcher.push(*f)]


@pytest.mark.parametrize("later", [NEAR_MISS, TAKEN, NEITHER])
def test_a_state_ends_however_near_its_score_stays(later):
    (_, _, _), (event, label, ended_ms), *rest = events_of(*[FREE] * 10, *[later] * 200)
    assert (event, label) == ("end", "free")
    assert ended_ms <= 1000 + RELEASE_MS + GRACE_MS * (later == NEAR_MISS)
    assert [each[:2] for each in rest] == [("start", "taken")] * (later == TAKEN)
    photos = events_of(FREE, later, step_ms=1, is_stills=True)
    assert photos[:2] == [("start", "free", 0), ("end", "free", 1)]


def test_near_misses_do_not_make_it_flicker():
    assert len(events_of(*([FREE] * 7 + [NEAR_MISS] * 20) * 5)) == 1


def test_an_event_ends_and_the_next_starts_after_the_clock_steps_back(picture_model, tmp_path):
    chip, watcher, here, there = device_of(picture_model, tmp_path), picture_model.watcher(), [], []
    for index, mark in enumerate(["ring"] * 10 + ["star"] * 15 + ["tick"] * 10):
        time_ms = 100 * index + 3_600_000 * (index < 10) + 3_600_000 * (index < 27)
        here += [(e.event, e.label, index) for e in watcher.push(draw(mark, 1), time_ms)]
        chip.push(draw(mark, 1), time_ms)
        changes = zip(("end", "start"), chip.events(), strict=True)
        there += [(kind, picture_model.labels[c], index) for kind, c in changes if c >= 0]
    assert here == there == [("start", "ring", 5), ("end", "ring", 20), ("start", "tick", 31)]


def test_one_photo_ends_a_state_that_the_reloaded_model_does_not_see(picture_model, tmp_path):
    def shown(mark):
        frame = ArrayFrame(draw(mark, 1), Origin(is_stills=True))
        return [event.event for event in monitor.process(SourceUpdate(0, frame))]

    picture_model.save(tmp_path / "m")
    monitor = Monitor(tmp_path / "m")
    assert shown("ring") == ["start"]
    with edgeshot.editing(tmp_path / "m") as model:
        model.set(sensitivity=0.55)
    monitor._last_check = -np.inf
    assert shown("star") == ["end"]
