"""Several cameras in one process, and output that nobody reads."""

import json
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

import edgeshot
from edgeshot.cli import printer
from edgeshot.cli.printer import Line, Printer
from edgeshot.live import service
from edgeshot.live.sources.camera import SourceUpdate
from edgeshot.live.watching import Monitor
from edgeshot.media.frame import ArrayFrame, Origin
from edgeshot.synthetic.marks import draw
from tests.live.conftest import PATIENCE
from tests.support import figure, stream_of, write_video

CAMERA = '[cameras.hall]\nmodel = "m"\nsource = 0\n'


def test_a_camera_that_fails_leaves_the_others_running(saved, tmp_path):
    write_video(tmp_path / "wave.mkv", stream_of(figure("wave", 1)).frames)
    tables = {
        "hall": (saved, "wave.mkv"),
        "yard": (saved, "gone.mkv"),
        "shed": ("none", "wave.mkv"),
    }
    (tmp_path / "c.toml").write_text(
        "".join(f"[cameras.{n}]\nmodel = '{m}'\nsource = '{s}'\n" for n, (m, s) in tables.items())
    )
    command = [sys.executable, "-m", "edgeshot", "run", tmp_path / "c.toml", "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    events = [(e["camera"], e["event"]) for e in map(json.loads, done.stdout.splitlines())]
    assert (done.returncode, events) == (1, [("hall", "start"), ("hall", "end")])
    assert all(f"edgeshot: {name}: " in done.stderr for name in ("shed", "yard"))


def test_settings_as_notepad_saves_them(tmp_path):
    text = CAMERA + "size = [640, 480]\ncrops = [[0, 0, 0.5, 1]]\n"
    (tmp_path / "c.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    [job] = service.jobs_in(tmp_path / "c.toml")
    assert (job.name, job.model, job.source.location) == ("hall", tmp_path / "m", "0")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b"", "tables such as"),
        (CAMERA.encode("utf-16"), "not UTF-8"),
        (f"{CAMERA}fsp = 3".encode(), "no setting 'fsp'"),
        (f"{CAMERA}fps = '3'".encode(), "fps cannot be this str"),
        (f"{CAMERA}every = 0".encode(), "snapshots are from"),
        (f"{CAMERA}{CAMERA}".encode(), "line 4"),
        (b"[cameras.hall]\nmodel = 'm'", "needs a model and a source"),
    ],
)
def test_bad_settings_name_their_cause(tmp_path, text, words):
    (tmp_path / "c.toml").write_bytes(text)
    with pytest.raises(edgeshot.InputError, match=words):
        service.jobs_in(tmp_path / "c.toml")


def test_live_events_never_wait_for_a_reader(capsys):
    is_read = threading.Event()
    with Printer(lambda text: is_read.wait(), on_closed=list) as own:
        for _ in range(2 * printer.MAX_WAITING_LINES):
            own.add(Line("start", is_live=True))
        is_read.set()
    assert "not printed" in capsys.readouterr().err


def test_sigterm_ends_it_when_nobody_reads(saved):
    frames = np.pad(stream_of(figure("wave", 1)).frames, ((0, 0), (0, 72), (0, 0)))
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    os.write(writing, bytes(1 << 20))
    os.set_blocking(writing, True)
    command = [sys.executable, "-m", "edgeshot", "watch", saved, "-", "--size=180x144", "--fps=25"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=writing) as watch:
        watch.stdin.write(frames.tobytes())
        watch.terminate()
        assert watch.wait(PATIENCE) == 0
    os.close(reading)
    os.close(writing)


def test_a_state_is_in_doubt_before_its_first_verdict_and_before_a_loss_ends_it(picture_model):
    monitor, told = Monitor(picture_model), []
    monitor.on_doubt = told.append
    frame = ArrayFrame(draw("ring", 1), Origin())
    for update in [
        *(SourceUpdate(100 * n, frame) for n in range(20)),
        SourceUpdate(9000, loss="x"),
    ]:
        events = monitor.process(update)
        told += [event.event for event in events]
    assert told == ["start", False, True, "end", "source_lost"]
