"""The pictures that the page shows, encoded."""

from __future__ import annotations

import io
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw

from edgeshot.actions.drawing import SIDE, frames_of
from edgeshot.live.web.journal import Footage
from edgeshot.media.crop import WHOLE, Crop
from edgeshot.model.album import Example

MOVEMENT_FRAME_MS = 120
SEEN_SIDE, SEEN_FRAMES, BOX_COLOUR = 320, 15, (255, 213, 0)


def as_png(rgb: np.ndarray) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes()


def _animated(frames: Sequence[Image.Image], frame_ms: int, form: str) -> bytes:
    file = io.BytesIO()
    frames[0].save(file, form, save_all=True, append_images=frames[1:], duration=frame_ms, loop=0)
    return file.getvalue()


def of_example(example: Example) -> bytes:
    """A PNG, which for a gesture is animated."""
    if example.movement is None:
        return as_png(example.picture)
    frames = [
        Image.fromarray(each).resize((SIDE, SIDE), Image.Resampling.BICUBIC)
        for each in frames_of(example.movement)
    ]
    return _animated(frames, MOVEMENT_FRAME_MS, "PNG")


def of_question(footage: Footage, facts: dict[str, Any]) -> bytes:
    """A WebP of the part that it looked at, with any box; or of the whole moment, animated."""
    frames = []
    for _, jpeg in footage[:: len(footage) // SEEN_FRAMES + 1]:
        frame = Image.open(io.BytesIO(jpeg)).convert("RGB")
        if facts.get("box"):
            ImageDraw.Draw(frame).rectangle(
                _edges(facts["box"], frame), None, BOX_COLOUR, frame.width // 200 + 1
            )
        frames.append(frame.crop(_edges(facts.get("crop") or WHOLE, frame)))
        frames[-1].thumbnail((SEEN_SIDE, SEEN_SIDE))
    return _animated(frames, (footage[-1][0] - footage[0][0]) // len(frames) + 1, "WEBP")


def _edges(box: Crop | Sequence[float], frame: Image.Image) -> tuple[int, int, int, int]:
    x, y, width, height = np.rint(np.multiply(box, frame.size * 2)).astype(int).tolist()
    return x, y, x + max(width, 1), y + max(height, 1)
