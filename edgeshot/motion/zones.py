"""Where a patch lies on the mover: one of 3 x 3 zones around the centre of motion."""

from __future__ import annotations

from typing import NamedTuple

from edgeshot.kernels.integers import isqrt, signed, wide
from edgeshot.kernels.jit import kernel
from edgeshot.motion.state import STRENGTH, Centre, Field

ZONES_ACROSS = 3
FADE_MS = 256  # the sums that locate the mover lose the elapsed time's share of this
STEPS = 16  # in half a cell: the unit in which the mover is placed
MIDDLE_HALF_WIDTH = 3 * STEPS  # of the middle column of zones: a cell and a half


class Zoning(NamedTuple):
    """Where the zones lie, in STEPS."""

    x: int
    y: int
    middle_half_height: int  # of the middle row of zones: half of the motion's deviation in y


@kernel
def update_centre(centre: Centre, field: Field, elapsed_ms: int) -> None:
    """Fade the sums that locate the mover, and add a flow field to them."""
    kept = max(FADE_MS - elapsed_ms, 0)
    centre.mass = centre.mass * kept // FADE_MS
    centre.mass_x = centre.mass_x * kept // FADE_MS
    centre.mass_y = centre.mass_y * kept // FADE_MS
    centre.mass_yy = centre.mass_yy * kept // FADE_MS
    for row in range(field.shape[0]):
        for column in range(field.shape[1]):
            strength = signed(field[row, column, STRENGTH])
            if not strength:
                continue
            mass, x, y = strength * strength, 2 * column + 1, 2 * row + 1
            centre.mass += mass
            centre.mass_x += mass * x
            centre.mass_y += mass * y
            centre.mass_yy += wide(mass * y) * y


@kernel
def locate(centre: Centre) -> Zoning:
    mass = max(centre.mass, 1)
    x, y = centre.mass_x * STEPS // mass, centre.mass_y * STEPS // mass
    variance = centre.mass_yy * STEPS * STEPS // mass - y * y
    return Zoning(x, y, isqrt(max(variance, STEPS * STEPS)) // 2)


@kernel
def zone_of(zoning: Zoning, row: int, column: int) -> int:
    """The zone of the corner above and left of this cell. Zones are numbered in reading order."""
    zone_row = band_of(2 * STEPS * row - zoning.y, zoning.middle_half_height)
    return ZONES_ACROSS * zone_row + band_of(2 * STEPS * column - zoning.x, MIDDLE_HALF_WIDTH)


@kernel
def mirror_zone(zone: int) -> int:
    """The zone in the same row, with left and right swapped."""
    return zone + ZONES_ACROSS - 1 - 2 * (zone % ZONES_ACROSS)


@kernel
def band_of(offset: int, half_of_middle: int) -> int:
    """0 before the middle band, 1 within it, and 2 after it."""
    return 1 + int(offset > half_of_middle) - int(offset < -half_of_middle)
