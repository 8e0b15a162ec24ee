"""A drop folder gives every new picture, in order, and no old one."""

import os
import time
from itertools import islice

import numpy as np
import pytest
from PIL import Image

import edgeshot
from edgeshot.live.sources import drop_folder, folder_changes
from edgeshot.live.sources.address import Address
from edgeshot.live.sources.camera import Camera
from edgeshot.live.sources.recording import as_jpeg
from edgeshot.live.watching import Monitor
from edgeshot.synthetic.marks import draw
from tests.live.conftest import PATIENCE
from tests.support import python

RING = as_jpeg(draw("ring", 1), 640, 90)
QUIET_UPDATES = 6  # over half a second, in which nothing more may come


def drop(path, level, written=None):
    """A BMP, so that all have one size. Its grey level tells it from the others."""
    Image.new("L", (8, 8), level).save(path, "BMP")
    if written is not None:
        os.utime(path, (written, written))


class Inbox:
    def __init__(self, folder, **settings):
        self.updates = iter(Camera(Address(str(folder), **settings)))

    def frames(self, count):
        deadline = time.monotonic() + PATIENCE
        while count:
            assert time.monotonic() < deadline
            if (update := next(self.updates)).frame:
                count -= 1
                yield update

    def levels(self, count):
        return [int(update.frame.shown().flat[0]) for update in self.frames(count)]

    def is_quiet(self):
        return not any(each.frame or each.loss for each in islice(self.updates, QUIET_UPDATES))


def test_each_new_picture_comes_once_it_is_whole(tmp_path):
    (tmp_path / "old.jpg").write_bytes(RING)
    inbox = Inbox(tmp_path)
    (tmp_path / "day").mkdir()
    for start in (RING[:999], RING[:999].ljust(len(RING), b"\0")):  # a share sets the size first
        (tmp_path / "day" / "new.jpg").write_bytes(start)
        assert inbox.is_quiet()
    for name in ("day/new.jpg", "old.jpg", "notes.txt"):
        (tmp_path / name).write_bytes(RING)
    assert len(inbox.levels(2)) == 2
    for old, new in (("day", ".away"), (".away", "day"), ("day", "archive")):
        (tmp_path / old).rename(tmp_path / new)
        (tmp_path / "old.jpg").chmod(0o600)
        assert inbox.is_quiet()


@pytest.mark.parametrize("written", [None, 86_400, 4e9], ids=["now", "behind", "ahead"])
def test_a_burst_comes_whole_whatever_the_cameras_clock_or_every_says(tmp_path, written):
    (folder := tmp_path / "192.168.1.20").mkdir()
    inbox = Inbox(folder, every=600)
    for level in range(200):
        drop(folder / f"{level}.bmp", level, written)
    assert inbox.levels(200) == list(range(200))
    assert inbox.is_quiet()


def test_a_watcher_sees_every_picture_of_a_burst(tmp_path, picture_model):
    inbox, monitor, marks = Inbox(tmp_path), Monitor(picture_model), ["ring", "tick"] * 20
    for index, mark in enumerate(marks):
        (tmp_path / f"{index}.jpg").write_bytes(as_jpeg(draw(mark, 1), 640, 90))
    events = [event for update in inbox.frames(len(marks)) for event in monitor.process(update)]
    assert [event.label for event in events if event.event == "start"] == marks


def test_one_name_that_is_written_again_even_with_the_same_time_and_size(tmp_path):
    drop(tmp_path / "latest.bmp", 0, written=0)
    inbox = Inbox(tmp_path)
    for level in range(1, 6):
        time.sleep(0.02)
        drop(tmp_path / "latest.bmp", level, written=0)
        assert inbox.levels(1) == [level]


def test_a_look_does_not_check_every_old_picture(tmp_path, monkeypatch):
    for index in range(3000):
        (tmp_path / f"{index}.bmp").touch()
    changes, checked, of = folder_changes.FolderChanges(str(tmp_path)), [], os.stat
    drop(tmp_path / "new.bmp", 1)
    drop(tmp_path / "1500.bmp", 2)
    with monkeypatch.context() as patch:
        patch.setattr(folder_changes, "SWEEP_SECONDS", 0)
        patch.setattr(os, "stat", lambda path: checked.append(path) or of(path))
        assert [each.path for each in changes.look([])] == [str(tmp_path / "new.bmp")]
    assert len(checked) < 10
    later = (each.path for _ in range(3000) for each in changes.look([]))
    assert next(later) == str(tmp_path / "1500.bmp")


def test_what_a_share_holds_when_it_is_mounted_is_old(tmp_path):
    changes = folder_changes.FolderChanges(str(tmp_path))
    drop(tmp_path / "old.bmp", 1)
    changes._devices.clear()
    assert changes.look([]) == []
    drop(tmp_path / "new.bmp", 2)
    changes._devices.clear()  # mounted again
    assert [each.path for each in changes.look([])] == [str(tmp_path / "new.bmp")]


def test_a_huge_or_a_damaged_file_is_reported_and_the_rest_go_on(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(drop_folder, "UNFINISHED_SECONDS", 0)
    inbox = Inbox(tmp_path)
    (tmp_path / "cut.jpg").write_bytes(RING[:999])
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(3 << 30)
    os.mkfifo(tmp_path / "pipe.jpg")
    drop(tmp_path / "next.bmp", 7)
    assert inbox.levels(1) == [7]
    assert inbox.is_quiet()
    assert "huge.jpg: a picture is over 128 MiB" in caplog.text
    assert caplog.text.count("cut.jpg") == 1


def test_a_fault_in_the_reader_is_no_quiet_end(tmp_path, picture_model, monkeypatch):
    def look(*_):
        raise MemoryError

    monkeypatch.setattr(folder_changes.FolderChanges, "look", look)
    with pytest.raises(MemoryError):
        list(edgeshot.watch(picture_model, tmp_path))


PEAK_OF_WATCHING = """
import os, re, sys, threading, edgeshot
model, inbox, photo = sys.argv[1:]
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) >> 10
before = peak()
arrive = lambda model: threading.Timer(2, os.rename, [photo, inbox + "/a.jpg"]).start()
print(next(edgeshot.watch(model, inbox, on_load=arrive)).label, peak() - before)
"""


def test_a_48_megapixel_photo_is_decoded_small(tmp_path, picture_model):
    picture_model.save(tmp_path / "m")
    (tmp_path / "inbox").mkdir()
    Image.fromarray(np.asarray(draw("ring", 1))).resize((8000, 6000)).save(tmp_path / "a.jpg")
    label, mib = python(PEAK_OF_WATCHING, *(tmp_path / n for n in ("m", "inbox", "a.jpg"))).split()
    assert label == "ring"
    assert int(mib) < 8000 * 6000 * 3 >> 20  # with all that the imports take
