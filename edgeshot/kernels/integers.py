"""Integer arithmetic that gives the same bits here and in C."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from edgeshot.kernels.jit import kernel

Q8_BITS = 8
Q8_ONE = 1 << Q8_BITS
LARGEST_INT8 = 127  # and -127 is the least that is used, so that negating never overflows
LARGEST_INT32 = 0x7FFFFFFF
UINT32_MASK = 0xFFFFFFFF
GOLDEN_RATIO_Q32 = 0x9E3779B1  # the multiplier of Knuth's hash

# numba reads a narrow element of an array as unsigned, so that a difference would wrap. Here, each
# of these gives 64 bits with a sign. In C they give an int32_t, a uint32_t and an int64_t.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]
unsigned = wide = signed


@kernel
def clamp(value: int, low: int, high: int) -> int:
    return min(max(value, low), high)


@kernel
def divide(numerator: int, denominator: int) -> int:
    """Divide, rounding towards zero, so that a mirrored input gives exactly the mirrored result."""
    quotient = abs(numerator) // abs(denominator)
    return quotient if (numerator < 0) == (denominator < 0) else -quotient


@kernel
def isqrt(value: int) -> int:
    """The square root, rounded down. Below 2**52, a double's root has the right floor."""
    return int(math.sqrt(value))


@kernel
def since(now_ms: int, then_ms: int) -> int:
    """The milliseconds from one time to another, on a 32-bit clock that wraps."""
    return wide(np.int32(wide(now_ms) - wide(then_ms)))


@kernel
def next_random(state: int) -> int:
    """Marsaglia's xorshift32, with his shifts of 13, 17 and 5. The state is never 0."""
    state = (state ^ (state << 13)) & UINT32_MASK
    state ^= state >> 17
    return (state ^ (state << 5)) & UINT32_MASK


@kernel
def is_picked(index: int, quota: int, total: int, phase: int) -> bool:
    """True for `quota` of any `total` consecutive indices, evenly spread. `phase` shifts which."""
    return quota >= total or (index * quota + phase) % total < quota


@kernel
def copy(to: np.ndarray, source: np.ndarray) -> None:
    """Fill one row from the start of another, which it does not overlap."""
    for index in range(len(to)):
        to[index] = source[index]


def random_state(seed: int) -> int:
    """A first state for `next_random`, in which neighbouring seeds are far apart."""
    return (seed + 1) * GOLDEN_RATIO_Q32 % UINT32_MASK + 1
