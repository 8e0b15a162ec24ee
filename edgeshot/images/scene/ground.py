"""Whether some frames are of one scene, and what that scene looks like with nothing in it.

Frames are uint8, (frames, FRAME_SIDE, FRAME_SIDE, 3), and lengths are in pixels of the grid. The
constants are empirical, and `benchmarks.scenes` measures their effect.
"""

from __future__ import annotations

import cv2
import numpy as np

from edgeshot.images.arrays import grey, logarithm, to_float_rgb
from edgeshot.images.scene.comparing import DETAIL_BLUR, MIN_DETAIL, compare, find_shift, moved
from edgeshot.images.scene.planes import FRAME_SIDE, GRID, blur, detail, doubled, halved
from edgeshot.images.scene.view import MIN_AREA, without_specks

# Two frames are of one scene if they have the same detail in enough of the blocks along the edge,
# where a subject seldom is. A plain backdrop has no detail, so drawings share no scene.
BLOCK = 14
IS_ALONG_EDGE = np.pad(np.zeros((GRID // BLOCK - 2,) * 2, bool), 1, constant_values=True)
MIN_CORRELATION = 0.75
MIN_SHARED_BLOCKS = 0.4
MAX_GROUPED = 8

# Each place of the ground comes mostly from the frame with the lowest foreground cost there.
COST_BLURS = 3.0, 10.0
MIN_COST = 0.01
OUTLINE_WEIGHT = 20
BACKGROUND_COST = 0.2  # a frame that was given as background has only this share of its cost
CHOICE_SHARPNESS = 4  # a frame's weight is its cost to the power of minus this
STRAY_SHARE = (
    0.15  # so much of a thing may seem to be in the other frame, by the ground's own edges
)


def could_be_scene(frame: np.ndarray) -> bool:
    """Whether one frame has enough detail along its edge to be matched with another."""
    own = detail(_brightness(frame[None]), DETAIL_BLUR)
    return bool(np.mean(_by_block(own * own) > MIN_DETAIL**2) >= MIN_SHARED_BLOCKS)


def share_a_scene(frame: np.ndarray, other: np.ndarray) -> bool:
    this, that = _brightness(frame[None]), _brightness(other[None])
    this, that = (
        detail(this, DETAIL_BLUR),
        moved(detail(that, DETAIL_BLUR), *find_shift(this, that)),
    )
    own, others = np.sqrt(_by_block(this * this)), np.sqrt(_by_block(that * that))
    is_alike = _by_block(this * that) > MIN_CORRELATION * own * others
    return bool(np.mean(is_alike & (np.minimum(own, others) > MIN_DETAIL)) >= MIN_SHARED_BLOCKS)


def ground_of(frames: np.ndarray, is_first_empty: bool) -> np.ndarray:
    """Piece the empty scene together from two or more frames of it, as the first one sees it.

    It `is_first_empty`, most likely, if that one is of no class.
    """
    aligned = _aligned(frames)
    costs = _costs(halved(aligned.transpose(0, 3, 1, 2)))
    costs[0] *= BACKGROUND_COST if is_first_empty else 1
    weights = (costs.min(axis=0) / costs) ** CHOICE_SHARPNESS
    weights = doubled(weights / weights.sum(axis=0)).transpose(0, 2, 3, 1)
    return np.rint(255 * (weights * aligned).sum(axis=0)).astype(np.uint8)


def largest_group(frames: list[np.ndarray]) -> list[np.ndarray]:
    """Return the most frames that share one scene, judging by the first few."""
    best: list[np.ndarray] = []
    for index, first in enumerate(frames[:MAX_GROUPED]):
        if len(frames[index:MAX_GROUPED]) > len(best):
            later = frames[index + 1 : MAX_GROUPED]
            best = max(best, [first, *(f for f in later if share_a_scene(f, first))], key=len)
    return best


def emptiest(frames: list[np.ndarray]) -> int:
    """Return the index of the frame with the least in it. Of equals, it is the first."""
    best = 0
    for index, frame in enumerate(frames[1:], 1):
        own, others = _thing_areas(frame, frames[best])
        best = index if others >= max(own, MIN_AREA) else best
    return best


def is_emptier(frame: np.ndarray, other: np.ndarray) -> bool:
    """Whether `other` has a thing that `frame` lacks, and `frame` has none of its own."""
    own, others = _thing_areas(frame, other)
    return others >= MIN_AREA and own < max(MIN_AREA, STRAY_SHARE * others)


def _thing_areas(frame: np.ndarray, other: np.ndarray) -> list[float]:
    """Return, for each of the two, the area of the things that only it has.

    Where they differ, the thing is in the one that has an edge along the difference's outline.
    """
    grids = halved(_aligned(np.stack([frame, other])).transpose(0, 3, 1, 2))
    changed = without_specks(compare(grids[1:], grids[:1]).changed)[0, 0]
    edges = _steepness(logarithm(grey(grids)))[:, 0]
    mask = np.rint(changed).astype(np.uint8)
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    areas = [0.0, 0.0]
    for outline in outlines:
        x, y = outline[:, 0].T
        areas[edges[:, y, x].sum(axis=1).argmax()] += cv2.contourArea(outline)
    return areas


def _aligned(frames: np.ndarray) -> np.ndarray:
    """Return the frames from 0 to 1, in the place and the light of the first."""
    rgb = to_float_rgb(frames)
    seen = compare(halved(rgb), halved(rgb[:1]))
    relit = seen.relit(rgb).transpose(0, 2, 3, 1)
    shifts = 2 * np.concatenate([seen.right, seen.down], axis=1).reshape(-1, 2)
    return np.stack([_moved_back(*pair) for pair in zip(relit, shifts, strict=True)])


def _brightness(frames: np.ndarray) -> np.ndarray:
    return logarithm(halved(grey(to_float_rgb(frames))))


def _by_block(plane: np.ndarray) -> np.ndarray:
    """The mean of each block along the edge."""
    return plane.reshape(GRID // BLOCK, BLOCK, -1, BLOCK).mean(axis=(1, 3))[IS_ALONG_EDGE]


def _moved_back(frame: np.ndarray, shift: np.ndarray) -> np.ndarray:
    move = np.column_stack([np.eye(2), -shift])
    return cv2.warpAffine(frame, move, (FRAME_SIDE, FRAME_SIDE), borderMode=cv2.BORDER_REPLICATE)


def _costs(grids: np.ndarray) -> np.ndarray:
    """How likely each frame is to have a thing at each place, (frames, 1, GRID, GRID).

    A thing is where a frame agrees with no other. Where two frames differ and no third decides, it
    is in the one that has an edge along the outline of the difference.
    """
    alone = np.ones_like(grids[:, :1])
    for index in range(1, len(grids)):
        changed = compare(grids[:index], grids[index, None]).changed
        alone[:index] = np.minimum(alone[:index], changed)
        alone[index] = np.minimum(alone[index], changed.min(axis=0))
    outline = _steepness(blur(alone, 1)) * _steepness(logarithm(grey(grids)))
    evidence = alone + OUTLINE_WEIGHT * outline
    return np.sum([blur(evidence, deviation) for deviation in COST_BLURS], axis=0) + MIN_COST


def _steepness(planes: np.ndarray) -> np.ndarray:
    return np.hypot(*np.gradient(planes, axis=(2, 3)))
