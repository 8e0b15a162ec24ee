"""Each command's time and peak memory at a usual size, and at ten times it.

python -m tools.scaling
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import cv2

from benchmarks.harness import print_table
from edgeshot.media.figures import render
from edgeshot.media.marks import MARKS, draw

# A child's own high-water mark: getrusage would start from its parent's.
REPORT_PEAK = """
import atexit, pathlib, sys
atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text(), file=sys.stderr))
from edgeshot.cli.app import main
main()
"""


def cost(folder: Path, call: str) -> str:
    began = time.monotonic()
    command = [sys.executable, "-c", REPORT_PEAK, *call.split()]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    kib = int(done.stderr.partition("VmHWM:")[2].split()[0])
    return f"{time.monotonic() - began:.1f} s, {kib // 1024} MiB"


def write_video(path: Path, minutes: int) -> None:
    """Two seconds of MJPEG at 10 frames a second, over and over."""
    jpegs = [cv2.imencode(".jpg", frame)[1].tobytes() for frame in render("wave", fps=10).frames]
    path.write_bytes(b"".join(jpegs) * 30 * minutes)


def write_pictures(folder: Path, classes: int, each: int) -> None:
    for index in range(classes):
        (folder / str(index)).mkdir(parents=True)
        for seed in range(each):
            picture = draw(list(MARKS)[index % len(MARKS)], index * each + seed, (64, 48))
            cv2.imwrite(str(folder / str(index) / f"{seed}.png"), picture)


def rows(folder: Path) -> Iterator[list[str]]:
    for n in (1, 10):
        write_video(folder / f"{n}.mjpeg", 6 * n)
        write_pictures(folder / f"classes{n}", 20 * n, 1)
        write_pictures(folder / f"pool{n}", 5, 100 * n)
        cv2.imwrite(str(folder / f"{n}.jpg"), cv2.resize(draw("tick"), (8000, 600 * n)))
    cost(folder, "enroll warm wave 1.mjpeg --fps 10")
    for name, call in {
        "Enroll 6 minutes of video": "enroll a{n} wave {n}.mjpeg --fps 10",
        "Enroll 20 classes of pictures": "enroll p{n} --from classes{n}",
        "Predict a 4.8-megapixel JPEG": "predict p1 {n}.jpg",
        "Predict 500 pictures": "predict p1 pool{n}",
        "Generalize from 500 pictures": "generalize p1 pool{n}",
    }.items():
        yield [name, *(cost(folder, call.format(n=n)) for n in (1, 10))]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        print_table(["Job", "That size", "Ten times it"], rows(Path(name)))
