"""How a model sees a picture: whole, or against the scene that its examples share.

The scene may show only later, with another class or with background. So a model keeps a larger
copy, a frame, of each example that could be of one.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from edgeshot.album import Album
from edgeshot.images.blas import one_thread
from edgeshot.images.scene.finding import GROUND_CLASSES, Scene, find_scene
from edgeshot.images.scene.ground import could_be_scene, is_emptier, share_a_scene
from edgeshot.images.scene.planes import FRAME_SIDE, GRID
from edgeshot.media.crop import Crop
from edgeshot.media.picture import Picture, WorkingPicture, shown_pixels, stretched

if TYPE_CHECKING:
    from edgeshot.images.recipe import Recipe

MAX_READ_FRAMES = 512  # pictures of one call that are looked at as frames
MAX_KEPT_FRAMES = 64  # that are saved, at 147 KiB each


@dataclass(frozen=True)
class Framing:
    """A model's scene and frames. It is never changed, so copies of a model may share it."""

    recipe: Recipe
    scene: Scene | None = None
    frames: dict[int, np.ndarray] = field(default_factory=dict)  # by example id
    # The emptiest that a stream has shown the scene. Only a watcher's copy of a model has one.
    live_ground: np.ndarray | None = None

    def described(self) -> str:
        """What it looks at, for `info`."""
        if not self.scene:
            return "the whole picture"
        return "where its classes differ" if self.scene.window else "what is new in its scene"

    def view_of(self, pixels: np.ndarray) -> np.ndarray:
        """Return what the networks see of a picture: uint8, (side, side, 3)."""
        if self.scene:
            return self.scene.view_of(stretched(pixels, FRAME_SIDE), self.recipe.side)
        return stretched(pixels, self.recipe.side)

    def ground_views(self) -> np.ndarray:
        """Return what the networks see of the empty scene: one picture, or none."""
        views = [self.view_of(self.scene.ground)] if self.scene else []
        return Album.numbered(0, views, self.recipe.side).pictures

    def settled(self, classes: Sequence[Album], background: Album) -> Framing:
        """Return the framing that suits these examples. If its scene is the same, `scene` is too.

        Only an example with a frame can be seen afresh. So a model gains or loses its scene only if
        all have one, and otherwise can at most improve its ground.
        """
        if not self.frames:
            return self if classes else Framing(self.recipe)
        by_class = [self._frames_of(album) for album in classes]
        scene = None
        if classes and all(by_class):
            newest_first = self._frames_of(background)[::-1]
            newest_first += [] if self.live_ground is None else [self.live_ground]
            scene = find_scene([each[0] for each in by_class], newest_first, self.recipe)
        has_all_frames = sum(map(len, by_class)) == sum(map(len, classes))
        may_change = has_all_frames or self.sees_like(scene)
        if not may_change or (scene and scene.is_same_as(self.scene)):
            scene = self.scene
        ids = [each for album in (*classes, background) for each in album.ids.tolist()]
        return Framing(self.recipe, scene, {i: self.frames[i] for i in ids if i in self.frames})

    def can_learn_ground(self, classes: Sequence[Album], background: Album) -> bool:
        """Whether the examples have a scene, or a lone class may, and no background shows it."""
        if not (self.scene or len(classes) == 1) or not all(map(self._frames_of, classes)):
            return False
        example = self._frames_of(classes[0])[0]
        with one_thread():
            return not any(share_a_scene(frame, example) for frame in self._frames_of(background))

    def shown_live(self, classes: Sequence[Album], pixels: np.ndarray) -> Framing | None:
        """Return this framing with what a view that stays tells of its ground, or None if nothing.

        Until a view is empty, a lone class is its own ground, so that nothing else passes for it.
        """
        frame = stretched(pixels, FRAME_SIDE)
        known = [self._frames_of(album)[0] for album in classes[:GROUND_CLASSES]]
        known = known if self.live_ground is None else [self.live_ground, *known]
        with one_thread():
            if not share_a_scene(frame, known[0]):
                return None
            if all(is_emptier(frame, each) for each in known):
                return replace(self, live_ground=frame)
        return None if self.scene else replace(self, live_ground=known[0])

    def sees_like(self, other: Scene | None) -> bool:
        """Whether the networks would see much the same of a picture with that scene instead."""
        if self.scene and other:
            return bool(self.scene.window) == bool(other.window)
        return self.scene is other

    def trimmed(self, classes: Sequence[Album], background: Album) -> Framing:
        """Keep at most MAX_KEPT_FRAMES: each class's first, and the newest background."""
        if len(self.frames) <= MAX_KEPT_FRAMES:
            return self
        if not self.scene and len(classes) > 1:  # a collection of photos
            return replace(self, frames={})
        newest_first = [i for i in background.ids[::-1].tolist() if self._may_show_scene(i)]
        kept = [[i for i in album.ids.tolist() if i in self.frames] for album in classes]
        kept.append(newest_first)
        ranked = sorted((rank, each) for ids in kept for rank, each in enumerate(ids))
        return replace(self, frames={i: self.frames[i] for _, i in ranked[:MAX_KEPT_FRAMES]})

    def seen_afresh(self, album: Album) -> Album:
        """Return the album with new pictures for the examples that have frames."""
        pictures = album.pictures.copy()
        for row, example_id in enumerate(album.ids.tolist()):
            if example_id in self.frames:
                pictures[row] = self.view_of(self.frames[example_id])
        return replace(album, pictures=pictures)

    def _may_show_scene(self, example_id: int) -> bool:
        if example_id not in self.frames:
            return False
        with one_thread():
            return not self.scene or share_a_scene(self.frames[example_id], self.scene.ground)

    def _frames_of(self, album: Album) -> list[np.ndarray]:
        return [self.frames[each] for each in album.ids.tolist() if each in self.frames]


class Reader:
    """Reads pictures as a framing sees them, and with `keep_frames` notes their frames too."""

    def __init__(self, framing: Framing, crop: Crop | None, *, keep_frames: bool = False) -> None:
        self.framing, self._crop = framing, crop
        self._frames_left = MAX_READ_FRAMES * (keep_frames and framing.recipe.method.finds_scenes)

    def read(self, picture: Picture) -> WorkingPicture:
        if isinstance(picture, WorkingPicture):
            return picture
        pixels = shown_pixels(picture, self._crop, self.framing.recipe.side)
        return WorkingPicture(self.framing.view_of(pixels), self._frame_of(pixels))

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
        if not self._frames_left or min(pixels.shape[:2]) < GRID:
            return None
        self._frames_left -= 1
        frame = stretched(pixels, FRAME_SIDE)
        with one_thread():
            return frame if could_be_scene(frame) else None
