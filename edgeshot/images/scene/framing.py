"""How a model sees a picture: whole, or against the scene that its examples share.

The scene may show only later, with another class or with background. So a model keeps a larger
copy, a frame, of each example that could be of one.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from edgeshot.common.blas import one_thread
from edgeshot.images.recipe import Recipe
from edgeshot.images.scene.finding import GROUND_EXAMPLES, Scene, find_scene
from edgeshot.images.scene.ground import emptiest, is_emptier, largest_group, share_a_scene
from edgeshot.images.scene.planes import FRAME_SIDE
from edgeshot.media.picture import stretched
from edgeshot.model.album import Album, stack_of

MAX_KEPT_FRAMES = 64  # that are saved, at 147 KiB each
MAX_CANDIDATES = 32  # frames of background that are tried at a time as the empty scene


@dataclass(frozen=True)
class Framing:
    """A model's scene and frames. It is never changed, so copies of a model may share it."""

    recipe: Recipe
    scene: Scene | None = None
    frames: dict[int, np.ndarray] = field(default_factory=dict)  # by example id
    empty_id: int | None = None  # of the background that shows the scene at its emptiest
    # In its place, the emptiest view of a stream. Only a watcher's copy of a model has one.
    live_ground: np.ndarray | None = None
    # A lone class with no scene takes its example for the ground, or any picture of that place
    # would pass for it. That scene serves only to recognise; examples are still seen whole.
    provisional: Scene | None = None

    @property
    def scene_in_use(self) -> Scene | None:
        return self.scene or self.provisional

    def described(self) -> str:
        """What it looks at, for `info`."""
        if not self.scene:
            return "the whole picture" + (
                ", until shown its empty scene" if self.provisional else ""
            )
        return "where its classes differ" if self.scene.window else "what is new in its scene"

    def view_of(self, pixels: np.ndarray) -> np.ndarray:
        """Return what the networks see of a picture: uint8, (side, side, 3)."""
        if scene := self.scene_in_use:
            return scene.view_of(stretched(pixels, FRAME_SIDE), self.recipe.side)
        return stretched(pixels, self.recipe.side)

    def ground_views(self) -> np.ndarray:
        """Return what the networks see of the empty scene: one picture, or none."""
        views = [self.view_of(self.scene.ground)] if self.scene else []
        return stack_of(views, self.recipe.side)

    def updated_for(
        self, classes: Sequence[Album], background: Album, first_new_id: int
    ) -> Framing:
        """Return the framing that suits these examples. If its scene is equal, it is `self.scene`.

        Background with an id under `first_new_id` has been tried as the empty scene already.
        """
        ids = [each for album in (*classes, background) for each in album.ids.tolist()]
        frames = {i: self.frames[i] for i in ids if i in self.frames}
        if not classes:  # the background's frames wait for the next class
            return Framing(self.recipe, frames=frames)
        if not self.frames:
            return self
        with one_thread():
            examples = self._examples_of_scene(classes)
            empty_id = self._emptiest(background, examples, first_new_id)
            empty = self.live_ground if empty_id is None else self.frames[empty_id]
            scene = find_scene(examples, empty, are_one_class=len(classes) == 1, recipe=self.recipe)
        if not self._may_change_to(scene, classes) or (scene and scene.is_same_as(self.scene)):
            scene = self.scene
        return Framing(self.recipe, scene, frames, empty_id, self.live_ground).for_classes(classes)

    def for_classes(self, classes: Sequence[Album]) -> Framing:
        """Return this framing with a provisional scene, if it needs one."""
        frames = self._frames_of(classes[0]) if len(classes) == 1 and not self.scene else []
        return replace(self, provisional=Scene(frames[0]) if frames else None)

    @property
    def can_learn_ground(self) -> bool:
        """Whether the examples have a scene, or a lone class may, and no background shows it."""
        return bool(self.scene_in_use) and self.empty_id is None

    def with_live_ground(self, classes: Sequence[Album], pixels: np.ndarray) -> Framing | None:
        """Return this framing with a stream's view for its ground, or None unless that is empty."""
        frame = stretched(pixels, FRAME_SIDE)
        with one_thread():
            known = [] if self.live_ground is None else [self.live_ground]
            known += self._examples_of_scene(classes)[:GROUND_EXAMPLES]
            is_of_scene = bool(known) and share_a_scene(frame, known[0])
            is_empty = is_of_scene and all(is_emptier(frame, each) for each in known)
        return replace(self, live_ground=frame) if is_empty else None

    def sees_like(self, other: Scene | None) -> bool:
        """Whether the networks would see much the same of a picture with that scene instead."""
        if self.scene and other:
            return bool(self.scene.window) == bool(other.window)
        return self.scene is other

    def trimmed(self, classes: Sequence[Album], closest_first: list[int]) -> Framing:
        """Keep at most MAX_KEPT_FRAMES: the empty scene, each class's first, and some background.

        `closest_first` holds the background's ids. The closest set the thresholds, so those must be
        seen afresh if the ground changes.
        """
        if len(self.frames) <= MAX_KEPT_FRAMES:
            return self
        if not self.scene and len(classes) > 1:  # a collection of photos
            return Framing(self.recipe)
        kept = [[i for i in album.ids.tolist() if i in self.frames] for album in classes]
        kept.append(list(filter(self._may_show_scene, closest_first)))
        ranked = sorted((rank, each) for ids in kept for rank, each in enumerate(ids))
        best_first = dict.fromkeys([self.empty_id, *(each for _, each in ranked)])
        ids = [each for each in best_first if each is not None][:MAX_KEPT_FRAMES]
        return replace(self, frames={each: self.frames[each] for each in ids})

    def with_new_views(self, album: Album) -> Album:
        """Return the album with new pictures for the examples that have frames."""
        pictures = album.pictures.copy()
        for row, example_id in enumerate(album.ids.tolist()):
            if example_id in self.frames:
                pictures[row] = self.view_of(self.frames[example_id])
        return replace(album, pictures=pictures)

    def _examples_of_scene(self, classes: Sequence[Album]) -> list[np.ndarray]:
        """Of each class's first frame, or of all of a lone class's, those that share a scene."""
        by_class = [self._frames_of(album) for album in classes]
        if len(classes) == 1:
            return largest_group(by_class[0])
        return largest_group([frames[0] for frames in by_class if frames])

    def _emptiest(
        self, background: Album, examples: list[np.ndarray], first_new_id: int
    ) -> int | None:
        """Return the id of the background that shows the examples' scene at its emptiest."""
        ids = [each for each in background.ids.tolist() if each in self.frames]
        if self.empty_id in ids:
            ids = [each for each in ids if each == self.empty_id or each >= first_new_id]
        ids = [each for each in ids if examples and share_a_scene(self.frames[each], examples[0])]
        ids = ids[:: len(ids) // (MAX_CANDIDATES + 1) + 1]
        return ids[emptiest([self.frames[each] for each in ids])] if ids else None

    def _may_change_to(self, scene: Scene | None, classes: Sequence[Album]) -> bool:
        """Unless every example has a frame to be seen afresh from, only the ground may improve."""
        has_all_frames = all(len(self._frames_of(album)) == len(album) for album in classes)
        return has_all_frames or self.sees_like(scene)

    def _may_show_scene(self, example_id: int) -> bool:
        if example_id not in self.frames:
            return False
        with one_thread():
            return not self.scene or share_a_scene(self.frames[example_id], self.scene.ground)

    def _frames_of(self, album: Album) -> list[np.ndarray]:
        return [self.frames[each] for each in album.ids.tolist() if each in self.frames]
