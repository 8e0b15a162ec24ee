"""Seeing a frame as what is new against a ground.

A model from 0.2.0 or from a chip may do so, and so does a lone class that has no box."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edgeshot.common.blas import one_thread
from edgeshot.images.arrays import to_float_rgb
from edgeshot.images.descriptors.bars import without_bars
from edgeshot.images.scene import view


@dataclass(frozen=True)
class Scene:
    """What a fixed camera sees with nothing before it."""

    ground: np.ndarray  # uint8, (FRAME_SIDE, FRAME_SIDE, 3)
    window: view.Window | None = None  # the part to look at, if the classes are states of it

    def view_of(self, frame: np.ndarray, side: int) -> np.ndarray:
        """Turn one uint8 frame into the uint8 picture, (side, side, 3), that the networks see."""
        with one_thread():
            seen = self.views(to_float_rgb(frame[None]), side)[0]
        return np.rint(255 * seen.transpose(1, 2, 0)).astype(np.uint8)

    def views(self, frames: np.ndarray, side: int) -> np.ndarray:
        """The same for RGB from 0 to 1, (frames, 3, rows, columns). ONNX is traced from this."""
        if not self._has_bars:
            frames = without_bars(frames)
        return view.views(frames, self._rgb, self.window, side)

    @cached_property
    def _has_bars(self) -> bool:
        return not np.allclose(without_bars(self._rgb), self._rgb)

    @cached_property
    def _rgb(self) -> np.ndarray:
        return to_float_rgb(self.ground[None])
