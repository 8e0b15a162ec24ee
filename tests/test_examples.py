"""Listing, removing and renaming examples, for both kinds."""

import copy
import threading
import time
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edgeshot
from edgeshot import ActionRecognizer, ImageRecognizer
from edgeshot.actions.recipe import Recipe
from edgeshot.images.whole.classes import TrainingSet
from edgeshot.sparse import mirroring
from edgeshot.synthetic.marks import draw
from tests.pins import FIXTURES, clips
from tests.support import figure, marks, mirrored, state

# For each kind: a new model, and four things to show it.
KINDS = {
    "actions": (ActionRecognizer, lambda: list(clips().values())),
    "pictures": (ImageRecognizer, lambda: [draw(m) for m in ("tick", "ring", "cross", "star")]),
}


@pytest.fixture(params=KINDS)
def taught(request):
    """Examples 1 and 4 are of "a", 2 is of "b", and 3 is background."""
    new, things = KINDS[request.param]
    model, things = new(), things()
    model.enroll("a", things[0])
    model.enroll("b", things[1])
    model.ignore(things[3])
    model.enroll("a", things[2])
    return model, things


def listed(model):
    return [(example.id, example.label) for example in model.examples()]


def test_examples_are_listed_in_the_order_of_enrollment(taught, tmp_path):
    model, _ = taught
    assert listed(model) == [(1, "a"), (2, "b"), (3, None), (4, "a")]
    model.save(tmp_path / "m")
    for example, loaded in zip(
        model.examples(), edgeshot.load(tmp_path / "m").examples(), strict=True
    ):
        assert example == loaded
        assert timedelta(0) <= datetime.now(timezone.utc) - example.added < timedelta(minutes=5)
        assert (example.picture.shape, example.picture.dtype) == ((56, 56, 3), np.uint8)
        assert np.array_equal(example.picture, loaded.picture)
    assert len({example.picture.tobytes() for example in model.examples()}) == 4


def test_an_id_never_changes_and_is_never_used_again(taught, tmp_path):
    model, things = taught
    picture = model.examples()[1].picture
    model.remove(1)
    model.remove(4)
    model.save(tmp_path / "m")
    model = edgeshot.load(tmp_path / "m")
    model.enroll("c", things[0])
    assert listed(model) == [(2, "b"), (3, None), (5, "c")]
    assert model.example_counts() == {"b": 1, "c": 1}
    assert np.array_equal(model.examples()[0].picture, picture)
    assert [model.predict(thing).label for thing in things[:2]] == ["c", "b"]


def test_every_example_can_go(taught):
    model, things = taught
    for example in model.examples():
        model.remove(example.id)
        assert copy.deepcopy(model).examples() == model.examples()  # so it saves and loads
    assert (model.labels, model.examples(), model.describe()["background"]) == ([], [], 0)
    model.enroll("a", things[0])
    assert model.predict(things[0]).label == "a"


def test_a_new_label_changes_no_score(taught):
    model, things = taught
    before = model.predict(things[2]).scores
    model.rename("a", "A")
    assert model.predict(things[2]).scores == {"A": before["a"], "b": before["b"]}
    assert listed(model) == [(1, "A"), (2, "b"), (3, None), (4, "A")]


@pytest.mark.parametrize(("old", "new"), [("a", "b"), ("b", "a")])
def test_a_merge_gives_the_model_that_one_label_would_have(taught, old, new):
    model, things = taught
    model.rename(old, new)
    direct = type(model)()
    direct.enroll(new, *things[:2])
    direct.ignore(things[3])
    direct.enroll(new, things[2])
    assert listed(model) == listed(direct)
    assert model.predict_many(things) == direct.predict_many(things)


def test_a_mistake_changes_nothing(taught):
    model, things = taught
    before = state(model), listed(model)
    for mistake in (
        *(lambda id=id: model.remove(id) for id in (0, 5, "1", 1.0, True, None, 10**30)),
        lambda: model.rename("c", "a"),
        lambda: model.rename("a", " "),
        lambda: model.enroll("c", things[0], "no such file"),
    ):
        with pytest.raises(edgeshot.EdgeshotError):
            mistake()
    model.rename("a", "a")
    assert (state(model), listed(model)) == before
    model.enroll("c", things[0])
    assert listed(model)[-1] == (5, "c")


def test_a_script_can_run_again_over_its_own_file(taught, tmp_path, monkeypatch):
    model, things = taught
    for now in (1e9, 2e9):
        monkeypatch.setattr(time, "time", lambda now=now: now)
        again = type(model)()
        again.enroll("a", things[0])
        again.save(tmp_path / "m")


def test_a_stale_copy_cannot_bring_an_id_back(picture_model, tmp_path):
    picture_model.save(tmp_path / "m")
    with edgeshot.editing(tmp_path / "m") as model:
        model.enroll("star", draw("star"))
        model.remove(4)
    with pytest.raises(edgeshot.ModelFileError, match="changed since"):
        picture_model.save(tmp_path / "m")


def test_a_reader_waits_for_another_threads_enrollment(taught):
    model, things = taught
    halfway, seen = threading.Event(), []

    def slowly(done):
        halfway.set()
        time.sleep(0.2)

    class SlowClip(edgeshot.Clip):
        def timed_frames(self, gap_ms=0):
            slowly(0)
            return super().timed_frames(gap_ms)

    def read(call):
        halfway.wait()
        seen.append(len(call()))

    calls = (lambda: model.describe()["examples"], model.example_counts, lambda: model.labels)
    readers = [threading.Thread(target=read, args=[call]) for call in calls]
    for reader in readers:
        reader.start()
    if model.kind == "actions":
        model.enroll("c", things[3], SlowClip(things[3].frames, things[3].fps))
    else:
        model.enroll_many({"c": [things[3]]}, progress=slowly)
    for reader in readers:
        reader.join()
    assert seen == [3, 3, 3]


# Pictures


@settings(max_examples=8)
@given(st.lists(st.sampled_from(["tick", "ring", None]), min_size=2, max_size=5), st.data())
def test_a_model_of_pictures_answers_as_if_it_had_never_seen_a_removed_one(labels, data):
    def taught(steps):
        model = ImageRecognizer()
        model.enroll("cross", draw("cross"))
        for seed, label in steps:
            if label:
                model.enroll(label, draw(label, seed))
            else:
                model.calibrate(draw("tick", 50 + seed))
        return model

    steps = list(enumerate(labels))
    gone = data.draw(st.sampled_from(range(len(steps))))
    model, never = taught(steps), taught(steps[:gone] + steps[gone + 1 :])
    model.remove(model.examples()[1 + gone].id)
    shown = marks("tick", 3, first=9) + marks("ring", 3, first=9)
    assert model.predict_many(shown) == never.predict_many(shown)
    assert model.describe()["thresholds"] == never.describe()["thresholds"]


def test_that_also_holds_across_a_new_label():
    model, never = ImageRecognizer(), ImageRecognizer()
    model.enroll("Tick", *marks("tick", 2))
    never.enroll("Tick", *marks("tick", 1))
    for each in (model, never):
        each.rename("Tick", "tick")
    model.remove(2)
    assert state(model) == state(never)


def test_removing_and_merging_keep_what_was_generalized(picture_model):
    model = picture_model
    model.enroll("tick", draw("tick", 99))
    taken = model.generalize(marks("tick", 15) + marks("ring", 15))
    assert min(taken["tick"], taken["ring"]) > 0
    model.remove(4)
    model.rename("ring", "tick")
    assert model.describe()["unlabelled"] == {"tick": taken["tick"] + taken["ring"]}
    shown = marks("tick", 3, first=40) + marks("ring", 3, first=40)
    assert [result.label for result in model.predict_many(shown)] == ["tick"] * 6


# Actions


def test_removing_an_example_restores_the_mirror_image_and_the_room():
    model = ActionRecognizer(recipe=Recipe(passes=0), capacity=4)
    model.enroll_many({"walk": [figure("walk")], "other": [figure("bend")]})
    model.enroll("wave", figure("wave"), one_way=True)
    shown = [mirrored(figure("walk", 1)), figure("wave", 1)]
    before = model.predict_many(shown)
    model.enroll("other", mirrored(figure("walk")))
    assert model.predict(shown[0]).scores["walk"] < 0.8 * before[0].scores["walk"]
    model.remove(4)
    assert model.predict_many(shown) == before
    model.remove(1)
    assert (model.labels, model.one_way) == (["other", "wave"], ["wave"])
    model.rename("wave", "other")
    assert model.one_way == ["other"]


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_examples_that_come_and_go_do_not_wear_down_the_others(recipe):
    model = ActionRecognizer(recipe=recipe)
    model.enroll("wave", clips()["wave"])
    scores = []
    for round_ in range(20):
        model.enroll("passing", clips()[("walk", "run", "jack")[round_ % 3]])
        assert model.predict(clips()[("walk", "run", "jack")[round_ % 3]]).best == "passing"
        model.remove(model.examples()[-1].id)
        scores.append(model.predict(figure("wave")).score)
    assert len(set(scores)) == 1
    before = model.dictionary()
    model.enroll("two at once", clips()["walk"], clips()["run"])
    assert (model.dictionary() != before).any()


def test_a_drawing_shows_motion_and_nothing_of_the_scene():
    clip = figure("wave")
    poster = clip.frames.copy()
    poster[:, :40, :40] = np.indices((40, 40)).sum(axis=0) // 4 % 2 * 255
    model = ActionRecognizer()
    model.enroll("wave", clip, edgeshot.Clip(poster), figure("swipe"), mirrored(figure("swipe")))
    plain, with_poster, *swipes = (example.picture.astype(int) for example in model.examples())
    assert np.abs(plain - with_poster).mean() < 3
    red_less_blue = [
        (each[..., 0] - each[..., 2]).sum(axis=0) @ np.arange(-28, 28) for each in swipes
    ]
    assert red_less_blue[0] * red_less_blue[1] < 0  # time runs opposite ways across them


def test_background_that_makes_way_takes_its_drawing_with_it():
    model = ActionRecognizer(capacity=4)
    model.enroll("walk", figure("walk"))
    threat = figure("walk", 5, stature=0.4)
    model.ignore(figure("wave"), figure("run"))
    model.enroll("bend", figure("bend"))
    model.ignore(threat)
    assert listed(model) == [(1, "walk"), (3, None), (4, "bend"), (5, None)]
    model.remove(5)
    assert model.predict(threat).label == "walk"


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("actions-background-v1", ["walk", "wave", "left", None, "wave"]),
        ("actions-paper-v1", ["walk", "wave"]),
        ("images-v1", ["tick", "tick", "ring", None]),
    ],
)
def test_the_examples_of_a_version_1_file_can_be_managed(name, labels):
    model = edgeshot.load(FIXTURES / f"{name}.edgeshot")
    assert listed(model) == list(enumerate(labels, 1))
    assert all(example.added is None and example.picture.std() > 5 for example in model.examples())
    model.remove(1)
    assert listed(copy.deepcopy(model)) == list(enumerate(labels, 1))[1:]


@pytest.mark.parametrize("seed", range(6))
def test_twins_after_removing_and_merging_are_those_of_comparing_all_pairs(seed):
    random, model = np.random.default_rng(seed), edgeshot.ActionRecognizer(recipe=Recipe(passes=0))
    clips = [figure(move, s) for move in ("walk", "wave", "bend") for s in (0, 1)]
    clips += map(mirrored, clips[:2])
    for label in random.integers(7, size=24):  # repeats make ties
        model.enroll(str(label), clips[random.integers(len(clips))])
    model.ignore(figure("run"))
    while len(model.labels) > 2:
        if random.random() < 0.25:
            model.rename(*random.choice(model.labels, 2, replace=False))
        else:
            model.remove(*random.choice([e.id for e in model.examples()], 2))
        afresh = model._learner.copy()
        mirroring.compare_all(afresh.learnt)
        assert model._learner.learnt.classes.tolist() == afresh.learnt.classes.tolist()


def test_several_examples_go_in_one_training_or_not_at_all(picture_model, monkeypatch):
    picture_model.enroll("tick", *marks("tick", 4))
    with pytest.raises(edgeshot.InputError, match="no example has the id 99"):
        picture_model.remove(4, 99)
    trained, train = [], TrainingSet.train
    monkeypatch.setattr(TrainingSet, "train", lambda own: trained.append(own) or train(own))
    picture_model.remove(2, 4, 5, 6)
    assert (picture_model.example_counts(), len(trained)) == ({"tick": 2, "ring": 1}, 1)
