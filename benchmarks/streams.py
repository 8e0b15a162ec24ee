"""Events in endless streams: finding actions, ignoring the rest, and staying the same size."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
from joblib import Parallel, delayed

from benchmarks.data import weizmann
from benchmarks.harness import arguments, percent, print_table, run_draws
from benchmarks.weizmann import PEOPLE, split, taught
from edgeshot import ActionRecognizer, Clip, Event

FPS = 25
NOISE = 2  # grey levels
Occurrence = tuple[str, list[Event]]  # what was done, and the starts, timed from its beginning


def noisy(frame: np.ndarray, random: np.random.Generator, count: int) -> list[np.ndarray]:
    return list(
        (frame + random.normal(0, NOISE, (count, *frame.shape))).clip(0, 255).astype(np.uint8)
    )


def play(
    model: ActionRecognizer, clips: list[tuple[str, Clip]], seed: int
) -> list[tuple[Occurrence, float]]:
    """Shuffled and joined by 1.5 to 3 s of noisy stillness. Gives each clip's length too."""
    random, watcher, now, played = np.random.default_rng(seed), model.watcher(), 0, []
    for label, clip in (clips[index] for index in random.permutation(len(clips))):
        gap = islice(cycle(noisy(clip.frames[-1], random, 7)), int(random.integers(38, 76)))
        starts, begun = [], now / FPS
        for frame in (*clip.frames, *gap):
            events = watcher.push(frame, now * 1000 // FPS)
            starts += [
                Event("start", e.label, e.score, e.time - begun)
                for e in events
                if e.event == "start"
            ]
            now += 1
        played.append(((label, starts), len(clip.frames) / FPS))
    return played


def first_hit(occurrence: Occurrence, seconds: float) -> float | None:
    label, starts = occurrence
    return next((e.time for e in starts if e.label == label and e.time <= seconds + 1), None)


def stream_draw(seed: int) -> tuple[float, float]:
    """F1, and the median delay."""
    enrolled, tested = split(seed, 3)
    played = play(taught(enrolled, seed=seed), [(a, c) for a in tested for c in tested[a]], seed)
    delays = [delay for each in played if (delay := first_hit(*each)) is not None]
    starts = sum(len(occurrence[1]) for occurrence, _ in played)
    return 2 * len(delays) / (starts + len(played)), float(np.median(delays))


def wave_draw(seed: int) -> tuple[float, float]:
    """The shares of waves, and of other actions, that fire."""
    clips, people = weizmann(), np.random.default_rng(seed).permutation(PEOPLE)
    model = taught({"wave2": [clips["wave2"][people[0]]]}, seed=seed)
    model.calibrate(*(clips[a][person] for a in clips if a != "wave2" for person in people[:3]))
    played = play(model, [(a, clips[a][person]) for a in clips for person in people[3:]], seed)
    waves = [first_hit(*each) is not None for each in played if each[0][0] == "wave2"]
    others = [bool(starts) for (label, starts), _ in played if label != "wave2"]
    return float(np.mean(waves)), float(np.mean(others))


def still_hour() -> int:
    """Events in an hour of noise, key-frame pulses, a lamp, the room's lights and drift."""
    watcher, random = taught(split(0, 3)[0]).watcher(), np.random.default_rng(0)
    scene = weizmann()["bend"][0].frames[0].astype(np.float32)
    lamp = 1 + 0.5 * np.exp(-np.square((np.arange(180, dtype=np.float32) - 30) / 40))
    grains, events = random.normal(0, NOISE, (37, *scene.shape)).astype(np.float32), 0
    for index in range(3600 * FPS):
        seconds = index / FPS
        if index % 12 == 0:  # each key frame has blocks of its own error
            blocks = random.normal(0, 1.5, (18, 23)).astype(np.float32)
            base = scene + blocks.repeat(8, 0).repeat(8, 1)[:, :180]
            base *= lamp if seconds % 94 > 47 else 1
        gain = (0.4 if seconds % 122 > 61 else 1) * (1 + 0.2 * np.sin(seconds / 7))
        frame = cv2.addWeighted(base, gain, grains[random.integers(37)], 1, 0, dtype=cv2.CV_8U)
        events += len(watcher.push(frame, index * 1000 // FPS))
    return events


def resident_after(hours: Iterable[int]) -> list[int]:
    """KiB that `edgeshot watch` holds, fed 90x72 at 10 frames a second with a wave a minute."""
    small = [
        cv2.resize(f, (90, 72), interpolation=cv2.INTER_AREA) for f in weizmann()["wave2"][0].frames
    ]
    frames = small[::2] + noisy(small[-1], np.random.default_rng(0), 600 - len(small[::2]))
    minute = b"".join(b"FRAME\n" + frame.tobytes() for frame in frames)
    with tempfile.TemporaryDirectory() as folder:
        taught(split(0, 1)[0]).save(path := Path(folder, "model"))
        command = [sys.executable, "-m", "edgeshot", "watch", str(path), "-"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as watch:
            assert watch.stdin
            watch.stdin.write(b"YUV4MPEG2 W90 H72 F10:1 Cmono\n")
            sizes, fed = [], 0
            for minutes in (60 * hour for hour in hours):
                watch.stdin.writelines([minute] * (minutes - fed))
                status, fed = Path(f"/proc/{watch.pid}/status").read_text(), minutes
                sizes.append(int(status.partition("VmRSS:")[2].split()[0]))
    return sizes


def rows(draws: int) -> Iterator[tuple[str, str]]:
    f1, delays = np.transpose(run_draws(stream_draw, draws))
    yield f"10 classes, 3 clips each: F1 of events, %, {draws} draws", percent(f1)
    yield "From an action's start to its event, median", f"{np.median(delays):.2f} s"
    waves, others = np.transpose(run_draws(wave_draw, draws))
    yield f"`wave2` alone, calibrated: waves that fire, %, {draws} draws", percent(waves)
    yield "The same: other actions that fire, %", percent(others)
    events, (one, ten) = Parallel(2)([delayed(still_hour)(), delayed(resident_after)((1, 10))])
    yield "Events in a still hour", str(events)
    yield "Memory after one hour of video, and after ten", f"{one:,} KiB, {ten:,} KiB"


if __name__ == "__main__":
    print_table(["Measure", "Figure"], rows(arguments(__doc__, 8).parse_args().draws))
