"""Where each of a mover's patches lay, and the zones that follow once its whole action is known.

A place is 32 bits: from the top, the window's side in tiles (8), and the patch's y and x in scene
pixels (12 each, wrapping). x leaves out how far the mover has travelled.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edgeshot.kernels.integers import Q8_ONE, divide, isqrt, wide
from edgeshot.kernels.jit import kernel
from edgeshot.motion.scene import TILE_SUBPIXELS
from edgeshot.motion.state import SUBPIXELS
from edgeshot.motion.zones import ZONES_ACROSS, band_of, mirror_zone
from edgeshot.sparse.bag import ZONE_SHIFT
from edgeshot.sparse.histogram import MASS_BITS, MASS_MASK, MIRRORED_BIT, TOTAL_MASS

COORDINATE_BITS = 12
COORDINATE_MASK = (1 << COORDINATE_BITS) - 1
MIDDLE_ZONE = 128  # Q8: the middle zone reaches half a standard deviation from the centre
MASS_FRACTION_BITS = 32


class Window(NamedTuple):
    """A mover's window, in subpixels of the scene, as if the mover had never travelled."""

    left: int
    top: int
    side: int


@kernel
def place_of(window: Window, row: int, column: int, cells_across: int) -> int:
    """The place of the corner above and left of this cell of the window."""
    x = (window.left + column * window.side // cells_across) // SUBPIXELS
    y = (window.top + row * window.side // cells_across) // SUBPIXELS
    size = window.side // TILE_SUBPIXELS
    return (size << COORDINATE_BITS | y & COORDINATE_MASK) << COORDINATE_BITS | x & COORDINATE_MASK


@kernel
def assign_zones(codes: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    """Write `codes` to `out`, each with its zone around the centre of them all.

    Each mass is also weighted by the area that its patch covered. Otherwise the first twitch of a
    gesture, seen through a small window, would count as much as the whole arm.
    """
    origin = places[0]
    total = sum_x = sum_y = sum_squares = 0
    for index in range(len(codes)):
        x, y = _offset(places[index], origin)
        weight = _weight(codes[index], places[index])
        total, sum_x, sum_y = total + weight, sum_x + weight * x, sum_y + weight * y
        sum_squares += weight * (x * x + y * y)
    centre_x, centre_y = divide(sum_x * SUBPIXELS, total), divide(sum_y * SUBPIXELS, total)
    mean_square = sum_squares // total * (SUBPIXELS * SUBPIXELS)
    variance = (mean_square - centre_x * centre_x - centre_y * centre_y) // 2
    middle = MIDDLE_ZONE * isqrt(max(variance, SUBPIXELS * SUBPIXELS)) // Q8_ONE

    mass_of_weight = (TOTAL_MASS << MASS_FRACTION_BITS) // total
    for index in range(len(codes)):
        x, y = _offset(places[index], origin)
        row, column = y * SUBPIXELS - centre_y, x * SUBPIXELS - centre_x
        zone = ZONES_ACROSS * band_of(row, middle) + band_of(column, middle)
        bin_ = wide(codes[index]) >> MASS_BITS
        zone = mirror_zone(zone) if bin_ & MIRRORED_BIT else zone
        mass = _weight(codes[index], places[index]) * mass_of_weight >> MASS_FRACTION_BITS
        out[index] = (zone << ZONE_SHIFT | bin_) << MASS_BITS | mass


@kernel
def _weight(code: int, place: int) -> int:
    size = wide(place) >> 2 * COORDINATE_BITS
    return (wide(code) & MASS_MASK) * size * size


@kernel
def _offset(place: int, origin: int) -> tuple[int, int]:
    """The pixels right and down from one place to another, the short way round."""
    half = 1 << COORDINATE_BITS - 1
    right = wide(place) - wide(origin)
    down = (wide(place) >> COORDINATE_BITS) - (wide(origin) >> COORDINATE_BITS)
    return (right + half & COORDINATE_MASK) - half, (down + half & COORDINATE_MASK) - half
