"""Kill the commands that change a model, and check that it is the old one or the new one, whole.

    python -m tools.kills 200

Half of the kills come at a random time, and half just as the save's temporary file appears.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import edgeshot
from benchmarks.samples import FPS, write_pictures, write_video
from edgeshot import store
from edgeshot.synthetic.figures import render
from edgeshot.synthetic.marks import draw

CALLS = {
    "images": [
        "forget ring",
        "rename ring tick",
        "enroll new pictures",
        "generalize pictures",
        "calibrate pictures",
    ],
    "actions": [
        "forget wave",
        "forget --example 1",
        f"enroll new run.mjpeg --fps {FPS}",
        f"calibrate run.mjpeg --fps {FPS}",
    ],
}


@dataclass(frozen=True)
class Change:
    """A command, to be run in `model`'s folder, and what it makes of the model."""

    command: list[str]
    model: Path
    old: bytes  # the file
    new: bytes  # as `learnt_in` gives it
    seconds: float

    @property
    def temporary(self) -> Path:
        return self.model.with_name(f".{self.model.name}.new")

    def outcome(self) -> str:
        """Of a run: "old" or "new", if the next change then works. It puts the old model back."""
        found = "old" if self.model.read_bytes() == self.old else "broken"
        with suppress(edgeshot.ModelFileError):
            found = "new" if learnt_in(self.model) == self.new else found
        if found != "broken":
            with edgeshot.editing(self.model):
                pass
        self.model.write_bytes(self.old)
        return "untidy" if self.temporary.exists() else found


def learnt_in(model: Path) -> bytes:
    """A whole file without its notes, whose dates differ from run to run."""
    return store.pack(store.unpack(store.read(model)).without_notes())


def changes(folder: Path) -> Iterator[Change]:
    """Each of CALLS, with the old model in place."""
    write_pictures(folder / "pictures", 2, 4)
    write_video(folder / "run.mjpeg", "run")
    pictures, actions = edgeshot.ImageRecognizer(), edgeshot.ActionRecognizer()
    pictures.enroll_many({mark: [draw(mark)] for mark in ("tick", "cross", "ring")})
    actions.enroll_many({move: [render(move)] for move in ("walk", "wave")})
    for model in (pictures, actions):
        model.save(path := folder / model.kind)
        old = path.read_bytes()
        for name, *arguments in map(str.split, CALLS[model.kind]):
            command = [sys.executable, "-m", "edgeshot", name, str(path), *arguments]
            began = time.monotonic()
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            change = Change(command, path, old, learnt_in(path), time.monotonic() - began)
            assert change.outcome() == "new"
            yield change


def kill(change: Change, while_writing: bool, random: np.random.Generator) -> bool:
    """Whether the kill came before the command had finished."""
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        change.command, cwd=change.model.parent, stdout=quiet, stderr=quiet
    ) as run:
        while while_writing and run.poll() is None and not change.temporary.exists():
            time.sleep(0.0001)
        time.sleep(random.uniform(0, 0.002 if while_writing else change.seconds))
        run.kill()
    assert run.returncode <= 0
    return run.returncode < 0


def kill_each(times: int, folder: Path) -> Counter[str]:
    random, outcomes = np.random.default_rng(0), Counter[str]()
    for change in changes(folder):
        for _ in range(times):
            # A second try is at a random time, in case the temporary file is too brief to be seen.
            while_writing = outcomes.total() % 2 == 1
            while not kill(change, while_writing, random):
                assert change.outcome() == "new"
                while_writing = False
            outcomes[change.outcome()] += 1
    return outcomes


if __name__ == "__main__":
    each = -(-int(sys.argv[1]) // sum(map(len, CALLS.values())))
    with tempfile.TemporaryDirectory() as name:
        print(found := kill_each(each, Path(name)))
    sys.exit(not found.keys() <= {"old", "new"})
