"""How far each patch of a picture is from the nearest good one. The worst patch decides.

A patch is looked for only near its own place, so a part that is missing, or in the wrong place,
shows as well as a stain does.
"""

from __future__ import annotations

from edgeshot.images.cells.describing import describe, grade
from edgeshot.images.cells.sampling import upright
from edgeshot.images.cells.state import (
    CHANNELS,
    NO_CLASS,
    NO_EXAMPLE,
    UNIT,
    Grid,
    Learnt,
    Picture,
    Size,
    Work,
)
from edgeshot.kernels.integers import LARGEST_INT32, Q8_ONE, clamp, isqrt, signed
from edgeshot.kernels.jit import kernel
from edgeshot.kernels.pose import Pose

SIDE, CELLS = 96, 24  # of a picture, and of its grid
VALUES = CHANNELS * CELLS * CELLS
PATCH, REACH = 4, 3  # in cells: a patch's side, and how far from its place it is looked for
PLACES = CELLS - PATCH + 1  # of a patch, each way
FEWEST_GOOD = 3  # pictures; with fewer, none can be left out to measure the limit
LEFT_OUT_FACTOR = 290  # Q8: the limit, over the median distance of a good picture that is left out


@kernel
def grid_of(picture: Picture, pose: Pose, work: Work, out: Grid) -> None:
    size, grid = Size(SIDE, SIDE), Size(CELLS, CELLS)
    describe(picture, size, pose, work, grid, out)


@kernel
def worst_distance(learnt: Learnt, work: Work, grid: Grid, left_out: int) -> int:
    """Also leave each patch's squared distance in `work.totals[0]`, and the worst one's area."""
    least = work.totals[0, : PLACES * PLACES]
    for place in range(len(least)):
        least[place] = LARGEST_INT32
    for example in range(signed(learnt.header[0].examples)):
        if example != left_out and learnt.rows[example].class_id != NO_CLASS:
            for down in range(-REACH, REACH + 1):
                for right in range(-REACH, REACH + 1):
                    _compare(grid, learnt.grids[example], right, down, work)
    worst = 0
    for place in range(len(least)):
        worst = place if least[place] > least[worst] else worst
    area = work.areas[0]
    area.left, area.top = UNIT * (worst % PLACES) // CELLS, UNIT * (worst // PLACES) // CELLS
    area.width = area.height = UNIT * PATCH // CELLS
    return isqrt(least[worst])


@kernel
def _compare(grid: Grid, good: Grid, right: int, down: int, work: Work) -> None:
    """Lower each patch's distance to that from the good patch that is so many cells away."""
    offset, plane = down * CELLS + right, CELLS * CELLS
    first, count = max(-offset, 0), plane - abs(offset)
    squares = work.totals[1, first : first + count]
    squares.fill(0)
    for channel in range(CHANNELS):
        own, other = grid[channel * plane + first :], good[channel * plane + first + offset :]
        for at in range(count):
            difference = signed(own[at]) - other[at]
            squares[at] += difference * difference
    for y in range(max(-down, 0), PLACES - max(down, 0)):
        start, end = y * CELLS + max(-right, 0), y * CELLS + CELLS - max(right, 0)
        strip, least = work.sums[0], work.totals[0, y * PLACES + max(-right, 0) :]
        for x in range(end - start):
            strip[x] = 0
            for row in range(PATCH):
                strip[x] += work.totals[1, start + row * CELLS + x]
        for x in range(end - start - PATCH + 1):
            least[x] = min(least[x], strip[x] + strip[x + 1] + strip[x + 2] + strip[x + 3])


@kernel
def judge(learnt: Learnt, work: Work, picture: Picture) -> None:
    whole = upright(UNIT, UNIT)
    grid_of(picture, whole, work, work.cells[0])
    distance = worst_distance(learnt, work, work.cells[0], NO_EXAMPLE)
    work.scores[0] = grade(learnt.header[0].limit, distance)


@kernel
def measure_limit(learnt: Learnt, work: Work) -> None:
    """Leave each good picture out in turn. The limit also lies under every bad one's distance."""
    header, distances, whole, good = learnt.header[0], work.marks, upright(UNIT, UNIT), 0
    for example in range(signed(header.examples)):
        grid_of(learnt.pictures[example], whole, work, learnt.grids[example])
        good += learnt.rows[example].class_id != NO_CLASS
    header.limit = 0
    if good < FEWEST_GOOD:
        return
    measured, least_bad, of_copy = 0, LARGEST_INT32, 0
    for example in range(signed(header.examples)):
        distance = worst_distance(learnt, work, learnt.grids[example], example)
        if learnt.rows[example].class_id == NO_CLASS:
            least_bad = min(least_bad, distance)
            continue
        at = measured  # they are kept in order
        while at and distances[at - 1] > distance:
            distances[at] = distances[at - 1]
            at -= 1
        distances[at] = distance
        measured += 1
        if measured == 1:  # pictures that are all but the same still allow for half a cell's shift
            moved = Pose(
                UNIT // 2 + UNIT // (2 * CELLS), UNIT // 2 + UNIT // (4 * CELLS), UNIT, 0, 0, UNIT
            )
            grid_of(learnt.pictures[example], moved, work, work.cells[0])
            of_copy = worst_distance(learnt, work, work.cells[0], NO_EXAMPLE)
    usual = max(distances[good // 2] + distances[(good - 1) // 2] >> 1, of_copy)
    header.limit = clamp(LEFT_OUT_FACTOR * usual // Q8_ONE, 1, least_bad - least_bad // 32 - 1)
