"""Check that another processor gives this one's bytes.

python tools/same_on_arm.py write FOLDER
tools/aarch64.sh cortex-a76 tools/same_on_arm.py check FOLDER sdot
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

import edgeshot
from edgeshot.sparse import coder
from edgeshot.synthetic.figures import render
from edgeshot.synthetic.marks import MARKS, draw

MOVES = ("walk", "wave")


def write(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    clips = np.array([[render(move, seed).frames for move in MOVES] for seed in (0, 1)])
    pictures = np.array([[draw(mark, seed) for mark in MARKS] for seed in range(5)])
    np.savez(folder / "inputs.npz", clips=clips, pictures=pictures)
    actions, images = edgeshot.ActionRecognizer(), edgeshot.ImageRecognizer()
    actions.enroll_many({move: [edgeshot.Clip(clips[0, i])] for i, move in enumerate(MOVES)})
    images.enroll_many({mark: [pictures[0, i]] for i, mark in enumerate(list(MARKS)[:-1])})
    actions.save(folder / "actions", overwrite=True)
    images.save(folder / "images", overwrite=True)
    images.export_onnx(folder / "images.onnx")
    (folder / "answers.json").write_text(json.dumps(answers(folder)))


def answers(folder: Path) -> dict[str, Any]:
    inputs, actions = np.load(folder / "inputs.npz"), edgeshot.load(folder / "actions")
    clips, pictures = (
        [edgeshot.Clip(frames) for frames in inputs["clips"][1]],
        np.concatenate(inputs["pictures"]),
    )
    found: dict[str, Any] = {"scores": [result.scores for result in actions.predict_many(clips)]}
    actions.enroll("more", *clips)
    found["learnt"] = edgeshot.to_blob(actions).hex()  # type: ignore[arg-type]
    found["labels"] = [r.label for r in edgeshot.load(folder / "images").predict_many(pictures)]
    found["int8"] = [
        r.label for r in edgeshot.OnnxModel(folder / "images.onnx").predict_many(pictures)
    ]
    return found


def check(folder: Path, instruction_set: str) -> None:
    expected = json.loads((folder / "answers.json").read_text())
    differing = [name for name, found in answers(folder).items() if found != expected[name]]
    used = coder.INSTRUCTION_SET and coder.INSTRUCTION_SET.name
    if differing or used != instruction_set:
        sys.exit(f"with {used}, these differ: {differing}")
    print(f"{instruction_set}: the same")


if __name__ == "__main__":
    write(Path(sys.argv[2])) if sys.argv[1] == "write" else check(Path(sys.argv[2]), sys.argv[3])
