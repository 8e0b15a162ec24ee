"""Watching drawn meters."""

import json
import logging

import cv2
import numpy as np
import pytest

import edgeshot
from edgeshot.cli.app import main
from edgeshot.synthetic.meters import display, drums, marks


def test_a_last_drum_that_turns_evenly_is_not_read_early(reader):
    counts = [204_170.4, 204_171.5, 204_172.4, 204_173.95, 204_174.35]
    events = edgeshot.watch(reader, edgeshot.Clip([drums(c) for c in counts for _ in "12"], fps=1))
    given = [(int(event.label), int(counts[int(event.time) // 2])) for event in events]
    assert given == [(count, count) for count in (204_170, 204_171, 204_172, 204_174)]


def test_a_self_test_and_a_second_tariff_on_video_are_held_back(caplog):
    reader = edgeshot.MeterReader(display(" 20417"), marks(6), 6, 1, unit="kWh")
    screens = [" 20417", "888888", "  9130", " 20417", "  9130", " 20418"]
    clip = edgeshot.Clip([display(each) for each in screens for _ in range(8)], fps=10)
    assert [event.value for event in edgeshot.watch(reader, clip)] == [2041.7, 2041.8]
    assert "88888.8 kWh is held back: it looks like the display's self-test" in caplog.text
    assert "00913.0 kWh is held back: the meter cannot have come to it from 02041.7" in caplog.text


def test_a_moved_camera_is_reported_once(reader, caplog):
    with caplog.at_level(logging.WARNING, "edgeshot"):
        assert not list(edgeshot.watch(reader, edgeshot.Clip([drums(1, degrees=25)] * 12, fps=1)))
    assert caplog.text.count("moved too far") == 1


def test_the_commands(tmp_path, monkeypatch, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(arguments))
        return stop.value.code, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    cv2.imwrite("a.png", drums(530, 5))
    cv2.imwrite("dark.png", np.zeros((480, 640), np.uint8))
    row = "--row", ",".join(map(str, marks(5)))
    assert run("meter", "m", "a.png", *row, "--digits", "5")[1].startswith("a.png: 00530 (")
    assert run("enroll", "m", "530", "a.png")[1] == "530: enrolled 1 example, 1 in all\n"
    assert run("meter", "m", "a.png", *row, "--digits", "5", "--decimals", "1")[0] == 0
    seen, dark = map(json.loads, run("predict", "m", "a.png", "dark.png", "--json")[1].splitlines())
    assert (seen["label"], seen["value"], seen["digits"][2]["label"]) == ("00530", 53.0, "5")
    assert (dark["label"], dark["value"], len(dark["digits"])) == (None, None, 5)
    assert json.loads(run("info", "m", "--json")[1])["examples"] == {"00530": 1}
    assert run("predict", "m", "dark.png", "--explain", "seen.png")[0] == 0
    assert "there are 5 digits" in run("meter", "m", "a.png", *row, "--digits", "6")[2]
    cv2.imwrite("b.png", drums(530, 6))
    row = "--row", ",".join(map(str, marks(6)))
    assert "have 5 digits" in run("meter", "m", "b.png", *row, "--digits", "6")[2]
    assert "model of a meter" in run("export", "m", "--onnx", "m.onnx")[2]
