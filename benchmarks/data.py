"""The public data sets, read in place. docs/benchmarks.md says how to get them."""

from __future__ import annotations

import os
from functools import cache
from pathlib import Path

import numpy as np

import edgeshot

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("EDGESHOT_DATA", ROOT.parent / "shared" / "data"))


def folder(name: str) -> Path:
    if not (DATA / name).is_dir():
        raise SystemExit(f"{DATA / name} is missing; see 'Data' in docs/benchmarks.md")
    return DATA / name


def decoded(path: Path) -> edgeshot.Clip:
    return edgeshot.Clip([frame for _, frame in edgeshot.Video(path).timed_frames()], fps=25)


@cache
def weizmann() -> dict[str, list[edgeshot.Clip]]:
    """For each of 10 actions, 9 people's clips, always in the same order of people."""
    actions = sorted(path for path in folder("weizmann").iterdir() if path.is_dir())
    return {
        action.name: [decoded(path) for path in sorted(action.glob("*.avi"))] for action in actions
    }


def heads_right(clip: edgeshot.Clip) -> bool:
    """Whether the change between frames drifts to the right over the clip."""
    change = (np.abs(np.diff(clip.frames.astype(int), axis=0)) > 20).sum(axis=1)
    centres = change @ np.arange(change.shape[1]) / np.maximum(change.sum(axis=1), 1)
    first, second = np.array_split(centres, 2)
    return bool(np.median(second) > np.median(first))
