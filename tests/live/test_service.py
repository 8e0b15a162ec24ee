"""Several cameras in one process, and output that nobody reads."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

import edgeshot
from edgeshot.cli import printer
from edgeshot.cli.printer import Line, Printer
from edgeshot.live import cameras_file, service
from edgeshot.live.sources.address import Address
from edgeshot.live.sources.camera import SourceUpdate
from edgeshot.live.watching import Monitor
from edgeshot.media.frame import ArrayFrame, Origin
from edgeshot.synthetic.marks import draw
from tests.live.conftest import PATIENCE, eventually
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


def test_a_folder_with_a_dot_is_awaited(picture_model, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(service, "RETRY_SECONDS", 0.05)
    picture_model.save(tmp_path / "m")
    inbox, stop = tmp_path / "cam.1", threading.Event()
    jobs = [service.Job("hall", tmp_path / "m", Address(str(inbox)))]
    with ThreadPoolExecutor(1) as pool:
        is_well = pool.submit(service.run_all, jobs, stop, lambda name, event: stop.set())
        eventually(lambda: "cam.1" in caplog.text)
        inbox.mkdir()
        while not (stop.wait(0.2) or is_well.done()):
            cv2.imwrite(str(inbox / "latest.png"), draw("ring", 1))
    assert is_well.result()


def test_settings_as_notepad_saves_them(tmp_path):
    text = CAMERA + "size = [640, 480]\ncrops = [[0, 0, 0.5, 1]]\n"
    (tmp_path / "c.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    [job] = cameras_file.jobs_in(tmp_path / "c.toml")
    assert (job.name, job.model, job.source.location) == ("hall", tmp_path / "m", "0")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b"", "tables such as"),
        (CAMERA.encode("utf-16"), "not UTF-8"),
        (f"{CAMERA}fsp = 3".encode(), "no setting 'fsp'"),
        (f"{CAMERA}fps = '3'".encode(), "fps must be a number with no quotes"),
        (f"{CAMERA}crops = [0, 0, 0.5, 1]".encode(), r"hall\], crops must be a list of crops"),
        (f"{CAMERA}crops = [[0, 0, 640, 480]]".encode(), r"hall\], crops: .* fractions"),
        (f"{CAMERA}size = '640x480'".encode(), r"hall\], size must be a width and a height"),
        (f"{CAMERA}size = [640]".encode(), r"hall\], size must be a width and a height"),
        (f"{CAMERA}size = [640, 0]".encode(), r"hall\]: each side of a size"),
        (f"{CAMERA}every = 0".encode(), "snapshots are from"),
        (f"{CAMERA}{CAMERA}".encode(), "line 4"),
        (b"[cameras.hall]\nmodel = 'm'", "needs a model and a source"),
    ],
)
def test_bad_settings_name_their_cause(tmp_path, text, words):
    (tmp_path / "c.toml").write_bytes(text)
    with pytest.raises(edgeshot.InputError, match=words):
        cameras_file.jobs_in(tmp_path / "c.toml")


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
