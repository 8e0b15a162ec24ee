"""Two frames of the scene -> how strongly each tile moves, leaving out what is no mover."""

from __future__ import annotations

from typing import NamedTuple

from edgeshot.kernels.integers import Q8_BITS, Q8_ONE, clamp, signed
from edgeshot.kernels.jit import kernel
from edgeshot.motion.flow import MAX_CHANGE, median
from edgeshot.motion.scene import TILE, WIDE_GAP_MS, Scene
from edgeshot.motion.state import Frame, Grid

# A tile's change is 4 to a grey level. Its pixels are summed in squares of 2 x 2 before they are
# compared, which halves the grain of a dim picture.
CHANGE_SHIFT = 2
LIGHT_TOLERANCE = 26  # Q8: a tile that is evenly brighter or darker by up to 10% has not changed
TILE_NOISE_FLOOR = 2  # noise = TILE_NOISE_FLOOR + TILE_NOISE_MEDIANS x the median tile's change
TILE_NOISE_MEDIANS = 270  # Q8
MIN_TILE_STRENGTH = 6  # the change above the noise at which a tile moves
MAX_TILE_STRENGTH = 96
# In a chip's coarse scene a far arm fills only a corner of its tile. So strengths are raised by up
# to FAINT_GAIN, in Q8, and by less once the median tile's change is over CLEAN_CHANGE.
COARSE_TILES, FINE_TILES, FAINT_GAIN, CLEAN_CHANGE = 1200, 4800, 640, 3
BLUR_ERROR_SHIFT = 4  # stabilising a frame leaves errors of up to a quarter of its Laplacian

# A raindrop is in one frame, and so in two differences running. A mover was also near two
# differences ago, unless it is a quick hand. So such flashes are dropped only in a crowd.
CONFIRMING_REACH = 2  # tiles
RAINY_TILES = 100  # a crowd is one tile in this many: rain, snow or a damaged frame
RAINY_REACH = 1  # in place of CONFIRMING_REACH, after such a frame
CHANGED_NOW, CHANGED_TWO_AGO, CHANGE_MARKS = 1, 4, 7

PERSISTENCE_MS = 20_000  # a tile's usual strength is its mean over about this long
PERSISTENCE_MARGIN = 3  # and only what exceeds this many times that counts
HEAT_MS = 500  # heat fades in about this long
HEAT_SHIFT = 1  # heat is half the fading sum of strengths
MAX_HEAT = 30  # more would leave a trail, which joins a walker to whatever they have passed


class Quarters(NamedTuple):
    """The sums of a tile's pixels, in squares of 2 x 2."""

    first: int
    second: int
    third: int
    fourth: int


@kernel
def faint_gain(tiles: int) -> int:
    """Q8. It falls evenly from a coarse scene to a fine one, which needs none."""
    fewer = FINE_TILES - clamp(tiles, COARSE_TILES, FINE_TILES)
    return Q8_ONE + (FAINT_GAIN - Q8_ONE) * fewer // (FINE_TILES - COARSE_TILES)


@kernel
def find_strengths(
    before: Frame, after: Frame, was_stabilised: bool, strengths: Grid, most_gain: int
) -> int:
    """Write each tile's strength, 0 where it is still. Returns the median tile's change."""
    rows, columns = strengths.shape
    for row in range(rows):
        for column in range(columns):
            change = _change_of(before, after, row * TILE, column * TILE)
            if was_stabilised:
                inside = 0 < row < rows - 1 and 0 < column < columns - 1
                change -= _blur_error(after, row * TILE, column * TILE) if inside else change
            strengths[row, column] = clamp(change, 0, MAX_CHANGE)
    changes = strengths.reshape(rows * columns)
    typical = median(changes)
    noise = TILE_NOISE_FLOOR + TILE_NOISE_MEDIANS * typical // Q8_ONE
    gain = max(most_gain * CLEAN_CHANGE // max(typical, CLEAN_CHANGE), Q8_ONE)
    for tile in range(len(changes)):
        strength = min(max(changes[tile] - noise, 0) * gain >> Q8_BITS, MAX_TILE_STRENGTH)
        changes[tile] = strength if strength >= MIN_TILE_STRENGTH else 0
    return typical


@kernel
def _change_of(before: Frame, after: Frame, top: int, left: int) -> int:
    """What is left of a tile's difference when a passing shadow or light is allowed for."""
    old, new = _quarters_of(before, top, left), _quarters_of(after, top, left)
    gain = Q8_ONE * _sum_of(new) // _sum_of(old)
    gain = clamp(gain, Q8_ONE - LIGHT_TOLERANCE, Q8_ONE + LIGHT_TOLERANCE)
    total = abs(Q8_ONE * new.first - gain * old.first) + abs(
        Q8_ONE * new.second - gain * old.second
    )
    total += abs(Q8_ONE * new.third - gain * old.third) + abs(
        Q8_ONE * new.fourth - gain * old.fourth
    )
    return total >> Q8_BITS + CHANGE_SHIFT


@kernel
def _quarters_of(frame: Frame, top: int, left: int) -> Quarters:
    upper, lower = frame[top:], frame[top + 2 :]
    return Quarters(
        _square(upper, left),
        _square(upper, left + 2),
        _square(lower, left),
        _square(lower, left + 2),
    )


@kernel
def _square(rows: Frame, left: int) -> int:
    upper, lower = rows[0, left:], rows[1, left:]
    return signed(upper[0]) + upper[1] + lower[0] + lower[1]


@kernel
def _sum_of(quarters: Quarters) -> int:
    """It is never 0."""
    return 1 + quarters.first + quarters.second + quarters.third + quarters.fourth


@kernel
def _blur_error(frame: Frame, top: int, left: int) -> int:
    total = 0
    for y in range(top, top + TILE):
        for x in range(left, left + TILE):
            around = signed(frame[y - 1, x]) + frame[y + 1, x] + frame[y, x - 1] + frame[y, x + 1]
            total += abs(around - 4 * signed(frame[y, x]))
    return total >> BLUR_ERROR_SHIFT


@kernel
def drop_flashes(scene: Scene, strengths: Grid, elapsed_ms: int) -> None:
    """Count the tiles near which nothing changed two frames ago, and clear them if many are."""
    rows, columns = strengths.shape
    marks, state = scene.marks[: rows * columns].reshape(rows, columns), scene.state[0]
    for row in range(rows):
        for column in range(columns):
            now = CHANGED_NOW if strengths[row, column] else 0
            marks[row, column] = (marks[row, column] << 1 | now) & CHANGE_MARKS
    if elapsed_ms > WIDE_GAP_MS:  # a mover may by now be far from where it was
        return
    was_rainy = RAINY_TILES * state.flashes >= strengths.size
    reach = RAINY_REACH if was_rainy else CONFIRMING_REACH
    state.flashes = _count_flashes(marks, strengths, reach, was_rainy)
    if not was_rainy and RAINY_TILES * state.flashes >= strengths.size:
        _count_flashes(marks, strengths, reach, True)


@kernel
def _count_flashes(marks: Grid, strengths: Grid, reach: int, clears: bool) -> int:
    flashes = 0
    for row in range(len(strengths)):
        for column in range(strengths.shape[1]):
            if strengths[row, column] and not _changed_near(marks, row, column, reach):
                flashes += 1
                if clears:
                    strengths[row, column] = 0
    return flashes


@kernel
def _changed_near(marks: Grid, row: int, column: int, reach: int) -> bool:
    rows, columns = marks.shape
    for y in range(max(row - reach, 0), min(row + reach + 1, rows)):
        for x in range(max(column - reach, 0), min(column + reach + 1, columns)):
            if marks[y, x] & CHANGED_TWO_AGO:
                return True
    return False


@kernel
def subtract_persistent_motion(scene: Scene, strengths: Grid, elapsed_ms: int) -> None:
    """Learn each tile's usual strength, as under a curtain, and keep only what exceeds it."""
    tiles = strengths.reshape(strengths.size)
    learnt_share = (elapsed_ms << 2 * Q8_BITS) // PERSISTENCE_MS  # Q16
    for tile in range(len(tiles)):
        strength, usual = signed(tiles[tile]), signed(scene.persistent_motion[tile])
        if strength or usual:
            surprise = (strength << Q8_BITS) - usual
            scene.persistent_motion[tile] = usual + (surprise * learnt_share >> 2 * Q8_BITS)
            strength -= PERSISTENCE_MARGIN * usual >> Q8_BITS
            tiles[tile] = strength if strength >= MIN_TILE_STRENGTH else 0


@kernel
def add_to_heat(scene: Scene, strengths: Grid, elapsed_ms: int) -> None:
    """Fade the heat map, and add this frame's strengths to it."""
    tiles = strengths.reshape(strengths.size)
    kept = Q8_ONE * HEAT_MS // (HEAT_MS + elapsed_ms)
    for tile in range(len(tiles)):
        heat = (scene.heat[tile] * kept >> Q8_BITS) + (tiles[tile] >> HEAT_SHIFT)
        scene.heat[tile] = min(heat, MAX_HEAT)
