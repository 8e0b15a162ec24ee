"""Synthetic files for the benchmarks and checks that run whole commands."""

from __future__ import annotations

from pathlib import Path

import cv2

from edgeshot.synthetic.figures import render
from edgeshot.synthetic.marks import MARKS, draw

FPS = 10


def write_video(path: Path, move: str, repeats: int = 1) -> None:
    """Two seconds of bare MJPEG at FPS, over and over."""
    jpegs = [cv2.imencode(".jpg", frame)[1].tobytes() for frame in render(move, fps=FPS).frames]
    path.write_bytes(b"".join(jpegs) * repeats)


def write_pictures(folder: Path, classes: int, each: int) -> None:
    """A folder a class, named by its number."""
    for index in range(classes):
        (folder / str(index)).mkdir(parents=True)
        for seed in range(each):
            picture = draw(list(MARKS)[index % len(MARKS)], index * each + seed, (64, 48))
            cv2.imwrite(str(folder / str(index) / f"{seed}.png"), picture)
