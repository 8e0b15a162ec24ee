"""Things before a fixed camera."""

import logging

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgeshot
from benchmarks import troubles
from edgeshot import ImageRecognizer
from edgeshot.images.scene import comparing, framing, planes
from tests.support import MARKS, marks, state

seeds = st.integers(0, 2**32 - 1)
SPOTS = {"tick": (70, 80), "cross": (240, 90), "ring": (160, 170)}
IN_ITS_SCENE = "what is new in its scene"


def room(seed=0):
    """Overlapping boxes of many colours, 320x240."""
    random, picture = np.random.default_rng(seed), np.zeros((240, 320, 3), np.uint8)
    for left, top, width, height in random.integers((-30, -30, 8, 8), (320, 240, 60, 60), (700, 4)):
        colour = random.integers(60, 150) + random.integers(0, 30, 3)
        cv2.rectangle(picture, (left, top), (left + width, top + height), colour.tolist(), -1)
    return picture


def another_place():
    """Unlike another `room`, it does not look like the first as a whole picture."""
    return cv2.resize(room(1)[:60, :80], (320, 240))


def showing(mark, at, scene=None):
    """The room, with a pale thing in it that has the shape of a mark."""
    picture, (x, y) = room() if scene is None else scene.copy(), at
    ink = cv2.erode(
        cv2.resize(marks(mark, 1)[0], (90, 90), interpolation=cv2.INTER_AREA), np.ones((7, 7))
    )
    picture[y - 45 : y + 45, x - 45 : x + 45][ink.reshape(90, 90, -1)[..., 0] < 128] = 225
    return picture


def taught(*, shown):
    model = ImageRecognizer()
    model.enroll_many({mark: [showing(mark, at)] for mark, at in SPOTS.items()})
    if shown:
        model.calibrate(room())
    return model


@pytest.fixture(scope="module", params=[True, False], ids=["shown the empty scene", "never shown"])
def scene_model(request):
    return taught(shown=request.param)


LIGHTS = {
    "the same": lambda picture: picture,
    "dim on one side": lambda picture: picture * np.linspace(0.5, 0.9, 320)[:, None],
    "a warm cast": lambda picture: picture * (1.1, 0.9, 0.6),
    "the edge of a shadow": troubles.shadowed,
    "night vision": lambda picture: picture @ (0.3, 0.59, 0.11),
    "a lamp's bands": troubles.banded,
    "black bars": troubles.letterboxed,
    "nudged": lambda picture: np.roll(picture, (-12, 16), (0, 1)),
}


@pytest.mark.parametrize("light", LIGHTS)
def test_a_thing_is_named_anywhere_and_nothing_else_is(scene_model, light):
    shown = [showing(mark, (130, 110)) for mark in (*SPOTS, "star")] + [room()]
    answers = scene_model.predict_many(troubles.as_bytes(LIGHTS[light](each)) for each in shown)
    assert [answer.label for answer in answers] == [*SPOTS, None, None]


def test_a_saved_model_and_a_watcher_keep_the_scene(scene_model, tmp_path):
    scene_model.save(tmp_path / "m.edgeshot")
    model, picture = edgeshot.load(tmp_path / "m.edgeshot"), showing("cross", (90, 150))
    assert model.describe()["looks_at"] == IN_ITS_SCENE
    assert model.predict(picture) == scene_model.predict(picture)
    clip = edgeshot.Clip([room()] * 5 + [picture] * 5 + [room()] * 10, fps=5)
    assert [(e.event, e.label) for e in edgeshot.watch(model, clip)] == [
        ("start", "cross"),
        ("end", "cross"),
    ]


@pytest.mark.parametrize("quantize", [False, True])
def test_an_export_finds_the_subject_at_any_size(scene_model, quantize, tmp_path):
    scene_model.export_onnx(tmp_path / "m.onnx", quantize=quantize)
    exported = edgeshot.OnnxModel(tmp_path / "m.onnx")
    shown = np.stack([showing("tick", (200, 60)), showing("star", (99, 99)), room()])
    assert [each.label for each in exported.predict_many(shown)] == ["tick", None, None]
    (scores,) = exported.session.run(None, {"image": shown})
    assert scores == pytest.approx(scene_model.scores(shown), abs=0.02)
    small = cv2.resize(shown[0], (56, 56), interpolation=cv2.INTER_AREA)
    assert exported.session.run(None, {"image": small[None]})[0].argmax() == 0


def test_one_class_needs_the_empty_scene_and_forgets_it_again():
    model = ImageRecognizer()
    model.enroll("tick", showing("tick", (70, 80)))
    before = model.scores([room()])
    model.calibrate(room(1), room())  # the first is of another place
    assert [model.predict(p).label for p in (showing("tick", (240, 160)), room())] == ["tick", None]
    model.forget_background()
    assert model.describe()["looks_at"] == "the whole picture, until shown its empty scene"
    assert model.scores([room()]) == pytest.approx(before, abs=0.01)


def test_a_lone_class_with_no_ground_names_only_what_it_was_shown(tmp_path):
    model, example = ImageRecognizer(), showing("tick", (70, 80))
    model.enroll("tick", example)
    model.save(tmp_path / "m")
    model.export_onnx(tmp_path / "m.onnx")
    shown = LIGHTS["nudged"](example), room(), showing("star", (70, 80)), another_place()
    for each in model, edgeshot.load(tmp_path / "m"), edgeshot.OnnxModel(tmp_path / "m.onnx"):
        assert [answer.label for answer in each.predict_many(shown)] == ["tick", None, None, None]


def test_a_lone_class_finds_its_ground_in_its_own_examples():
    model = ImageRecognizer()
    model.enroll("tick", *(showing("tick", at) for at in SPOTS.values()))
    answers = model.predict_many([showing("tick", (130, 110)), room()])
    assert [answer.label for answer in answers] == ["tick", None]


def test_a_stranger_in_later_background_does_not_become_the_ground():
    model = taught(shown=True)
    model.calibrate([showing("star", (250, 180))] * 3)
    answers = model.predict_many(showing(mark, (130, 110)) for mark in SPOTS)
    assert [answer.label for answer in answers] == list(SPOTS)


def test_a_class_from_another_place_leaves_the_others_their_scene():
    model, elsewhere = taught(shown=False), another_place()
    model.enroll("star", elsewhere)
    answers = model.predict_many([showing("tick", (130, 110)), room(), elsewhere])
    assert [answer.label for answer in answers] == ["tick", None, "star"]


def lamp(colour, radius):
    return cv2.circle(room(), (200, 100), radius, colour, -1)


def test_a_lamp_of_another_colour_is_unknown():
    off, red, green = (lamp(c, 14) for c in ((50, 50, 50), (255, 30, 30), (30, 255, 30)))
    model = ImageRecognizer()
    model.enroll_many({"off": [off], "red": [red]})
    assert [each.label for each in model.predict_many([off, red, green])] == ["off", "red", None]


def test_a_lone_class_may_be_too_small_to_cut_out():
    off, on = lamp((50, 50, 50), 6), lamp((255, 30, 30), 6)
    model = ImageRecognizer()
    model.enroll("on", on)
    model.calibrate(off)
    assert [each.label for each in model.predict_many([off, on])] == [None, "on"]


def test_the_closest_background_keeps_its_frame(monkeypatch):
    monkeypatch.setattr(framing, "MAX_KEPT_FRAMES", 7)
    model = taught(shown=True)
    model.calibrate(showing("tick", (200, 160)))
    model.calibrate([showing("star", (x, 170)) for x in (60, 70, 250, 260)])
    assert {4, 5} <= set(model._framing.frames)


def test_a_pool_counts_once_though_the_ground_changes_or_it_holds_copies():
    model, pool = taught(shown=False), [showing(m, (x, 110)) for m in SPOTS for x in (90, 130, 170)]
    taken = model.generalize(pool * 5)
    assert 0 < sum(taken.values()) <= len(pool)
    model.calibrate(room())
    model.generalize(pool)
    assert sum(model.describe()["unlabelled"].values()) <= sum(taken.values()) + 1


def starts(model, *views):
    """The labels that a stream gives, in which each view stays for three seconds."""
    clip = edgeshot.Clip(np.repeat(views, 6, axis=0), fps=2)
    return [each.label for each in edgeshot.watch(model, clip) if each.event == "start"]


@pytest.mark.parametrize("first", ["the empty scene", "the thing", "a stranger"])
def test_a_stream_shows_a_lone_class_its_ground(first):
    example, stranger = showing("tick", (70, 80)), showing("star", (200, 120))
    model = ImageRecognizer()
    model.enroll("tick", example)
    before = state(model)
    opening = {"the empty scene": room(), "the thing": example, "a stranger": stranger}[first]
    labels = starts(model, opening, room(), stranger, showing("tick", (240, 160)))
    assert labels == ["tick"] * (1 + (opening is example))
    assert state(model) == before


def test_a_stream_shows_the_ground_behind_things_that_were_taught_in_one_place():
    model = ImageRecognizer()
    model.enroll_many({mark: [showing(mark, (160, 120))] for mark in SPOTS})
    assert starts(model, room(), *(showing(*each) for each in SPOTS.items())) == list(SPOTS)


def test_a_thing_that_stays_does_not_become_the_ground():
    model, thing = taught(shown=False), showing("cross", (90, 160))
    dimmer = (0.7 * thing).astype(np.uint8)
    assert starts(model, thing, dimmer, thing, room(), thing) == ["cross", "cross"]


def test_close_ups_are_seen_whole():
    occupied = room()
    occupied[40:200, 50:270] = cv2.resize(room(1), (220, 160)) + 70
    model = ImageRecognizer()
    model.enroll_many({"empty": [room()], "occupied": [occupied]})
    assert model.describe()["looks_at"] == "the whole picture"


def test_the_empty_scene_can_be_a_class():
    model = ImageRecognizer()
    model.enroll("closed", room())
    model.enroll("open", showing("ring", (160, 120)))
    shown = room(), showing("ring", (160, 120)), showing("star", (160, 120)), room(1)
    answers = model.predict_many((0.7 * each).astype(np.uint8) for each in shown)
    assert [answer.label for answer in answers] == ["closed", "open", None, None]


def test_states_that_differ_only_in_where_are_told_apart():
    left, right = showing("cross", (110, 120)), showing("cross", (210, 120))
    model = ImageRecognizer()
    model.enroll_many({"left": [left], "right": [right]})
    assert model.describe()["looks_at"] == "where its classes differ"
    answers = model.predict_many(LIGHTS["nudged"](each) for each in (left, right, room()))
    assert [answer.label for answer in answers] == ["left", "right", None]


def test_drawings_and_photos_of_different_places_share_no_scene():
    photos = {mark: [showing(mark, (160, 120), room(seed))] for seed, mark in enumerate(MARKS)}
    drawings = {mark: [cv2.resize(marks(mark, 1)[0], (300, 300))] for mark in MARKS}
    for examples in (photos, drawings):
        model = ImageRecognizer()
        model.enroll_many(examples)
        assert model.describe()["looks_at"] == "the whole picture"


def test_frames_are_bounded_and_go_with_their_examples(monkeypatch):
    monkeypatch.setattr(framing, "MAX_KEPT_FRAMES", 4)
    model = taught(shown=True)
    model.enroll("tick", *(showing("tick", (x, 150)) for x in (60, 120)))
    assert sorted(model._framing.frames) == [1, 2, 3, 4]
    model.forget("cross")
    assert sorted(model._framing.frames) == [1, 3, 4]
    assert model.predict(showing("tick", (250, 70))).label == "tick"


def test_background_of_other_places_does_not_displace_the_empty_scene(monkeypatch):
    monkeypatch.setattr(framing, "MAX_KEPT_FRAMES", 5)
    model = taught(shown=True)
    model.calibrate([room(seed) for seed in range(1, 5)])
    assert sorted(model._framing.frames) == [1, 2, 3, 4]


def test_a_failed_enrollment_changes_nothing():
    model = taught(shown=False)
    before = state(model)
    with pytest.raises(edgeshot.MediaError):
        model.enroll("star", showing("star", (99, 99)), "missing.png")
    assert state(model) == before


def test_gaining_a_scene_says_that_generalizing_must_be_done_again(caplog):
    model = ImageRecognizer()
    model.enroll_many({mark: [showing(mark, (160, 120), room(s))] for s, mark in enumerate(MARKS)})
    assert model.generalize([showing("tick", (x, 120)) for x in range(150, 170)])["tick"]
    model.forget("ring")
    model.forget("cross")
    with caplog.at_level(logging.WARNING, "edgeshot"):
        model.calibrate(room())
    assert "run generalize again" in caplog.text
    assert not model.describe()["unlabelled"]


@given(seeds, st.floats(-8, 8), st.floats(-8, 8))
def test_a_nudge_is_measured_to_a_fraction_of_a_pixel(seed, right, down):
    size = (planes.GRID,) * 2
    ground = cv2.resize(np.random.default_rng(seed).random((50, 50), np.float32), size)
    frame = cv2.warpAffine(ground, np.array([[1, 0, right], [0, 1, down]]), size, borderValue=0.5)
    found = comparing.find_shift(frame[None, None], ground[None, None])
    assert np.ravel(found) == pytest.approx([right, down], abs=0.3)


@given(seeds, st.sampled_from([1.0, 3.0, 4.0, 10.0]))
def test_a_blur_equals_opencvs_away_from_the_edge(seed, deviation):
    plane = np.random.default_rng(seed).random((planes.GRID,) * 2, np.float32)
    difference = planes.blur(plane, deviation) - cv2.GaussianBlur(plane, (0, 0), deviation)
    assert np.abs(difference[40:-40, 40:-40]).max() < 0.002


def test_the_empty_scene_is_kept_however_many_classes_there_are(monkeypatch, tmp_path):
    monkeypatch.setattr(framing, "MAX_KEPT_FRAMES", len(SPOTS))
    taught(shown=True).save(tmp_path / "m")
    loaded = edgeshot.load(tmp_path / "m")
    assert loaded.predict(showing("tick", (160, 170))).label == "tick"
    assert loaded.predict(room()).label is None


def test_the_empty_scene_outlasts_the_last_class(tmp_path):
    model = taught(shown=True)
    for mark in SPOTS:
        model.forget(mark)
    model.save(tmp_path / "m")
    model = edgeshot.load(tmp_path / "m")
    model.enroll("tick", showing("tick", (70, 80)))
    assert model.describe()["looks_at"] == IN_ITS_SCENE
    assert model.predict(showing("tick", (160, 170))).label == "tick"
