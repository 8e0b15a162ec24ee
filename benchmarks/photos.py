"""What large photos, many regions and a crowded drop folder cost."""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import Image

import edgeshot
from benchmarks.harness import print_table
from edgeshot.synthetic.marks import draw
from edgeshot.synthetic.meters import drums, marks

PHONE, LARGEST = (4608, 2592), (8000, 6000)
ROWS, COLUMNS = 7, 8  # of regions
OLD_PICTURES, STARTING_SECONDS = 100_000, 10


def dropped(folder: Path, model: str, photo: str) -> str:
    """The time from a photo's arrival in `inbox` to its event, and the watcher's peak memory."""
    command = [sys.executable, "-m", "edgeshot", "watch", model, "inbox", "--json"]
    watch: Any
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as watch:
        time.sleep(STARTING_SECONDS)
        (folder / "inbox" / f"{time.time_ns()}.jpg").hardlink_to(folder / photo)
        began = time.monotonic()
        watch.stdout.readline()
        seconds, status = time.monotonic() - began, Path(f"/proc/{watch.pid}/status").read_text()
        watch.terminate()
    return f"{seconds:.2f} s, {int(re.findall(r'VmHWM:.*?([0-9]+)', status)[0]) >> 10} MiB"


def rows(folder: Path) -> Iterator[list[str]]:
    model = edgeshot.ImageRecognizer()
    model.enroll_many({mark: [draw(mark)] for mark in ("tick", "ring")})
    model.save(folder / "marks")
    edgeshot.MeterReader(drums(204_171), marks(6), 6).save(folder / "meter")
    Image.fromarray(draw("ring", 1)).resize(PHONE).save(folder / "phone.jpg")
    Image.fromarray(draw("ring", 1)).resize(LARGEST).save(folder / "ring.jpg")
    Image.fromarray(drums(204_171)).resize(LARGEST).save(folder / "drums.jpg")
    for index in range(ROWS * COLUMNS):
        row, column = divmod(index, COLUMNS)
        model.set_region(str(index), (column / COLUMNS, row / ROWS, 1 / COLUMNS, 1 / ROWS))
    seconds = timeit.repeat(lambda: model.predict_regions(folder / "phone.jpg"), number=1, repeat=5)
    yield [f"{ROWS * COLUMNS} regions of a 12-megapixel JPEG, in Python", f"{min(seconds):.2f} s"]

    (folder / "inbox").mkdir()
    yield ["A 48-megapixel JPEG is dropped: pictures", dropped(folder, "marks", "ring.jpg")]
    yield ["The same: a meter", dropped(folder, "meter", "drums.jpg")]
    for index in range(OLD_PICTURES):
        (folder / "inbox" / f"old {index}.jpg").touch()
    yield ["12 megapixels, beside 100,000 old pictures", dropped(folder, "marks", "phone.jpg")]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        print_table(["Job", "Time, and peak memory"], rows(Path(name)))
