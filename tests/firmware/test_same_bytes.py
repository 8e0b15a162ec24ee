"""C and numba agree, bit for bit."""

import copy
from collections import deque
from itertools import islice
from types import SimpleNamespace
from unittest.mock import patch

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edgeshot
from benchmarks import troubles
from benchmarks.data import weizmann
from edgeshot import ActionRecognizer, Clip, from_blob, to_blob
from edgeshot.actions import teaching
from edgeshot.actions.feed import Sender
from edgeshot.actions.recipe import Recipe
from edgeshot.firmware.actions.blob import words_of
from edgeshot.firmware.blob import HEAD, head_of
from edgeshot.firmware.device import CameraFrame, Format, Status
from edgeshot.media.picture import at_most
from tests.firmware.host import device_of
from tests.support import figure, need_data, stream_of

HOSTILE = '"); */ \\ ??/ %s\n手\0' + "x" * 100
VIEWS = [
    {"movers": 0, "scales": 2, "cells": 301},
    {"movers": 0, "cells": 500, "passes": 0},
    {"movers": 3, "window": 15, "cells": 1001, "lookback": 0},
    {"movers": 2, "window": 15, "cells": 1001, "lookback": 5003},
    {"movers": 3, "window": 33, "cells": 1001, "products_per_second": 13_000_001, "windows": 1},
]


def feed(device, clip):
    deque((device.push(frame, time_ms) for time_ms, frame in clip.timed_frames()), maxlen=0)


def as_sent(model, clip):
    """The clip at the size that the model's board would have its camera send."""
    return Clip(np.array([at_most(f, model.recipe.frame_pixels) for f in clip.frames]), clip.fps)


def enroll(device, label, clip):
    device.begin_enrolling()
    feed(device, clip)
    device.end_enrolling(label)


def predict(device, labels, clip):
    device.call("begin_clip")
    feed(device, clip)
    return device.end_clip(labels)


def assert_same_model(device, model):
    """Their blobs differ only in the states that they name, and the chip's count of its own."""
    blobs = device.save(), to_blob(model)
    on_chip, here = (blob[HEAD.itemsize + 4 * head_of(blob).ancestors : -4] for blob in blobs)
    recipe = 4 * len(words_of(model.recipe))
    assert on_chip[: -recipe - 4] + on_chip[-recipe:] == here
    assert len({head_of(blob)._replace(size=0, ancestors=0) for blob in blobs}) == 1


def assert_same_events(device, model, clip, start_ms=0):
    watcher, count = model.watcher(), 0
    device.call("begin_watching")
    for time_ms, frame in clip.timed_frames():
        events = watcher.push(frame, start_ms + time_ms)
        device.push(frame, start_ms + time_ms)
        changes = zip(("end", "start"), device.events(), strict=True)
        assert [(k, model.labels[c]) for k, c in changes if c >= 0] == [
            (e.event, e.label) for e in events
        ]
        assert device.scores() == list(watcher.scores.values())
        for event in events if model.recipe.movers and not model.crop else ():
            mover, box = device.machine.mover(f"{event.event}ed")
            assert (mover, box) == (event.mover, pytest.approx(event.box, abs=2e-4))
        count += len(events)
    return count


@pytest.mark.parametrize("options", [{}, {"budget": "stm32f411", "capacity": 10}], ids=str)
def test_all_of_weizmann(options, tmp_path):
    need_data("weizmann")
    model = ActionRecognizer(**options)
    clips = {label: [as_sent(model, clip) for clip in each] for label, each in weizmann().items()}
    device = device_of(model, tmp_path)
    for person in range(9):  # every clip is enrolled and, a person later, recognised
        for label in clips:
            if model.labels:
                clip = clips[label][person]
                assert predict(device, model.labels, clip) == model.predict(clip)
        for label in clips:
            if options and person:
                assert device.call("forget", 0) == 0
                model.forget(label)
            enroll(device, label, clips[label][person])
            model.enroll(label, clips[label][person])
        assert_same_model(device, model)
    assert assert_same_events(device, model, stream_of(*(each[0] for each in clips.values()))) >= 16


TROUBLES = {
    "crowded": lambda frames, _: frames,
    "shaken": lambda frames, _: troubles.shaken(frames),
    "rainy": troubles.rain,
    "dim": troubles.dim,
    "moth": lambda frames, random: troubles.moth(frames[0], random, 100),
}


@pytest.mark.parametrize("board", [None, "esp32"])
def test_many_movers_under_troubles_and_at_slow_rates(board, tmp_path):
    need_data("weizmann")
    scene = islice(edgeshot.Video(need_data("ordinary") / "campus.mp4").timed_frames(), 100)
    frames, random = np.array([frame for _, frame in scene]), np.random.default_rng(0)
    model = ActionRecognizer(budget=board)
    model.enroll_many({label: clips[:1] for label, clips in weizmann().items()})
    device, events = device_of(model, tmp_path, by_rows=True), 0
    clips = [edgeshot.Clip(alter(frames, random), 10) for alter in TROUBLES.values()]
    clips.append(stream_of(weizmann()["bend"][0]))  # a chip seldom labels those who never pause
    for clip in [*clips, edgeshot.Clip(frames[::2], 5), edgeshot.Clip(frames[::3], 3)]:
        clip = as_sent(model, clip)
        assert predict(device, model.labels, clip) == model.predict(clip)
        events += assert_same_events(device, model, clip)
    assert events >= (2 if board else 6)


@pytest.fixture(scope="module", params=VIEWS, ids=str)
def odd(request, tmp_path_factory):
    sizes = {"atoms": 192, "probes": 3, "sample": 301, "bins": 33, "training_patches": 61}
    recipe = Recipe(reach=3, **sizes, **request.param)
    model = ActionRecognizer(recipe=recipe, capacity=5, seed=7, crop=(0.1, 0.05, 0.85, 0.9))
    model.enroll(HOSTILE, figure("walk"), one_way=True)
    model.ignore(figure("run"))
    return model, device_of(model, tmp_path_factory.mktemp("odd"), by_rows=True)


@settings(max_examples=25)
@given(st.integers(0, 2**32 - 1), st.integers(20, 130), st.integers(30, 70), st.floats(2, 70))
def test_random_footage(odd, seed, width, height, fps):
    model, device = copy.deepcopy(odd[0]), odd[1]
    device.call("init")
    random = np.random.default_rng(seed)
    clips = []
    for _ in range(2):
        frames = np.tile(random.integers(0, 256, (height, width), np.uint8), (30, 1, 1))
        block, speed = random.integers(0, 256, (height // 2, width // 3)), random.integers(1, 4)
        for index, frame in enumerate(frames):
            left = speed * index % (width - block.shape[1])
            frame[4 : 4 + len(block), left : left + block.shape[1]] = block
        clips.append(edgeshot.Clip(frames, fps))
    for label, clip in zip("ab", clips, strict=True):
        if model.predict(clip).best:
            with patch.object(teaching, "MIN_WALK_MS", np.inf):  # a chip trims no walk
                model.enroll(label, clip)
            enroll(device, label, clip)
        assert predict(device, model.labels, clip) == model.predict(clip)
    assert_same_model(device, model)
    assert_same_events(device, model, clips[1], start_ms=2**32 - 300)  # the chip's clock wraps
    model.forget(HOSTILE)
    device.call("forget", 0)
    assert_same_model(device, model)


def test_a_blob_goes_both_ways_and_damage_changes_nothing(odd):
    model, device = odd
    device.call("init")
    enroll(device, "gruß", figure("wave"))
    blob = device.save()
    taught = from_blob(model, blob + b"\xff" * 99)
    assert (taught.labels, taught.crop) == ([HOSTILE, "gruß"], model.crop)
    assert taught.predict(figure("wave")).best == "gruß"

    device.call("init")
    for at in (0, 5, 9, 13, 500, len(blob) - 7, len(blob) - 1):
        damaged = blob[:at] + bytes([blob[at] ^ 1]) + blob[at + 1 :]
        for restore in (device.restore, lambda blob: from_blob(model, blob)):
            with pytest.raises(edgeshot.ModelFileError):
                restore(damaged)
    assert_same_model(device, model)
    device.restore(to_blob(taught))
    assert_same_model(device, taught)
    with pytest.raises(edgeshot.ModelFileError, match="another model"):
        from_blob(ActionRecognizer(), blob)


def test_the_chip_refuses_what_it_cannot_do(odd):
    model, device = odd
    device.call("init")
    with pytest.raises(edgeshot.InputError, match="out of order"):
        device.end_enrolling("a")
    with pytest.raises(edgeshot.NoMotionError):
        enroll(device, "a", edgeshot.Clip(np.zeros((9, 20, 20), np.uint8)))
    with pytest.raises(edgeshot.InputError, match="21 bytes"):
        enroll(device, "x" * 22, figure("wave"))
    with pytest.raises(edgeshot.InputError, match="megapixels"):
        device.push(np.zeros((4, 16385), np.uint8), 0)
    assert_same_model(device, model)
    for _ in range(3):
        enroll(device, "x" * 21, figure("wave"))
    with pytest.raises(edgeshot.ModelFullError):
        device.begin_enrolling()


def test_a_build_that_only_recognises(model, tmp_path):
    device = device_of(model, tmp_path, recognise_only=True)
    assert predict(device, model.labels, figure("bend", 1)) == model.predict(figure("bend", 1))
    assert assert_same_events(device, model, stream_of(figure("wave", 1))) == 2


def test_colour_and_a_stride_give_what_grey_does(odd):
    model, device = odd
    device.call("init")
    clip = figure("walk", 1)
    tinted = [
        cv2.cvtColor(np.dstack([f, 255 - f // 3, f // 2]), cv2.COLOR_RGB2BGR565)
        for f in clip.frames
    ]
    words = np.array(tinted).view("<u2")[..., 0]
    red, green, blue = words >> 11, words >> 5 & 63, words & 31
    rgb = np.stack(
        [red << 3 | red >> 2, green << 2 | green >> 4, blue << 3 | blue >> 2], axis=-1
    ).astype(np.uint8)
    greys = np.array([cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in rgb])
    formats = {
        Format.RGB565: words,
        Format.RGB565_BIG_ENDIAN: words.astype(">u2"),
        Format.YUYV: np.stack([greys, clip.frames], axis=-1),
        Format.RGB888: rgb,
        Format.GREY: greys,
    }
    for kind, frames in formats.items():
        device.by_rows = kind % 2
        device.call("begin_clip")
        for index, frame in enumerate(frames):
            rows = np.pad(frame.view(np.uint8).reshape(len(frame), -1), ((0, 0), (0, 5)))
            device.push(CameraFrame(rows, greys.shape[2], kind), 40 * index)
        assert device.end_clip(model.labels) == model.predict(edgeshot.Clip(greys, 25))
    device.by_rows = True


def test_removing_the_last_example_and_teaching_background(odd):
    model, device = copy.deepcopy(odd[0]), odd[1]
    device.call("init")
    for label in ("a", "a"):
        enroll(device, label, figure("wave"))
        model.enroll(label, figure("wave"))
    assert device.call("begin_background") == 0
    feed(device, figure("jack"))
    device.end_background()
    assert [each.label for each in from_blob(model, device.save()).examples()][-1] is None
    assert predict(device, model.labels, figure("jack")).label is None
    assert device.call("remove_last") == 0
    while model.examples():
        taught = from_blob(odd[0], device.save()).snapshot("be tested").core.arena["learnt"]
        assert taught.tobytes() == model.snapshot("be tested").core.arena["learnt"].tobytes()
        assert device.call("remove_last") == 0
        model.remove(model.examples()[-1].id)
        assert device.call("class_count") == len(model.labels)
    assert device.call("remove_last") == Status.BAD_ORDER


def test_slices_learn_the_same_while_it_goes_on_watching(odd):
    model, device = copy.deepcopy(odd[0]), odd[1]
    device.call("init")
    device.begin_enrolling()
    feed(device, figure("wave"))
    device.stop_enrolling("wave")
    frames = iter(stream_of(*[figure("bend")] * 3).timed_frames())
    while device.call("learn_slice"):
        assert device.call("begin_enrolling") == device.call("remove_last") == Status.BUSY
        time_ms, frame = next(frames)
        device.push(frame, time_ms)
    model.enroll("wave", figure("wave"))
    assert_same_model(device, model)


@pytest.mark.parametrize("board", ["nrf52840", "stm32h743"])
def test_an_export_that_is_fitted_to_a_board_leads_back_to_its_model(model, board, tmp_path):
    device, fitted = device_of(model, tmp_path, board=board), model.fitted(board)
    send = Sender.to(fitted.snapshot("be tested").core, None)
    wave, jack = (
        edgeshot.Clip([f for _, f in send.frames(figure(m, 1))], 25) for m in ("wave", "jack")
    )
    assert predict(device, model.labels, wave) == fitted.predict(wave)
    enroll(device, "jack", jack)
    model.enroll("run", figure("run"))
    both = from_blob(model, device.save())
    assert both.labels == ["walk", "wave", "bend", "jack", "run"]
    assert [both.predict(figure(move, 2)).best for move in ("jack", "run")] == ["jack", "run"]
    device.restore(to_blob(model, board))
    assert device.call("class_count") == 4


@pytest.mark.parametrize("size", [(60, 48), (360, 120), (640, 512)])
def test_a_movers_box_stays_put_when_the_resolution_changes(model, tmp_path, size):
    frames = np.pad(figure("wave", 1, seconds=3).frames, ((0, 0), (144, 0), (180, 0)), "edge")
    frames = frames[:-1]  # so that the change comes in a frame that Python does not pass over
    frames = [*frames, *(cv2.resize(frames[-1], size, interpolation=cv2.INTER_AREA),) * 40]
    clip = SimpleNamespace(timed_frames=lambda: ((40 * i, f) for i, f in enumerate(frames)))
    watcher = model.watcher()
    start, end = (
        e.box for time_ms, frame in clip.timed_frames() for e in watcher.push(frame, time_ms)
    )
    assert min(end[2:]) > 0
    assert end == pytest.approx(start, abs=0.2)
    assert assert_same_events(device_of(model, tmp_path), model, clip) == 2
