"""Animated pictures are clips, and every file suits one kind of model."""

import os
from itertools import accumulate

import numpy as np
import pytest
from PIL import Image

import edgeshot
from edgeshot.media.photo import is_picture
from tests.support import figure, write_video

OPTIONS = {"a.webp": {"lossless": True}, "a.gif": {}, "a.png": {}, "a.avif": {"quality": 100}}


def write_animation(path, frames, duration=40, **options):
    first, *rest = map(Image.fromarray, frames)
    first.save(path, save_all=True, append_images=rest, duration=duration, **options)
    return path


@pytest.fixture(params=OPTIONS)
def animate(request, tmp_path):
    if "." + request.param.partition(".")[2] not in Image.registered_extensions():
        pytest.skip("this Pillow lacks the format")
    path, options = tmp_path / request.param, OPTIONS[request.param]
    return lambda frames, duration=40: write_animation(path, frames, duration, **options)


def times_of(path, **options):
    return [time_ms for time_ms, _ in edgeshot.Video(path, **options).timed_frames()]


def test_an_animation_gives_the_clean_answer(model, picture_model, animate):
    path = animate(figure("wave", 1).frames)
    result, clean = model.predict(path), model.predict(figure("wave", 1))
    assert result.label == "wave"
    assert result.score == pytest.approx(clean.score, abs=0.02)
    assert not is_picture(path)
    with pytest.raises(edgeshot.MediaError, match="model of actions"):
        picture_model.predict(path)


def test_each_frame_lasts_its_own_duration_unless_a_rate_is_given(animate):
    durations = [40, 120, 20, 500, 40]
    path = animate(figure("walk").frames[20:25], durations)
    assert times_of(path) == [0, *accumulate(durations[:-1])]
    assert times_of(path, fps=10) == [0, 100, 200, 300, 400]


@pytest.mark.parametrize(("name", "duration"), [("a.gif", 0), ("a.gif", 10), ("a.webp", 0)])
def test_a_frame_without_a_duration_lasts_a_tenth_of_a_second(name, duration, tmp_path):
    path = write_animation(tmp_path / name, figure("walk").frames[20:23], duration)
    assert times_of(path) == [0, 100, 200]


@pytest.mark.parametrize("percent", [30, 60, 95])
def test_a_cut_copy_is_refused(animate, percent):
    path = animate(figure("wave").frames[:6])
    os.truncate(path, path.stat().st_size * percent // 100)
    with pytest.raises(edgeshot.MediaError, match=r"cut|damaged"):
        times_of(path)


def test_frames_over_the_limit_are_refused(animate, monkeypatch):
    monkeypatch.setattr("edgeshot.media.animation.MAX_FRAME_PIXELS", 180 * 144 - 1)
    with pytest.raises(edgeshot.MediaError, match="over the limit"):
        times_of(animate(figure("wave").frames[:2]))


def test_one_frame_is_a_picture(picture_model, animate):
    path = animate(figure("wave").frames[:1])
    assert picture_model.predict(path).best in picture_model.labels
    with pytest.raises(edgeshot.MediaError, match="model of pictures"):
        times_of(path)


def test_a_video_of_one_frame_is_not_sent_to_a_model_of_pictures(tmp_path):
    with pytest.raises(edgeshot.MediaError, match="at least two frames"):
        times_of(write_video(tmp_path / "a.mkv", figure("wave").frames[:1]))


def test_the_cover_of_a_png_is_not_a_frame(tmp_path):
    frames = figure("walk").frames[20:24]
    path = write_animation(tmp_path / "a.png", frames, default_image=True)
    assert np.array_equal([frame for _, frame in edgeshot.Video(path).timed_frames()], frames[1:])
    assert is_picture(write_animation(path, frames[:2], default_image=True))


@pytest.mark.parametrize(("ink", "backdrop"), [(0, 255), (255, 0)])
def test_transparency_lies_on_one_backdrop_throughout(ink, backdrop, tmp_path):
    frames = np.zeros((3, 16, 16, 4), np.uint8)
    frames[0, :4] = frames[2, 4:8] = ink, ink, ink, 255
    path = write_animation(tmp_path / "a.webp", frames, lossless=True)
    found = [frame for _, frame in edgeshot.Video(path).timed_frames()]
    assert np.array_equal(found, np.where(frames[..., 3], ink, backdrop))
