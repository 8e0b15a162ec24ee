"""Where each of a mover's patches lay, and the zones that follow once its whole action is known.

A position is 32 bits: from the top, the window's side in tiles (8), and the patch's y and x in
scene pixels (12 each, wrapping). x leaves out how far the mover has travelled.
"""

from __future__ import annotations

from typing import NamedTuple

from edgeshot.kernels.annotations import U32
from edgeshot.kernels.integers import Q8_ONE, divide, isqrt, signed, unsigned, wide
from edgeshot.kernels.jit import kernel
from edgeshot.motion.scene import TILE_SUBPIXELS
from edgeshot.motion.state import SUBPIXEL_BITS, SUBPIXELS, Shift
from edgeshot.motion.zones import ZONES_ACROSS, band_of, mirror_zone
from edgeshot.sparse.codes import ZONE_SHIFT
from edgeshot.sparse.histogram import MIRRORED_BIT, TOTAL_MASS, bin_of, entry, mass_of
from edgeshot.sparse.state import Words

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
def position_of(window: Window, row: int, column: int, cells_across: int) -> U32:
    """The position of the corner above and left of this cell of the window."""
    x = window.left + column * window.side // cells_across >> SUBPIXEL_BITS & COORDINATE_MASK
    y = window.top + row * window.side // cells_across >> SUBPIXEL_BITS & COORDINATE_MASK
    size = unsigned(window.side // TILE_SUBPIXELS)
    return (size << COORDINATE_BITS | y) << COORDINATE_BITS | x


@kernel
def assign_zones(codes: Words, positions: Words, out: Words) -> None:
    """Write `codes` to `out`, each with its zone around the centre of them all.

    Each mass is also weighted by the area that its patch covered. Otherwise the first twitch of a
    gesture, seen through a small window, would count as much as the whole arm.
    """
    origin = positions[0]
    total = sum_x = sum_y = sum_squares = wide(0)
    for index in range(len(codes)):
        at = _offset(positions[index], origin)
        weight = wide(_weight_of(codes[index], positions[index]))
        total, sum_x, sum_y = total + weight, sum_x + weight * at.right, sum_y + weight * at.down
        sum_squares += weight * (at.right * at.right + at.down * at.down)
    centre_x = signed(divide(sum_x * SUBPIXELS, total))
    centre_y = signed(divide(sum_y * SUBPIXELS, total))
    mean_square = sum_squares // total * (SUBPIXELS * SUBPIXELS)
    variance = mean_square - centre_x * centre_x - centre_y * centre_y >> 1
    middle = MIDDLE_ZONE * isqrt(max(variance, SUBPIXELS * SUBPIXELS)) // Q8_ONE

    mass_of_weight = (wide(TOTAL_MASS) << MASS_FRACTION_BITS) // total
    for index in range(len(codes)):
        at, bin_ = _offset(positions[index], origin), bin_of(codes[index])
        row, column = at.down * SUBPIXELS - centre_y, at.right * SUBPIXELS - centre_x
        zone = ZONES_ACROSS * band_of(row, middle) + band_of(column, middle)
        zone = mirror_zone(zone) if bin_ & MIRRORED_BIT else zone
        mass = _weight_of(codes[index], positions[index]) * mass_of_weight >> MASS_FRACTION_BITS
        out[index] = entry(zone << ZONE_SHIFT | bin_, mass)


@kernel
def _weight_of(code: U32, position: U32) -> int:
    size = position >> 2 * COORDINATE_BITS
    return mass_of(code) * size * size


@kernel
def _offset(position: U32, origin: U32) -> Shift:
    """The pixels from one position to another, the short way round."""
    half = 1 << COORDINATE_BITS - 1
    right = (position & COORDINATE_MASK) - (origin & COORDINATE_MASK)
    down = (position >> COORDINATE_BITS) - (origin >> COORDINATE_BITS)
    return Shift((right + half & COORDINATE_MASK) - half, (down + half & COORDINATE_MASK) - half)
