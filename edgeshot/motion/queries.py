"""How closely a mover must match an example to get its label.

Its intersections are divided by (its coverage + USUAL_COVERAGE) x a score divisor, all Q8. With
coverage alone, a brief twitch could pass for a gesture. A larger divisor gives fewer labels. The
numbers were fitted with `--tuning`, in `benchmarks.rooms` and `benchmarks.actions_troubles`.
"""

from __future__ import annotations

from edgeshot.kernels.integers import Q8_ONE, signed, wide
from edgeshot.kernels.jit import kernel
from edgeshot.motion.scene import Mover
from edgeshot.motion.state import DOWN, RIGHT
from edgeshot.sparse.codes import ATOM_SHIFT, NEGATIVE_BIT, ZONE_SHIFT
from edgeshot.sparse.examples import Query
from edgeshot.sparse.histogram import bin_of, mass_of
from edgeshot.sparse.state import PATCH_VALUES, Learnt, Patches, Words, Workspace

USUAL_COVERAGE = 150  # 0.59
STATIONARY_SCORE_DIVISOR = 78  # 0.30: for a mover that stays in one place
# A gesture comes back to where it began, and someone who walks up or down the picture does not.
# This much is added for a mover whose flow is all upward, or all downward.
VERTICAL_SCORE_DIVISOR = 28
# All ways of crossing the frame look alike.
TRAVELLING_SCORE_DIVISOR = 156
# Through a slow camera, every similarity is about this share of what it would be, right or wrong.
SLOW_SHARE = 213
# It also sees only two or three frames of a stride, so a gait must lead the next by a clear margin.
SLOW_RUNNER_UP_WEIGHT = 278
STATIONARY_MIRROR_LIMIT = 205  # a gesture with the other hand counts, but for less
# Added to the evidence for a mirror class. It is more for a gesture, since one with the
# other hand matches its mirror image less well than the opposite walk does.
STATIONARY_MIRROR_CLASS_LEAD, TRAVELLING_MIRROR_CLASS_LEAD = 112, 36
# An example that repeats itself closely is matched closely by its own kind, and by near misses too.
# So an example is kept with a coverage of twice its own, less this.
EXAMPLE_COVERAGE = 102
BACKGROUND_WEIGHT = 320  # fidgets are less like each other than gestures are, so they count more
ATOM_STEPS = 20  # summing an atom is as much work as comparing this many bins


@kernel
def query_of(
    learnt: Learnt,
    workspace: Workspace,
    mover: Mover,
    histogram: Words,
    coverage: int,
    is_travelling: bool,
) -> Query:
    """How to compare this mover's histogram with the examples."""
    is_slow = 2 * mover.slow_ms > mover.moving_ms
    share = SLOW_SHARE if is_slow else Q8_ONE
    if is_travelling:
        return Query(
            _repeatability(coverage, TRAVELLING_SCORE_DIVISOR) * share // Q8_ONE,
            Q8_ONE,
            TRAVELLING_MIRROR_CLASS_LEAD,
            BACKGROUND_WEIGHT,
            SLOW_RUNNER_UP_WEIGHT if is_slow else 0,
        )
    return stationary_query(learnt, workspace, histogram, coverage, share)


@kernel
def stationary_query(
    learnt: Learnt, workspace: Workspace, histogram: Words, coverage: int, share: int
) -> Query:
    """The same, for a mover that stays in one place. `share` is SLOW_SHARE, or else Q8_ONE."""
    workspace.work[0].bins += ATOM_STEPS * len(histogram)
    divisor = (
        STATIONARY_SCORE_DIVISOR
        + VERTICAL_SCORE_DIVISOR * _net_vertical(learnt.atoms, histogram) // Q8_ONE
    )
    return Query(
        _repeatability(coverage, divisor) * share // Q8_ONE,
        STATIONARY_MIRROR_LIMIT,
        STATIONARY_MIRROR_CLASS_LEAD,
        BACKGROUND_WEIGHT,
        0,
    )


@kernel
def as_example(coverage: int) -> int:
    """The coverage with which a mover is kept as an example."""
    return min(2 * coverage - EXAMPLE_COVERAGE, Q8_ONE)


@kernel
def _repeatability(coverage: int, divisor: int) -> int:
    return (coverage + USUAL_COVERAGE) * divisor // Q8_ONE


@kernel
def _net_vertical(atoms: Patches, histogram: Words) -> int:
    """The share of all its flow that is left when the upward and the downward have cancelled."""
    net, total = 0, 1
    for index in range(len(histogram)):
        bin_, mass = bin_of(histogram[index]), mass_of(histogram[index])
        atom = atoms[(bin_ & (1 << ZONE_SHIFT) - 1) >> ATOM_SHIFT]
        down = size = 0
        for cell in range(PATCH_VALUES // 2):
            down += atom[2 * cell + DOWN]
            size += abs(signed(atom[2 * cell + RIGHT])) + abs(signed(atom[2 * cell + DOWN]))
        net += mass * (-down if bin_ & NEGATIVE_BIT else down)
        total += mass * size
    return Q8_ONE * wide(abs(net)) // total
