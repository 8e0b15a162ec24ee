"""A model's scene: whether its examples have one, and how a frame of it is then seen."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from edgeshot.common.blas import one_thread
from edgeshot.images.arrays import to_float_rgb
from edgeshot.images.descriptors.bars import without_bars
from edgeshot.images.recipe import Recipe
from edgeshot.images.scene import view
from edgeshot.images.scene.comparing import compare
from edgeshot.images.scene.ground import ground_of
from edgeshot.images.scene.planes import GRID, halved
from edgeshot.images.whole import features

GROUND_EXAMPLES = 5  # the most that the ground is pieced together from
# Two classes whose subjects correlate more than this differ only in where those lie, as two doors
# do, or by too little to be cut out, as an indicator lamp does.
SAME_SUBJECT = 0.95
MIN_WINDOW = GRID / 8
# Examples that differ in more of the frame than this hide too much of the ground from each other,
# and are close-ups already.
MAX_CHANGED_SHARE = 0.3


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

    def is_same_as(self, other: Scene | None) -> bool:
        return bool(
            other and self.window == other.window and np.array_equal(self.ground, other.ground)
        )

    @cached_property
    def _has_bars(self) -> bool:
        return not np.allclose(without_bars(self._rgb), self._rgb)

    @cached_property
    def _rgb(self) -> np.ndarray:
        return to_float_rgb(self.ground[None])


def find_scene(
    examples: list[np.ndarray], empty: np.ndarray | None, *, are_one_class: bool, recipe: Recipe
) -> Scene | None:
    """Return the scene that all these frames show, or None if they show too little of it.

    `examples` are each of another class, unless they `are_one_class`. `empty` is of no class.
    """
    if empty is None and (len(examples) < 2 or _changed_share(*examples[:2]) > MAX_CHANGED_SHARE):
        return None
    empties = [] if empty is None else [empty]
    scene = Scene(ground_of(np.stack(empties + examples[:GROUND_EXAMPLES]), bool(empties)))
    of_classes = examples[: 1 if are_one_class else GROUND_EXAMPLES]
    # A lone class has only the empty scene to be told from.
    told_apart = of_classes + (empties if are_one_class else [])
    if len(told_apart) < 2 or _tells_apart(scene, told_apart, recipe):
        return scene
    return Scene(scene.ground, _window_on_differences(scene, np.stack(examples)))


def _changed_share(frame: np.ndarray, other: np.ndarray) -> float:
    grids = halved(to_float_rgb(np.stack([frame, other])))
    return float(compare(grids[:1], grids[1:]).changed.mean())


def _tells_apart(scene: Scene, examples: list[np.ndarray], recipe: Recipe) -> bool:
    views = np.stack([scene.view_of(frame, recipe.side) for frame in examples])
    pairs = combinations(features.of_pictures(views, recipe), 2)
    return all(np.corrcoef(*pair)[0, 1] < SAME_SUBJECT for pair in pairs)


def _window_on_differences(scene: Scene, examples: np.ndarray) -> view.Window:
    """In the ground's own coordinates. With no difference at all, it is the whole frame."""
    ground = halved(to_float_rgb(scene.ground[None]))
    frames = halved(to_float_rgb(examples))
    changed = np.max([compare(ground, frame[None]).changed for frame in frames], axis=0)
    x, y, length, _ = (float(each.item()) for each in view.window_around(changed))
    length = min(max(length, MIN_WINDOW), GRID)
    x, y = np.clip((x, y), (length - 1) / 2, GRID - (length + 1) / 2).tolist()
    return view.Window(x, y, length, length)
