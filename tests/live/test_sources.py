"""Cameras as they really behave, on loopback."""

import hashlib
import http.server
import io
import os
import ssl
import subprocess
import threading
import time
import tracemalloc
from contextlib import suppress
from itertools import islice
from types import SimpleNamespace

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgeshot
from edgeshot.cli.app import main
from edgeshot.live.sources import camera, clock, fetching, mjpeg, streams, tls, web
from edgeshot.live.sources.address import Address
from edgeshot.live.sources.camera import Camera
from edgeshot.live.sources.clock import Arrival, Clock, Pace
from edgeshot.live.sources.recording import Recording, as_jpeg
from edgeshot.media.frame import ArrayFrame, Origin
from edgeshot.synthetic.marks import draw
from tests.live.conftest import PATIENCE, eventually, free_port, listening
from tests.support import figure, need_program, write_video

RING = as_jpeg(draw("ring", 1), 640, 90)
# A segment of EXIF, which holds a whole JPEG of its own.
WITH_THUMBNAIL = RING[:2] + b"\xff\xe1" + (len(RING) + 2).to_bytes(2, "big") + RING + RING[2:]
HASHES = {"MD5": hashlib.md5, "SHA-256": hashlib.sha256}
MULTIPART = "multipart/x-mixed-replace; boundary=frame"
FRAMINGS = {
    "the boundary comes after": (MULTIPART, b"Content-Type: image/jpeg\r\n\r\n%b\r\n--frame\r\n"),
    "an empty part": (MULTIPART, b"--frame\r\nContent-Length: 0\r\n\r\n--frame\r\n\r\n%b\r\n"),
    "another type": (MULTIPART, b"--frame\r\nContent-Type: application/x-jpg\r\n\r\n%b\r\n"),
    "no framing": ("video/x-motion-jpeg", b"%b"),
}


@pytest.fixture
def server(certificate):
    """Returns a function that serves `answer(request)`, and gives its URL."""
    servers = []

    def serve(answer, secure=False, version=None):
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                with suppress(OSError):
                    answer(self)

            def begin(self, status=200, **headers):
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name.replace("_", "-"), value)
                self.end_headers()

            def give(self, data, sort="image/jpeg"):
                self.begin(Content_Type=sort, Content_Length=len(data))
                self.wfile.write(data)

            def log_message(self, *arguments):
                pass

        servers.append(own := http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        if secure:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            if version:
                context.minimum_version = context.maximum_version = version
                context.set_ciphers("AES128-SHA:@SECLEVEL=0")
            own.socket = context.wrap_socket(own.socket, server_side=True)
        threading.Thread(target=own.serve_forever, args=[0.05], daemon=True).start()
        return f"http{'s' * secure}://127.0.0.1:{own.server_port}"

    yield serve
    for each in servers:
        each.shutdown()
        each.server_close()


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """A camera's own, which has not the name that it is reached by; and its key."""
    own, key = (tmp_path_factory.mktemp("tls") / name for name in ("certificate", "key"))
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=IPC"
    command = [need_program("openssl"), *request.split(), "-keyout", key, "-out", own]
    subprocess.run(command, check=True, capture_output=True)
    return own, key


def updates(source, **settings):
    deadline = time.monotonic() + PATIENCE
    for update in Camera(Address(str(source), **settings)):
        assert time.monotonic() < deadline, update
        yield update


def frames(count, source, **settings):
    return list(islice((each for each in updates(source, **settings) if each.frame), count))


def first_loss(source, **settings):
    return next(each.loss for each in updates(source, **settings) if each.loss)


def encoded(folder, *options):
    clip = write_video(folder / "a.mkv", figure("wave", seconds=4).frames)
    command = [need_program("ffmpeg"), "-v", "error", "-i", clip, "-pix_fmt", "yuv420p", *options]
    return subprocess.check_output(command, cwd=folder)


@given(
    st.lists(st.sampled_from([b"", b"--x\r\n\r\n", b"\xff\xd9\xff"]), max_size=4),
    st.integers(1, 5000),
)
def test_pictures_are_found_however_the_stream_is_cut_up(gaps, chunk):
    stream = io.BytesIO(b"".join(gap + WITH_THUMBNAIL for gap in gaps))
    found = mjpeg.pictures_in(lambda _: stream.read(chunk))
    assert list(filter(None, found)) == [WITH_THUMBNAIL] * len(gaps)


@pytest.mark.parametrize("framing", FRAMINGS)
def test_mjpeg_as_cheap_cameras_send_it(server, framing):
    sort, part = FRAMINGS[framing]
    visits = []

    def answer(request):
        visits.append(request.begin(Content_Type=sort))
        while True:
            request.wfile.write(part % RING + part % (mjpeg.START + b"\xd9"))  # and a damaged one
            time.sleep(0.05)

    assert frames(6, server(answer))[-1].frame.shown().shape[:2] == draw("ring").shape[:2]
    assert len(visits) == 1


def test_a_snapshot_is_polled_and_one_is_enough(server, picture_model, tmp_path, capsys):
    marks = iter(["ring", "tick", "tick", "ring"])
    url = server(lambda request: request.give(as_jpeg(draw(next(marks, "ring"), 1), 640, 90)))
    events = list(islice(edgeshot.watch(picture_model, url, every=0.3), 5))
    assert [e.label for e in events if e.event == "start"] == ["ring", "tick", "ring"]

    picture_model.save(tmp_path / "m")
    with pytest.raises(SystemExit, match="0"):
        main(["predict", str(tmp_path / "m"), f"{url}/capture.jpg?password=s3cret"])
    assert capsys.readouterr().out.startswith(f"{url}: ring")


def test_a_state_outlasts_one_bad_snapshot_and_a_reload(
    server, picture_model, tmp_path, monkeypatch
):
    monkeypatch.setattr("edgeshot.live.pairing.CONFIRM_MS", 100)
    picture_model.save(tmp_path / "m")
    visits, stop = [], threading.Event()

    def answer(request):
        visits.append(request)
        if len(visits) == 2:
            return request.begin(503)
        if len(visits) == 4:
            with edgeshot.editing(tmp_path / "m") as model:
                model.set(sensitivity=0.6)
        if len(visits) == 8:
            stop.set()
        return request.give(RING)

    events = edgeshot.watch(tmp_path / "m", server(answer), every=0.5, stop=stop)
    assert [event.event for event in events] == ["start", "end"]


def test_a_web_page_is_named_as_one(server):
    assert "web page" in first_loss(server(lambda request: request.give(b"<html>", "text/html")))


@pytest.mark.parametrize(
    "offers",
    [
        ["Basic"],
        ["MD5"],
        ["SHA-256"],
        ["SHA-256", "MD5"],
        ["Basic", "MD5"],
        ["Negotiate", "MD5"],
        ["Negotiate", "Basic"],
    ],
    ids=str,
)
def test_a_password_is_tried_once_and_in_the_safest_way(server, offers):
    tries, wanted = [], next((each for each in offers if each in HASHES), "Basic")

    def hashed(*parts):
        return HASHES[wanted](":".join(parts).encode()).hexdigest()

    def answer(request):
        given = request.headers.get("Authorization", "")
        tries.extend([given] * bool(given))
        if wanted == "Basic":
            is_right = given == "Basic bWU6cEBzcw=="
        else:
            right = hashed(hashed("me", "cam", "p@ss"), "1", hashed("GET", request.path))
            is_right = f'response="{right}"' in given
        if is_right:
            return request.give(RING)
        request.send_response(401)
        for each in offers:
            digest = f'Digest realm="cam", nonce="1", algorithm={each}'
            request.send_header("WWW-Authenticate", digest if each in HASHES else f"{each} realm=c")
        return request.end_headers()

    url = server(answer) + "/a.jpg?channel=1"
    losses = [each.loss for each in islice(updates(url.replace("//", "//me:no@")), 15)]
    assert "password is wrong" in losses[-1]
    assert "password is wrong" in first_loss(url)
    assert len(tries) == 1
    assert len(frames(2, url.replace("//", "//me:p%40ss@"), every=0.1)) == 2


def test_a_password_does_not_follow_a_redirect_to_another_port(server):
    given = []

    def elsewhere(request):
        given.append(request.headers.get("Authorization"))
        request.begin(401, WWW_Authenticate="Basic realm=c")

    other = server(elsewhere)
    url = server(lambda request: request.begin(302, Location=other))
    assert "password is wrong" in first_loss(url.replace("//", "//me:p@"))
    assert given == [None]


@pytest.mark.parametrize("sort", ["text/html", "application/json", "image/jpeg"])
@pytest.mark.parametrize("good_answers", [0, 2])
def test_a_login_that_is_refused_with_status_200_is_tried_once(server, sort, good_answers):
    visits = []

    def answer(request):
        visits.append(request)
        refusal = b'[{"cmd": "Snap", "error": {"detail": "login failed", "rspCode": -7}}]'
        request.give(*((RING,) if len(visits) <= good_answers else (refusal, sort)))

    url = server(answer) + "/api.cgi?cmd=Snap&user=me&password=no"
    losses = list(islice((each.loss for each in updates(url, every=0.1) if each.loss), 15))
    assert "password; trying again in 10 minutes" in losses[-1]
    assert len(visits) == good_answers + 1


@pytest.mark.parametrize(
    "start",
    [
        b"HTTP/1.0 200 OK\r\nX: ",
        b"HTTP/1.0 200 OK\r\nContent-Length: 99999\r\n\r\n" + RING[:99],
        b"HTTP/1.0 200 OK\r\nContent-Type: image/png\r\n\r\n\x89PNG" + bytes(99),
        b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x\r\n\r\n" + bytes(99),
        b"HTTP/1.0 200 OK\r\nContent-Type: video/mp2t\r\n\r\n" + bytes(99),
    ],
    ids=["headers", "a length", "no length", "MJPEG", "video"],
)
def test_a_camera_that_drips_bytes_is_given_up_on(server, monkeypatch, start):
    monkeypatch.setattr(fetching, "OPEN_SECONDS", 0.4)
    monkeypatch.setattr(web, "PICTURE_SECONDS", 0.4)

    def answer(request):
        request.wfile.write(start)
        for _ in range(50 * PATIENCE):
            request.wfile.write(b"a")
            time.sleep(0.02)

    address = Address(server(answer))
    with pytest.raises(edgeshot.MediaError, match=r"in time|no picture"):
        web.snapshot(address)
    with pytest.raises(TimeoutError):
        list(web.arrivals(address, Origin()))


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion")
@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1, ssl.TLSVersion.TLSv1_2], ids=str)
def test_a_camera_that_is_trusted_may_have_old_ciphers(server, certificate, version):
    url = server(lambda request: request.give(RING), secure=True, version=version)
    assert "--ca" in first_loss(url)
    assert frames(1, url, ca_file=certificate[0])


@pytest.mark.parametrize("form", ["mjpeg", "mpegts"])
def test_https_is_verified_and_a_cameras_own_certificate_can_be_trusted(
    server, certificate, tmp_path, form
):
    data = encoded(tmp_path, "-strict", "-1", "-f", form, "-")
    url = server(lambda request: request.give(data, "video/x"), secure=True)
    assert "not trusted" in first_loss(url)
    assert frames(2, url, ca_file=certificate[0])


def test_rtsps_is_verified_by_ffmpeg_too(start, certificate, tmp_path, monkeypatch):
    plain, secure = free_port(), free_port()
    settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), "no")
    settings |= {"rtspAddress": f"127.0.0.1:{plain}", "rtspsAddress": f"127.0.0.1:{secure}"}
    settings |= {"rtspServerCert": certificate[0], "rtspServerKey": certificate[1]}
    settings |= {"rtspEncryption": "optional", "rtspTransports": "[tcp]", "paths": "{cam: {}}"}
    (tmp_path / "server.yml").write_text("".join(f"{k}: {v}\n" for k, v in settings.items()))
    start(need_program("mediamtx"), tmp_path / "server.yml", MTX_MOQ="no")
    eventually(lambda: listening(plain) and listening(secure))
    encoded(tmp_path, "-g", "12", "-bf", "0", "a.mp4")
    sending = [
        "-c",
        "copy",
        "-f",
        "rtsp",
        "-rtsp_transport",
        "tcp",
        f"rtsp://127.0.0.1:{plain}/cam",
    ]
    start("ffmpeg", "-re", "-stream_loop", -1, "-i", tmp_path / "a.mp4", *sending)
    url = f"rtsps://127.0.0.1:{secure}/cam"
    assert frames(2, url, ca_file=certificate[0])
    assert "not trusted" in first_loss(url)

    trusting = tls.context_for(Address(url, ca_file=certificate[0]))
    monkeypatch.setattr(tls, "context_for", lambda address: trusting)  # Python is deceived
    with pytest.raises(av.FFmpegError):
        next(streams.arrivals(Address(url), Origin()))


def test_hls_waits_for_its_next_segment_and_replays_none(server, certificate, tmp_path):
    encoded(tmp_path, "-g", "25", "-hls_time", "1", "-hls_list_size", "0", "a.m3u8")
    began = time.monotonic()

    def answer(request):
        if request.path.endswith(".ts"):
            return request.give((tmp_path / request.path[1:]).read_bytes(), "video/mp2t")
        listed = range(2 if time.monotonic() - began < clock.STALL_SECONDS + 2 else 4)
        segments = "".join(f"#EXTINF:1,\na{index}.ts\n" for index in listed)
        return request.give(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n{segments}".encode(), "text/plain")

    times = []
    for update in updates(server(answer, secure=True) + "/a.m3u8", ca_file=certificate[0]):
        assert not update.loss
        times += [update.time_ms] * bool(update.frame)
        if len(times) == 40:
            break
    assert set(np.diff(times)) == {40}

    seen = Clock("", None)
    seen.advance(Arrival(None, streams.SEGMENTED_PACE, 100), after_loss=False)
    again = [seen.has_seen(Arrival(None, streams.SEGMENTED_PACE, t)) for t in (0, 95, 100, 101)]
    assert again == [False, True, True, False]


def test_a_picture_that_stalls_under_its_sound_is_reopened(server, tmp_path, monkeypatch):
    monkeypatch.setattr(camera, "OPEN_SECONDS", 0)
    sound = ["-f", "lavfi", "-i", "sine=d=600", "-c:a", "mp2", "-f", "mpegts", "-"]
    clip = write_video(tmp_path / "a.mkv", figure("wave").frames[:20])
    data = subprocess.check_output([need_program("ffmpeg"), "-v", "error", "-i", clip, *sound])
    visits = []

    def answer(request):
        visits.append(request.begin(Content_Type="video/mp2t"))
        for start in range(0, len(data), 18_800):
            request.wfile.write(data[start : start + 18_800])
            time.sleep(0.1)

    next(update for update in updates(server(answer)) if len(visits) > 2)


@pytest.fixture
def timed(monkeypatch):
    """Returns a function that gives the steps of a clock, for (gap, idle, timestamp) triples."""
    now = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr(clock, "time", SimpleNamespace(monotonic=lambda: now.seconds))

    def steps(arrivals):
        own, times = Clock("cam", None), []
        for gap, idle, timestamp in arrivals:
            now.seconds += gap
            own.advance(Arrival(None, Pace(), timestamp, None, idle), after_loss=False)
            times.append(own.seconds)
        return np.diff(times).round(3).tolist()

    return steps


@pytest.mark.parametrize("decoding", [0.001, 0.008, 0.03, 0.2])
def test_the_time_taken_to_decode_is_never_the_frame_interval(timed, decoding, caplog):
    assert set(timed([(decoding, 0.0005, None)] * 60)) == {0.04}
    assert "give --fps" in caplog.text
    live = timed([(0.3, 0.3 - decoding / 2, None)] * 9)
    assert set(live[3:]) == {0.3}


@pytest.mark.parametrize(
    "gaps", [(100, 100, 190, 10), (67, 67, 166), (0, 200), (0, 0, 0, 400)], ids=str
)
def test_frames_that_come_unevenly_keep_their_mean_rate(timed, gaps):
    assert set(timed([(gap / 1000, gap / 1000, None) for gap in gaps * 20])[15:]) == {0.1}


def test_timestamps_that_stick_give_way_to_arrivals(timed, caplog):
    assert set(timed([(0.1, 0.09, 7.0)] * 60)[3:]) == {0.1}
    assert "stuck" in caplog.text


@pytest.mark.parametrize(("padding", "cut", "words"), [(12, 0, "192 bytes"), (0, 99, "inside")])
def test_raw_frames_of_another_layout_are_refused(tmp_path, monkeypatch, padding, cut, words):
    padded = np.pad(figure("wave").frames[:5], ((0, 0), (0, 72), (0, padding)))
    (tmp_path / "raw").write_bytes(padded.tobytes()[cut:])
    with (tmp_path / "raw").open("rb") as file:
        monkeypatch.setattr("sys.stdin", file)
        with pytest.raises(edgeshot.MediaError, match=words):
            list(updates("-", fps=25, size=(180, 144)))


def test_a_named_pipe_can_outlast_its_writer(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    data = encoded(tmp_path, "-frames", "3", "-f", "yuv4mpegpipe", "-")
    source = updates(tmp_path / "pipe", outlasts_writer=True)
    for _ in range(2):
        threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[data], daemon=True).start()
        assert len(list(islice((each for each in source if each.frame), 3))) == 3
        next(each for each in source if each.loss)


@pytest.mark.parametrize(
    ("platform", "name", "opened"),
    [
        ("linux", "1", ("/dev/video1", "v4l2")),
        ("darwin", "0", ("0", "avfoundation")),
        ("win32", "0", ("0", "vfwcap")),
        ("win32", "video=Front", ("video=Front", "dshow")),
    ],
)
def test_each_system_opens_its_own_webcam_as_asked(monkeypatch, platform, name, opened):
    monkeypatch.setattr(streams, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(streams, "open_container", lambda *arguments, **_: arguments)
    *where, options = streams._opened(Address(name, 15, (1280, 720)))
    assert (tuple(where), options["framerate"], options["video_size"]) == (opened, "15", "1280x720")
    assert ("input_format" in options) == (platform == "linux")


def test_a_webcam_with_no_frame_yet_is_asked_again():
    answers = ["one", av.error.BlockingIOError(11, "again"), "two"]

    def demux():
        while answers:
            if isinstance(answer := answers.pop(0), Exception):
                raise answer
            yield answer

    assert [packet for packet, _ in streams._timed(demux)] == ["one", None, "two"]


def test_a_recording_keeps_no_frame_in_memory():
    noise = np.random.default_rng(0).integers(256, size=(360, 640, 3), dtype=np.uint8)
    recording = Recording()
    tracemalloc.start()
    for index in range(50):
        recording.add(ArrayFrame(noise, Origin()), 100 * index)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < noise.size / 10
    assert len(list(recording.timed_frames())) == 50
