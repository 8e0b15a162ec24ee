import numpy as np
import pytest

import edgeshot
from edgeshot import ActionRecognizer, Clip
from tests.support import figure, state, still, stream_of


def test_one_class_is_enough_to_say_unknown():
    model = ActionRecognizer()
    model.enroll("wave", figure("wave"))
    results = model.predict_many([figure("wave", 1), figure("walk"), figure("jack")])
    assert [(r.label, r.best) for r in results] == [
        ("wave", "wave"),
        (None, "wave"),
        (None, "wave"),
    ]


def test_background_outbids_a_class_that_it_resembles(model, tmp_path):
    stroll, before = figure("walk", 5, stature=0.4), state(model)
    scores = model.predict(figure("wave", 1))
    result = model.ignore(stroll, still())
    assert (result.background, result.labelled_before, result.labelled_after) == (2, 1, 0)
    assert result.kept_after["wave"] == 1 > result.kept_after["walk"]
    model.save(tmp_path / "m")
    loaded = edgeshot.load(tmp_path / "m")
    assert loaded.predict(stroll).label is None
    assert loaded.predict(figure("wave", 1)) == scores
    loaded.forget("wave")
    assert loaded.predict(stroll).label is None
    assert loaded.example_counts() == {"walk": 1, "bend": 1}
    model.forget_background()
    assert state(model) == before


def test_long_background_keeps_to_half_the_capacity_and_to_what_threatens():
    model = ActionRecognizer(capacity=4)
    model.enroll("walk", figure("walk"))
    threat = figure("walk", 5, stature=0.4)
    model.ignore(figure("wave"), figure("bend"), threat, figure("hop"), figure("sit"))
    assert model.describe()["background"] == 2
    assert model.predict(threat).label is None


def test_the_report_counts_background_whose_example_made_way():
    model = ActionRecognizer(capacity=4)
    model.enroll_many({move: [figure(move)] for move in ("walk", "wave", "bend")})
    clips = [figure(move, seed) for seed in (5, 6) for move in ("bend", "wave", "walk")]
    result = model.ignore(clips)
    assert result.labelled_after == sum(r.label is not None for r in model.predict_many(clips)) > 0


def test_a_shaking_camera_is_named_at_enrollment(model, caplog):
    clip, random = figure("wave", 1), np.random.default_rng(0)
    tiles = np.kron(random.random((12, 15)) < 0.15, np.ones((12, 12)))
    frames = (0.8 * clip.frames + 50 * tiles).astype(np.uint8)
    model.enroll("steady", Clip(frames))
    assert not caplog.text
    model.enroll("shaky", Clip([np.roll(f, random.integers(-2, 3, 2), (0, 1)) for f in frames]))
    assert "rest the camera" in caplog.text


def test_a_look_alike_is_named(model):
    model.enroll("hello", figure("wave", 1))
    assert model.confusable_with("hello") == ["wave"]
    assert model.confusable_with("bend") == []


@pytest.mark.parametrize("fps", [10, 25, 60])
def test_each_occurrence_gives_one_start_and_one_end(model, fps):
    clips = [
        figure("wave", 1, seconds=8, fps=fps),
        figure("bend", 1, fps=fps),
        figure("hop", fps=fps),
    ]
    events = list(edgeshot.watch(model, stream_of(*clips, figure("wave", 2, fps=fps))))
    expected = [(kind, move) for move in ("wave", "bend", "wave") for kind in ("start", "end")]
    assert [(event.event, event.label) for event in events] == expected
    assert 1.5 < events[0].time <= 3.5
    assert 9.5 < events[1].time < 10.7


def test_the_end_of_the_source_closes_an_event(model):
    events = list(edgeshot.watch(model, figure("wave", 1)))
    assert [(event.event, event.time) for event in events][1:] == [("end", 1.96)]


def test_lights_and_exposure_fire_nothing(model):
    frames = np.tile(still().frames, (6, 1, 1)) * np.linspace(1, 0.6, 300)[:, None, None]
    frames[60:120] *= 0.4
    frames[180:, :, :60] *= np.minimum(1 + np.arange(120) / 15, 1.5)[:, None, None]
    assert not list(edgeshot.watch(model, Clip(frames.astype(np.uint8))))


@pytest.mark.parametrize("clock", [lambda ms: ms + 0.25, np.float32, np.uint32])
def test_a_watcher_takes_any_kind_of_number_for_the_time(model, clock):
    def events(clock):
        watcher, frames = model.watcher(), stream_of(figure("wave", 1)).timed_frames()
        return [event for ms, frame in frames for event in watcher.push(frame, clock(ms))]

    assert events(clock) == events(int) != []
