"""Whether some frames are of one place, which shows it emptiest, and where they differ.

Frames are uint8, (frames, FRAME_SIDE, FRAME_SIDE, 3), and lengths are in pixels of the grid. The
constants are empirical, and `benchmarks.scenes` measures their effect.
"""

from __future__ import annotations

import cv2
import numpy as np

from edgeshot.common.blas import one_thread
from edgeshot.images.arrays import grey, logarithm, to_float_rgb
from edgeshot.images.scene.comparing import DETAIL_BLUR, MIN_DETAIL, compare, find_shift, moved
from edgeshot.images.scene.planes import FRAME_SIDE, GRID, blur, detail, doubled, halved
from edgeshot.images.scene.view import MIN_AREA, subject_in, without_specks
from edgeshot.media.crop import Crop

# Two frames are of one scene if they have the same detail in enough of the blocks along the edge,
# where a subject seldom is. A plain backdrop has no detail, so drawings share no scene.
BLOCK = 14
IS_ALONG_EDGE = np.pad(np.zeros((GRID // BLOCK - 2,) * 2, bool), 1, constant_values=True)
MIN_CORRELATION = 0.75
MIN_SHARED_BLOCKS = 0.4

# Each part of a pieced scene comes mostly from the frame least likely to have a thing there.
COST_BLURS, MIN_COST, OUTLINE_WEIGHT = (3.0, 10.0), 0.01, 20
CHOICE_SHARPNESS = 4  # a frame's weight is its cost to the power of minus this

STRAY_SHARE = 0.15  # so much of a thing may seem to be in the other frame, by the place's own edges
# States are looked at through a window that is this many times as wide as their differences, and no
# narrower than this share of the frame. One that covers more of the frame than this is no gain.
WINDOW_MARGIN, NARROWEST_WINDOW, LARGEST_WINDOW = 1.5, 0.3, 0.6
FEWEST_CHANGED = 12  # pixels


def could_be_scene(frame: np.ndarray) -> bool:
    """Whether one frame has enough detail along its edge to be matched with another."""
    with one_thread():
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


def emptiest(frames: list[np.ndarray]) -> int:
    """Return the index of the frame with the least in it. Of equals, it is the first."""
    best = 0
    for index, frame in enumerate(frames[1:], 1):
        own, others = _thing_areas(frame, frames[best])
        best = index if others >= max(own, MIN_AREA) else best
    return best


def pieced_scene(frames: list[np.ndarray]) -> np.ndarray:
    """Piece the empty scene together from two or more frames of it, as the first one sees it."""
    with one_thread():
        aligned = _aligned(np.stack(frames))
        costs = _costs(halved(aligned.transpose(0, 3, 1, 2)))
        weights = (costs.min(axis=0) / costs) ** CHOICE_SHARPNESS
        weights = doubled(weights / weights.sum(axis=0)).transpose(0, 2, 3, 1)
    return np.rint(255 * (weights * aligned).sum(axis=0)).astype(np.uint8)


def box_of_thing(frame: np.ndarray, empty: np.ndarray) -> Crop | None:
    """Where the largest thing is that `frame` has, if `empty` lacks it and has none of its own."""
    with one_thread():
        strays, own = _thing_areas(empty, frame)
        if own < MIN_AREA or strays >= max(MIN_AREA, STRAY_SHARE * own):
            return None
        grids = halved(to_float_rgb(np.stack([frame, empty])))
        mask = subject_in(compare(grids[:1], grids[1:]))[0, 0] > 0.5
    if np.count_nonzero(mask) < MIN_AREA or not share_a_scene(frame, empty):
        return None
    return Crop(*(each / GRID for each in cv2.boundingRect(mask.view(np.uint8))))


def window_on_differences(frames: list[np.ndarray]) -> Crop | None:
    """The part of the first frame in which the others differ from it, if that is a small part."""
    with one_thread():
        if not all(share_a_scene(each, frames[0]) for each in frames[1:]):
            return None
        first, *others = halved(to_float_rgb(np.stack(frames)))[:, None]
        changes = [without_specks(compare(first, other).changed)[0, 0] for other in others]
    mask = np.max(changes, axis=0) > 0.5
    if np.count_nonzero(mask) < FEWEST_CHANGED:
        return None
    corner, size = np.reshape(cv2.boundingRect(mask.view(np.uint8)), (2, 2)) / GRID
    sides = np.clip(WINDOW_MARGIN * size, NARROWEST_WINDOW, 1)
    start = np.clip(corner + (size - sides) / 2, 0, 1 - sides)
    return (
        Crop(*start.round(4).tolist(), *sides.round(4).tolist())
        if sides.prod() <= LARGEST_WINDOW
        else None
    )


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
