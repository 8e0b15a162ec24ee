"""The times of frames that are decoded in another order than they are shown."""

from contextlib import suppress
from functools import partial

import av
import numpy as np
import pytest

import edgeshot
from edgeshot.live.sources import streams
from edgeshot.live.sources.address import Address
from edgeshot.live.sources.camera import Camera
from edgeshot.media.decoder import MAX_B_FRAMES, Decoder
from tests.support import figure

B_FRAMES = {
    "xvid, 1 packed": "-c:v libxvid -q:v 2 -bf 1",
    "xvid, 3 packed": "-c:v libxvid -q:v 2 -bf 3",
    "mpeg4": "-c:v mpeg4 -q:v 2 -bf 2",
    "mpeg2": "-c:v mpeg2video -q:v 2 -bf 2",
    "h264": "-c:v libx264 -crf 16 -pix_fmt yuv420p -bf 3",
    "h264, 16": "-c:v libx264 -crf 16 -pix_fmt yuv420p -x264-params bframes=16:b-adapt=0",
}
THEN_EVERY_THIRD = "-vf select=lt(n\\,25)+not(mod(n\\,3)) -vsync vfr"


def times_of(path):
    return [time_ms for time_ms, _ in edgeshot.Video(path).timed_frames()]


@pytest.mark.parametrize("codec", B_FRAMES)
def test_b_frames_in_avi_give_the_clean_times_and_answer(model, encode, codec):
    path = encode("a.avi", B_FRAMES[codec])
    times = times_of(path)
    assert len(times) >= 47  # Xvid's encoder loses the last few
    assert times == list(range(0, 40 * len(times), 40))
    result, clean = model.predict(path), model.predict(figure("wave", 1))
    assert result.label == "wave"
    assert result.score == pytest.approx(clean.score, abs=0.12)


@pytest.mark.parametrize("name", ["copy.mkv", "copy.mp4"])
@pytest.mark.parametrize("codec", B_FRAMES)
def test_a_copy_of_such_an_avi_has_the_same_times(encode, codec, name):
    avi = encode("a.avi", B_FRAMES[codec])
    assert times_of(encode(name, "-c copy", avi, "-fflags +genpts")) == times_of(avi)


@pytest.mark.parametrize("codec", ["xvid, 1 packed", "mpeg4", "h264"])
def test_frames_dropped_from_an_avi_leave_their_gaps(encode, codec):
    steps = np.diff(times_of(encode("a.avi", f"{B_FRAMES[codec]} {THEN_EVERY_THIRD}")))
    assert (steps[:22].tolist(), steps[25:30].tolist()) == ([40] * 22, [120] * 5)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_variable_rate_keeps_its_true_times(encode, name):
    path = encode(name, f"{B_FRAMES['h264']} {THEN_EVERY_THIRD}")
    assert times_of(path) == [40 * index for index in range(50) if index < 25 or index % 3 == 0]


def test_a_well_formed_stream_is_not_delayed(encode):
    path = encode("a.mp4", B_FRAMES["h264, 16"])
    with av.open(path) as plain, av.open(path) as repaired:
        decoder = Decoder(repaired.streams.video[0])
        for one, other in zip(plain.demux(), repaired.demux(), strict=True):
            assert [f.pts for f in one.decode()] == [f.pts for f in decoder.decode(other)]


def test_a_packet_that_gives_no_frame_is_not_waited_for_long(encode):
    with av.open(encode("a.mp4", B_FRAMES["mpeg4"])) as container:
        decoder, batches = Decoder(container.streams.video[0]), []
        for index, packet in enumerate(container.demux()):
            if index == 5:
                packet.update(bytes(packet.size))
            with suppress(av.FFmpegError):
                batches.append([round(1000 * frame.time) for frame in decoder.decode(packet)])
    assert max(map(len, batches)) <= MAX_B_FRAMES + 1
    assert [t for batch in batches for t in batch] == [40 * i for i in range(50) if i != 4]


@pytest.mark.parametrize("codec", ["xvid, 1 packed", "h264"])
def test_a_live_source_is_timed_as_the_file_is(encode, codec, monkeypatch):
    path = encode("a.avi", B_FRAMES[codec])
    roomy = partial(streams.Pace, queued=50)  # so that a busy machine drops none
    monkeypatch.setattr(streams, "Pace", roomy)
    with path.open("rb") as file:
        monkeypatch.setattr("sys.stdin", file)
        times = [update.time_ms for update in Camera(Address("-")) if update.frame is not None]
    assert times == times_of(path)
