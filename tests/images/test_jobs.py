"""States, things and defects, and how a model comes to look for each."""

import copy
import logging

import cv2
import numpy as np
import pytest

import edgeshot
from benchmarks import jobs, troubles
from edgeshot import ImageRecognizer, InputError, store
from edgeshot.images.cells import job as cells
from tests.images.rooms import LIGHTS, SPOTS, another_place, box_at, lamp, part, room, showing
from tests.pins import FIXTURES
from tests.support import MARKS, marks, need_data, state

RED, DARK, GREEN = (255, 30, 30), (50, 50, 50), (30, 255, 30)
# For each job: pictures, and their labels.
SHOWN = {
    "states": ([room(), showing("ring", (160, 120)), another_place()], ["shut", "open", None]),
    "things": ([*(showing(m, (130, 110)) for m in SPOTS), room()], [*SPOTS, None]),
    "defects": ([part(10), part(11, "stain"), part(12, "hole")], ["good", None, None]),
}


def taught(job):
    model = ImageRecognizer(looks_for=job if job == "defects" else None)
    if job == "states":
        model.enroll_many({"shut": [room()], "open": [showing("ring", (160, 120))]})
    elif job == "things":
        for mark, at in SPOTS.items():
            model.enroll(mark, showing(mark, at), box=box_at(*at))
    else:
        model.enroll("good", *map(part, range(5)))
    assert model.looks_for == job
    return model


def labels_of(model, pictures):
    return [each.label for each in model.predict_many(troubles.as_bytes(p) for p in pictures)]


def centre_of(box):
    return box[0] + box[2] / 2, box[1] + box[3] / 2


@pytest.mark.parametrize("job", SHOWN)
def test_a_file_and_an_export_give_the_same_answers(job, tmp_path):
    model, (pictures, labels) = taught(job), SHOWN[job]
    assert labels_of(model, pictures) == labels
    model.save(tmp_path / "m")
    assert edgeshot.load(tmp_path / "m").predict_many(pictures) == model.predict_many(pictures)
    model.export_onnx(tmp_path / "m.onnx")
    exported = edgeshot.OnnxModel(tmp_path / "m.onnx")
    for here, there in zip(*(m.predict_many(pictures) for m in (model, exported)), strict=True):
        assert (there.label, there.scores) == (here.label, pytest.approx(here.scores, abs=0.04))
        assert not here.label or there.box == pytest.approx(here.box, abs=0.05)
    raw = exported.session.run(["scores"], {"image": pictures[0][None]})[0]
    assert raw == pytest.approx(model.scores(pictures[:1]), abs=0.04)


@pytest.mark.parametrize("job", SHOWN)
def test_the_fixture_of_this_version_opens(job):
    model = edgeshot.load(FIXTURES / f"images-{job}-v3.edgeshot")
    assert (model.looks_for, labels_of(model, SHOWN[job][0])) == (job, SHOWN[job][1])


@pytest.mark.parametrize("job", SHOWN)
def test_damaged_tables_are_refused_or_safe(job):
    """Bounds checks are on in these tests."""
    contents, random, accepted = taught(job)._to_contents(), np.random.default_rng(0), 0
    for name in ("tables.header", "tables.rows") * 40:
        arrays = contents.arrays | {name: contents.arrays[name].copy()}
        arrays[name][random.integers(len(arrays[name]))] = random.choice([0, 1, 127, 255])
        try:
            model = ImageRecognizer._from_contents(store.Contents(contents.facts, arrays))
        except store.MALFORMED:
            continue
        accepted += 0 <= model.predict(SHOWN[job][0][0]).score <= 1
    assert 0 < accepted < 80


@pytest.mark.parametrize("job", SHOWN)
def test_it_takes_nothing_unlabelled_and_can_be_emptied(job):
    model, (pictures, _) = taught(job), SHOWN[job]
    before = state(model)
    assert set(model.generalize(pictures).values()) == {0}
    with pytest.raises(edgeshot.MediaError):
        model.enroll(model.labels[0], pictures[0], "missing.png")
    assert state(model) == before
    for label in model.labels:
        model.forget(label)
    assert copy.deepcopy(model).examples() == []


# Choosing


def test_a_change_of_job_is_said_and_can_be_undone(caplog):
    model = ImageRecognizer()
    with caplog.at_level(logging.WARNING, "edgeshot"):
        for mark in SPOTS:
            model.enroll(mark, showing(mark, (160, 120)))
        model.calibrate(room(1), room())  # the first is of another place
        assert labels_of(model, SHOWN["things"][0]) == SHOWN["things"][1]
        model.forget_background()
    assert [each.split()[5].strip(",") for each in caplog.messages] == [
        "states",
        "things",
        "states",
    ]
    model.looks_for = "whole"
    model.calibrate(room())
    assert (copy.deepcopy(model).looks_for, model.describe()["chosen_by"]) == ("whole", "the user")
    model.looks_for = None
    assert model.looks_for == "things"


@pytest.mark.parametrize("classes", [2, 3])
def test_things_that_stand_apart_need_no_empty_scene(classes):
    model, own = ImageRecognizer(), list(SPOTS)[:classes]
    model.enroll_many({mark: [showing(mark, SPOTS[mark])] for mark in own})
    assert labels_of(model, [*(showing(mark, (130, 110)) for mark in own), room()]) == [*own, None]
    job = model.snapshot().job
    assert job.for_chip(classes, 0).rows.tolist() == job.rows.tolist()


def test_drawings_and_photos_of_different_places_are_seen_whole():
    photos = {mark: [showing(mark, (160, 120), room(seed))] for seed, mark in enumerate(MARKS)}
    drawings = {mark: [cv2.resize(marks(mark, 1)[0], (300, 300))] for mark in MARKS}
    cases = [(photos, None), (drawings, None), (drawings, "0.1,0.1,0.8,0.8")]
    for (examples, crop), job in zip(
        [*cases, (photos, "0.2,0.2,0.6,0.6")], ["whole"] * 3 + ["states"], strict=True
    ):
        model = ImageRecognizer(crop=crop)
        model.enroll_many(examples)
        assert model.looks_for == job


def test_what_does_not_suit_a_job_is_refused():
    for call, cause in (
        (lambda: ImageRecognizer(looks_for="cats"), "states"),
        (lambda: ImageRecognizer(looks_for="states", recipe="paper"), "whole pictures"),
        (
            lambda: ImageRecognizer(looks_for="states").enroll("a", room(), box="0,0,1,1"),
            "for things",
        ),
        (lambda: ImageRecognizer().enroll("a", room(), box=(0, 0, 2, 1)), "the box .* not inside"),
        (
            lambda: ImageRecognizer().enroll("a", room(), box=(0, 0, 0.01, 1)),
            "give the model a crop",
        ),
        (lambda: ImageRecognizer(crop="0,0,.4,1").enroll("a", room(), box=".5,0,.5,1"), "outside"),
        (lambda: taught("defects").enroll("bad", part(0, "hole")), "one label"),
    ):
        with pytest.raises(InputError, match=cause):
            call()


# States


@pytest.mark.parametrize("light", [each for each in LIGHTS if each not in ("black bars", "nudged")])
def test_a_state_is_known_in_any_light(light):
    pictures, labels = SHOWN["states"]
    assert labels_of(taught("states"), map(LIGHTS[light], pictures)) == labels


def test_a_nudged_camera_or_a_stranger_gives_no_wrong_state():
    model, (pictures, labels) = taught("states"), SHOWN["states"]
    assert labels_of(model, (np.roll(each, (-4, 5), (0, 1)) for each in pictures)) == labels
    for found, label in zip(labels_of(model, map(LIGHTS["nudged"], pictures)), labels, strict=True):
        assert found in (label, None)


def test_a_plain_state_is_like_any_other_but_darkness_is_none():
    noise = np.random.default_rng(0).normal(0, 2, (3, 60, 60, 3))
    model = ImageRecognizer(looks_for="states")
    model.enroll_many({"free": [troubles.as_bytes(120 + noise[0])], "taken": [room()[:60, :60]]})
    assert labels_of(model, [70 + noise[1], room()[2:62, :60], 3 + noise[2]]) == [
        "free",
        "taken",
        None,
    ]


def test_what_hides_the_place_is_unknown():
    van = room()
    cv2.rectangle(van, (70, 70), (260, 200), (230, 230, 235), -1)
    cv2.rectangle(van, (110, 90), (160, 125), (30, 40, 50), -1)
    assert labels_of(taught("states"), [van]) == [None]


def test_a_lamp_of_another_colour_is_unknown():
    model = ImageRecognizer()
    model.enroll_many({"off": [lamp(DARK)], "red": [lamp(RED)]})
    assert labels_of(model, map(lamp, (DARK, RED, GREEN))) == ["off", "red", None]


def test_a_lone_state_may_be_small_and_told_from_its_background():
    off, on = lamp(DARK, 6), lamp(RED, 6)
    model = ImageRecognizer()
    model.enroll("on", on)
    model.calibrate(off)
    assert (model.looks_for, labels_of(model, [off, on])) == ("states", [None, "on"])


def test_states_that_differ_only_in_where_are_told_apart():
    left, right = showing("cross", (110, 120)), showing("cross", (210, 120))
    model = ImageRecognizer()
    model.enroll_many({"left": [left], "right": [right]})
    assert labels_of(model, [0.8 * left, 0.8 * right, room()]) == ["left", "right", None]


# Things


@pytest.mark.parametrize("light", LIGHTS)
def test_a_thing_is_found_in_any_light(light):
    pictures, labels = SHOWN["things"]
    assert labels_of(taught("things"), map(LIGHTS[light], pictures)) == labels


@pytest.mark.parametrize("mark", SPOTS)
def test_the_place_where_a_thing_stood_is_not_taken_for_it(mark):
    model = ImageRecognizer()
    model.enroll(mark, showing(mark, SPOTS[mark]), box=box_at(*SPOTS[mark]))
    assert labels_of(model, [room(), showing(mark, (130, 110))]) == [None, mark]


def test_a_thing_is_found_in_another_room_size_and_aspect():
    model, picture = taught("things"), showing("ring", (200, 100), room(5))
    for shown, centre in (
        (picture, (200 / 320, 100 / 240)),
        (picture[20:200], (200 / 320, 80 / 180)),
        (picture[:, 120:280], (0.5, 100 / 240)),
        (np.pad(picture, ((0, 80), (0, 160), (0, 0)), "wrap")[:, 40:], (160 / 440, 100 / 320)),
    ):
        answer = model.predict(shown)
        assert (answer.label, centre_of(answer.box)) == ("ring", pytest.approx(centre, abs=0.04))
    with pytest.raises(edgeshot.MediaError, match=r"aspect .* 8\.0:1"):
        model.predict(picture[:40])


def test_boxes_are_in_fractions_of_the_whole_picture_whatever_the_crop(tmp_path):
    model, picture = ImageRecognizer(crop=(0.25, 0, 0.75, 0.75)), showing("cross", (150, 100))
    model.enroll("cross", showing("cross", (240, 90)), box=box_at(240, 90))
    model.export_onnx(tmp_path / "m.onnx")
    exported, clip = edgeshot.OnnxModel(tmp_path / "m.onnx"), edgeshot.Clip([picture] * 5, fps=5)
    start = next(iter(edgeshot.watch(model, clip))).as_json()["box"]
    answers = model.predict(picture), next(model.outcomes([picture])), exported.predict(picture)
    for box in (start, *(each.box for each in answers)):
        assert box == pytest.approx(box_at(150, 100), abs=0.07)
    with pytest.raises(edgeshot.MediaError, match="aspect"):
        exported.predict(picture[:120])


def test_a_thing_with_no_box_waits_for_the_empty_scene(caplog, tmp_path):
    model, picture = ImageRecognizer(looks_for="things"), showing("tick", (70, 80))
    model.enroll("tick", picture)
    assert "--box" in caplog.text
    assert labels_of(copy.deepcopy(model), [picture, room()]) == [None, None]
    with pytest.raises(InputError, match="--box"):
        edgeshot.export_c(model, tmp_path)
    model.calibrate(room())
    assert labels_of(model, [showing("tick", (240, 160)), room()]) == ["tick", None]


def test_only_the_closest_background_is_kept(monkeypatch):
    monkeypatch.setattr(cells, "MOST_BACKGROUND", 3)
    model, look_alike = taught("things"), showing("ring", (99, 99), room(7))
    report = model.calibrate(look_alike, *map(room, range(1, 7)))
    assert (report.labelled_before, report.labelled_after) == (1, 0)
    assert model.describe()["background"] == 3


# Defects


def test_a_defect_is_pointed_at():
    model = taught("defects")
    assert labels_of(model, map(part, range(10, 30))).count("good") >= 16
    assert model.predict(part(10)).box is None
    for flaw, x in (("stain", 0.5), ("hole", 0.7), ("short", 0.72)):
        seen = model.explain(part(10, flaw))
        assert seen.prediction.label is None
        assert centre_of(seen.prediction.box) == pytest.approx((x, 0.47), abs=0.2)
        assert seen.heat.max() > 0.5


def test_it_needs_three_good_pictures_though_they_be_all_the_same(caplog):
    model = ImageRecognizer(looks_for="defects")
    model.enroll("good", part(0), part(0))
    assert ("1 more good picture" in caplog.text, labels_of(model, [part(0)])) == (True, [None])
    model.enroll("good", part(0))
    assert labels_of(model, [np.roll(part(0), 2, axis=1), part(0, "hole")]) == ["good", None]


def test_a_bad_picture_lowers_the_limit():
    model = taught("defects")
    assert model.calibrate(part(10)).labelled_before == 1
    assert labels_of(model, [part(10), part(0)]) == [None, "good"]


# Questions


def test_it_asks_about_what_is_unclear_and_never_twice():
    model, (shut, opened, _) = taught("states"), SHOWN["states"][0]
    ajar = cv2.addWeighted(shut, 0.85, opened, 0.15, 0)
    pool = [troubles.as_bytes(0.9 * each) for each in (shut, opened, ajar, ajar, shut)] + [shut]
    assert model.questions(pool)[0] in (2, 3)
    assert sorted(model.questions(pool, 9)) == [0, 1, 2, 3, 4]
    assert model.questions([]) == []
    with pytest.raises(InputError, match="count"):
        model.questions(pool, 0)


def test_whole_pictures_ask_too(picture_model):
    pool = [*marks("tick", 3), *marks("star", 2), *marks("ring", 3)]
    assert picture_model.questions(pool)[0] in (3, 4)


# Real photos


@pytest.mark.parametrize(
    ("name", "data", "least"),
    [
        ("parking_lot", "parking-lot", {"`parking-lot`, day": 0.93, "`parking-lot`, night": 0.9}),
        ("coffee_pot", "coffee-pot", {"`coffee-pot`, ten answers, one by one": 0.85}),
        ("street", "street", {"`street`, 5": 0.65}),
        ("defects", "toys", {"`toys`: good passed": 0.7, "`toys`: bad caught": 0.8}),
    ],
)
def test_a_sample_of_the_benchmark(name, data, least):
    need_data(data)
    figures = {measure: rest for measure, *rest in jobs.SETS[name](np.random.default_rng(0))}
    for measure, share in least.items():
        assert figures[measure][0] >= share
        assert (figures[measure][1] or 0) <= 0.04


def test_examples_that_vary_widen_a_whole_class_and_copies_do_not():
    model = ImageRecognizer()
    model.enroll_many({"varied": [marks(m, 1)[0] for m in MARKS], "same": marks("star", 1) * 3})
    assert model.thresholds[0] < model.thresholds[1] - 0.02


def test_the_empty_scene_leaves_a_lamps_colours_as_states():
    model = ImageRecognizer()
    model.enroll_many({"red": [lamp(RED)], "green": [lamp(GREEN)]})
    model.calibrate(room())
    assert model.looks_for == "states"
    assert labels_of(model, [lamp(RED), lamp((0, 0, 0)), lamp((0, 0, 255))]) == ["red", None, None]


def test_it_names_each_class_that_a_change_leaves_without_a_box(caplog):
    def named():
        labels = [each.split(":")[0] for each in caplog.messages if "give its box" in each]
        caplog.clear()
        return labels

    model = ImageRecognizer()
    model.enroll("tick", showing("tick", SPOTS["tick"]))
    model.calibrate(room())
    model.enroll("far", showing("ring", SPOTS["ring"], another_place()), box=box_at(*SPOTS["ring"]))
    assert (model.looks_for, named()) == ("things", [])
    model.forget_background()
    assert named() == ["tick"]


def test_a_model_that_can_give_no_label_is_not_exported(tmp_path):
    model = ImageRecognizer(looks_for="defects")
    model.enroll("good", part(0), part(1))
    for export in (model.export_onnx, lambda path: edgeshot.export_c(model, path)):
        with pytest.raises(InputError, match="good: it needs 1 more"):
            export(tmp_path / "m.onnx")


def test_a_picture_that_is_too_wide_to_search_is_named(tmp_path):
    cv2.imwrite(str(tmp_path / "thin.png"), room()[:40])
    with pytest.raises(edgeshot.MediaError, match=r"thin\.png: .* 8\.0:1"):
        taught("things").predict(tmp_path / "thin.png")
