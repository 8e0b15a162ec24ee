"""Where a mover's window lies, and how large it is, from where its tiles have moved."""

from __future__ import annotations

from edgeshot.kernels.annotations import I64, U32
from edgeshot.kernels.integers import Q8_ONE, clamp, isqrt, signed, wide
from edgeshot.kernels.jit import kernel
from edgeshot.motion.positions import COORDINATE_BITS
from edgeshot.motion.scene import SLOW_MS, TILE_SUBPIXELS, Mover, Spread
from edgeshot.motion.state import SUBPIXELS, Grid
from edgeshot.motion.trail import Footprint

HALF_TILE = TILE_SUBPIXELS // 2
LASTING_MS = 1500  # `Mover.lasting` fades in about this long
RECENT_MS = 110
WINDOW_DEVIATIONS = 6  # the window's side, in standard deviations of the mover's motion
MIN_WINDOW = 24 * SUBPIXELS
MAX_WINDOW = 1020 * SUBPIXELS  # the most that a position can record
MAX_WINDOW_SHARE = 384  # Q8: of the scene's longer side, which bounds the work of cutting it
# A mover that crosses the frame must not seem as wide as its path. So its variance in x counts
# only up to that within each frame, plus this many times its variance in y.
PATH_VARIANCES = 3
WINDOW_DEAD_BAND = 300  # Q8: `settled_x` moves once the mover is this many deviations from it
# A mover is travelling while `settled_x` moves by at least a deviation in this long.
SLOWEST_TRAVEL_MS = 800
TRAVEL_MASK = (SUBPIXELS << COORDINATE_BITS) - 1  # it wraps as a position does


@kernel
def reframe(mover: Mover, strengths: Grid, time_ms: U32, elapsed_ms: int) -> None:
    """Add this frame's strengths in and just around its box, and place its window afresh."""
    is_first = mover.motion == 0
    _fade(mover.lasting, LASTING_MS, elapsed_ms)
    _fade(mover.recent, RECENT_MS, elapsed_ms)
    mover.is_active = mover.seen_ms == time_ms and _add_frame(mover, strengths)
    if not mover.is_active:
        return
    lasting = mover.lasting
    x, y = _mean(lasting.x, lasting.mass), _mean(lasting.y, lasting.mass)
    variance_y = _mean_square(lasting.yy, lasting.mass) - wide(y) * y
    variance_x = _mean_square(lasting.xx, lasting.mass) - wide(x) * x
    within_frames = _mean_square(lasting.xx - lasting.centre_xx, lasting.mass)
    variance_x = min(variance_x, within_frames + PATH_VARIANCES * variance_y)
    deviation = isqrt(max(variance_x + variance_y >> 1, SUBPIXELS * SUBPIXELS))

    now_x = _mean(mover.recent.x, mover.recent.mass)
    longer = max(len(strengths), strengths.shape[1]) * TILE_SUBPIXELS
    largest = min(MAX_WINDOW_SHARE * longer // Q8_ONE, MAX_WINDOW)
    mover.side = clamp(WINDOW_DEVIATIONS * deviation, MIN_WINDOW, largest)
    mover.left = clamp(x, now_x - deviation, now_x + deviation) - mover.side // 2
    mover.top = y - mover.side // 2

    dead_band = WINDOW_DEAD_BAND * deviation // Q8_ONE
    last_x = now_x if is_first else signed(mover.settled_x)
    mover.settled_x = clamp(last_x, now_x - dead_band, now_x + dead_band)
    mover.moving_ms += elapsed_ms
    mover.slow_ms += elapsed_ms if elapsed_ms > SLOW_MS else 0
    mover.travel = mover.travel + mover.settled_x - last_x & TRAVEL_MASK
    if abs(mover.settled_x - last_x) * SLOWEST_TRAVEL_MS > deviation * elapsed_ms:
        mover.travelling_ms += elapsed_ms
        mover.travelled_ms = time_ms


@kernel
def mark_footprint(footprint: Footprint, mover: Mover) -> None:
    """Note where it has just moved."""
    recent = mover.recent
    x, y = _mean(recent.x, recent.mass), _mean(recent.y, recent.mass)
    footprint.mass, footprint.x, footprint.y = recent.mass, x, y
    footprint.variance_x = max(_mean_square(recent.xx, recent.mass) - wide(x) * x, 0)
    footprint.variance_y = max(_mean_square(recent.yy, recent.mass) - wide(y) * y, 0)


@kernel
def _add_frame(mover: Mover, strengths: Grid) -> bool:
    """Returns whether any of its tiles moved."""
    box, rows, columns = mover.box, strengths.shape[0], strengths.shape[1]
    mass = x = y = xx = yy = wide(0)
    for row in range(max(box.top - 1, 0), min(box.bottom + 1, rows)):
        for column in range(max(box.left - 1, 0), min(box.right + 1, columns)):
            weight, across, down = signed(strengths[row, column]), 2 * column + 1, 2 * row + 1
            if not weight:
                continue
            mass, x, y = mass + weight, x + weight * across, y + weight * down
            xx, yy = xx + wide(weight * across) * across, yy + wide(weight * down) * down
    if mass == 0:
        return False
    mover.motion += mass
    _add(mover.lasting, mass, x, y, xx, yy)
    _add(mover.recent, mass, x, y, xx, yy)
    return True


@kernel
def _add(spread: Spread, mass: I64, x: I64, y: I64, xx: I64, yy: I64) -> None:
    spread.mass, spread.x, spread.y = spread.mass + mass, spread.x + x, spread.y + y
    spread.xx, spread.yy = spread.xx + xx, spread.yy + yy
    spread.centre_xx += x * x // mass


@kernel
def _fade(spread: Spread, fade_ms: int, elapsed_ms: int) -> None:
    """Fade the mass, and the other sums by exactly the same ratio, so that no mean moves."""
    if spread.mass == 0:
        return
    old, new = spread.mass, spread.mass * fade_ms // (fade_ms + elapsed_ms)
    spread.mass = new
    spread.x, spread.y = _share(spread.x, new, old), _share(spread.y, new, old)
    spread.xx, spread.yy = _share(spread.xx, new, old), _share(spread.yy, new, old)
    spread.centre_xx = _share(spread.centre_xx, new, old)


@kernel
def _share(total: I64, part: I64, whole: I64) -> I64:
    """total x part / whole, without that product, which could pass 63 bits."""
    return total // whole * part + total % whole * part // whole


@kernel
def _mean(total: I64, mass: I64) -> int:
    """In subpixels."""
    return total * HALF_TILE // mass


@kernel
def _mean_square(total: I64, mass: I64) -> I64:
    """In square subpixels."""
    return max(total, 0) * (HALF_TILE * HALF_TILE) // mass
