"""A model of actions says once that a source is too slow, and only when it is."""

import subprocess

import numpy as np
import pytest

import edgeshot
from edgeshot.actions.frame_rate import MIN_FPS, FrameRateCheck
from edgeshot.media.frame import Origin
from tests.support import MOVES, figure, need_program, stream_of, write_video

MOVING = [np.roll(figure("wave").frames[0], 20 * step, axis=1) for step in range(2)]


def warnings_in(caplog):
    return [message for message in caplog.messages if "frames a second" in message]


def fail_to_enroll(model, path):
    with pytest.raises(edgeshot.NoMotionError):
        model.enroll("wave", path)


@pytest.mark.parametrize("seconds", [1.5, 8])
@pytest.mark.parametrize(
    "use",
    [
        lambda model, path: model.predict(path),
        fail_to_enroll,
        lambda model, path: list(edgeshot.watch(model, path, crops=["0,0,1,1", "0,0,.9,1"])),
    ],
    ids=["predict", "enroll", "watch"],
)
def test_a_slow_file_is_named_once(model, use, seconds, tmp_path, caplog):
    path = write_video(tmp_path / "a.mkv", figure("wave", 1, seconds=seconds, fps=3).frames, fps=3)
    use(model, path)
    (warning,) = warnings_in(caplog)
    assert warning.startswith(f"{path}: it has only 3 frames a second")


def test_a_model_of_pictures_does_not_mind(picture_model, caplog):
    list(edgeshot.watch(picture_model, edgeshot.Clip(MOVING * 4, fps=1)))
    assert not warnings_in(caplog)


@pytest.mark.parametrize("dropping", ["mpdecimate", "mpdecimate=max=8"])
def test_a_file_without_its_still_frames_is_not_slow(model, dropping, tmp_path, caplog):
    whole = write_video(tmp_path / "a.mkv", stream_of(figure("wave", 1), figure("bend", 1)).frames)
    options = f"-vf {dropping} -vsync vfr -pix_fmt yuv420p".split()
    path = tmp_path / "b.mp4"
    subprocess.check_call([need_program("ffmpeg"), "-v", "error", "-i", whole, *options, path])
    assert np.diff([time_ms for time_ms, _ in edgeshot.Video(path).timed_frames()]).max() > 300
    model.predict(path)
    list(edgeshot.watch(model, path))
    assert not warnings_in(caplog)


@pytest.mark.parametrize(
    ("gaps_ms", "count"),
    [
        ([1000 // MIN_FPS + jitter for jitter in (15, 5, -20)] * 20, 0),
        (([66] * 9 + [900] * 3) * 5, 0),
        (([66] * 9 + [500] * 6) * 5, 1),
    ],
    ids=["at the floor", "hiccups", "slow at times"],
)
def test_only_more_than_a_moment_counts(gaps_ms, count, caplog):
    check, origin = FrameRateCheck(), Origin()
    for index, time_ms in enumerate(np.cumsum(gaps_ms).tolist()):
        check.add(MOVING[index % 2], time_ms, origin)
    check.end()
    assert len(warnings_in(caplog)) == count


@pytest.mark.parametrize("fps", [15, 16, 17, 18, 20])
def test_a_camera_of_which_every_other_frame_is_skipped_is_not_scored_as_slow(model, fps):
    strangers = [figure(move, seed, fps=fps) for move in ("run", "jack") for seed in (1, 2, 3)]
    assert [each.label for each in model.predict_many(strangers)] == [None] * len(strangers)
    known = model.predict_many(figure(move, 1, fps=fps) for move in MOVES)
    assert [each.label for each in known] == list(MOVES)
