"""Remakes the README's animation: what a watcher finds in drawn footage.

The model is taught one clip of each action, by other figures than those on show.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import edgeshot
from edgeshot.actions.watcher import ActionWatcher
from edgeshot.synthetic.figures import MOVES, Pose, render

PATH = Path(__file__).parents[1] / "docs" / "images" / "watching.gif"
TAUGHT = {"wave": "wave", "jack": "jumping jack", "bend": "bend"}
SHOWN = {"wave": -0.8, "jack": 0.8}  # each figure's place, in body heights from the middle
SEED, SIZE, STATURE, FPS, SECONDS = 7, (560, 240), 0.55, 12.5, 7.0
UNSHOWN_SECONDS = 2.6  # at the start, so that the first frame, which may stand still, has labels
FIGURE_LEVELS = 12  # a pixel that differs from the backdrop by this much is a figure's
GREEN, WHITE = (23, 121, 74), (255, 255, 255)
TAG_HEIGHT, FONT, FONT_SCALE = 24, cv2.FONT_HERSHEY_SIMPLEX, 0.55


def footage() -> np.ndarray:
    """The figures of SHOWN, before one backdrop."""

    def filmed(move: str, place: float) -> np.ndarray:
        def pose(seconds: float) -> Pose:
            return replace(MOVES[move](seconds), travel=place)

        return render(pose, SEED, seconds=SECONDS, fps=FPS, size=SIZE, stature=STATURE).frames

    backdrop = filmed("wave", place=100).mean(axis=0).astype(np.uint8)  # far out of the frame
    frames = np.repeat(backdrop[None], round(SECONDS * FPS), axis=0)
    for own in (filmed(move, place) for move, place in SHOWN.items()):
        frames = np.where(np.abs(own.astype(int) - backdrop) > FIGURE_LEVELS, own, frames)
    return frames


def tagged(watcher: ActionWatcher, frames: np.ndarray) -> Iterator[np.ndarray]:
    """Each frame in colour, with the box and the label of every open event."""
    open_events = {}
    for index, frame in enumerate(frames):
        for event in watcher.push(frame, 1000 * index / FPS):
            open_events[event.mover] = event
        picture = cv2.cvtColor(frame, cv2.COLOR_GRAY2RGB)
        for event in (each for each in open_events.values() if each.event == "start"):
            x, y, width, height = np.rint(np.array(event.box) * (SIZE * 2)).astype(int).tolist()
            text = f"{event.label} {event.score:.2f}"
            (length, _), _ = cv2.getTextSize(text, FONT, FONT_SCALE, 1)
            cv2.rectangle(picture, (x, y), (x + width, y + height), GREEN, 2)
            cv2.rectangle(picture, (x - 1, y - TAG_HEIGHT), (x + length + 10, y), GREEN, cv2.FILLED)
            cv2.putText(picture, text, (x + 5, y - 7), FONT, FONT_SCALE, WHITE, 1, cv2.LINE_AA)
        yield picture


def main() -> None:
    model = edgeshot.ActionRecognizer()
    for seed, (move, label) in enumerate(TAUGHT.items()):
        model.enroll(label, render(move, seed))
    pictures = list(tagged(model.watcher(), footage()))[round(UNSHOWN_SECONDS * FPS) :]
    palette = Image.fromarray(np.vstack(pictures)).quantize()
    first, *rest = (
        Image.fromarray(each).quantize(palette=palette, dither=Image.Dither.NONE)
        for each in pictures
    )
    first.save(PATH, save_all=True, append_images=rest, duration=1000 / FPS, loop=0)


if __name__ == "__main__":
    main()
