"""Classes of pictures as a file holds them, and as a chip is given them. See docs/format.md."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from edgeshot.common.checks import whole_number
from edgeshot.errors import ModelFullError
from edgeshot.images.chip.costs import Plan
from edgeshot.images.recipe import Recipe
from edgeshot.images.scene.finding import Scene
from edgeshot.images.scene.framing import Framing
from edgeshot.images.scene.planes import FRAME_SIDE, GRID
from edgeshot.images.scene.view import Window
from edgeshot.images.whole.classes import PictureClass
from edgeshot.images.whole.vae import Network, weight_count
from edgeshot.media.crop import Crop
from edgeshot.model.album import Album
from edgeshot.model.lineage import State
from edgeshot.store import MAX_UNPACKED_BYTES, Contents
from firmware_sim import Board

FIXED = "fixed."  # begins the name of each of the method's own arrays
FRAME_SHAPE = FRAME_SIDE, FRAME_SIDE, 3
MAX_ADOPTED = 1 << 62  # so that sums of counts fit 64 bits
LARGEST_WEIGHT = 1e4  # far above a trained one, and low enough that no score overflows


class Snapshot(NamedTuple):
    """A model at one moment. Later changes to the model do not reach it."""

    labels: list[str]
    classes: list[PictureClass]
    background: Album
    framing: Framing
    crop: Crop | None
    regions: dict[str, Crop]
    seed: int
    board: Board | None
    states: list[State]  # oldest first; the last is the present

    @property
    def recipe(self) -> Recipe:
        return self.framing.recipe

    def plan(self) -> Plan:
        return Plan(len(self.classes), len(self.background), bool(self.framing.scene_in_use))


def require_room(recipe: Recipe, classes: int, examples: int) -> None:
    """Refuse a model that would be too large to save, before the work of training it."""
    counted = recipe.method.weights_must_fit_file
    weights = np.float32().nbytes * weight_count(recipe) * classes if counted else 0
    if 3 * recipe.side**2 * examples + weights > MAX_UNPACKED_BYTES:
        raise ModelFullError(
            f"{examples:,} examples of {classes:,} classes are over the limit of"
            f" {MAX_UNPACKED_BYTES >> 20:,} MiB a model; enroll fewer, and generalize"
        )


def contents_of(
    framing: Framing, classes: list[PictureClass], background: Album, pooled: np.ndarray
) -> Contents:
    scene = framing.scene
    arrays = background.arrays("background") | {
        "pooled": pooled,
        "frames": _stack_of(framing.frames.values()),
        "frame_ids": np.array(list(framing.frames), "<i8"),
        "ground": _stack_of([scene.ground] if scene else []),
    }
    arrays |= {FIXED + name: each for name, each in framing.recipe.method.fixed_weights().items()}
    arrays["seeds"] = np.array([each.seed for each in classes], "<u8")
    for index, each in enumerate(classes):
        arrays |= each.album.arrays(f"{index}.examples")
        arrays[f"{index}.network"] = each.network.weights
        if each.teacher and each.teacher is not each.network:
            arrays[f"{index}.teacher"] = each.teacher.weights
    facts = {
        "choices": asdict(framing.recipe),
        "window": scene and scene.window,
        "empty_id": framing.empty_id,
        "adopted": [each.adopted for each in classes],
        "thresholds": [each.threshold for each in classes],
    }
    return Contents(facts, arrays)


def classes_in(contents: Contents, recipe: Recipe) -> tuple[list[PictureClass], Album]:
    """The classes and the background. Raises ValueError, or the like, unless they are sound."""
    facts, arrays = contents
    fixed = {name.removeprefix(FIXED): a for name, a in arrays.items() if name.startswith(FIXED)}
    recipe.method.adopt_fixed_weights(fixed)
    seeds = contents.array("seeds", "<u8", (len(facts["labels"]),)).tolist()
    classes = []
    rows = zip(seeds, facts["adopted"], facts["thresholds"], strict=True)
    for index, (seed, adopted, threshold) in enumerate(rows):
        adopted = whole_number("adopted", adopted, range(MAX_ADOPTED))
        album = Album.saved_in(contents, f"{index}.examples", recipe.side)
        if not len(album) or not 0 <= threshold <= 1:
            raise ValueError("a class has no example, or its threshold is no score")
        network = teacher = _network(arrays[f"{index}.network"], recipe)
        if f"{index}.teacher" in arrays:
            teacher = _network(arrays[f"{index}.teacher"], recipe)
        classes.append(
            PictureClass(
                album, seed, network, teacher if adopted else None, adopted, float(threshold)
            )
        )
    return classes, Album.saved_in(contents, "background", recipe.side)


def framing_in(contents: Contents, recipe: Recipe, classes: list[PictureClass]) -> Framing:
    """Raises ValueError, or the like, unless it is sound."""
    frames, grounds = (contents.array(n, "u1", (None, *FRAME_SHAPE)) for n in ("frames", "ground"))
    ids = contents.array("frame_ids", "<i8", (len(frames),)).tolist()
    window = contents.facts["window"] and Window(*map(float, contents.facts["window"]))
    if window and not all(1 <= value <= GRID for value in window):
        raise ValueError("its window is not in the frame")
    scene = Scene(grounds[0].copy(), window) if len(grounds) else None
    empty_id = contents.facts["empty_id"]
    if empty_id is not None and empty_id not in ids:
        raise ValueError("its empty scene has no frame")
    framing = Framing(recipe, scene, dict(zip(ids, frames.copy(), strict=True)), empty_id)
    return framing.for_classes([each.album for each in classes])


def _stack_of(frames: Iterable[np.ndarray]) -> np.ndarray:
    return np.array(list(frames), np.uint8).reshape(-1, *FRAME_SHAPE)


def _network(array: np.ndarray, recipe: Recipe) -> Network:
    weights = array.astype(np.float32)  # a copy, and so aligned
    if weights.shape != (weight_count(recipe),) or not np.abs(weights).max() < LARGEST_WEIGHT:
        raise ValueError("weights that cannot be a network's")
    return Network(weights, recipe)
