"""Pictures as a model's networks see them, with the frames from which to see them afresh."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from edgeshot.common.blas import one_thread
from edgeshot.images.scene.framing import Framing
from edgeshot.images.scene.ground import could_be_scene
from edgeshot.images.scene.planes import FRAME_SIDE
from edgeshot.images.whole import pools
from edgeshot.media.crop import Crop
from edgeshot.media.picture import Picture, WorkingPicture, shown_pixels, stretched
from edgeshot.model.album import Album

MIN_FRAME_SIDE = 96  # a sensor's smallest mode; a smaller picture is taken for a close-up
MAX_READ_FRAMES = 512  # pictures of one call that are looked at as frames


class Reader:
    """Reads pictures as a framing sees them, and with `keep_frames` notes their frames too."""

    def __init__(self, framing: Framing, crop: Crop | None, *, keep_frames: bool = False) -> None:
        self.framing, self._crop = framing, crop
        self._frames_left = MAX_READ_FRAMES * (keep_frames and framing.recipe.method.finds_scenes)

    def read(self, picture: Picture) -> WorkingPicture:
        if isinstance(picture, WorkingPicture):
            return picture
        pixels = shown_pixels(picture, self._crop, self.framing.recipe.side)
        view = self.framing.view_of(pixels)
        whole = stretched(pixels, len(view)) if self.framing.scene_in_use else view
        return WorkingPicture(view, self._frame_of(pixels), pools.digest_of(whole))

    def hold(self, picture: Picture) -> Picture:
        """Return a small stand-in for `picture` that is safe to keep until it is read.

        A path is kept as it is. Pixels are copied, since a camera may reuse its buffer.
        """
        if isinstance(picture, str | os.PathLike):
            return picture
        if isinstance(picture, np.ndarray) and picture.size < 3 * self.framing.recipe.side**2:
            return picture.copy()
        return self.read(picture)

    def album(self, pictures: Iterable[Picture], first_id: int) -> Album:
        """Read new examples, and add their frames to `self.framing`."""
        read = [self.read(picture) for picture in pictures]
        if new := {
            i: each.frame for i, each in enumerate(read, first_id) if each.frame is not None
        }:
            self.framing = replace(self.framing, frames=self.framing.frames | new)
        return Album.numbered(first_id, [each.pixels for each in read], self.framing.recipe.side)

    def _frame_of(self, pixels: np.ndarray) -> np.ndarray | None:
        """None for a picture that is too small or too plain to show a scene."""
        if not self._frames_left or min(pixels.shape[:2]) < MIN_FRAME_SIDE:
            return None
        self._frames_left -= 1
        frame = stretched(pixels, FRAME_SIDE)
        with one_thread():
            return frame if could_be_scene(frame) else None
