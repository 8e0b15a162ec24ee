"""Videos as people bring them. ffmpeg writes each kind from one clean file."""

import os
import struct

import numpy as np
import pytest
from PIL import ExifTags, Image

import edgeshot
from tests.support import figure, need_data, write_video

H264 = "-c:v libx264 -preset ultrafast -crf 16 -pix_fmt yuv420p"
MJPEG = "-c:v mjpeg -q:v 3 -pix_fmt yuvj420p"


def frames_of(path, **options):
    return np.array([frame for _, frame in edgeshot.Video(path, **options).timed_frames()])


def test_a_file_and_a_clip_of_the_same_colours_agree(tmp_path):
    frames = np.random.default_rng(0).integers(0, 256, (4, 18, 22, 3), np.uint8)
    video = edgeshot.Video(write_video(tmp_path / "a.mkv", frames, fps=30))
    pairs = zip(video.timed_frames(), edgeshot.Clip(frames, fps=30).timed_frames(), strict=True)
    for (file_ms, file_frame), (clip_ms, clip_frame) in pairs:
        assert file_ms == clip_ms
        assert np.array_equal(file_frame, clip_frame)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("variable_rate.mp4", f"{H264} -vf select=lt(n\\,25)+not(mod(n\\,2)) -vsync vfr"),
        ("repeated_frames.mp4", f"{H264} -vf fps=12.5,fps=50"),
        ("anamorphic.mp4", f"{H264} -vf scale=120:144"),
        ("late_start.ts", f"{H264} -output_ts_offset 3600"),
        ("interlaced.ts", f"{H264} -flags +ildct+ilme -vf tinterlace=interleave_top"),
        ("latin_1_title.avi", f"{MJPEG} -metadata title=caf\udce9 -metadata:s:v title=\udce9"),
        ("ten_bit.mkv", "-c:v ffv1 -pix_fmt yuv420p10le"),
        ("longer_sound.mkv", f"-f lavfi -t 4 -i anullsrc {H264}"),
        ("streamed.avi", f"{MJPEG} -f avi pipe:"),
        ("streamed.mkv", f"{H264} -f matroska pipe:"),
        ("bottom_up.avi", "-c:v rawvideo -pix_fmt bgr24 -flipped_raw_rgb 1 -vf vflip"),
    ],
)
def test_an_ordinary_form_gives_the_clean_answer(model, encode, name, options):
    result, clean = model.predict(encode(name, options)), model.predict(figure("wave", 1))
    assert result.best == "wave"
    assert result.score == pytest.approx(clean.score, abs=0.12)


def display_matrix(a, b, c, d):
    """As an MP4 stores it: 16.16 fixed point, and 2.30 in the last column."""
    return struct.pack(">9i", a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30)


@pytest.mark.parametrize(
    ("stored_as", "matrix"),
    [
        ("null", (1, 0, 0, 1)),
        ("hflip", (-1, 0, 0, 1)),
        ("vflip", (1, 0, 0, -1)),
        ("hflip,vflip", (-1, 0, 0, -1)),
        ("transpose=cclock", (0, 1, -1, 0)),
        ("transpose=clock", (0, -1, 1, 0)),
        ("transpose=cclock_flip", (0, 1, 1, 0)),
        ("transpose=clock_flip", (0, -1, -1, 0)),
    ],
)
def test_the_whole_display_matrix_is_obeyed(encode, videos, stored_as, matrix):
    path = encode("a.mp4", f"{H264} -vf {stored_as}", videos / "walk" / "1.mkv")
    before, box, track = path.read_bytes().rpartition(b"tkhd")
    track = track.replace(display_matrix(1, 0, 0, 1), display_matrix(*matrix), 1)
    path.write_bytes(before + box + track)
    assert np.abs(frames_of(path).astype(int) - figure("walk", 1).frames).mean() < 2


def test_the_exif_rotation_of_mjpeg_is_obeyed(tmp_path):
    upright, exif = figure("wave").frames[0], Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(upright)).save(tmp_path / "a.jpg", exif=exif, quality=95)
    (tmp_path / "a.mjpeg").write_bytes((tmp_path / "a.jpg").read_bytes() * 3)
    assert np.abs(frames_of(tmp_path / "a.mjpeg", fps=25).astype(int) - upright).mean() < 2


@pytest.mark.parametrize(
    ("name", "options", "given"),
    [
        ("bare.h264", f"{H264} -bf 0", {}),
        ("bare.mjpeg", MJPEG, {}),
        ("bare.yuv", "-pix_fmt yuv420p", {"size": (180, 144)}),
    ],
)
def test_a_raw_stream_asks_for_its_rate(model, encode, name, options, given):
    path = encode(name, options)
    with pytest.raises(edgeshot.MediaError, match="--fps"):
        model.predict(path)
    assert model.predict(edgeshot.Video(path, fps=25, **given)).best == "wave"


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", H264), ("b.mp4", f"{H264} -movflags +faststart"), ("c.mkv", H264), ("d.avi", MJPEG)],
)
def test_a_cut_copy_is_refused(encode, name, options):
    path = encode(name, options)
    os.truncate(path, path.stat().st_size * 6 // 10)
    with pytest.raises(edgeshot.MediaError, match=f"{name}: .*(cut|damaged)"):
        frames_of(path)


@pytest.mark.parametrize("content", [b"", b"<html>401</html>"])
def test_what_is_no_video_is_refused(tmp_path, content):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(edgeshot.MediaError, match=r"a\.mp4"):
        frames_of(tmp_path / "a.mp4")


def test_a_playlist_does_not_open_other_files(encode, tmp_path):
    encode("part.ts", H264)
    (tmp_path / "list.ffconcat").write_text("ffconcat version 1.0\nfile part.ts\n")
    with pytest.raises(edgeshot.MediaError):
        frames_of(tmp_path / "list.ffconcat")


@pytest.mark.parametrize("name", ["cam1:door.mkv", "50%done.mkv", "手 (1).MKV", "caf\udce9.mkv"])
def test_any_name_will_do(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "a", figure("wave").frames[:3]).rename(name)
    assert len(frames_of(name)) == 3


def test_weizmann_as_first_published():
    for path in need_data("weizmann-uncompressed").glob("*.avi"):
        frames = frames_of(path)
        copy = frames_of(need_data("weizmann") / path.stem.split("_")[1] / path.name)
        assert np.abs(frames[0].astype(int) - copy[0]).mean() < 8


def test_a_given_rate_retimes_a_file_that_has_its_own(videos):
    timed = edgeshot.Video(videos / "wave" / "1.mkv", fps=5).timed_frames()
    assert [time_ms for time_ms, _ in timed][:3] == [0, 200, 400]


def test_slow_motion_at_its_true_rate_gives_the_clean_answer(model, tmp_path):
    slowed = write_video(tmp_path / "a.mkv", figure("wave", 1).frames, fps=5)
    assert model.predict(edgeshot.Video(slowed, fps=25)) == model.predict(figure("wave", 1))


@pytest.mark.parametrize("fps", [10, 25, 60])
def test_the_frames_dropped_before_conversion_are_those_that_the_core_skips(model, fps):
    class EveryFrame(edgeshot.Clip):
        def timed_frames(self, gap_ms=0):
            return super().timed_frames()

    clip = figure("wave", 1, fps=fps)
    assert len(list(clip.timed_frames(64))) == {10: 20, 25: 25, 60: 30}[fps]
    assert model.predict(clip) == model.predict(EveryFrame(clip.frames, fps))
