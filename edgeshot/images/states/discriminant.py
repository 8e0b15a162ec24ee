"""Learning what differs between states: a linear discriminant, fitted to distorted copies.

Least mean squares takes one copy at a time, and so needs no covariance. Stopping it early does the
work of a ridge.
"""

from __future__ import annotations

from edgeshot.images.cells.describing import blend, describe, remove_means, squared_distance
from edgeshot.images.cells.sampling import upright
from edgeshot.images.cells.state import (
    BRIGHTNESS,
    CHANNELS,
    NO_CLASS,
    RED,
    UNIT,
    Grid,
    Learnt,
    Picture,
    Size,
    Work,
)
from edgeshot.kernels.annotations import U32
from edgeshot.kernels.integers import LARGEST_INT8, Q8_ONE, isqrt, next_random, signed, wide
from edgeshot.kernels.jit import kernel
from edgeshot.kernels.pose import Pose

SIDE, CELLS = 40, 9  # of a state's picture, and of its grid
PLANE = CELLS * CELLS
# Two planes follow a grid's own: how far each cell stands out, in light and in colour.
# A car may be darker than its space or lighter, which no weight on brightness could allow for.
OWN_VALUES, VALUES = CHANNELS * PLANE, (CHANNELS + 2) * PLANE
STANDING_GAIN, STANDING_NOISE = 20, 2  # such a value is the gain x the root of (difference + noise)
FIRST_COLOUR = RED * PLANE
COLOUR_SHIFT = 2  # colours count a quarter, since they change with the light far more than edges do
BIAS = VALUES  # the last weight, whose input is the same for every picture
TARGET_BITS = 24  # a discriminant should give 1 for its own class, and 0 for the others
STEPS_A_CLASS = 700
LEARNING_RATE = 56  # Q8, at the first step; it falls to nothing by the last
BIAS_SHARE = 3  # the bias's input is an example's usual distance from the centre, over this
SHIFT, ZOOM, TURN = 1640, 820, 1470  # the most that a copy differs: 10%, 5% and 5 degrees, in UNITs


@kernel
def grid_of(picture: Picture, pose: Pose, work: Work, out: Grid) -> None:
    size, grid = Size(SIDE, SIDE), Size(CELLS, CELLS)
    describe(picture, size, pose, work, grid, work.cells[1])
    blend(work.cells[1], grid, 0, Q8_ONE, out)
    remove_means(out[:OWN_VALUES], BRIGHTNESS)
    light, red, blue = out[BRIGHTNESS * PLANE :], out[FIRST_COLOUR:], out[FIRST_COLOUR + PLANE :]
    for cell in range(PLANE):
        red[cell] = red[cell] + (1 << COLOUR_SHIFT >> 1) >> COLOUR_SHIFT
        blue[cell] = blue[cell] + (1 << COLOUR_SHIFT >> 1) >> COLOUR_SHIFT
        out[OWN_VALUES + cell] = _standing(abs(signed(light[cell])))
        out[OWN_VALUES + PLANE + cell] = _standing(abs(signed(red[cell])) + abs(signed(blue[cell])))


@kernel
def _standing(difference: int) -> int:
    return min(isqrt(STANDING_GAIN * STANDING_GAIN * (difference + STANDING_NOISE)), LARGEST_INT8)


@kernel
def outputs_of(learnt: Learnt) -> int:
    """The discriminants in use: one for each class, and one more if there is background."""
    for example in range(signed(learnt.header[0].examples)):
        if learnt.rows[example].class_id == NO_CLASS:
            return signed(learnt.header[0].classes) + 1
    return signed(learnt.header[0].classes)


@kernel
def output_for(learnt: Learnt, example: int) -> int:
    return min(signed(learnt.rows[example].class_id), signed(learnt.header[0].classes))


@kernel
def respond(learnt: Learnt, output: int, grid: Grid) -> int:
    """One discriminant's value, with TARGET_BITS of fraction."""
    weights, centre = learnt.weights[output], learnt.centre
    total = wide(weights[BIAS])
    for index in range(VALUES):
        total += wide(weights[index]) * (signed(grid[index]) - centre[index])
    return signed(max(min(total, 16 << TARGET_BITS), -(16 << TARGET_BITS)))


@kernel
def begin(learnt: Learnt, work: Work, random: U32) -> None:
    """Start again, from the pictures of the rows."""
    examples, outputs, whole = (
        signed(learnt.header[0].examples),
        outputs_of(learnt),
        upright(UNIT, UNIT),
    )
    counts, totals, lesson = work.marks, work.totals[0], work.lesson[0]
    counts.fill(0)
    totals.fill(0)
    for example in range(examples):
        grid_of(learnt.pictures[example], whole, work, learnt.grids[example])
        counts[output_for(learnt, example)] += 1
    for example in range(examples):  # each class counts equally
        share = (1 << 20) // (outputs * counts[output_for(learnt, example)])
        for index in range(VALUES):
            totals[index] += share * learnt.grids[example, index]
    for index in range(VALUES):
        learnt.centre[index] = totals[index] + (1 << 19) >> 20
    energy = wide(0)
    for example in range(examples):
        energy += squared_distance(learnt.grids[example], learnt.centre)
    lesson.energy = energy // max(examples, 1) + 1
    lesson.step, lesson.steps, lesson.random, lesson.spread = 0, STEPS_A_CLASS * outputs, random, 0
    learnt.weights.fill(0)
    for output in range(outputs):
        learnt.weights[output, BIAS] = (1 << TARGET_BITS) // outputs


@kernel
def advance(learnt: Learnt, work: Work, steps: int) -> bool:
    """Learn from up to so many more copies. Returns whether any remain."""
    lesson, outputs, grid = work.lesson[0], outputs_of(learnt), work.cells[0, :VALUES]
    for _ in range(min(steps, lesson.steps - lesson.step)):
        own = lesson.step % outputs
        example = _next_of(learnt, own, work.marks[own])
        work.marks[own] = example
        pose = _distorted(work)
        grid_of(learnt.pictures[example], pose, work, grid)
        lesson.spread += squared_distance(grid, learnt.grids[example])
        energy = squared_distance(grid, learnt.centre) + lesson.energy
        rate = LEARNING_RATE * (lesson.steps - lesson.step) // lesson.steps
        for output in range(outputs):
            error = (1 << TARGET_BITS if output == own else 0) - respond(learnt, output, grid)
            gain = wide(abs(error)) * rate // energy  # Q8
            gain = gain if error > 0 else -gain
            weights = learnt.weights[output]
            for index in range(VALUES):
                weights[index] += gain * (signed(grid[index]) - learnt.centre[index]) + 128 >> 8
            weights[BIAS] += gain * (lesson.energy // (BIAS_SHARE * BIAS_SHARE)) >> 8
        lesson.step += 1
    return lesson.step < lesson.steps


@kernel
def _next_of(learnt: Learnt, output: int, last: int) -> int:
    example = (last + 1) % signed(learnt.header[0].examples)
    while output_for(learnt, example) != output:
        example = (example + 1) % signed(learnt.header[0].examples)
    return example


@kernel
def _distorted(work: Work) -> Pose:
    x = _jitter(work, SHIFT)
    y = _jitter(work, SHIFT)
    zoom = _jitter(work, ZOOM)
    turn = _jitter(work, TURN)
    return Pose(UNIT // 2 + x, UNIT // 2 + y, UNIT + zoom, turn, -turn, UNIT + zoom)


@kernel
def _jitter(work: Work, most: int) -> int:
    lesson = work.lesson[0]
    lesson.random = next_random(lesson.random)
    return signed(lesson.random >> 8) % (2 * most + 1) - most
