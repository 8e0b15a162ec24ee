"""This races MediaPipe Pose with time warping, on the gestures of `benchmarks.rooms`.

MediaPipe needs other versions of some libraries, so give it an environment of its own:

    python -m venv build/pose && build/pose/bin/pip install mediapipe==0.10.14
    python -m benchmarks.pose build/pose/bin/python
"""

from __future__ import annotations

import json
import subprocess
import sys
import time
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit

from benchmarks.data import folder
from benchmarks.harness import percent, print_table
from benchmarks.rooms import DISTANCES, FIVE, PEOPLE, THIRTEEN, gesture, taught

SHOULDERS, ELBOWS, WRISTS, INDEX_FINGERS = [11, 12], [13, 14], [15, 16], [19, 20]
VELOCITY_WEIGHT = 1.5


def features_of(points: list[Any]) -> np.ndarray:
    """Frames x joints x (x, y and their velocities), in shoulders' widths from between them."""
    poses = np.array([each for each in points if each] or np.zeros((1, 33, 2)))
    shoulders = poses[:, SHOULDERS]
    width = np.median(np.linalg.norm(shoulders[:, 0] - shoulders[:, 1], axis=1)) or 1
    joints = (poses[:, ELBOWS + WRISTS + INDEX_FINGERS] - shoulders.mean(1, keepdims=True)) / width
    return np.dstack([joints, VELOCITY_WEIGHT * np.diff(joints, axis=0, prepend=joints[:1])])


@njit
def warped(costs: np.ndarray) -> float:
    totals = np.full((len(costs) + 1, costs.shape[1] + 1), np.inf)
    totals[0, 0] = 0
    for y, x in np.ndindex(*costs.shape):
        totals[y + 1, x + 1] = costs[y, x] + min(totals[y, x], totals[y, x + 1], totals[y + 1, x])
    return totals[-1, -1] / sum(costs.shape)


def distance_between(one: np.ndarray, other: np.ndarray) -> float:
    """Either hand may do it. The other costs a tenth more, so that left is not right."""
    mirrored = other[:, np.arange(other.shape[1]) ^ 1] * (-1, 1, -1, 1)
    costs = (np.sqrt(((one[:, None] - each) ** 2).sum((2, 3))) for each in (other, mirrored))
    return min(weight * warped(each) for weight, each in zip((1, 1.1), costs, strict=True))


def main() -> None:
    keys = list(product(THIRTEEN, PEOPLE, DISTANCES))
    paths = "".join(f"{folder('room-gestures')}/{label}/{p}_{d}.mp4\n" for label, p, d in keys)
    command = [sys.argv[1], str(Path(__file__).with_name("pose_landmarks.py"))]
    done = subprocess.run(command, input=paths, capture_output=True, text=True, check=True)
    found = dict(zip(keys, map(json.loads, done.stdout.splitlines()), strict=True))
    features = {key: features_of(each["points"]) for key, each in found.items()}

    def closest(labels: Sequence[str], strangers: bool) -> str:
        outcomes = []
        for teacher, taught_at, person, at in product(PEOPLE, DISTANCES, PEOPLE, DISTANCES):
            if (person != teacher, at == taught_at) == (strangers, strangers):
                examples = [features[label, teacher, taught_at] for label in labels]
                for index, label in enumerate(labels):
                    distances = [distance_between(features[label, person, at], e) for e in examples]
                    outcomes.append(np.argmin(distances) == index)
        return percent([float(np.mean(outcomes))])

    rows = [
        ("Thirteen gestures", closest(THIRTEEN, False)),
        ("Five", closest(FIVE, False)),
        ("Five, by strangers", closest(FIVE, True)),
    ]
    print_table(["Closest label, %", "MediaPipe Pose"], rows)

    timed = [key for key in keys if key[0] in FIVE]
    own = footage = 0.0
    for label, person, distance in timed:
        model, clip = taught(person, "4m", FIVE, ""), gesture(label, person, distance)
        watcher, frames = model.watcher(), list(clip.timed_frames())
        began = time.process_time()
        for time_ms, frame in frames:
            watcher.push(frame, time_ms)
        own, footage = own + time.process_time() - began, footage + len(frames) / clip.fps
    peer = sum(found[key]["seconds"] for key in timed)
    times = {"edgeshot, on every frame": own, "MediaPipe Pose, on ten frames a second": peer}
    lines = ([name, f"{1000 * t / footage:.1f}", f"{t / peer:.3f}"] for name, t in times.items())
    print_table(["Watching the five gestures", "Processor ms a second", "Ratio"], lines)


if __name__ == "__main__":
    main()
