"""Integer arithmetic that gives the same bits here and in C."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from edgeshot.jit import kernel

# Reads an element of a narrow or unsigned array as a signed 64-bit integer.
wide: Callable[[Any], int] = np.int64  # type: ignore[assignment]


@kernel
def divide(numerator: int, denominator: int) -> int:
    """Rounds towards zero, so that a mirrored input gives exactly the mirrored result."""
    return numerator // denominator if numerator >= 0 else -(-numerator // denominator)


@kernel
def isqrt(value: int) -> int:
    """Exact below 2**52, where a double's correctly rounded root has the right floor."""
    return int(math.sqrt(value))


@kernel
def next_random(state: int) -> int:
    """Marsaglia's xorshift32. The state is never 0."""
    state = (state ^ (state << 13)) & 0xFFFFFFFF
    state ^= state >> 17
    return (state ^ (state << 5)) & 0xFFFFFFFF


@kernel
def is_picked(index: int, quota: int, total: int, phase: int) -> bool:
    """True for `quota` of the indices below `total`, evenly spread, and for all if it allows."""
    return quota >= total or (index * quota + phase) % total < quota


def random_state(seed: int) -> int:
    """A state for `next_random` in which neighbouring seeds are far apart."""
    return (seed + 1) * 0x9E3779B1 % 0xFFFFFFFF + 1
