"""Two frames of the scene -> how strongly each tile moves, leaving out what is no mover."""

from __future__ import annotations

import numpy as np

from edgeshot.kernels.integers import Q8_BITS, Q8_ONE, clamp, wide
from edgeshot.kernels.jit import inlined, kernel
from edgeshot.motion.flow import MAX_CHANGE, median
from edgeshot.motion.scene import TILE, WIDE_GAP_MS, Scene

# A tile's change is 4 to a grey level. Its pixels are summed in squares of 2 x 2 before they are
# compared, which halves the grain of a dim picture.
CHANGE_SHIFT = 2
LIGHT_TOLERANCE = 26  # Q8: a tile that is evenly brighter or darker by up to 10% has not changed
TILE_NOISE_FLOOR = 2  # noise = TILE_NOISE_FLOOR + TILE_NOISE_MEDIANS x the median tile's change
TILE_NOISE_MEDIANS = 270  # Q8
MIN_TILE_STRENGTH = 6  # the change above the noise at which a tile moves
MAX_TILE_STRENGTH = 96
BLUR_ERROR_SHIFT = 4  # steadying a frame leaves errors of up to a quarter of its Laplacian

# A raindrop is in one frame, and so in two differences running. A mover was also near two
# differences ago.
CONFIRMING_REACH = 2  # tiles
RAINY_REACH = 1  # in its place, after a frame in which one tile in RAINY_TILES was a flash
RAINY_TILES = 100
CHANGED_NOW, CHANGED_TWO_AGO, CHANGE_MARKS = 1, 4, 7

HABIT_MS = 20_000  # a tile's usual strength is its mean over about this long
HABIT_MARGIN = 3  # and only what exceeds this many times that counts
HEAT_MS = 500  # heat fades in about this long
HEAT_SHIFT = 1  # heat is half the fading sum of strengths
MAX_HEAT = 30  # more would leave a trail, which joins a walker to whatever they have passed


@kernel
def find_strengths(
    before: np.ndarray, after: np.ndarray, was_steadied: bool, strengths: np.ndarray
) -> int:
    """Write each tile's strength, 0 where it is still. Returns the median tile's change."""
    rows, columns = strengths.shape
    for row in range(rows):
        for column in range(columns):
            change = _change_of(before, after, row * TILE, column * TILE)
            if was_steadied:
                inside = 0 < row < rows - 1 and 0 < column < columns - 1
                change -= _blur_error(after, row * TILE, column * TILE) if inside else change
            strengths[row, column] = clamp(change, 0, MAX_CHANGE)
    changes = strengths.reshape(rows * columns)
    typical = median(changes)
    noise = TILE_NOISE_FLOOR + TILE_NOISE_MEDIANS * typical // Q8_ONE
    for tile in range(len(changes)):
        strength = min(changes[tile] - noise, MAX_TILE_STRENGTH)
        changes[tile] = strength if strength >= MIN_TILE_STRENGTH else 0
    return typical


@kernel
def _change_of(before: np.ndarray, after: np.ndarray, top: int, left: int) -> int:
    """What is left of a tile's difference when a passing shadow or light is allowed for."""
    olds, news = _quarters(before, top, left), _quarters(after, top, left)
    gain = Q8_ONE * (sum(news) + 1) // (sum(olds) + 1)
    gain = clamp(gain, Q8_ONE - LIGHT_TOLERANCE, Q8_ONE + LIGHT_TOLERANCE)
    total = 0
    for quarter in range(len(olds)):
        total += abs(Q8_ONE * news[quarter] - gain * olds[quarter])
    return total >> Q8_BITS + CHANGE_SHIFT


@inlined
def _quarters(frame: np.ndarray, top: int, left: int) -> tuple[int, int, int, int]:
    """The sum of the pixels in each quarter of a tile."""
    return (
        _square(frame, top, left),
        _square(frame, top, left + 2),
        _square(frame, top + 2, left),
        _square(frame, top + 2, left + 2),
    )


@inlined
def _square(frame: np.ndarray, y: int, x: int) -> int:
    return wide(frame[y, x]) + frame[y, x + 1] + frame[y + 1, x] + frame[y + 1, x + 1]


@kernel
def _blur_error(frame: np.ndarray, top: int, left: int) -> int:
    total = 0
    for y in range(top, top + TILE):
        for x in range(left, left + TILE):
            around = wide(frame[y - 1, x]) + frame[y + 1, x] + frame[y, x - 1] + frame[y, x + 1]
            total += abs(around - 4 * wide(frame[y, x]))
    return total >> BLUR_ERROR_SHIFT


@kernel
def drop_flashes(scene: Scene, strengths: np.ndarray, elapsed_ms: int) -> None:
    """Clear the tiles near which nothing changed two frames ago: rain, snow and glints."""
    rows, columns = strengths.shape
    marks, state = scene.marks[: rows * columns].reshape(rows, columns), scene.state[0]
    for row in range(rows):
        for column in range(columns):
            now = CHANGED_NOW if strengths[row, column] else 0
            marks[row, column] = (marks[row, column] << 1 | now) & CHANGE_MARKS
    if elapsed_ms > WIDE_GAP_MS:  # a mover may by now be far from where it was
        return
    reach = RAINY_REACH if RAINY_TILES * state.flashes >= strengths.size else CONFIRMING_REACH
    state.flashes = 0
    for row in range(rows):
        for column in range(columns):
            if strengths[row, column] and not _changed_near(marks, row, column, reach):
                strengths[row, column] = 0
                state.flashes += 1


@kernel
def _changed_near(marks: np.ndarray, row: int, column: int, reach: int) -> bool:
    rows, columns = marks.shape
    for y in range(max(row - reach, 0), min(row + reach + 1, rows)):
        for x in range(max(column - reach, 0), min(column + reach + 1, columns)):
            if marks[y, x] & CHANGED_TWO_AGO:
                return True
    return False


@kernel
def drop_habits_and_warm(scene: Scene, strengths: np.ndarray, elapsed_ms: int) -> None:
    """Subtract what each tile always does, as under a curtain; then add the rest to its heat."""
    tiles = strengths.reshape(strengths.size)
    kept_heat = Q8_ONE * HEAT_MS // (HEAT_MS + elapsed_ms)
    learnt_share = (elapsed_ms << 2 * Q8_BITS) // HABIT_MS  # Q16
    for tile in range(len(tiles)):
        strength, habit = wide(tiles[tile]), wide(scene.habits[tile])
        scene.habits[tile] = habit + (((strength << Q8_BITS) - habit) * learnt_share >> 2 * Q8_BITS)
        strength -= HABIT_MARGIN * habit >> Q8_BITS
        tiles[tile] = strength if strength >= MIN_TILE_STRENGTH else 0
        heat = (scene.heat[tile] * kept_heat >> Q8_BITS) + (tiles[tile] >> HEAT_SHIFT)
        scene.heat[tile] = min(heat, MAX_HEAT)
