"""`calibrate` on a model that has the network, and wake gestures."""

import tracemalloc

import cv2
import numpy as np
import pytest

import edgeshot
from benchmarks import troubles
from benchmarks.trials import starts
from edgeshot import ActionRecognizer, Clip, InputError
from tests.firmware.host import device_of
from tests.firmware.test_same_bytes import assert_same_events
from tests.support import figure, state, still, stream_of


def test_it_raises_only_the_threshold_of_a_class_that_fired(model, tmp_path):
    strolls = stream_of(*(figure("walk", seed, stature=0.4) for seed in (5, 6)))
    before, thresholds, held = state(model), model.thresholds(), model.examples()
    assert starts(model, strolls) == ["walk", "walk"]
    report = model.calibrate(strolls)
    assert (report.labelled_before, report.labelled_after) == (2, 0)
    assert report.kept_after["walk"] < report.kept_before["walk"]
    assert report.hours == pytest.approx(len(strolls.frames) / strolls.fps / 3600, rel=0.02)
    assert report.hours_to_know == pytest.approx(48 - report.hours)
    model.save(tmp_path / "m")
    loaded = edgeshot.load(tmp_path / "m")
    assert (starts(loaded, strolls), loaded.examples()) == ([], held)
    assert [k for k, now in loaded.thresholds().items() if now != thresholds[k]] == ["walk"]
    assert loaded.describe()["false_events_a_day"] == report.false_events_a_day
    assert assert_same_events(device_of(loaded, tmp_path / "c"), loaded, strolls) == 0
    loaded.forget_background()
    assert state(loaded) == before


def test_a_full_model_can_listen():
    model = ActionRecognizer(capacity=1)
    model.enroll("wave", figure("wave"))
    assert model.calibrate(figure("bend")).false_events_a_day["wave"] > 0


def test_what_it_hears_adds_up_until_a_class_changes(model):
    first, second = model.calibrate(still()), model.calibrate(still())
    assert second.hours == 2 * first.hours
    halved = {label: rate / 2 for label, rate in first.false_events_a_day.items()}
    assert second.false_events_a_day == pytest.approx(halved, abs=0.01)
    heard = model.listen(figure("walk", 5))
    model.enroll("walk", figure("walk", 1))
    thresholds = model.thresholds()
    assert model.calibrate(heard).false_events_a_day.keys() == {"wave", "bend"}
    assert model.thresholds()["walk"] > thresholds["walk"]
    model.set("wave", hold=0.2)
    assert model.describe()["false_events_a_day"].keys() == {"bend"}


def test_a_threshold_outlasts_new_examples_quiet_rooms_and_an_earlier_export(model):
    blob, unfinished = edgeshot.to_blob(model), Clip(figure("wave", 1).frames[:25])
    model.calibrate(figure("walk", 5), unfinished)
    assert starts(model, unfinished) == []
    raised = model.thresholds()
    assert edgeshot.from_blob(model, blob).thresholds() == raised
    model.enroll("walk", figure("walk", 1))
    model.remove(1)
    model.calibrate(still())
    assert model.thresholds() == raised


def test_listening_ten_times_as_long_needs_no_more_memory(model):
    def peak(repeats):
        tracemalloc.start()
        model.listen(clip for _ in range(repeats))
        return (tracemalloc.get_traced_memory()[1], tracemalloc.stop())[0]

    clip = stream_of(figure("wave", 1), figure("bend", 1))
    peak(1)
    assert peak(10) < 1.1 * peak(1)


def test_a_television_is_found_and_ignored_and_the_room_is_not(model, tmp_path):
    def room(move, seeds):
        shots = [figure("wave", seed, seconds=4).frames for seed in seeds]
        person = np.concatenate(
            [figure(move, 2, seconds=4).frames if move else 0 * s for s in shots]
        )
        wide = np.dstack([person, np.full_like(person, 120)])
        return Clip(troubles.television(wide, shots, (0.55, 0.1, 0.4, 0.8)))

    assert "wave" in starts(model, room(None, range(20, 23)))
    thresholds = model.thresholds()
    report = model.calibrate(room(None, range(10, 18)))
    assert (report.screens, model.thresholds()) == (1, thresholds)
    assert starts(model, room(None, range(20, 23))) == []
    waving = room("wave", [20])
    assert starts(model, waving) == ["wave"]
    assert assert_same_events(device_of(model, tmp_path), model, waving) == 1
    for crop, expected in (((0, 0, 0.5, 1), ["wave"]), ((0.5, 0, 0.5, 1), [])):
        events = edgeshot.watch(model, waving, crops=[crop])
        assert [each.label for each in events if each.event == "start"] == expected
    model.crop = 0.4, 0, 0.6, 1
    assert starts(model, waving) == []
    model.forget_background()
    assert model.describe()["screens"] == 0


def test_a_lamp_is_no_television(model):
    frames = np.tile(cv2.GaussianBlur(still().frames[0], (0, 0), 1), (300, 1, 1))
    frames[np.arange(300) // 25 % 2 == 1] //= 2
    assert model.calibrate(Clip(frames)).screens == 0


def test_a_gesture_counts_only_soon_after_its_wake_gesture(model, tmp_path):
    wave, bend = figure("wave", 1), figure("bend", 1)
    stream = stream_of(bend, wave, bend, *[still()] * 5, bend)
    assert starts(model, stream) == ["bend", "wave", "bend", "bend"]
    model.set("bend", after="wave")
    model.save(tmp_path / "m")
    model = edgeshot.load(tmp_path / "m")
    assert starts(model, stream) == ["wave", "bend"]
    assert model.predict(bend).label == "bend"
    device = device_of(model, tmp_path / "c")
    assert assert_same_events(device, model, stream) == 4
    assert device.call("forget", 0) == 0  # so that the wake gesture's index moves
    model.forget("walk")
    assert assert_same_events(device, model, stream) == 4


def test_a_wake_gesture_follows_its_class(model):
    model.set(after="wave")
    assert [model.settings(label).after for label in model.labels] == ["wave", None, "wave"]
    model.rename("wave", "hello")
    assert model.settings("bend").after == "hello"
    model.rename("hello", "walk")
    assert [model.settings(label).after for label in model.labels] == [None, "walk"]
    model.forget("walk")
    assert (model.settings("bend").after, model.describe().get("settings")) == (None, None)


def test_a_wake_gesture_that_could_never_fire_is_refused(model, picture_model):
    model.set("bend", after="wave")
    for label, wake in (("wave", "wave"), ("wave", "bend"), (None, "bend"), ("walk", "missing")):
        with pytest.raises(InputError, match=r"follow itself|no class"):
            model.set(label, after=wake)
    assert model.describe()["settings"] == [{"label": "bend", "after": "wave"}]
    with pytest.raises(InputError, match="only actions"):
        picture_model.set(after=picture_model.labels[0])


def test_a_reflection_gets_no_event_but_a_second_person_does(model):
    frames = stream_of(figure("wave", 1, seconds=4)).frames
    assert starts(model, Clip(troubles.mirror(frames))) == ["wave"]
    assert starts(model, Clip(troubles.beside(frames, np.roll(frames, 16, axis=0)))) == [
        "wave",
        "wave",
    ]


@pytest.mark.parametrize("move", ["wave", "bend"])
def test_a_reflection_gets_no_event_once_the_first_has_ended(model, move):
    for seed in range(1, 4):
        frames = stream_of(figure(move, seed)).frames
        assert starts(model, Clip(troubles.mirror(frames))) == [move]
