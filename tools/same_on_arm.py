"""Check that another processor gives this one's bytes.

python tools/same_on_arm.py write FOLDER
tools/aarch64.sh cortex-a76 tools/same_on_arm.py check FOLDER sdot [paper]

The paper's recipe shares the coder and the update, and has far less else to compile.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

import edgeshot
from edgeshot.actions.recipe import RECIPES
from edgeshot.sparse import coder
from edgeshot.synthetic.figures import render
from edgeshot.synthetic.marks import MARKS, draw

MOVES = ("walk", "wave")
SCORE_DECIMALS = 9  # the paper's score ends in an exponential, whose last bit may differ


def write(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    clips = np.array([[render(move, seed).frames for move in MOVES] for seed in (0, 1)])
    pictures = np.array([[draw(mark, seed) for mark in MARKS] for seed in range(5)])
    np.savez(folder / "inputs.npz", clips=clips, pictures=pictures)
    images = edgeshot.ImageRecognizer()
    images.enroll_many({mark: [pictures[0, i]] for i, mark in enumerate(list(MARKS)[:-1])})
    images.save(folder / "images", overwrite=True)
    images.export_onnx(folder / "images.onnx")
    for recipe in RECIPES:
        actions = edgeshot.ActionRecognizer(recipe=recipe)
        actions.enroll_many({move: [edgeshot.Clip(clips[0, i])] for i, move in enumerate(MOVES)})
        actions.save(folder / recipe, overwrite=True)
        (folder / f"{recipe}.json").write_text(json.dumps(answers(folder, recipe)))


def answers(folder: Path, recipe: str) -> dict[str, Any]:
    inputs, actions = np.load(folder / "inputs.npz"), edgeshot.load(folder / recipe)
    assert isinstance(actions, edgeshot.ActionRecognizer)
    clips, pictures = (
        [edgeshot.Clip(frames) for frames in inputs["clips"][1]],
        np.concatenate(inputs["pictures"]),
    )
    scores = [list(result.scores.values()) for result in actions.predict_many(clips)]
    found: dict[str, Any] = {"scores": np.round(scores, SCORE_DECIMALS).tolist()}
    actions.enroll("more", *clips)
    found["atoms"] = actions.dictionary().tobytes().hex()
    if recipe == "default":
        found["learnt"] = edgeshot.to_blob(actions).hex()
    found["labels"] = [r.label for r in edgeshot.load(folder / "images").predict_many(pictures)]
    found["int8"] = [
        r.label for r in edgeshot.OnnxModel(folder / "images.onnx").predict_many(pictures)
    ]
    return found


def probes_agree() -> bool:
    """Whether the pruned search in this processor's vectors equals the plain one."""
    core = edgeshot.ActionRecognizer().snapshot("be checked").core
    learnt, workspace = core.learnt, core.workspace
    coder.prepare(learnt, workspace)
    plain = np.zeros_like(workspace.keys)
    for pair in np.random.default_rng(0).integers(-127, 128, (100, 2, 64), np.int8):
        coder.search_pair(learnt, workspace, pair, workspace.keys)
        coder.plain_probe(learnt.atoms, learnt.centroids, workspace.probes, pair, plain)
        if plain[:2].tolist() != workspace.keys[:2].tolist():
            return False
    return True


def check(folder: Path, instruction_set: str, recipe: str = "default") -> None:
    expected = json.loads((folder / f"{recipe}.json").read_text())
    differing = [name for name, found in answers(folder, recipe).items() if found != expected[name]]
    differing += [] if probes_agree() else ["probes"]
    used = coder.INSTRUCTION_SET and coder.INSTRUCTION_SET.name
    if differing or used != instruction_set:
        sys.exit(f"with {used}, these differ: {differing}")
    print(f"{instruction_set}: the same")


if __name__ == "__main__":
    write(Path(sys.argv[2])) if sys.argv[1] == "write" else check(Path(sys.argv[2]), *sys.argv[3:])
