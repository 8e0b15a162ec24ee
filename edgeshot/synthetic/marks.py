"""Synthetic pictures of marks, as a pen might make them, for the demo and the tests."""

from __future__ import annotations

import cv2
import numpy as np


def _polygon(corners: int, step: int = 1) -> list[complex]:
    """A closed path that joins every `step`th of `corners` points on the unit circle."""
    return list(-1j * np.exp(2j * np.pi * step * np.arange(corners + 1) / corners))


# Each is a list of strokes; a point is x + y * 1j, with y downward.
MARKS: dict[str, list[list[complex]]] = {
    "tick": [[-0.9 + 0.1j, -0.3 + 0.9j, 0.9 - 0.9j]],
    "cross": [[-0.9 - 0.9j, 0.9 + 0.9j], [0.9 - 0.9j, -0.9 + 0.9j]],
    "ring": [_polygon(12)],
    "arrow": [[-1, 1], [0.3 - 0.6j, 1, 0.3 + 0.6j]],
    "star": [_polygon(5, 2)],
}


def draw(mark: str, seed: int = 0, size: tuple[int, int] = (128, 96)) -> np.ndarray:
    """RGB. The seed decides the place, size, tilt, wobble and greys."""
    random = np.random.default_rng([seed, len(mark)])
    paper, ink = random.uniform(190, 250), random.uniform(10, 90)
    centre = complex(*(size * random.uniform(0.42, 0.58, 2)))
    pen = min(size) * random.uniform(0.2, 0.32) * np.exp(1j * random.uniform(-0.15, 0.15))
    canvas = np.full((size[1], size[0], 3), paper, np.uint8)
    for stroke in MARKS[mark]:
        points = centre + pen * (stroke + random.normal(0, 0.05, (len(stroke), 2)) @ (1, 1j))
        corners = np.rint(np.stack([points.real, points.imag], axis=1)).astype(np.int32)
        cv2.polylines(canvas, [corners], False, (ink,) * 3, max(min(size) // 30, 1), cv2.LINE_AA)
    return np.clip(canvas + random.normal(0, 2, canvas.shape), 0, 255).astype(np.uint8)
