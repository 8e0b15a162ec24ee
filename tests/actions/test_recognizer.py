import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest

import edgeshot
from edgeshot import ActionRecognizer, Clip
from edgeshot.actions.recipe import WHOLE_FRAME
from edgeshot.synthetic import figures
from tests.support import MOVES, backwards, figure, mirrored, state, still


@pytest.mark.parametrize("move", MOVES)
def test_one_clip_is_enough(model, move):
    result = model.predict(figure(move, 1))
    assert result.label == result.best == move
    assert list(result.scores) == model.labels == list(MOVES)
    assert 0 < result.score == max(result.scores.values()) <= 1


@pytest.mark.parametrize(
    "filming",
    [{"size": (640, 360)}, {"size": (240, 320), "stature": 0.4}, {"fps": 10}, {"fps": 60}],
    ids=str,
)
def test_the_camera_may_change(model, filming):
    assert [model.predict(figure(move, 3, **filming)).best for move in MOVES] == list(MOVES)


def test_walking_left_is_walking(model):
    clip = figure("walk", 1)
    result = model.predict(mirrored(clip))
    assert result.label == "walk"
    assert result.score == pytest.approx(model.predict(clip).score, abs=0.05)


@pytest.mark.parametrize(("move", "opposite"), [("swipe", mirrored), ("sit", backwards)])
def test_a_movement_and_its_opposite_are_told_apart(model, move, opposite):
    model.enroll("this", figure(move, 0))
    model.enroll("that", opposite(figure(move, 0, seconds=2.2)))
    for seed in range(1, 7):
        assert model.predict(figure(move, seed)).best == "this"
        assert model.predict(opposite(figure(move, seed))).best == "that"


def hand(person, take):
    """A disc that crosses the frame. A person keeps its size, and about its pace and height."""
    frames, radius, y = np.random.default_rng(person).uniform((25, 8, 50), (55, 18, 95))
    pace, lift = np.random.default_rng([person, take]).uniform((0.85, -6), (1.15, 6))
    clip = still(take, int(frames * pace))
    for frame, x in zip(clip.frames, np.linspace(25, 155, len(clip.frames)), strict=True):
        cv2.circle(frame, (int(x), int(y + lift)), int(radius), 240, -1)
    return clip


@pytest.mark.parametrize("person", range(5))
def test_two_takes_of_a_swipe_are_twins(person):
    model = ActionRecognizer()
    model.enroll("right", hand(person, 0))
    model.enroll("left", mirrored(hand(person, 1)))
    for other in range(5):  # a hand of quite another size and pace may be unknown
        unknown = [] if other == person else [None]
        assert model.predict(hand(other, 2)).label in ["right", *unknown]
        assert model.predict(mirrored(hand(other, 2))).label in ["left", *unknown]


def test_forgetting_a_twin_lets_the_mirror_image_count_again(model):
    model.enroll("left", mirrored(figure("walk")))
    leftward = mirrored(figure("walk", 1))
    with_twin = model.predict(leftward).scores["walk"]
    model.forget("left")
    assert model.predict(leftward).scores["walk"] > 1.3 * with_twin


def test_a_one_way_class_ignores_its_mirror_image(model):
    model.enroll("walk", figure("walk", 2), one_way=True)
    clip = figure("walk", 1)
    assert model.one_way == ["walk"]
    assert model.predict(mirrored(clip)).scores["walk"] < 0.4 * model.predict(clip).score


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_a_still_clip_is_not_enrolled_and_gets_no_label(recipe):
    model = ActionRecognizer(recipe=recipe)
    model.enroll("wave", figure("wave"))
    before = state(model)
    with pytest.raises(edgeshot.NoMotionError):
        model.enroll("idle", figure("bend"), still())
    assert state(model) == before
    assert model.predict(still()) == edgeshot.Prediction(None, None, 0, {"wave": 0})


def test_a_switched_light_is_not_motion(model):
    frames = still().frames.copy()
    frames[25:] //= 2
    assert model.predict(Clip(frames)).best is None


def test_the_fiftieth_enrollment_still_moves_atoms():
    model = ActionRecognizer()
    for _ in range(49):
        model.enroll("wave", figure("wave"))
    before = model.dictionary()
    model.enroll("wave", figure("wave", 1))
    assert before.shape == (1024, 64)
    assert (model.dictionary() != before).any(axis=1).sum() > 20
    assert np.abs(np.linalg.norm(model.dictionary(), axis=1) - 127).max() < 4


def test_the_first_class_outlasts_fifty_more(model):
    clip = figure("walk", 1)
    before = model.predict(clip).score
    for seed in range(50):
        model.enroll("other", figure(("jack", "hop", "run")[seed % 3], seed % 2))
    assert model.predict(clip).scores["walk"] > 0.85 * before


def test_one_scale_estimates_the_self_similarity_that_three_measure():
    def self_similarities(scales):
        model = ActionRecognizer(recipe=replace(WHOLE_FRAME, scales=scales, passes=0))
        model.enroll("any", [figure(move, seed) for move in figures.MOVES for seed in (0, 1)])
        core = model.snapshot("be measured").core
        return core.learnt.self_similarity[: len(core.class_ids)] / 65535

    assert np.abs(self_similarities(1) - self_similarities(3)).mean() < 0.06


def test_a_full_model_says_so_and_can_grow():
    model = ActionRecognizer(capacity=2)
    model.enroll("wave", figure("wave"))
    before, prediction = state(model), model.predict(figure("wave", 1))
    with pytest.raises(edgeshot.ModelFullError, match="--capacity 3"):
        model.enroll("bend", figure("bend"), figure("bend", 1))
    assert state(model) == before
    model.capacity = 3
    assert model.predict(figure("wave", 1)) == prediction
    model.enroll("bend", figure("bend"), figure("bend", 1))
    with pytest.raises(edgeshot.InputError, match="from 3"):
        model.capacity = 2


def test_forgetting_leaves_the_other_classes(model):
    before = model.predict(figure("bend", 1)).scores
    model.forget("walk")
    assert model.predict(figure("bend", 1)).scores == {k: before[k] for k in ("wave", "bend")}
    assert model.example_counts() == {"wave": 1, "bend": 1}


def test_the_crop_is_stored_and_can_be_replaced(tmp_path):
    def beside(left, right):
        return Clip(np.concatenate([figure(left, 1).frames, figure(right, 1).frames], axis=2))

    model = ActionRecognizer(crop=(0, 0, 0.5, 1))
    model.enroll("wave", beside("wave", "walk"))
    model.enroll("bend", beside("bend", "walk"))
    model.save(tmp_path / "m")
    model = edgeshot.load(tmp_path / "m")
    assert model.predict(beside("bend", "wave")).label == "bend"
    assert model.predict(beside("bend", "wave"), crop=(0.5, 0, 0.5, 1)).label == "wave"


def test_the_seed_decides_the_model():
    def made(seed):
        model = ActionRecognizer(seed=seed)
        model.enroll("wave", figure("wave"))
        return model.dictionary().tobytes()

    assert made(1) == made(1) != made(2)


def test_predicting_changes_nothing_and_threads_may_share(model):
    clips = [figure(move, 1) for move in MOVES] * 3
    before, alone = state(model), model.predict_many(clips)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.predict, clips)) == alone
    assert state(model) == before == state(pickle.loads(pickle.dumps(model)))


def test_colour_and_grey_clips_agree(model):
    grey = figure("wave", 1)
    colour = Clip([cv2.cvtColor(frame, cv2.COLOR_GRAY2RGB) for frame in grey.frames])
    assert model.predict(colour) == model.predict(grey)


def test_accents_name_one_class_however_they_are_encoded(model):
    model.enroll("gr\u00fc\u00dfe", figure("jack"))
    model.enroll("gru\u0308\u00dfe", figure("jack", 1))
    assert model.example_counts()["gr\u00fc\u00dfe"] == 2


@pytest.mark.parametrize(
    "misuse",
    [
        lambda model: ActionRecognizer().predict(figure("wave")),
        lambda model: ActionRecognizer(recipe="best"),
        lambda model: ActionRecognizer(seed=-1),
        lambda model: ActionRecognizer(capacity=0),
        lambda model: ActionRecognizer(capacity=10**9),
        lambda model: ActionRecognizer(budget="z80"),
        lambda model: ActionRecognizer(budget="pi4", recipe="paper"),
        lambda model: ActionRecognizer(crop=(0, 0, 100, 100)),
        lambda model: ActionRecognizer(crop=(0, 0, float("nan"), 1)),
        lambda model: ActionRecognizer(recipe="paper", borrow=model),
        lambda model: model.enroll("wave"),
        lambda model: model.enroll(" ", figure("wave")),
        lambda model: model.enroll(7, figure("wave")),
        lambda model: model.enroll("x" * 256, figure("wave")),
        lambda model: model.enroll("wave", figure("wave").frames),
        lambda model: model.predict("no such file.mp4"),
        lambda model: model.predict("a\0b.mp4"),
        lambda model: model.predict(None),
        lambda model: model.forget("fly"),
        lambda model: Clip(np.zeros((5, 8, 8))),
        lambda model: Clip(np.zeros((1, 8, 8), np.uint8)),
        lambda model: Clip(np.zeros((5, 8, 8), np.uint8), fps=0),
    ],
)
def test_misuse_is_an_edgeshot_error_and_loses_nothing(model, misuse):
    before = state(model)
    with pytest.raises(edgeshot.EdgeshotError):
        misuse(model)
    assert state(model) == before
