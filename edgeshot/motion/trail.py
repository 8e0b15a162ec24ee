"""Where a mover has been in its last seconds, and the one window that shows all of that."""

from __future__ import annotations

from typing import Annotated, NamedTuple

import numpy as np

from edgeshot.kernels.annotations import Shape
from edgeshot.kernels.integers import Q8_ONE, divide, isqrt, signed, wide
from edgeshot.kernels.jit import kernel
from edgeshot.kernels.layout import field
from edgeshot.motion.planes import LOOK_STEPS, STEP_TICKS

TICKS = LOOK_STEPS * STEP_TICKS + 1  # frames in a look-back
LOOK_DEVIATIONS = 6  # the window's side, in standard deviations of the motion
IN_TIME = 180  # Q8: how the changes in a mover's motion correlate with those in its reflection's


class Footprint:
    """Where a mover moved during one tick. Lengths are in subpixels of the scene."""

    mass: int = field("<i4", doc="Its tiles' summed strength; 0 if it was still.")
    x: int = field("<i4", doc="Their mean x.")
    y: int = field("<i4", doc="Their mean y.")
    variance_x: int = field("<i4", doc="Around that mean.")
    variance_y: int = field("<i4", doc="The same.")


Trail = Annotated[np.ndarray, Shape(Footprint, "TICKS")]  # a ring


class Shot(NamedTuple):
    """A square window that slides sideways at a steady speed."""

    left: int  # at the oldest tick
    top: int
    side: int  # 0 if nothing moved
    speed: int  # Q8, for each tick


@kernel
def shot_of(trail: Trail, oldest: int) -> Shot:
    """It stands still for a gesture, and keeps up with someone who crosses the room."""
    total = sum_t = sum_x = sum_y = wide(0)
    for tick in range(TICKS):
        at = trail[(oldest + tick) % TICKS]
        weight = wide(isqrt(signed(at.mass)))  # so that a quiet part of a gesture counts too
        total, sum_t = total + weight, sum_t + weight * tick
        sum_x, sum_y = sum_x + weight * at.x, sum_y + weight * at.y
    if total == 0:
        return Shot(0, 0, 0, 0)

    when, x, y = signed(Q8_ONE * sum_t // total), signed(sum_x // total), signed(sum_y // total)
    tt = tx = xx = yy = within_x = wide(0)
    for tick in range(TICKS):
        at = trail[(oldest + tick) % TICKS]
        weight, late = wide(isqrt(signed(at.mass))), Q8_ONE * tick - when
        right, down = wide(at.x - x), wide(at.y - y)
        tt, tx = tt + weight * late * late, tx + weight * late * right
        xx, within_x = xx + weight * right * right, within_x + weight * at.variance_x
        yy += weight * (down * down + at.variance_y)

    # The path is the part of the deviation in x that a steady speed explains. The further that
    # exceeds the mover's own size, the more of it the window takes up.
    duration, size = isqrt(tt // total) + 1, isqrt((within_x + yy // 2) // total)
    path = signed(abs(tx) // duration // total)
    kept = signed(wide(size) * size // path) if path > size else path
    followed = path - kept if tx > 0 else kept - path
    speed = signed(divide(wide(followed) * Q8_ONE * Q8_ONE, duration))
    variance = (xx + within_x + yy) // total - wide(path) * path + wide(kept) * kept
    side = LOOK_DEVIATIONS * isqrt(max(variance, 2) // 2)
    left = x - side // 2 - signed(divide(wide(speed) * when, Q8_ONE * Q8_ONE))
    return Shot(left, y - side // 2, side, speed)


@kernel
def left_at(shot: Shot, step: int) -> int:
    """The window's left edge during a step."""
    return shot.left + divide(shot.speed * (2 * step + 1) * STEP_TICKS, 2 * Q8_ONE)


@kernel
def keep_time(one: Trail, other: Trail, oldest: int) -> bool:
    """Whether two movers speed up and slow down together, as two people never quite do."""
    aa = ab = bb = wide(0)
    for tick in range(1, TICKS):
        now, before = (oldest + tick) % TICKS, (oldest + tick - 1) % TICKS
        a, b = wide(one[now].mass - one[before].mass), wide(other[now].mass - other[before].mass)
        aa, ab, bb = aa + a * a, ab + a * b, bb + b * b
    return Q8_ONE * ab > IN_TIME * wide(isqrt(aa)) * isqrt(bb)


@kernel
def with_other_arm(shot: Shot, other: Shot) -> Shot:
    """One window on both, if they overlap side by side. Near a camera, each arm may be a mover."""
    right = other.left + other.side // 2 - shot.left - shot.side // 2
    down = other.top + other.side // 2 - shot.top - shot.side // 2
    side = (shot.side + other.side) // 2
    if shot.speed or other.speed or abs(right) > side or LOOK_DEVIATIONS * abs(down) > side:
        return shot
    # Each is half of `right` from their middle, which adds to the variance in x.
    side = isqrt(wide(side) * side + wide(LOOK_DEVIATIONS * LOOK_DEVIATIONS) * right * right // 8)
    inset = shot.side - side >> 1
    return Shot(shot.left + inset + (right >> 1), shot.top + inset + (down >> 1), side, 0)
