"""MPEG-TS recordings that lost packets on the way, and those that were cut short."""

import pytest

import edgeshot
from tests.support import figure

FORMS = {
    "h264.ts": "-c:v libx264 -crf 12 -pix_fmt yuv420p -g 10",
    "mpeg2.ts": "-c:v mpeg2video -q:v 2 -bf 2",
    "sound.ts": "-f lavfi -t 2 -i sine -c:v libx264 -crf 12 -pix_fmt yuv420p -g 10",
    "camcorder.m2ts": "-c:v libx264 -crf 12 -pix_fmt yuv420p -g 10",
}


class Stream:
    """A recording as a list of packets. `frames` has the indices of each frame's packets."""

    def __init__(self, path):
        data, timecode = path.read_bytes(), 4 * (path.suffix == ".m2ts")
        stride, video_pid = 188 + timecode, 0x1011 if timecode else 0x100
        self.path, self.frames = path, []
        self.packets = [data[start : start + stride] for start in range(0, len(data), stride)]
        for index, packet in enumerate(self.packets):
            flags_and_pid = int.from_bytes(packet[timecode + 1 : timecode + 3], "big")
            if flags_and_pid & 0x1FFF == video_pid:
                if flags_and_pid & 0x4000:
                    self.frames.append([])
                self.frames[-1].append(index)

    def with_packets(self, packets):
        self.path.write_bytes(b"".join(packets))
        return self.path

    def without(self, *lost):
        return self.with_packets(p for index, p in enumerate(self.packets) if index not in lost)


@pytest.fixture(params=FORMS)
def stream(request, encode):
    return Stream(encode(request.param, FORMS[request.param]))


def times_of(video):
    return [time_ms for time_ms, _ in video.timed_frames()]


def test_a_whole_recording_gives_no_warning(stream, caplog):
    assert times_of(edgeshot.Video(stream.path)) == list(range(0, 2000, 40))
    assert caplog.messages == []


def test_lost_packets_give_the_clean_answer_and_a_warning(model, stream, caplog):
    first, middle, last = stream.frames[0], stream.frames[25], stream.frames[-1]
    clean = model.predict(figure("wave", 1))
    for lost in ([first[-2]], middle[:1], middle[-1:], last[:1], [first[-2], *middle, last[0]]):
        caplog.clear()
        result = model.predict(stream.without(*lost))
        assert result.label == "wave"
        assert result.score == pytest.approx(clean.score, abs=0.12)
        assert caplog.messages == [
            f"{stream.path}: the video is damaged; using the frames that decode"
        ]


def test_a_garbled_packet_is_reported_once(stream, caplog):
    packets, index = stream.packets.copy(), stream.frames[25][0]
    packets[index] = bytes(len(packets[index]))
    video = edgeshot.Video(stream.with_packets(packets))
    for _ in range(2):
        times = times_of(video)
        assert len(times) >= 48
        assert times == sorted(set(times) & set(range(0, 2000, 40)))
    assert [record.name for record in caplog.records] == ["edgeshot"]


def test_a_packet_garbled_into_a_new_stream_is_only_damage(encode, caplog):
    stream = Stream(encode("a.ts", f"-vf loop=5:50 {FORMS['h264.ts']}"))  # longer than the probe
    packets, index = stream.packets.copy(), stream.frames[-15][0]
    packets[index] = packets[index][:2] + b"\x55" + packets[index][3:]
    assert len(times_of(edgeshot.Video(stream.with_packets(packets)))) >= 290
    assert len(caplog.records) == 1


@pytest.mark.parametrize("extra_bytes", [0, 1, 100, 187])
def test_a_recording_cut_inside_a_frame_is_only_damage(model, stream, extra_bytes, caplog):
    frame = max(stream.frames[20:], key=len)
    index = frame[len(frame) // 2]
    path = stream.with_packets([*stream.packets[:index], stream.packets[index][:extra_bytes]])
    result = model.predict(path)
    assert caplog.messages == [f"{path}: the video is damaged; using the frames that decode"]
    between_frames = model.predict(stream.with_packets(stream.packets[: frame[0]]))
    assert result.label == between_frames.label
    assert result.score == pytest.approx(between_frames.score, abs=0.15)


def test_a_recording_that_lost_its_only_keyframe_is_refused(encode):
    stream = Stream(encode("a.ts", "-c:v libx264 -pix_fmt yuv420p"))
    with pytest.raises(edgeshot.MediaError, match="damaged"):
        times_of(edgeshot.Video(stream.without(*stream.frames[0])))
