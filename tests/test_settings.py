"""Sensitivity, hold, cooldown and "always the closest", in Python and in each export."""

import cv2
import numpy as np
import pytest

import edgeshot
from edgeshot.cli.app import main
from edgeshot.model.settings import Settings
from edgeshot.synthetic.marks import draw
from tests.firmware.host import device_of
from tests.firmware.test_same_bytes import assert_same_events
from tests.support import figure, stream_of

SHOTS = ["ring"] * 20 + ["tick"] * 20 + ["ring"] * 20 + ["tick"] * 70 + ["ring"] * 30


def starts(model, clip):
    return [event.label for event in edgeshot.watch(model, clip) if event.event == "start"]


def test_a_labels_own_settings_follow_it_and_fall_back_on_the_models(picture_model, tmp_path):
    picture_model.set(hold=2, sensitivity=0.25)
    picture_model.set("tick", hold=0, cooldown=5)
    picture_model.set("ring", cooldown=9)
    picture_model.rename("tick", "yes")
    picture_model.forget("ring")
    picture_model.enroll("ring", draw("ring"))
    picture_model.save(tmp_path / "m")
    loaded = edgeshot.load(tmp_path / "m")
    assert (loaded.settings("yes"), loaded.settings("ring")) == (
        Settings(0.25, 0, 5),
        Settings(0.25, 2),
    )
    loaded.reset_settings("yes")
    assert loaded.settings("yes") == Settings(0.25, 2)
    loaded.reset_settings()
    assert "settings" not in loaded.describe()


@pytest.mark.parametrize(
    "wrong",
    [
        {"sensitivity": 2},
        {"hold": -1},
        {"cooldown": float("nan")},
        {"hold": "1"},
        {"closest": True},
        {"label": "none", "hold": 1},
    ],
    ids=str,
)
def test_a_bad_setting_changes_nothing(model, wrong):
    with pytest.raises(edgeshot.InputError):
        model.set(**wrong)
    assert model.settings() == Settings()


def test_actions_obey_here_and_on_a_chip(model, tmp_path):
    clip = stream_of(*(figure(move, 1) for move in ("wave", "bend", "wave", "walk")))
    assert starts(model, clip) == ["wave", "bend", "wave", "walk"]
    model.set("wave", cooldown=60)
    model.set("bend", hold=20)
    model.set("walk", hold=0, sensitivity=1)
    assert starts(model, clip) == ["wave", "walk"]
    assert assert_same_events(device_of(model, tmp_path), model, clip) >= 3
    assert edgeshot.from_blob(model, edgeshot.to_blob(model)).rules() == model.rules()
    assert model.fitted("stm32f411").rules() == model.rules()


def test_sensitivity_orders_the_labels_of_actions(model):
    clips, counts = [figure(move, 1) for move in ("wave", "jack", "run", "walk", "bend")], []
    for sensitivity in (0, 0.5, 1):
        model.set(sensitivity=sensitivity)
        counts.append(sum(bool(each.label) for each in model.predict_many(clips)))
    assert counts[0] <= counts[1] <= counts[2] != counts[0]


def test_pictures_obey_here_and_on_a_chip(picture_model, tmp_path):
    clip = edgeshot.Clip([draw(mark, 1) for mark in SHOTS])
    assert starts(picture_model, clip) == ["ring", "tick", "ring", "tick", "ring"]
    picture_model.set("tick", hold=2)
    picture_model.set("ring", cooldown=60)
    assert starts(picture_model, clip) == ["ring", "tick"]
    chip = device_of(picture_model, tmp_path)
    announced = (chip.push(f, ms) or chip.announced() for ms, f in clip.timed_frames(colour=True))
    assert list(filter(None, announced)) == ["ring", "tick"]


@pytest.mark.parametrize("kind", ["actions", "pictures"])
def test_a_cooldown_does_not_come_back_when_the_clock_wraps(model, picture_model, tmp_path, kind):
    if kind == "actions":
        clip = stream_of(figure("wave", 1))
    else:
        model, clip = picture_model, edgeshot.Clip([draw("ring", 1)] * 20 + [draw("star")] * 40)
    model.set(cooldown=3600)
    chip, watcher, here, there = device_of(model, tmp_path), model.watcher(), [], []
    frames = list(clip.timed_frames(colour=kind == "pictures"))
    idle = [(quarter << 30, frames[-1][1]) for quarter in (1, 2, 3)]
    for time_ms, frame in [*frames, *idle, *((ms + (1 << 32) + 9000, f) for ms, f in frames)]:
        here += [event.event for event in watcher.push(frame, time_ms)]
        chip.push(frame, time_ms)
        there += [chip.announced()]
    assert here.count("start") == len(list(filter(None, there))) == 2


@pytest.mark.parametrize(
    "settings", [{"sensitivity": 0}, {"sensitivity": 1}, {"closest": True}], ids=str
)
def test_each_export_of_pictures_gives_the_labels_that_were_set(picture_model, tmp_path, settings):
    tick, star = draw("tick", 1), draw("star", 1)
    shown = [cv2.addWeighted(tick, 1 - share, star, share, 0) for share in np.linspace(0, 1, 60)]
    before = [each.label for each in picture_model.predict_many(shown)]
    picture_model.set(**settings)
    labels = np.array([each.label for each in picture_model.predict_many(shown)])
    assert (sum(map(bool, labels)) > sum(map(bool, before))) == (settings != {"sensitivity": 0})
    assert all(labels) == ("closest" in settings)
    assert [picture_model.explain(each).prediction.label for each in shown] == list(labels)

    picture_model.export_onnx(tmp_path / "m.onnx")
    chip, on_chip = device_of(picture_model, tmp_path / "c"), []
    for picture in shown:
        chip.call("begin_clip")
        chip.push(picture, 0)
        on_chip.append(chip.end_clip(picture_model.labels))
    for answers in (on_chip, edgeshot.OnnxModel(tmp_path / "m.onnx").predict_many(shown)):
        assert np.mean([each.label for each in answers] == labels) >= 0.95


def test_the_command_stores_and_shows_them(saved, capsys):
    for command in (["set", saved, "--label", "wave", "--cooldown", 3], ["info", saved]):
        with pytest.raises(SystemExit, match="0"):
            main(list(map(str, command)))
        assert "cooldown 3 s" in capsys.readouterr().out
    assert edgeshot.load(saved).settings("wave").cooldown == 3


def test_a_calibrations_report_obeys_the_settings(picture_model, model):
    picture_model.set(closest=True)
    report = picture_model.calibrate(draw("star"))
    assert (report.labelled_before, report.labelled_after) == (1, 1)
    doubtful = figure("walk", 8, stature=0.4)
    for sensitivity, labelled in ((0, 0), (1, 1)):
        model.set(sensitivity=sensitivity)
        assert (model.predict(doubtful).label is not None) == labelled
        assert model.ignore(doubtful).labelled_before == labelled
        model.forget_background()
        assert model.calibrate(stream_of(doubtful)).labelled_before == labelled
        model.forget_background()
