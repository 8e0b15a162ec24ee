"""Which pixels a model is given, and which frames are converted for it."""

import av
import numpy as np
import pytest

import edgeshot
from edgeshot.actions.core import Core
from edgeshot.actions.watcher import WARM_UP_SIDE
from edgeshot.media.crop import Crop
from edgeshot.media.decoded_frame import DecodedFrame
from edgeshot.media.frame import ArrayFrame, Origin
from tests.media.test_video import display_matrix
from tests.support import figure, stream_of

H264 = "-c:v libx264 -preset ultrafast -crf 16"
CROP = Crop(0.1, 0.2, 0.7, 0.6)


def first_frame(path):
    return next(edgeshot.Video(path).lazy_frames())[1]


def forbid_rgb(monkeypatch):
    monkeypatch.setattr(DecodedFrame, "_stored_rgb", lambda frame: pytest.fail("made RGB"))


@pytest.fixture
def pushed(monkeypatch):
    """The time and pixels of each frame that a core is given."""
    frames, push = [], Core.push

    def noting(core, frame, time_ms):
        frames.extend([(time_ms, frame)] if frame.size > 1 else [])
        push(core, frame, time_ms)

    monkeypatch.setattr(Core, "push", noting)
    return frames


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("plain.mp4", f"{H264} -pix_fmt yuv420p"),
        ("anamorphic.mp4", f"{H264} -pix_fmt yuv420p -vf scale=120:144"),
        ("full_range.avi", "-c:v mjpeg -q:v 3 -pix_fmt yuvj422p"),
        ("tagged.mkv", "-c:v ffv1 -vf scale=out_range=pc -color_range pc -pix_fmt yuv420p"),
        ("odd.mkv", "-c:v ffv1 -vf crop=177:141 -pix_fmt yuv444p"),
        ("packed.avi", "-c:v rawvideo -pix_fmt yuyv422"),
        ("swapped.avi", "-c:v rawvideo -pix_fmt uyvy422"),
        ("two_planes.nut", "-c:v rawvideo -pix_fmt nv12"),
    ],
)
def test_luma_is_the_grey_of_rgb_without_making_it(encode, monkeypatch, name, options):
    frame = first_frame(encode(name, options))
    grey = frame.grey().astype(int)
    forbid_rgb(monkeypatch)
    for crop in (None, CROP):
        luma = frame.luma(crop)
        assert luma.flags.c_contiguous
        assert luma.flags.writeable
        assert np.abs(luma - (crop.of(grey) if crop else grey)).max() <= 3


@pytest.mark.parametrize("form", ["yuv420p10le", "bgr0", "gray"])
def test_other_formats_go_by_way_of_rgb(encode, form):
    frame = first_frame(encode("a.mkv", f"-c:v ffv1 -pix_fmt {form}"))
    assert np.array_equal(frame.luma(None), frame.grey())


def test_luma_is_upright_before_it_is_cropped(encode):
    path = encode("a.mp4", f"{H264} -pix_fmt yuv420p")
    before, box, track = path.read_bytes().rpartition(b"tkhd")
    track = track.replace(display_matrix(1, 0, 0, 1), display_matrix(0, 1, -1, 0), 1)
    path.write_bytes(before + box + track)
    frame = first_frame(path)
    assert frame.luma(None).shape == (180, 144)
    assert np.abs(frame.luma(CROP) - CROP.of(frame.grey()).astype(int)).max() <= 3


@pytest.mark.parametrize(
    ("shape", "crop", "left"),
    [
        ((480, 640), None, (480, 640)),
        ((720, 1280), None, (360, 640)),
        ((1081, 1921), None, (270, 480)),
        ((2160, 3840), None, (270, 480)),
        ((1080, 1920), Crop(0, 0, 0.5, 1), (540, 480)),
        ((1080, 1920), Crop(0, 0, 0.25, 0.5), (540, 480)),
    ],
)
def test_files_and_arrays_are_halved_alike(shape, crop, left):
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    stored = av.VideoFrame.from_ndarray(np.stack([pixels] * 3), "yuvj444p")
    luma = DecodedFrame(stored, None, Origin()).luma(crop)
    assert luma.shape == left
    assert np.array_equal(luma, ArrayFrame(pixels, Origin()).luma(crop))


@pytest.mark.parametrize("luma", [False, True])
def test_enroll_predict_and_watch_get_the_same_pixels(model, encode, monkeypatch, pushed, luma):
    path, model.crop = encode("a.mp4", f"{H264} -pix_fmt yuv420p"), CROP
    frames = edgeshot.Video(path).lazy_frames(Core.GAP_MS)
    expected = {ms: each.luma(CROP) if luma else CROP.of(each.grey()) for ms, each in frames}
    monkeypatch.setattr(Core, "takes_luma", luma)
    if luma:
        forbid_rgb(monkeypatch)
    for use in (
        lambda: model.enroll("wave", path),
        lambda: model.predict(path),
        lambda: list(edgeshot.watch(model, path)),
    ):
        pushed.clear()
        use()
        given = {ms: pixels for ms, pixels in pushed if len(pixels) != WARM_UP_SIDE}
        assert all(np.array_equal(given[ms], pixels) for ms, pixels in expected.items())
        assert len({id(pixels) for pixels in given.values()}) == len(expected)


@pytest.mark.parametrize("fps", [25, 30, 60])
def test_leaving_frames_unconverted_changes_no_event(model, monkeypatch, fps):
    clip = stream_of(figure("wave", 1, fps=fps), figure("bend", 1, fps=fps))
    events = list(edgeshot.watch(model, clip))
    monkeypatch.setattr(Core, "GAP_MS", 0)
    assert events
    assert events == list(edgeshot.watch(model, clip))
