"""A frame -> the small picture that the networks see of it.

This uses only what `graph.tracing.Tensor` has. Frames and the ground are RGB from 0 to 1,
(frames or 1, 3, FRAME_SIDE, FRAME_SIDE), and lengths are in pixels of the grid. The constants are
empirical, and `benchmarks.scenes` measures their effect.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from edgeshot.images.arrays import TINY, grey, ramp, resampler
from edgeshot.images.scene.comparing import Comparison, compare, is_elsewhere, peak_of, total
from edgeshot.images.scene.planes import FRAME_SIDE, GRID, POSITIONS, blur, doubled, filled, halved

SPECK_BLUR = 1.5  # change counts where, over this blur, SPECK_SHARE has changed too
SPECK_SHARE, SPECK_WIDTH = 0.4, 0.2
SEED_BLUR, SEED_SHARPNESS = 6.0, 30  # the subject grows from where the change is densest,
GROWTH_STEPS, GROWTH_BLUR, GROWTH_SHARE = 6, 4.0, 0.02  # into change that it nearly touches
MIN_AREA = 45  # less is no subject; it is a square a seventeenth of the frame across
WINDOW_DEVIATIONS = 6.0  # the side of the window, in standard deviations of the subject's pixels
# The backdrop is grey, and this share as bright as the subject. A fixed grey would hide some.
BACKDROP_SHARE = 0.62


class Window(NamedTuple):
    """A part of a frame, by its centre and size. Each is a number, or (frames, 1, 1, 1)."""

    x: Any
    y: Any
    width: Any
    height: Any


WHOLE = Window((GRID - 1) / 2, (GRID - 1) / 2, GRID, GRID)


def views(frames: np.ndarray, ground: np.ndarray, window: Window | None, side: int) -> np.ndarray:
    """Return each frame's subject, or else the same `window` of each, as (frames, 3, side, side).

    A frame of another place is seen whole.
    """
    grids = halved(frames), halved(ground)
    seen = compare(*grids)
    if window:
        followed = window._replace(x=window.x + seen.right, y=window.y + seen.down)
        view = _resized(seen.relit(frames), followed, side)
    else:
        view = _cut_out(seen.relit(frames), subject_in(seen), ground, side)
    return view + is_elsewhere(*grids, seen) * (_resized(frames, WHOLE, side) - view)


def _cut_out(frames: np.ndarray, mask: np.ndarray, ground: np.ndarray, side: int) -> np.ndarray:
    """Set each frame's subject on a plain backdrop. A frame with none gives the ground itself."""
    cover = doubled(mask)
    backdrop = BACKDROP_SHARE * total(grey(frames) * cover) / (total(cover) + TINY)
    view = _resized(cover * (frames - backdrop), window_around(mask), side) + backdrop
    is_empty = np.rint(ramp(MIN_AREA - total(mask), 0, 1))
    return view + is_empty * (_resized(ground, WHOLE, side) - view)


def subject_in(seen: Comparison) -> np.ndarray:
    """Return the mask of the largest thing that is new, (frames, 1, GRID, GRID), from 0 to 1."""
    changed = without_specks(seen.changed)
    seed = peak_of(blur(changed, SEED_BLUR), SEED_SHARPNESS)
    mask = np.rint(seed / seed.max((2, 3), keepdims=True))
    for _ in range(GROWTH_STEPS):
        mask = changed * ramp(blur(mask, GROWTH_BLUR), GROWTH_SHARE, GROWTH_SHARE)
    return filled(mask)  # where the subject happens to be as bright as the ground behind it


def without_specks(changed: np.ndarray) -> np.ndarray:
    return changed * ramp(blur(changed, SPECK_BLUR), SPECK_SHARE, SPECK_WIDTH)


def window_around(mask: np.ndarray) -> Window:
    weights = (mask + TINY) / total(mask + TINY)
    x, y = total(weights * POSITIONS), total(weights * POSITIONS[:, None])
    variance = total(weights * (np.square(POSITIONS - x) + np.square(POSITIONS[:, None] - y))) / 2
    length = WINDOW_DEVIATIONS * np.sqrt(variance)
    return Window(x, y, length, length)


def _resized(frames: np.ndarray, window: Window, side: int) -> np.ndarray:
    shares = (np.arange(side, dtype=np.float32).reshape(1, 1, side, 1) + 0.5) / side - 0.5
    pixels = np.arange(FRAME_SIDE, dtype=np.float32)

    def along(centre: Any, length: Any) -> np.ndarray:
        pitch = np.maximum(2 * length / side + 0 * shares, 1)  # a frame is twice the grid
        return resampler(2 * (centre + shares * length) + 0.5, pitch, pixels)

    by_row, by_column = along(window.y, window.height), along(window.x, window.width)
    return by_row @ frames @ by_column.transpose(0, 1, 3, 2)
