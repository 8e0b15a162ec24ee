"""Which state a picture shows, if any: the discriminant must be clear, and the picture familiar.

A discriminant alone would name whatever hides the place. So a picture is strange by how far it
lies outside what the nearest examples of its two likeliest states span. The limit on that is
measured on the examples themselves.
"""

from __future__ import annotations

from edgeshot.images.cells.describing import grade, squared_distance
from edgeshot.images.cells.sampling import upright
from edgeshot.images.cells.state import (
    FULL_SCORE,
    NO_EXAMPLE,
    ORIENTATIONS,
    UNIT,
    Grid,
    Learnt,
    Picture,
    Work,
)
from edgeshot.images.states.discriminant import (
    FIRST_COLOUR,
    OWN_VALUES,
    PLANE,
    SIDE,
    TARGET_BITS,
    VALUES,
    grid_of,
    output_for,
    outputs_of,
    respond,
)
from edgeshot.kernels.integers import LARGEST_INT32, Q8_ONE, clamp, isqrt, signed, wide
from edgeshot.kernels.jit import kernel

NEEDED_LEAD = 64  # Q8: over the next state, where the examples lead by 1
# A state with few edges, such as an empty space, varies little. So a picture may lie only this far
# from it towards a busier one, or a dark car would be nearer to it than to a white van.
PLAIN_REACH, MOST_NEEDED_LEAD = 180, 160
NEEDED_PRESENCE, SLACK_SHIFT = 90, 3  # see `_share_present`
DARKEST = 10  # a picture whose mean grey is under this shows nothing
# What hides a place takes its edges away. Another car in a space mostly adds some.
MISSING_WEIGHT = 3
# The limit is the largest of three mean distances, each times its factor (Q8): from a distorted
# copy to its example; from an example to the nearest of another state; and from an example that is
# left out to the nearest of its own state.
COPY_FACTOR, OTHER_STATE_FACTOR, LEFT_OUT_FACTOR = 470, 225, 340
# Where colour makes up the first share (Q8) of the distance between states, as with a lamp, a
# picture's colours may stray by only the second share of that. A green lamp is then neither.
MOSTLY_COLOUR, COLOUR_SHARE = 54, 110
MEASURED_EXAMPLES = 32  # of each state


@kernel
def judge(learnt: Learnt, work: Work, picture: Picture) -> None:
    """Write each class's score."""
    grid, outputs, responses = work.cells[0, :VALUES], outputs_of(learnt), work.marks
    whole, header = upright(UNIT, UNIT), learnt.header[0]
    grid_of(picture, whole, work, grid)
    best = second = 0
    for output in range(outputs):
        responses[output] = respond(learnt, output, grid) >> TARGET_BITS - 8
        best = output if responses[output] > responses[best] else best
    for output in range(outputs):
        if output != best and (second == best or responses[output] > responses[second]):
            second = output

    one, other = (
        _nearest_of(learnt, grid, best, NO_EXAMPLE),
        _nearest_of(learnt, grid, second, NO_EXAMPLE),
    )
    first, last = learnt.grids[one], learnt.grids[other]
    most = grade(header.limit, _strangeness(grid, first, last, MISSING_WEIGHT))
    most = min(most, grade(_share_present(grid, first, last), NEEDED_PRESENCE))
    if header.colour_limit:
        colours = _strangeness(
            grid[FIRST_COLOUR:OWN_VALUES], first[FIRST_COLOUR:], last[FIRST_COLOUR:], 1
        )
        most = min(most, grade(header.colour_limit, colours))
    if _total_of(picture[: SIDE * SIDE]) < DARKEST * SIDE * SIDE:
        most = FULL_SCORE // 8
    lead = responses[best] - responses[second] if outputs > 1 else Q8_ONE
    needed = Q8_ONE + _needed_lead(first, last)
    highest = grade(Q8_ONE + lead, needed)
    for class_id in range(signed(header.classes)):
        own = lead if class_id == best else responses[class_id] - responses[best]
        score = grade(Q8_ONE + own, needed)
        work.scores[class_id] = wide(score) * min(most, highest) // highest


@kernel
def _needed_lead(own: Grid, other: Grid) -> int:
    """Q8. A lead falls from 1 to -1 on the way from the one example to the other."""
    more_edges = 0
    for index in range(ORIENTATIONS * PLANE):
        more_edges += signed(own[index]) * own[index] - signed(other[index]) * other[index]
    if more_edges >= 0:
        return NEEDED_LEAD
    at_reach = Q8_ONE - 2 * Q8_ONE * PLAIN_REACH // isqrt(squared_distance(own, other))
    return clamp(at_reach, NEEDED_LEAD, MOST_NEEDED_LEAD)


@kernel
def _total_of(pixels: Picture) -> int:
    total = 0
    for index in range(len(pixels)):
        total += pixels[index]
    return total


@kernel
def _strangeness(grid: Grid, one: Grid, other: Grid, missing_weight: int) -> int:
    total = 0
    for index in range(len(grid)):
        missing = max(min(signed(one[index]), signed(other[index])) - grid[index], 0)
        extra = max(grid[index] - max(signed(one[index]), signed(other[index])), 0)
        total += missing_weight * missing * missing + extra * extra
    return isqrt(total)


@kernel
def _share_present(grid: Grid, own: Grid, other: Grid) -> int:
    """Q8: of the edges that only its own example has. Lacking the other's is not enough.

    A share of those others counts as present, since an empty state has few edges of its own.
    """
    present = wanted = of_other = 1
    for index in range(ORIENTATIONS * PLANE):
        lead = signed(own[index]) - other[index]
        if lead > 0:
            present += lead * clamp(signed(grid[index]) - other[index], 0, lead)
            wanted += lead * lead
        else:
            of_other += lead * lead
    slack = of_other >> SLACK_SHIFT
    return Q8_ONE * wide(present + slack) // (wanted + slack)


@kernel
def _nearest_of(learnt: Learnt, grid: Grid, output: int, left_out: int) -> int:
    nearest, least = NO_EXAMPLE, LARGEST_INT32
    for example in range(signed(learnt.header[0].examples)):
        if example != left_out and output_for(learnt, example) == output:
            distance = squared_distance(grid, learnt.grids[example])
            if distance < least:
                nearest, least = example, distance
    return nearest


@kernel
def measure_limits(learnt: Learnt, work: Work) -> None:
    """Once the discriminant has been learnt."""
    header, lesson, outputs = learnt.header[0], work.lesson[0], outputs_of(learnt)
    limit = COPY_FACTOR * isqrt(lesson.spread // max(lesson.steps, 1))
    apart = in_colour = pairs = 0
    for output in range(signed(header.classes)):
        left_out = measured = 0
        for example in range(signed(header.examples) - 1, -1, -1):
            if output_for(learnt, example) != output or measured == MEASURED_EXAMPLES:
                continue
            grid = learnt.grids[example]
            own = _nearest_of(learnt, grid, output, example)
            if own != NO_EXAMPLE:
                left_out += isqrt(squared_distance(grid, learnt.grids[own]))
            measured += 1
            if outputs > 1:
                rival = (output + 1 + measured % (outputs - 1)) % outputs
                other = learnt.grids[_nearest_of(learnt, grid, rival, NO_EXAMPLE)]
                apart += isqrt(squared_distance(grid, other))
                in_colour += isqrt(
                    squared_distance(grid[FIRST_COLOUR:OWN_VALUES], other[FIRST_COLOUR:])
                )
                pairs += 1
        limit = max(limit, LEFT_OUT_FACTOR * (left_out // measured))
    header.limit = max(limit, OTHER_STATE_FACTOR * (apart // max(pairs, 1))) // Q8_ONE + 1
    is_by_colour = Q8_ONE * in_colour > MOSTLY_COLOUR * apart
    header.colour_limit = COLOUR_SHARE * (in_colour // pairs) // Q8_ONE if is_by_colour else 0
