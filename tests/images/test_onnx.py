import json

import cv2
import numpy as np
import onnx
import pytest

import edgeshot
from edgeshot.synthetic.marks import MARKS, draw
from tests.images.test_recognizer import QUICK_PAPER, cap
from tests.support import marks, python


def session_of(model, path, **options):
    model.export_onnx(path, **options)
    onnx.checker.check_model(str(path), full_check=True)
    return edgeshot.OnnxModel(path).session


@pytest.mark.parametrize("recipe", ["default", QUICK_PAPER], ids=["default", "paper"])
def test_the_graph_gives_the_models_scores_whatever_the_batch(recipe, tmp_path):
    model = edgeshot.ImageRecognizer(recipe=recipe)
    model.enroll_many({mark: [draw(mark)] for mark in MARKS})
    noise = np.random.default_rng(0).integers(0, 256, (60, 60, 3), np.uint8)
    pictures = [*marks("tick", 3), *marks("star", 3), cap((200, 30, 30), 0), noise, noise * 0]
    pictures += [cv2.circle(noise * 0, (30, 30), 20, (level,) * 3, -1) for level in (90, 255)]
    for quantize, tolerance in ((False, 1e-3), (True, 0.02)):
        session = session_of(model, tmp_path / "m.onnx", quantize=quantize)
        size = (model.side,) * 2
        batch = np.stack([cv2.resize(p, size, interpolation=cv2.INTER_AREA) for p in pictures])
        [scores] = session.run(["scores"], {"image": batch})
        assert scores.dtype == np.float32
        assert scores == pytest.approx(model.scores(pictures), abs=tolerance)
        alone = np.concatenate([session.run(None, {"image": one[None]})[0] for one in batch])
        assert alone == pytest.approx(scores, abs=1e-4)


def test_it_is_int8_small_and_carries_the_decision(tmp_path):
    model = edgeshot.ImageRecognizer(crop=(0, 0, 1, 0.9))
    model.enroll_many({f'"{n}" 手': [draw("star", n)] for n in range(10)})
    metadata = session_of(model, tmp_path / "a.onnx").get_modelmeta().custom_metadata_map
    model.export_onnx(tmp_path / "b.onnx", quantize=False)
    small, large = ((tmp_path / f"{name}.onnx").stat().st_size for name in "ab")
    assert small <= 10 * 128 * 1024
    assert large >= 3.5 * small
    assert json.loads(metadata["labels"]) == model.labels
    assert json.loads(metadata["thresholds"]) == model.thresholds
    exported = edgeshot.OnnxModel(tmp_path / "a.onnx")
    for picture in (draw("star", 3), draw("ring")):
        assert exported.predict(picture).label == model.predict(picture).label


def test_predicting_with_it_loads_no_numba_and_sends_no_telemetry(picture_model, tmp_path):
    picture_model.export_onnx(tmp_path / "m.onnx")
    cv2.imwrite(str(tmp_path / "a.png"), draw("ring", 1))
    code = """
import os, sys
from edgeshot.cli.app import main
try:
    main(["predict", *sys.argv[1:], "--provider", "CPUExecutionProvider"])
except SystemExit:
    print("numba" in sys.modules, os.environ["ORT_DISABLE_TELEMETRY"])
"""
    lines = python(
        code, tmp_path / "m.onnx", tmp_path / "a.png", ORT_DISABLE_TELEMETRY=0
    ).splitlines()
    assert ": ring (" in lines[0]
    assert lines[1] == "False 1"


def test_a_damaged_export_or_a_missing_provider_is_refused(picture_model, tmp_path):
    picture_model.export_onnx(path := tmp_path / "m.onnx")
    with pytest.raises(edgeshot.InputError, match="CPUExecutionProvider"):
        edgeshot.OnnxModel(path, "Abacus")
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(edgeshot.ModelFileError, match="damaged"):
        edgeshot.OnnxModel(path)


@pytest.mark.parametrize("size", [(20, 31), (100, 75), (640, 480)])
def test_the_graph_takes_any_size_and_casts_first(picture_model, size, tmp_path):
    session = session_of(picture_model, tmp_path / "m.onnx", quantize=False)
    picture = cv2.resize(draw("ring", 1), size)
    [scores] = session.run(None, {"image": picture[None]})
    assert scores == pytest.approx(picture_model.scores([picture]), abs=0.01)
    nodes = onnx.load(tmp_path / "m.onnx").graph.node
    assert [node.op_type for node in nodes if "image" in node.input] == ["Cast"]


def test_a_provider_that_does_not_load_is_an_error(picture_model, tmp_path, monkeypatch):
    from edgeshot.images.onnx.model import CPU, onnxruntime

    picture_model.export_onnx(tmp_path / "m.onnx")
    opened = onnxruntime.InferenceSession
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["Unloadable", CPU])
    monkeypatch.setattr(
        onnxruntime, "InferenceSession", lambda graph, options, _: opened(graph, options, [CPU])
    )
    with pytest.raises(edgeshot.InputError, match="Unloadable did not load"):
        edgeshot.OnnxModel(tmp_path / "m.onnx", "Unloadable")
