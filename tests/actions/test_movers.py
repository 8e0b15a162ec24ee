"""What following movers gives: any distance, several at once, and quiet otherwise."""

import logging
import re

import cv2
import numpy as np
import pytest

import edgeshot
from edgeshot import ActionRecognizer, Clip
from tests.support import figure, stream_of


def beside(left, right):
    return Clip(np.concatenate([left.frames, right.frames], axis=2))


def starts(model, clip):
    return [event for event in edgeshot.watch(model, clip) if event.event == "start"]


@pytest.mark.parametrize("stature", [0.12, 0.9])
@pytest.mark.parametrize("move", ["wave", "bend"])
def test_a_mover_may_be_near_or_far(model, move, stature):
    assert model.predict(figure(move, 1, size=(640, 480), stature=stature)).label == move


def test_two_movers_each_get_their_own_event_and_box(model):
    events = starts(model, stream_of(beside(figure("wave", 1), figure("bend", 1))))
    wave, bend = sorted(events, key=lambda event: event.box[0])
    assert (wave.label, bend.label) == ("wave", "bend")
    assert wave.mover != bend.mover
    assert wave.box[0] + wave.box[2] <= 0.5 <= bend.box[0]


def test_a_clip_is_answered_for_its_best_mover():
    model = ActionRecognizer()
    model.enroll("bend", figure("bend"))
    seen = model.explain(beside(figure("jack", 1), figure("bend", 1)))
    assert seen.prediction.label == "bend"
    assert len(seen.boxes) == 2
    assert seen.boxes[seen.mover][0] >= 0.5


def test_a_minute_of_waving_is_one_event_that_lasts(model):
    start, end = edgeshot.watch(model, figure("wave", 1, seconds=60, fps=12))
    assert (start.label, end.label) == ("wave", "wave")
    assert end.time > 59


def test_what_always_moves_in_one_place_stops_being_a_mover(model):
    random, core = np.random.default_rng(0), model.snapshot("be watched").core
    frame = figure("wave").frames[0].copy()
    core.begin_watching()
    seen = []
    for tick in range(400):
        frame[10:50, 10:60] = random.integers(0, 256, (40, 50))
        core.watch(frame, 80 * tick)
        seen.append(bool(core.sightings()))
    assert any(seen[:50])
    assert not any(seen[-50:])


def test_a_shaking_camera_does_not_hide_a_gesture(model):
    random, clip = np.random.default_rng(0), figure("wave", 1)
    wallpaper = cv2.resize(random.uniform(0, 50, (24, 30)), clip.frames.shape[:0:-1])
    frames = (0.8 * clip.frames + wallpaper).astype(np.uint8)
    shaken = [np.roll(frame, random.integers(-1, 2, 2), (0, 1)) for frame in frames]
    assert model.predict(Clip(shaken)).label == "wave"


def test_the_walk_to_a_gesture_is_not_learnt(caplog):
    walk, wave = figure("walk").frames, figure("wave", seconds=3).frames
    half = len(walk) // 2
    model = ActionRecognizer()
    with caplog.at_level(logging.INFO, "edgeshot"):
        model.enroll("wave", Clip(np.concatenate([walk[:half], wave, walk[half:]])))
    start, end = map(float, re.search(r"seconds (\S+) to (\S+),", caplog.text).groups())
    assert half / 25 <= start < end - 1.5
    assert end <= (half + len(wave)) / 25
    assert model.predict(figure("wave", 1)).label == "wave"
    assert model.predict(figure("walk", 1)).label is None


def test_a_brief_sideways_swing_is_no_walk_to_be_trimmed(caplog):
    wave = figure("wave", seconds=4).frames.copy()
    for index in range(10):
        wave[index] = np.roll(wave[index], 6 * (index - 10), axis=1)
    with caplog.at_level(logging.INFO, "edgeshot"):
        ActionRecognizer().enroll("wave", Clip(wave))
    assert "learning seconds" not in caplog.text


def test_a_gesture_and_its_mirror_image_can_be_two_classes():
    def waving(person, side):
        return Clip(np.ascontiguousarray(figure("wave", person).frames[:, :, ::side]))

    model = ActionRecognizer()
    model.enroll("left", waving(0, 1))
    model.enroll("right", waving(1, -1))
    assert model.predict(waving(1, 1)).label == "left"
    assert model.predict(waving(0, -1)).label == "right"
