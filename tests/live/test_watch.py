import http.server
import subprocess
import sys
import threading
import time
from contextlib import suppress
from itertools import cycle

import av
import pytest

import edgeshot
from edgeshot.common.text import without_secrets
from edgeshot.live.sources import streams
from edgeshot.live.sources.address import Address
from edgeshot.live.sources.camera import Camera
from edgeshot.live.sources.recording import as_jpeg
from edgeshot.media.frame import Origin
from edgeshot.synthetic.marks import draw
from tests.live.conftest import eventually, free_port, listening
from tests.support import figure, need_program, stream_of, write_video

WAVE = [("start", "wave"), ("end", "wave")]
SECRET = "s3cret"


@pytest.fixture
def scene(tmp_path):
    return write_video(
        tmp_path / "scene.mkv", stream_of(figure("wave", 1), figure("bend", 1)).frames
    )


@pytest.fixture
def marks_path(picture_model, tmp_path):
    picture_model.save(tmp_path / "marks")
    return tmp_path / "marks"


@pytest.fixture
def mjpeg_camera():
    """Shows `frames` in real time, to the right password."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            allowed = self.headers.get("Authorization") == "Basic bWU6czNjcmV0"
            self.send_response(200 if allowed else 401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with suppress(OSError):
                while allowed and not server.closing:
                    time.sleep(0.04)
                    if server.frames:
                        jpeg = as_jpeg(next(server.frames), 640, 90)
                        head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}"
                        self.wfile.write(head.encode() + b"\r\n\r\n" + jpeg + b"\r\n")

        def log_message(self, *arguments):
            pass

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.frames, server.closing = cycle([draw("ring", 1)]), False
    server.url = f"http://me:{SECRET}@127.0.0.1:{server.server_port}/video"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.closing = True
    server.shutdown()


@pytest.mark.parametrize(
    ("form", "options"),
    [
        ("-pix_fmt yuv420p -f yuv4mpegpipe", ""),
        ("-q:v 3 -pix_fmt yuvj420p -f mjpeg", "--fps 25"),
        ("-crf 16 -pix_fmt yuv420p -f h264", ""),
        ("-pix_fmt yuv420p -f rawvideo", "--fps 25 --size 180x144"),
    ],
)
def test_a_piped_file_loses_no_frames(start, saved, scene, form, options):
    data = subprocess.check_output(
        [need_program("ffmpeg"), "-v", "error", "-i", scene, *form.split(), "-"]
    )
    watch = start("watch", saved, "-", *options.split())
    with open(watch.stdin.fileno(), "wb", closefd=False) as pipe:
        pipe.write(data)
    watch.stdin.close()
    assert (watch.finish(), watch.messages) == (0, [])
    assert watch.remaining() == [*WAVE, ("start", "bend"), ("end", "bend")]


@pytest.mark.parametrize(("fps", "times"), [(None, [0, 40, 80]), (5, [0, 200, 400])])
def test_a_given_rate_retimes_a_pipe(fps, times, tmp_path, monkeypatch):
    with write_video(tmp_path / "a.mkv", figure("wave").frames[:3]).open("rb") as file:
        monkeypatch.setattr("sys.stdin", file)
        assert [s.time_ms for s in Camera(Address("-", fps)) if s.frame is not None] == times


def test_rubbish_on_stdin_is_one_line(start, saved):
    watch = start("watch", saved, "-")
    watch.stdin.write(b"<html>401</html>")
    watch.stdin.close()
    assert (watch.finish(), len(watch.messages)) == (1, 1)


def test_a_closed_pipe_ends_it_quietly(saved, scene):
    command = [sys.executable, "-m", "edgeshot", "watch", saved, scene]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as watch:
        watch.stdout.close()
        assert (watch.stderr.read(), watch.wait()) == (b"", 0)


def test_a_state_changes_only_when_it_holds(picture_model):
    shots = ["ring"] * 40 + ["tick"] * 4 + ["ring"] * 30 + ["tick"] * 40 + ["star"] * 40
    events = edgeshot.watch(picture_model, edgeshot.Clip([draw(mark, 1) for mark in shots]))
    assert [(e.event, e.label) for e in events] == [
        (kind, m) for m in ("ring", "tick") for kind in ("start", "end")
    ]


def test_a_stall_a_reload_and_sigterm(start, marks_path, mjpeg_camera):
    url = mjpeg_camera.url.replace(f":{SECRET}", "")
    watch = start("watch", marks_path, url, EDGESHOT_SOURCE_PASSWORD=SECRET)
    assert watch.event() == ("start", "ring")
    with edgeshot.editing(marks_path) as model:
        model.enroll("star", draw("star"))
    eventually(lambda: any("reloaded" in line for line in watch.messages))
    time.sleep(1)
    mjpeg_camera.frames = None
    assert [watch.event(), watch.event()] == [("end", "ring"), ("source_lost", None)]
    mjpeg_camera.frames = cycle([draw("star", 1)])
    assert [watch.event(), watch.event()] == [("source_back", None), ("start", "star")]
    assert watch.stop() == 0
    assert watch.remaining() == [("end", "star")]


def test_a_slow_reader_gets_fresh_frames(mjpeg_camera):
    camera, began = Camera(Address(mjpeg_camera.url)), None
    for count, update in enumerate(s for s in camera if s.frame is not None):
        began = began or time.monotonic() - update.time_ms / 1000
        if count == 8:
            break
        time.sleep(0.4)
    assert camera.dropped > 20
    assert time.monotonic() - began - update.time_ms / 1000 < 1.5


def test_enrolling_from_a_camera(start, mjpeg_camera, tmp_path):
    options = ["--kind", "images", "--seconds", 1, "--countdown", 1]
    enroll = start("enroll", tmp_path / "m", "ring", mjpeg_camera.url, *options)
    assert enroll.finish() == 0
    assert enroll.messages == ["1...\n", "Recording for 1 s\n"]
    assert edgeshot.load(tmp_path / "m").predict(draw("ring", 2)).label == "ring"
    assert SECRET not in str(edgeshot.store.unpack((tmp_path / "m").read_bytes()).facts)


def test_a_wrong_password_is_shown_nowhere(start, saved, mjpeg_camera):
    url = mjpeg_camera.url.replace(SECRET, SECRET * 2) + f"?password={SECRET}"
    watch = start("watch", saved, url)
    assert watch.event() == ("source_lost", None)
    assert watch.stop() == 0
    assert "401" in watch.messages[0]
    others = [start("watch", url + "/", saved), start("watch", saved, "a.mp4", url)]
    assert [process.finish() for process in others] == [1, 2]
    assert SECRET not in "".join(line for p in (watch, *others) for line in p.messages)


@pytest.mark.parametrize(
    "rest", ["me:s3@cret@cam/a", "me:s3/cret@cam", "cam/pass=s3@cret", "cam?p=s3cret"]
)
def test_no_part_of_a_password_is_in_a_name(rest):
    assert without_secrets(f"rtsp://{rest}") in ("rtsp://cam", "rtsp://...")


def test_a_stream_that_is_joined_midway_starts_at_a_keyframe(tmp_path):
    frames = figure("wave", 1).frames
    whole, joined = write_video(tmp_path / "a.mkv", frames), tmp_path / "joined.nut"
    encoding = ["-c:v", "mpeg4", "-g", "12", "-bsf:v", "noise=drop=lt(n\\,4)"]
    subprocess.run([need_program("ffmpeg"), "-i", whole, *encoding, joined], check=True)
    with av.open(str(joined)) as container:
        arrivals = streams._decoded(container, Origin(), streams.SEGMENTED_PACE, is_timed=True)
        assert len(list(filter(None, arrivals))) == len(frames) - 12


def test_an_rtsp_camera_that_restarts(start, saved, tmp_path):
    port, video = free_port(), write_video(tmp_path / "a.mkv", figure("wave", 1, seconds=8).frames)
    settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), "no")
    settings |= {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": "[tcp]",
        "paths": "{cam: {}}",
    }
    (tmp_path / "server.yml").write_text("".join(f"{k}: {v}\n" for k, v in settings.items()))
    url = f"rtsp://127.0.0.1:{port}/cam"
    watch = start("watch", saved, url)
    assert watch.event() == ("source_lost", None)
    for _ in range(2):
        server = start(need_program("mediamtx"), tmp_path / "server.yml", MTX_MOQ="no")
        eventually(lambda: listening(port))
        encoding = ["-pix_fmt", "yuv420p", "-tune", "zerolatency", "-g", 12, "-f", "rtsp"]
        encoding += ["-rtsp_transport", "tcp"]
        start(need_program("ffmpeg"), "-re", "-stream_loop", -1, "-i", video, *encoding, url)
        assert [watch.event(), watch.event()] == [("source_back", None), WAVE[0]]
        server.kill()
        assert [watch.event(), watch.event()] == [WAVE[1], ("source_lost", None)]
    assert watch.stop() == 0


def test_nothing_is_compiled_once_the_frames_have_begun(saved, scene):
    """That would take so long that the first gesture was dropped."""
    program = """
import gc, sys, edgeshot, numba
def compiled():
    kernels = (k for k in gc.get_objects() if isinstance(k, numba.core.dispatcher.Dispatcher))
    return sum(len(each.signatures) for each in kernels)
watcher = edgeshot.load(sys.argv[1]).watcher()
before = compiled()
frames = edgeshot.Video(sys.argv[2]).lazy_frames()
events = [event for ms, frame in frames for event in watcher.push(frame, ms)]
assert events and compiled() == before
"""
    subprocess.check_call([sys.executable, "-c", program, saved, scene])


def test_calibrate_listens_to_a_live_camera(start, saved, mjpeg_camera):
    calibrate = start("calibrate", saved, mjpeg_camera.url, "--seconds", 2)
    assert calibrate.finish() == 0
    estimates = edgeshot.load(saved).describe()["false_events_a_day"]
    assert sum(estimates.values()) == pytest.approx(86400 / 2, rel=0.3)
