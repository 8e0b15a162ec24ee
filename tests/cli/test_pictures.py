import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import edgeshot
from edgeshot.cli.recognise import say_evaluation
from edgeshot.model.evaluation import Evaluation
from edgeshot.synthetic.marks import draw
from tests.support import MARKS, state


@pytest.fixture
def pictures(tmp_path):
    for mark in MARKS:
        (tmp_path / "pictures" / mark).mkdir(parents=True)
        for seed in range(1, 5):
            cv2.imwrite(str(tmp_path / "pictures" / mark / f"{seed}.png"), draw(mark, seed))
    return tmp_path / "pictures"


@pytest.fixture
def path(picture_model, tmp_path):
    picture_model.save(tmp_path / "marks.edgeshot")
    return tmp_path / "marks.edgeshot"


def test_a_file_decides_the_kind(run, pictures, tmp_path):
    assert run("enroll", tmp_path / "m", "--from", pictures).status == 0
    assert run("info", tmp_path / "m", "--json").records[0]["kind"] == "images"
    assert "thresholds" in run("info", tmp_path / "m").out
    outcome = run("enroll", tmp_path / "m", "circle", pictures / "ring")
    assert "easily confused with ring" in outcome.err


def test_the_wrong_kind_says_what_to_do(run, path, saved, pictures, videos):
    assert run("predict", path, videos / "wave" / "1.mkv").fails_with("model of actions")
    assert run("enroll", saved, "a", pictures / "ring" / "1.png").fails_with("model of pictures")
    assert run("generalize", saved, pictures).fails_with("for models of pictures")
    assert run("export", saved, "--onnx", "a.onnx").fails_with("--onnx is for models of pictures")
    assert run("simulate", path, pictures, "--board", "rp2040").status == 0
    assert run("enroll", path, "a", pictures, "--capacity", 5).fails_with("models of actions")


def test_generalize_calibrate_and_undo(run, path, pictures, tmp_path):
    before = state(edgeshot.load(path))
    assert all(run("generalize", path, pictures, "--json").records[0]["taken"].values())
    cv2.imwrite(str(tmp_path / "star.png"), draw("star"))
    assert "now 0 do" in run("calibrate", path, tmp_path / "star.png").out
    for command in ("generalize", "calibrate"):
        assert state(edgeshot.load(path)) != before
        assert run(command, path, "--undo").status == 0
    assert state(edgeshot.load(path)) == before


def test_the_digits_of_a_meter_give_a_line_each(run, path, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.hstack([draw("ring", 1), draw("tick", 1)]))
    assert run("export", path, "--onnx", tmp_path / "m.onnx").status == 0
    for model in (path, tmp_path / "m.onnx"):
        crops = ["--crop", "0,0,.5,1", "--crop", ".5,0,.5,1"]
        records = run("predict", model, tmp_path / "a.png", *crops, "--json").records
        assert [(r["crop"], r["label"]) for r in records] == [(0, "ring"), (1, "tick")]


def test_simulate_and_explain(run, path, pictures, tmp_path):
    [record] = run("simulate", path, pictures / "ring", "--board", "pi-zero2", "--json").records
    assert record["fits"]
    assert {prediction["label"] for prediction in record["predictions"]} == {"ring"}
    assert (
        run("predict", path, pictures / "ring" / "1.png", "--explain", tmp_path / "e.png").status
        == 0
    )
    assert cv2.imread(str(tmp_path / "e.png")).std() > 10


@pytest.mark.parametrize(
    ("library", "module", "call", "extra"),
    [
        ("matplotlib.axes", "cli.plots", "predict room.edgeshot a.png --explain b.png", "plot"),
        ("paho.mqtt", "live.mqtt", "watch room.edgeshot a.mp4 --mqtt mqtt://127.0.0.1", "mqtt"),
        ("uvicorn", "live.web", "serve m a.mp4", "web"),
    ],
)
def test_a_missing_extra_says_how_to_get_it(run, saved, monkeypatch, library, module, call, extra):
    monkeypatch.chdir(saved.parent)
    monkeypatch.setitem(sys.modules, library, None)
    for name in [name for name in sys.modules if name.startswith(f"edgeshot.{module}")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.delattr(f"edgeshot.{module}", raising=False)
    assert run(*call.split()).fails_with(f'pip install ".[{extra}]"')


def test_many_classes_print_their_mistakes_and_not_a_matrix(capsys):
    confusion = 5 * np.eye(2000, 2001, dtype=int)
    confusion[7, 9], confusion[3, 2000] = 2, 4
    say_evaluation(Evaluation([f"c{index}" for index in range(2000)], confusion, 0, [], 0, 0, []))
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert lines[2:5] == [["c3", "(none)", "4"], ["c7", "c9", "2"], []]


def test_an_empty_folder_says_what_to_do(run, path, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "empty" / ".DS_Store").touch()
    for call in (("predict", path), ("enroll", path, "a"), ("generalize", path)):
        assert run(*call, tmp_path / "empty").fails_with("put some in it")
    assert run("evaluate", path, tmp_path / "empty").fails_with("put each class's files in")


def test_bad_sources_keep_their_places_among_batches_and_crops(run, path, pictures, tmp_path):
    (tmp_path / "empty").mkdir()
    sources = [pictures] * 3 + [tmp_path / "missing.png", tmp_path / "empty", pictures / "ring"]
    outcome = run("predict", path, *sources, "--crop", "0,0,1,1", "--crop", "0,0,1,.99", "--json")
    assert (outcome.status, len(outcome.records)) == (1, 1 + 2 * (36 + 1 + 4))
    for record in outcome.records:
        source = Path(record["source"])
        assert record.get("best", "error") == (source.parent.name if source.is_file() else "error")


def test_an_unset_variable_is_not_the_current_folder(run, path, pictures, monkeypatch):
    monkeypatch.chdir(pictures)
    before = path.read_bytes()
    for call in ("calibrate", "generalize", "enroll a", "enroll --from", "evaluate", "predict"):
        command, *rest = call.split()
        outcome = run(command, path, *rest, "")
        assert outcome.status
        assert "a path is empty" in outcome.err
    assert path.read_bytes() == before


def test_a_forgotten_label_is_a_wrong_call(run, path, pictures):
    outcome = run("enroll", path, *(pictures / "ring").iterdir())
    assert (outcome.status, "where a label goes" in outcome.err) == (2, True)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".svg", ".pdf"])
def test_a_drawing_replaces_only_an_earlier_drawing(run, path, pictures, tmp_path, suffix):
    photo, drawing = pictures / "ring" / "1.png", tmp_path / f"drawing{suffix}"
    for _ in range(2):
        assert run("predict", path, photo, "--explain", drawing).status == 0
    drawing.write_bytes(photo.read_bytes())
    assert run("predict", path, photo, "--explain", drawing).fails_with("not be replaced")
    assert drawing.read_bytes() == photo.read_bytes()


def test_folders_of_no_class_give_no_accuracy(run, path, pictures):
    for mark in MARKS:
        (pictures / mark).rename(pictures / f"my {mark}")
    assert run("evaluate", path, pictures).out.startswith("No accuracy")
