"""Each command on a model of actions: with nothing compiled, then on a small and a large one."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from benchmarks.harness import print_table
from benchmarks.samples import FPS, write_video
from benchmarks.scaling import cost
from edgeshot import ActionRecognizer
from edgeshot.synthetic.figures import MOVES, render

EXAMPLES = 10, 1000
EXAMPLES_A_CLASS = 5
ROUNDS = 3  # of a warm command, whose best is given
CLIP = f"clip.mjpeg --fps {FPS}"
COMMANDS = [
    *(f"{name} m {CLIP}" for name in ("predict", "watch", "calibrate")),
    f"enroll m new {CLIP}",
    f"simulate m {CLIP} --board pi4",
    "info m",
    "rename m 0 new",
    "forget m 0",
    "export m --c library",
]


def seconds(folder: Path, examples: int, call: str) -> float:
    shutil.copy(folder / str(examples), folder / "m")
    return cost(folder, call).seconds


def rows(folder: Path) -> Iterator[list[str]]:
    write_video(folder / "clip.mjpeg", "wave")
    for examples in EXAMPLES:
        model = ActionRecognizer(capacity=examples + EXAMPLES_A_CLASS)
        for seed in range(examples):
            label = seed // EXAMPLES_A_CLASS
            model.enroll(str(label), render(list(MOVES)[label % len(MOVES)], seed, fps=FPS))
        model.save(folder / str(examples))
    for call in COMMANDS:
        with patch.dict(os.environ, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder)):
            cold = seconds(folder, EXAMPLES[0], call)
            warm = [min(seconds(folder, each, call) for _ in range(ROUNDS)) for each in EXAMPLES]
        yield [f"`{call.split()[0]}`", *(f"{each:.1f}" for each in (cold, *warm))]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        header = ["Seconds", "The first run", *(f"{each:,} examples" for each in EXAMPLES)]
        print_table(header, rows(Path(name)))
