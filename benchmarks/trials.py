"""The benchmarks of rooms and of troubles share these streams and this command line."""

from __future__ import annotations

import argparse
from collections.abc import Collection
from pathlib import Path

import av
import numpy as np

import edgeshot
from benchmarks.harness import arguments
from benchmarks.troubles import as_bytes
from edgeshot import ActionRecognizer, Clip, Video

DRAWS, JOBS = 5, 2
FIRST_TUNING_SEED = 1000
SECONDS_BEFORE, SECONDS_AFTER = 1, 2
SENSOR_NOISE = 1  # grey levels


def read(path: Path) -> Clip:
    """Decode a file in grey, at its own size and rate."""
    with av.open(str(path)) as container:
        rate = container.streams.video[0].average_rate
    if not rate:
        raise SystemExit(f"{path} does not give its frame rate")
    return Clip([frame for _, frame in Video(path).timed_frames()], float(rate))


def as_stream(clip: Clip) -> Clip:
    """Hold the first frame before the clip and the last after it, with a sensor's noise."""
    random = np.random.default_rng(0)

    def held(frame: np.ndarray, seconds: float) -> np.ndarray:
        noise = random.standard_normal((round(seconds * clip.fps), *frame.shape), np.float32)
        return as_bytes(np.rint(frame + SENSOR_NOISE * noise))

    before, after = held(clip.frames[0], SECONDS_BEFORE), held(clip.frames[-1], SECONDS_AFTER)
    return Clip(np.concatenate([before, clip.frames, after]), clip.fps)


def starts(model: ActionRecognizer, stream: Clip) -> list[str | None]:
    """Return the label of each event that starts in the stream."""
    return [event.label for event in edgeshot.watch(model, stream) if event.event == "start"]


def options_for(description: str | None, rows: Collection[str]) -> argparse.Namespace:
    """Read the command line, and add the `seeds` of the draws that it asks for."""
    parser = arguments(description, DRAWS)
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(rows)}; all by default")
    parser.add_argument("--tuning", action="store_true", help="use only what is for tuning")
    parser.add_argument("--jobs", type=int, default=JOBS, help="the number of processes")
    options = parser.parse_args()
    if unknown := [row for row in options.rows if row not in rows]:
        parser.error(f"there is no row {unknown[0]}; choose from {', '.join(rows)}")
    if options.draws < 1:
        parser.error("--draws must be at least 1")
    options.rows = list(dict.fromkeys(options.rows or rows))
    first = FIRST_TUNING_SEED if options.tuning else 0
    options.seeds = range(first, first + options.draws)
    return options
