"""A meter's count survives a restart, for each camera, whatever the disk and the clock do."""

import errno
import os
import threading
import time

import pytest

import edgeshot
from edgeshot.live import last_reading, service
from edgeshot.live.last_reading import Camera
from edgeshot.live.sources.address import Address
from edgeshot.live.sources.camera import SourceUpdate
from edgeshot.live.watching import Monitor
from edgeshot.media.frame import ArrayFrame, Origin
from edgeshot.synthetic.meters import drums, marks
from tests.support import write_video


@pytest.fixture
def path(tmp_path):
    edgeshot.MeterReader(drums(204_171), marks(6), 6, 2, unit="kWh").save(tmp_path / "m")
    return tmp_path / "m"


def watched(path, *counts):
    clip = edgeshot.Clip([drums(count) for count in counts for _ in range(2)], fps=1)
    return [(event.value, event.total) for event in edgeshot.watch(path, clip)]


def test_it_survives_a_restart_and_a_damaged_file_does_no_harm(path):
    assert watched(path, 204_171, 204_172) == [(2041.71, 2041.71), (2041.72, 2041.72)]
    assert watched(path, 104_172, 204_173) == [(2041.73, 2041.73)]
    for damage in (b"\xff", b"204173\n", b'{"recorded": {"at": 1, "ledger": 5}}'):
        last_reading.path_beside(path).write_bytes(damage)
        assert watched(path, 104_172) == [(1041.72, 1041.72)]


@pytest.mark.parametrize("change", ["marked", "typed", "made anew"])
def test_the_user_settles_the_count_and_the_total_goes_on(path, change):
    watched(path, 304_171)
    if change == "made anew":
        path.unlink()
    with edgeshot.editing(path, lambda: edgeshot.MeterReader(drums(1), marks(6), 6, 2)) as model:
        if change == "marked":
            model.mark(drums(204_171), marks(6))
        elif change == "typed":
            model.enroll("000012", drums(12))
    assert watched(path, 12, 14) == [(0.12, 3041.71), (0.14, 3041.73)]


def test_two_cameras_on_one_model_keep_their_own_counts(path, tmp_path):
    counts, given = {"gas": 104_171, "water": 304_171}, []
    for name, count in counts.items():
        write_video(tmp_path / name, [drums(count)], fps=1)
    jobs = [service.Job(name, path, Address(str(tmp_path / name))) for name in counts]
    for _ in range(2):
        service.run_all(jobs, threading.Event(), lambda name, e: given.append((name, int(e.label))))
    assert sorted(given) == sorted([*counts.items()] * 2)


def test_a_camera_with_no_name_is_known_by_its_source_and_not_its_password(tmp_path):
    sources = ["rtsp://me:a@nvr/1", "rtsp://me:a@nvr/2", "0", str(tmp_path), "old.mkv"]
    keys = [Camera.of(None, Address(each)) for each in sources]
    assert len(set(keys)) == len(keys)
    assert Camera.of(None, Address("rtsp://me:b@nvr/1")) == keys[0]


@pytest.mark.parametrize("trouble", ["a full disk", "the clock goes back", "the clock leaps"])
def test_it_is_still_saved_after_a_trouble(path, monkeypatch, caplog, trouble):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def show(count):
        return monitor.process(SourceUpdate(1000 * count, ArrayFrame(drums(count), Origin())))

    monitor, now = Monitor(path, camera=Camera("recorded")), time.time
    monkeypatch.setattr(last_reading, "RETRY_SECONDS", 0)
    show(204_171)
    with monkeypatch.context() as patch:
        if trouble == "a full disk":
            patch.setattr(os, "fsync", full)
        else:
            patch.setattr(time, "time", lambda: now() + (-1e8 if "back" in trouble else 1e8))
        assert all(map(show, (204_175, 204_179)))
    monitor.process(SourceUpdate(204_180_000))
    assert caplog.text.count("will not survive") == (trouble == "a full disk")
    assert watched(path, 204_175, 204_183) == [(2041.83, 2041.83)]


def test_a_typed_reading_does_not_wait_for_the_next_photo(path, monkeypatch):
    monkeypatch.setattr("edgeshot.live.watching.RELOAD_CHECK_SECONDS", 0)
    monitor, origin = Monitor(path), Origin(is_stills=True)
    shown = [SourceUpdate(0, ArrayFrame(drums(count), origin)) for count in (904_171, 12)]
    assert [len(monitor.process(update)) for update in shown] == [1, 0]
    with edgeshot.editing(path) as model:
        model.enroll("0.12", drums(12))
    assert [event.value for event in monitor.process(SourceUpdate(100))] == [0.12]


def test_footage_that_is_watched_again_gives_the_same_readings(path, tmp_path):
    write_video(tmp_path / "old.mkv", [drums(204_171 + n // 2) for n in range(8)], fps=1)
    first, again = (list(edgeshot.watch(path, tmp_path / "old.mkv")) for _ in range(2))
    assert (len(first), again) == (4, first)


def test_old_footage_leaves_the_count_of_the_camera_of_that_name_alone(path, tmp_path):
    def given(source, count):
        monitor = Monitor(path, camera=Camera.of("water", Address(source)))
        update = SourceUpdate(0, ArrayFrame(drums(count), Origin()))
        return [(event.value, event.total) for event in monitor.process(update)]

    (tmp_path / "old.mkv").touch()
    assert given("rtsp://camera", 205_000) == [(2050, 2050)]
    assert given(str(tmp_path / "old.mkv"), 204_171) == [(2041.71, 2041.71)]
    assert given("rtsp://camera", 205_001) == [(2050.01, 2050.01)]
