"""Named regions, which share one model's classes."""

import numpy as np
import pytest
from PIL import Image

import edgeshot
from edgeshot import ImageRecognizer, InputError
from edgeshot.cli.app import main
from edgeshot.media import photo as photos
from edgeshot.synthetic.marks import draw
from tests.support import MARKS, state

NAMES = ["left door", "bay 3", "über"]


def photo(*marks, seed=0):
    return np.hstack([draw(mark, seed + place) for place, mark in enumerate(marks)])


@pytest.fixture
def model():
    model, first = ImageRecognizer(), photo("tick", "cross", "tick")
    for place, name in enumerate(NAMES):
        model.set_region(name, (place / 3, 0, 1 / 3, 1))
    model.enroll("tick", first, regions=["left door", "über"])
    model.enroll("cross", first, regions="bay 3")
    return model


def test_one_photo_teaches_its_parts_and_each_has_its_answer(model, tmp_path):
    assert model.example_counts() == {"tick": 2, "cross": 1}
    model.save(tmp_path / "m")
    model.export_onnx(tmp_path / "m.onnx")
    for each in model, edgeshot.load(tmp_path / "m"), edgeshot.OnnxModel(tmp_path / "m.onnx"):
        answers = each.predict_regions(photo("cross", "tick", "star", seed=5))
        assert [(name, a.label) for name, a in answers.items()] == [
            *zip(NAMES, ["cross", "tick", None], strict=True)
        ]


def test_each_region_is_watched_on_its_own(model):
    model.remove_region("bay 3")
    clip = edgeshot.Clip([photo("cross", "tick", "tick", seed=5)] * 4, fps=2)
    events = [(e.region, e.label) for e in edgeshot.watch(model, clip) if e.event == "start"]
    assert events == [("left door", "cross"), ("über", "tick")]


def test_background_and_unlabelled_photos_give_every_region(model):
    assert model.calibrate(photo("star", "ring", "arrow")).background == 3
    assert (
        sum(
            model.generalize(
                [photo("tick", "cross", "cross", seed=s) for s in range(9, 30, 3)]
            ).values()
        )
        > 7
    )


def test_an_unclear_region_is_refused_and_changes_nothing(model):
    before = state(model)
    for call in (
        lambda: model.enroll("ring", photo("ring", "ring", "ring")),
        lambda: model.enroll("ring", photo("ring", "ring", "ring"), regions=["bay 4"]),
        lambda: model.remove_region("bay 4"),
        lambda: model.set_region(" ", (0, 0, 1, 1)),
        lambda: model.set_region("bay 4", (0.5, 0, 1, 1)),
    ):
        with pytest.raises(InputError):
            call()
    assert state(model) == before


def test_a_photo_is_decoded_once_for_all_its_regions(picture_model, tmp_path, monkeypatch, capsys):
    Image.fromarray(np.hstack([draw(mark, 1) for mark in MARKS])).save(path := tmp_path / "a.jpg")
    for index, mark in enumerate(MARKS):
        picture_model.set_region(mark, (index / 3, 0, 1 / 3, 1))
    picture_model.save(tmp_path / "m")
    decoded, as_shown = [], photos._as_shown
    monkeypatch.setattr(photos, "_as_shown", lambda image: decoded.append(image) or as_shown(image))

    assert [each.label for each in picture_model.predict_regions(path).values()] == list(MARKS)
    with pytest.raises(SystemExit, match="1"):
        main(["predict", str(tmp_path / "m"), str(path), str(tmp_path / "gone.jpg")])
    out, err = capsys.readouterr()
    assert [line.split()[-2] for line in out.splitlines()] == list(MARKS)
    assert err.count("gone.jpg") == 1
    picture_model.enroll("tick", path, regions=MARKS)
    assert len(decoded) == 3
