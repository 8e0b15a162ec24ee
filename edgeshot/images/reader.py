"""Reading new examples: a small picture of each, and a frame of those that may need one."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from edgeshot.images.lessons import Frame, Lessons
from edgeshot.images.scene.places import could_be_scene
from edgeshot.images.scene.planes import FRAME_SIDE
from edgeshot.images.whole import pools
from edgeshot.media.crop import Crop
from edgeshot.media.picture import Picture, WorkingPicture, shown_pixels, stretched
from edgeshot.model.album import Album

MIN_FRAME_SIDE = 96  # a sensor's smallest mode; a smaller picture is taken for a close-up
MAX_READ_FRAMES = 512  # pictures of one call that are looked at as frames


def shows_a_place(pixels: np.ndarray) -> bool:
    """Whether it is a photo with detail along its edges, and not a drawing or a close-up."""
    return min(pixels.shape[:2]) >= MIN_FRAME_SIDE and could_be_scene(stretched(pixels, FRAME_SIDE))


class Reader:
    """It adds to its `lessons` the frames of all pictures, of those that show a place, or none."""

    def __init__(
        self,
        lessons: Lessons,
        crop: Crop | None,
        box: Crop | None = None,
        *,
        all_frames: bool = False,
        places: bool = False,
    ) -> None:
        self.lessons, self._crop, self._box, self._all_frames = lessons, crop, box, all_frames
        self._frames_left = MAX_READ_FRAMES * (all_frames or places)

    def note_photo(self, photo: Picture) -> None:
        """Note whether what a crop or a region is cut from shows a place."""
        if not (self.lessons.is_aimed or isinstance(photo, WorkingPicture)):
            is_aimed = shows_a_place(shown_pixels(photo, None, self.lessons.recipe.side))
            self.lessons = replace(self.lessons, is_aimed=is_aimed)

    def read(self, picture: Picture) -> WorkingPicture:
        if isinstance(picture, WorkingPicture):
            return picture
        side, scene = self.lessons.recipe.side, self.lessons.scene
        pixels = shown_pixels(picture, self._crop, side)
        whole = stretched(pixels, side)
        view = scene.view_of(stretched(pixels, FRAME_SIDE), side) if scene else whole
        is_framed = self._frames_left > 0 and (self._all_frames or shows_a_place(pixels))
        self._frames_left -= 1
        frame = stretched(pixels, FRAME_SIDE) if is_framed else None
        return WorkingPicture(
            view, frame, pools.digest_of(whole), pixels.shape[1] / len(pixels), self._box
        )

    def hold(self, picture: Picture) -> Picture:
        """Return a small stand-in for `picture` that is safe to keep until it is read.

        A path is kept as it is. Pixels are copied, since a camera may reuse its buffer.
        """
        if isinstance(picture, str | os.PathLike):
            return picture
        if isinstance(picture, np.ndarray) and picture.size < 3 * self.lessons.recipe.side**2:
            return picture.copy()
        return self.read(picture)

    def album(self, pictures: Iterable[Picture], first_id: int) -> Album:
        read = [self.read(picture) for picture in pictures]
        by_id, lessons = list(enumerate(read, first_id)), self.lessons
        frames = {i: Frame(each.frame, each.aspect) for i, each in by_id if each.frame is not None}
        boxes = {i: each.box for i, each in by_id if each.box}
        if frames or boxes:
            self.lessons = replace(
                lessons, frames=lessons.frames | frames, boxes=lessons.boxes | boxes
            )
        return Album.numbered(first_id, [each.pixels for each in read], self.lessons.recipe.side)
