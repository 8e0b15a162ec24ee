import copy
import tracemalloc
from dataclasses import replace

import cv2
import joblib
import numpy as np
import pytest

import edgeshot
from edgeshot import ImageRecognizer
from edgeshot.images.recipe import RECIPES
from edgeshot.images.whole import generalization
from edgeshot.images.whole.classes import TrainingSet
from edgeshot.synthetic.marks import draw
from tests.support import MARKS, marks, python, state

QUICK_PAPER = replace(
    RECIPES["paper"], hidden=32, latent=8, samples=100, epochs=30, rounds=2, psi=9
)


def weights(model):
    return {
        label: n.weights.tobytes() for label, n in zip(model.labels, model.networks, strict=True)
    }


@pytest.mark.parametrize(
    "change",
    [
        lambda picture: picture,
        lambda picture: 255 - picture,
        lambda picture: picture[..., 0],
        lambda picture: picture // 3,
        lambda picture: cv2.resize(picture, (900, 500)),
        lambda picture: cv2.copyMakeBorder(picture, 0, 60, 80, 0, cv2.BORDER_REPLICATE),
    ],
    ids=["plain", "light on dark", "grey", "dim", "large", "off centre"],
)
def test_one_picture_is_enough(picture_model, change):
    results = picture_model.predict_many(change(draw(mark, 1)) for mark in MARKS)
    assert [result.label for result in results] == list(MARKS)
    assert all(0 <= score <= 1 for result in results for score in result.scores.values())


def cap(colour, seed):
    random = np.random.default_rng(seed)
    picture = random.normal(random.uniform(100, 160), 4, (90, 120, 3)).astype(np.uint8)
    x, y, radius = random.integers((45, 35, 15), (75, 55, 28)).tolist()
    return cv2.circle(picture, (x, y), radius, [c * random.uniform(0.8, 1) for c in colour], -1)


def test_caps_of_one_shape_are_told_apart_by_colour():
    colours = {
        "red": (210, 30, 30),
        "blue": (30, 60, 220),
        "green": (30, 170, 40),
        "grey": (50, 50, 50),
    }
    model = ImageRecognizer()
    model.enroll_many({name: [cap(colour, len(name))] for name, colour in colours.items()})
    for name, colour in colours.items():
        assert {model.predict(cap(colour, seed)).label for seed in range(10, 18)} == {name}


def test_one_class_is_enough_to_say_unknown():
    model = ImageRecognizer()
    model.enroll("ring", draw("ring"))
    noise = np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8)
    strangers = [draw("tick"), noise, noise * 0, noise[:1, :1]]
    assert [(r.label, r.best) for r in model.predict_many(strangers)] == [(None, "ring")] * 4
    assert model.predict(draw("ring", 1)).label == "ring"


def test_classes_do_not_touch_each_other(picture_model):
    before = weights(picture_model)
    picture_model.forget("tick")
    picture_model.enroll("star", draw("star"))
    picture_model.enroll("tick", draw("tick"))
    assert weights(picture_model).items() >= before.items()


def test_the_seed_decides_the_model_wherever_it_trains(picture_model):
    from dask.distributed import Client

    def made(seed):
        model = ImageRecognizer(seed=seed)
        model.enroll_many({mark: [draw(mark)] for mark in MARKS})
        return model

    cluster = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with Client(**cluster, dashboard_address=None) as client, joblib.parallel_config("dask"):
        assert state(made(0)) == state(picture_model)
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0
    assert weights(made(1))["ring"] != weights(picture_model)["ring"]


def test_generalizing_takes_its_own_and_can_be_undone(picture_model, tmp_path):
    before, others = state(picture_model), marks("tick", 20, first=100)
    noise = np.random.default_rng(0).integers(0, 256, (30, 40, 40), np.uint8)
    first = np.mean([r.score for r in picture_model.predict_many(others)])
    taken = picture_model.generalize([*marks("tick", 60), *marks("cross", 15), *noise])
    assert taken["ring"] == 0
    assert 20 < taken["tick"] <= 60
    assert 5 < taken["cross"] <= 15

    picture_model.save(tmp_path / "m")
    model = edgeshot.load(tmp_path / "m")
    assert state(model) == state(picture_model)
    model.enroll("tick", draw("tick", 99))
    assert np.mean([r.score for r in model.predict_many(others)]) > first + 0.005
    picture_model.undo_generalize()
    assert state(picture_model) == before


def test_line_17_leaves_out_what_another_class_ranks_high(monkeypatch):
    recipe = replace(QUICK_PAPER, rounds=1, psi=4)
    scores = np.array([[9, 8, 7, 6, 0, 0, 0, 0], [0, 5, 0, 0, 9, 8, 7, 0]], float).T
    monkeypatch.setattr(generalization, "scores_of", lambda networks, pool: scores)
    monkeypatch.setattr(
        generalization, "train_all", lambda jobs, _: [job[1].ravel().tolist() for job in jobs]
    )
    training_sets = [TrainingSet(recipe, (0, 0), None)] * 2
    chosen, counts = generalization.algorithm_1(
        training_sets, [None] * 2, np.arange(8)[:, None], print
    )
    assert (chosen, counts) == ([[0], [4, 5]], [1, 2])


def test_the_papers_recipe_learns_generalizes_and_saves(tmp_path):
    model = ImageRecognizer(recipe=QUICK_PAPER)
    model.enroll_many({mark: [255 - draw(mark)] for mark in MARKS})
    assert sum(model.generalize(255 - p for mark in MARKS for p in marks(mark, 20)).values()) > 0
    model.save(tmp_path / "m")
    assert edgeshot.load(tmp_path / "m").predict(255 - draw("ring")) == model.predict(
        255 - draw("ring")
    )


def test_calibrating_rejects_the_background_and_reports_the_cost(picture_model):
    gapped = [np.where(np.arange(128)[:, None] > 76, p[:1, :1], p) for p in marks("ring", 12)]
    before = state(picture_model)
    result = picture_model.calibrate(gapped)
    assert (result.background, result.labelled_after) == (12, 0)
    assert result.labelled_before > 0
    assert result.kept_after["ring"] < result.kept_before["ring"]
    picture_model.enroll("ring", draw("ring", 50))
    assert not any(r.label for r in picture_model.predict_many(gapped))
    picture_model.forget("ring")
    picture_model.enroll("ring", draw("ring"))
    picture_model.forget_background()
    assert state(picture_model) == before


def test_a_look_alike_is_named(picture_model):
    picture_model.enroll("circle", draw("ring", 3))
    assert picture_model.confusable_with("circle") == ["ring"]
    assert picture_model.confusable_with("tick") == []


def test_memory_does_not_grow_with_the_pictures(picture_model):
    picture_model.recipe = replace(picture_model.recipe, pool=300, rounds=2)

    def peak(call, count):
        tracemalloc.start()
        call(picture for _ in range(count))
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    picture = draw("tick")
    for call in (picture_model.scores, picture_model.generalize):
        peak(call, 600)
        assert peak(call, 3000) < 1.25 * peak(call, 600)


def test_a_camera_may_reuse_its_buffer_and_its_frames_are_not_kept_whole(picture_model):
    frames = [cv2.resize(picture, (1280, 720)) for picture in marks("star", 12)]

    def camera():
        buffer = np.empty_like(frames[0])
        for frame in frames:
            buffer[:] = frame
            yield buffer

    twin = copy.deepcopy(picture_model)
    for model, source in ((picture_model, camera), (twin, lambda: frames)):
        model.enroll("star", source())
        model.generalize(source())
        model.calibrate(source())
    assert state(picture_model) == state(twin)

    tracemalloc.start()
    picture_model.calibrate(frame.copy() for frame in frames * 4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 * frames[0].nbytes


def test_a_recipe_of_numpys_numbers_and_a_new_crop_are_saved(tmp_path):
    model = ImageRecognizer(recipe=replace(RECIPES["default"], epochs=np.int64(2)))
    model.crop = (0, 0, 1, 0.5)
    model.save(tmp_path / "m")
    loaded = edgeshot.load(tmp_path / "m")
    assert (loaded.recipe.epochs, loaded.crop.height) == (2, 0.5)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda model: ImageRecognizer().predict(draw("tick")),
        lambda model: ImageRecognizer(recipe="best"),
        lambda model: model.enroll("new", draw("star"), "missing.png"),
        lambda model: model.enroll("new", np.zeros((8, 8))),
        lambda model: model.enroll("new", np.zeros((8, 8, 4), np.uint8)),
        lambda model: model.enroll("new", np.zeros((0, 8), np.uint8)),
        lambda model: model.enroll_many({str(n): ["a.png"] for n in range(4100)}),
        lambda model: model.predict(edgeshot.Clip(np.zeros((3, 8, 8), np.uint8))),
        lambda model: model.predict_many(draw("tick")),
        lambda model: model.enroll_many([("a", draw("tick"))]),
        lambda model: model.save(None),
        lambda model: model.generalize([]),
        lambda model: model.generalize([draw("tick"), "missing.png"]),
        lambda model: model.calibrate(),
        lambda model: model.simulate([draw("tick")], "no such board"),
        lambda model: model.export_onnx("room.edgeshot"),
    ],
)
def test_misuse_is_an_edgeshot_error_and_loses_nothing(picture_model, misuse):
    before = state(picture_model)
    with pytest.raises(edgeshot.EdgeshotError):
        misuse(picture_model)
    assert state(picture_model) == before


@pytest.mark.parametrize("recipe", ["default", QUICK_PAPER], ids=["default", "paper"])
def test_recognising_with_a_loaded_model_does_not_load_numba(recipe, tmp_path):
    model = ImageRecognizer(recipe=recipe)
    model.enroll("ring", draw("ring"))
    model.save(tmp_path / "m")
    code = """
import sys, numpy, edgeshot
edgeshot.load(sys.argv[1]).predict(numpy.zeros((9, 9), numpy.uint8))
print("numba" in sys.modules)
"""
    assert python(code, tmp_path / "m").strip() == "False"
