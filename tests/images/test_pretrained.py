"""The recipe "pretrained". Its weights come from the Hugging Face Hub, or from its cache."""

import sys

import numpy as np
import pytest

import edgeshot
from benchmarks import troubles
from edgeshot import store
from edgeshot.images.arrays import to_float_rgb
from edgeshot.images.pretrained import mobilenet, weights
from tests.reference import mobilenet as reference
from tests.support import MARKS, marks, need_weights, python


@pytest.fixture(scope="module")
def pretrained():
    need_weights()
    model = edgeshot.ImageRecognizer(recipe="pretrained")
    model.enroll_many({mark: marks(mark, 1) for mark in MARKS})
    return model


def test_the_graph_equals_the_reference():
    need_weights()
    rgb = to_float_rgb(marks("star", 1)[0][None, :64, :64])
    assert mobilenet.pooled(rgb)[0] == pytest.approx(
        reference.pooled(rgb[0], weights.weights()), abs=1e-3
    )


def test_it_names_its_classes_and_not_nothing(pretrained):
    assert [pretrained.predict(marks(mark, 1)[0]).label for mark in MARKS] == list(MARKS)
    shown = troubles.nothing(np.random.default_rng(0))
    assert {answer.label for answer in pretrained.predict_many(shown)} == {None}


def test_its_file_works_without_the_hub_or_pytorch(pretrained, tmp_path):
    pretrained.save(path := tmp_path / "m.edgeshot")
    code = """
import sys
sys.modules.update(huggingface_hub=None, safetensors=None, torch=None)
import edgeshot
from edgeshot.synthetic.marks import draw
model = edgeshot.load(sys.argv[1])
model.enroll("star", draw("star"))
print(model.predict(draw("star")).label)
"""
    assert python(code, path).strip() == "star"


def test_a_file_with_other_weights_is_refused(pretrained, tmp_path):
    facts, arrays = pretrained._to_contents()
    arrays["fixed.bn1.bias"] = arrays["fixed.bn1.bias"] + 1
    (tmp_path / "m.edgeshot").write_bytes(store.pack(store.Contents(facts, arrays)))
    with pytest.raises(edgeshot.ModelFileError):
        edgeshot.load(tmp_path / "m.edgeshot")


def test_it_exports_to_one_small_int8_file(pretrained, tmp_path):
    pretrained.export_onnx(path := tmp_path / "m.onnx")
    assert path.stat().st_size < 1.4e6
    shown = [marks(mark, 1, 2)[0] for mark in MARKS]
    for ours, its in zip(
        pretrained.predict_many(shown), edgeshot.OnnxModel(path).predict_many(shown), strict=True
    ):
        assert its.best == ours.best
        assert its.score == pytest.approx(ours.score, abs=0.05)


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr(weights, "_held", {})
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(edgeshot.EdgeshotError, match="the extra 'pretrained'"):
        edgeshot.ImageRecognizer(recipe="pretrained").enroll("tick", marks("tick", 1))
