"""How closely a mover must match an example to get its label.

Its intersections are divided by (its coverage + USUAL_COVERAGE) x its rigour, all Q8. With coverage
alone, a brief twitch could pass for a gesture. A higher rigour gives fewer labels. The numbers were
fitted with `--tuning`, in `benchmarks.rooms` and `benchmarks.actions_troubles`.
"""

from __future__ import annotations

import numpy as np

from edgeshot.kernels.integers import Q8_ONE, wide
from edgeshot.kernels.jit import kernel
from edgeshot.motion.framing import is_flitting
from edgeshot.motion.scene import Mover
from edgeshot.motion.state import DOWN
from edgeshot.sparse.bag import ATOM_SHIFT, NEGATIVE_BIT, ZONE_SHIFT
from edgeshot.sparse.examples import Query
from edgeshot.sparse.histogram import MASS_BITS, MASS_MASK
from edgeshot.sparse.state import PATCH_VALUES, Learnt, Workspace

USUAL_COVERAGE = 150  # 0.59
STAYING_RIGOUR = 78  # 0.30: for a mover that stays in one place
# A gesture comes back to where it began, and someone who walks up or down the picture does not.
# This much is added for a mover whose flow is all upward, or all downward.
VERTICAL_RIGOUR = 28
# All ways of crossing the frame look alike. What flits like an insect is treated the same.
TRAVELLING_RIGOUR = 156
# Through a slow camera, every similarity is about this share of what it would be, right or wrong.
SLOW_SHARE = 213
# It also sees only two or three frames of a stride, so a gait must lead the next by a clear margin.
SLOW_RUNNER_UP_WEIGHT = 278
STAYING_MIRROR_LIMIT = 205  # a gesture with the other hand counts, but for less
# Added to the evidence for a twin. A gesture's is far less like its mirror image than a gait's is.
STAYING_TWIN_LEAD, TRAVELLING_TWIN_LEAD = 112, 36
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
    histogram: np.ndarray,
    coverage: int,
    is_travelling: bool,
) -> Query:
    """How to compare this mover's histogram with the examples."""
    is_slow = 2 * mover.slow_ms > mover.moving_ms
    share = SLOW_SHARE if is_slow else Q8_ONE
    if is_travelling or is_flitting(mover):
        return Query(
            _repeatability(coverage, wide(TRAVELLING_RIGOUR)) * share // Q8_ONE,
            wide(Q8_ONE),
            wide(TRAVELLING_TWIN_LEAD),
            wide(BACKGROUND_WEIGHT),
            wide(SLOW_RUNNER_UP_WEIGHT if is_slow else 0),
        )
    return staying_query(learnt, workspace, histogram, coverage, wide(share))


@kernel
def staying_query(
    learnt: Learnt, workspace: Workspace, histogram: np.ndarray, coverage: int, share: int
) -> Query:
    """The same, for a mover that stays in one place. `share` is SLOW_SHARE, or else Q8_ONE."""
    workspace.work[0].bins += ATOM_STEPS * len(histogram)
    rigour = STAYING_RIGOUR + VERTICAL_RIGOUR * _net_vertical(learnt.atoms, histogram) // Q8_ONE
    return Query(
        _repeatability(coverage, rigour) * share // Q8_ONE,
        wide(STAYING_MIRROR_LIMIT),
        wide(STAYING_TWIN_LEAD),
        wide(BACKGROUND_WEIGHT),
        wide(0),
    )


def as_example(coverage: int) -> int:
    """The coverage with which a mover is kept as an example."""
    return min(2 * coverage - EXAMPLE_COVERAGE, Q8_ONE)


@kernel
def _repeatability(coverage: int, rigour: int) -> int:
    return (coverage + USUAL_COVERAGE) * rigour // Q8_ONE


@kernel
def _net_vertical(atoms: np.ndarray, histogram: np.ndarray) -> int:
    """The share of all its flow that is left when the upward and the downward have cancelled."""
    net, total = 0, 1
    for entry in histogram:
        bin_, mass = wide(entry) >> MASS_BITS, wide(entry) & MASS_MASK
        atom = atoms[(bin_ & (1 << ZONE_SHIFT) - 1) >> ATOM_SHIFT]
        down = size = 0
        for value in range(PATCH_VALUES):
            down += atom[value] if value % 2 == DOWN else 0
            size += abs(wide(atom[value]))
        net += mass * (-down if bin_ & NEGATIVE_BIT else down)
        total += mass * size
    return Q8_ONE * abs(net) // total
