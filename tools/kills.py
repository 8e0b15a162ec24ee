"""Kill the commands that change a model, and check that it is the old one or the new one, whole.

    python -m tools.kills 200

Half of the kills come at a random time, and half just as the save's draft appears.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

import edgeshot
from edgeshot.media.marks import draw


def prepare(folder: Path) -> dict[str, list[str]]:
    """Writes a model and some pictures, and gives each command's arguments."""
    model = edgeshot.ImageRecognizer()
    model.enroll_many({mark: [draw(mark)] for mark in ("tick", "cross", "ring")})
    model.save(folder / "model")
    (folder / "pictures").mkdir()
    for seed in range(1, 9):
        cv2.imwrite(str(folder / "pictures" / f"{seed}.png"), draw("tick", seed))
    return {
        "enroll": ["new", "pictures"],
        "generalize": ["pictures"],
        "calibrate": ["pictures"],
        "forget": ["ring"],
    }


def kill_many(count: int, folder: Path) -> Counter[str]:
    commands, random = prepare(folder), np.random.default_rng(0)
    model, draft, outcomes = folder / "model", folder / ".model.new", Counter[str]()
    old = model.read_bytes()
    for name, arguments in commands.items():
        command = [sys.executable, "-m", "edgeshot", name, "model", *arguments]
        model.write_bytes(old)
        began = time.monotonic()
        # After the last command's kills: nothing that they left may be in the way.
        subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=300)
        new, seconds = model.read_bytes(), time.monotonic() - began
        for index in range(count // len(commands)):
            model.write_bytes(old)
            draft.unlink(missing_ok=True)
            with subprocess.Popen(
                command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            ) as process:
                while index % 2 and process.poll() is None and not draft.exists():
                    time.sleep(0.0001)
                time.sleep(random.uniform(0, 0.002 if index % 2 else seconds))
                process.kill()
            outcomes[{old: "old", new: "new"}.get(model.read_bytes(), "broken")] += 1
            with edgeshot.editing(model):
                pass
    return outcomes


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        print(found := kill_many(int(sys.argv[1]), Path(name)))
    sys.exit(found["broken"] > 0)
