"""The processor time of `watch` on 1080p30 H.264, against decoding alone and against two peers.

Everything runs in one process and on one thread. The runners take turns, and each one's best
round counts.
"""

from __future__ import annotations

import argparse
import shutil
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import av
import cv2
import numpy as np

import edgeshot
from benchmarks.data import folder
from benchmarks.harness import print_table
from benchmarks.weizmann import split, taught
from edgeshot.actions.core import Core

SCENE = "campus.mp4"  # people walk about in it all the time, so the model is never idle
SECONDS, FPS, KEYFRAME_INTERVAL = 20, 30, 60
MEGABITS = 4  # a second; the usual default of a 1080p surveillance camera
SENSOR_NOISE = 4  # ffmpeg's strength; enlarged footage has none of its own to spend the bits on
PEER_SIZE = 368, 207  # 16:9, with the pixels of 320 x 240
ROUNDS = 5


def make_clip(path: Path, megabits: float) -> None:
    """Write the scene as a camera would, without B-frames. It is sped up, so no frame repeats."""
    ffmpeg = shutil.which("ffmpeg")
    if not ffmpeg:
        raise SystemExit("this benchmark needs ffmpeg on the path")
    filters = f"setpts=N/{FPS}/TB,scale=1920:1080,noise=alls={SENSOR_NOISE}:allf=t"
    options = f"-vf {filters} -r {FPS} -t {SECONDS} -c:v libx264 -preset veryfast -pix_fmt yuv420p"
    options += f" -bf 0 -g {KEYFRAME_INTERVAL} -b:v {megabits}M -maxrate {megabits}M"
    options += f" -bufsize {2 * megabits}M"
    source = folder("ordinary") / SCENE
    subprocess.run([ffmpeg, "-v", "error", "-i", source, *options.split(), path], check=True)


def decode(path: Path) -> None:
    """Decode every frame with PyAV, and convert none."""
    with av.open(path) as container:
        stream = container.streams.video[0]
        stream.codec_context.thread_count = 1
        deque(container.decode(stream), maxlen=0)


def watch(model: edgeshot.ActionRecognizer, path: Path, *, luma: bool) -> None:
    """Watch the file, with the model given either the luma plane or grey by way of RGB."""
    with patch.object(Core, "takes_luma", luma):
        deque(edgeshot.watch(model, path), maxlen=0)


def peer_frames(path: Path) -> Iterator[np.ndarray]:
    """Yield the frames that edgeshot looks at, read by its own luma path, at `PEER_SIZE`."""
    for _, frame in edgeshot.Video(path).lazy_frames(Core.GAP_MS):
        yield cv2.resize(frame.luma(None), PEER_SIZE, interpolation=cv2.INTER_AREA)


def mog2(path: Path) -> None:
    """Find the box of each moving blob, which is all that this peer does."""
    subtractor = cv2.createBackgroundSubtractorMOG2(detectShadows=False)
    for frame in peer_frames(path):
        cv2.connectedComponentsWithStats(subtractor.apply(frame))


def dis_flow(path: Path) -> None:
    """Find the dense flow between each two frames, which is all that this peer does."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    for one, other in pairwise(peer_frames(path)):
        flow.calc(one, other, None)  # type: ignore[call-overload]


def best_seconds(runners: dict[str, Callable[[], None]], rounds: int) -> dict[str, float]:
    """Return each runner's least processor time. The first round also compiles the kernels."""
    best = dict.fromkeys(runners, float("inf"))
    for _ in range(rounds):
        for name, run in runners.items():
            began = time.process_time()
            run()
            best[name] = min(best[name], time.process_time() - began)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("--megabits", type=float, default=MEGABITS, help="the clip's bit rate")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    model = taught(split(0, 1)[0])
    peers_get = "{}x{} grey, 15 a second".format(*PEER_SIZE)
    with tempfile.TemporaryDirectory() as temporary:
        path = Path(temporary, "camera.mp4")
        make_clip(path, arguments.megabits)
        runners: dict[str, Callable[[], None]] = {
            "Decoding alone": partial(decode, path),
            "`edgeshot.watch`, ten classes, from luma": partial(watch, model, path, luma=True),
            "`edgeshot.watch`, ten classes, by way of RGB": partial(watch, model, path, luma=False),
            f"Decoding, MOG2 and connected components on {peers_get}": partial(mog2, path),
            f"Decoding and ultrafast DIS flow on {peers_get}": partial(dis_flow, path),
        }
        seconds = best_seconds(runners, arguments.rounds)
    decoding = seconds["Decoding alone"]
    title = f"{SECONDS} s of 1080p{FPS} H.264 at {arguments.megabits:g} Mbit/s"
    rows = ([name, f"{each:.2f}", f"{each / decoding:.2f}x"] for name, each in seconds.items())
    print_table([title, "processor seconds", "ratio"], rows)


if __name__ == "__main__":
    main()
