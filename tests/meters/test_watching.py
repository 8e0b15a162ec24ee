"""Which readings a stream gives."""

import json
import logging

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgeshot
from edgeshot.cli.app import main
from edgeshot.meters.reading import Digit, Reading
from edgeshot.meters.watcher import MeterWatcher
from edgeshot.synthetic.meters import drums, marks


def given_of(counts, may_fall=False):
    """A count is read surely; (count,) is read in doubt; None is unknown."""

    def read(count):
        label, score = (count[0], 0.8) if isinstance(count, tuple) else (count, 1.0)
        return Reading.of_digits(
            [Digit(None if label is None else str(label), str(label or 0), score)], 0
        )

    watcher = MeterWatcher(read, may_fall)
    return [
        e.value for index, count in enumerate(counts) for e in watcher.push(count, 1000 * index)
    ]


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([100, 100, 101, None, 103, 103], [100, 101, 103]),
        ([100, 900, 101, 99, 102], [100, 101, 102]),
        ([100, 900, 900, 900, 101], [100, 101]),
        ([100, 500, 501, None, 501, 502, 503], [100, 502, 503]),
        ([900, 100, 100, 101, 101, 102], [900, 101, 102]),
        ([99_999, 0, 1, 1, 2], [99_999, 2]),
        ([100, (103,), 101, (102,), (102,)], [100, 101, 102]),
    ],
    ids=[
        "changes",
        "a leap and a fall",
        "a short leap",
        "a true leap",
        "a wrong start",
        "rolling over",
        "doubt",
    ],
)
def test_what_is_held_back(counts, expected):
    assert given_of(counts) == expected


def test_a_leap_that_is_contradicted_again_and_again_is_never_given():
    assert given_of([5000] + [5900, 5000] * 20) == [5000]


def test_a_display_may_fall_but_not_leap():
    assert given_of([215, 213, 813, 210], may_fall=True) == [215, 213, 210]


@given(st.integers(0, 10**6), st.integers(0, 10**6), st.integers(0, 5000))
def test_no_mistake_or_speed_locks_the_true_readings_out(mistake, first, step):
    counts = [first + step * index for index in range(12)]
    assert given_of([mistake, *counts])[-1] == counts[-1]


def test_a_last_drum_that_turns_evenly_is_not_read_early(reader):
    counts = [204_170.4, 204_171.5, 204_172.4, 204_173.95, 204_174.35]
    events = edgeshot.watch(reader, edgeshot.Clip([drums(c) for c in counts for _ in "12"], fps=1))
    given = [(int(event.label), int(counts[int(event.time) // 2])) for event in events]
    assert given == [(count, count) for count in (204_170, 204_171, 204_172, 204_174)]


def test_the_last_reading_survives_a_restart(reader, tmp_path):
    def watched(*counts):
        clip = edgeshot.Clip([drums(count) for count in counts], fps=1)
        return [(e.event, e.label, e.value) for e in edgeshot.watch(tmp_path / "m", clip)]

    reader.save(tmp_path / "m")
    assert watched(204_171, 204_172) == [
        ("reading", "204171", 2041.71),
        ("reading", "204172", 2041.72),
    ]
    assert watched(104_172, 204_172) == [("reading", "204172", 2041.72)]
    (tmp_path / ".m.reading").write_bytes(b"\xff")
    assert watched(104_172, 104_172) == [("reading", "104172", 1041.72)]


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
    assert "have 5 digits" in run("meter", "m", "a.png", *row, "--digits", "6")[2]
    assert "model of a meter" in run("export", "m", "--onnx", "m.onnx")[2]
