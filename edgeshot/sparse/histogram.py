"""Sparse histograms: sorted uint32 entries, each a bin above its mass.

The lowest bit of a bin tells an atom from its mirror image, so the mirrored histogram is the
same one with that bit flipped.
"""

from __future__ import annotations

import numpy as np

from edgeshot.jit import kernel
from edgeshot.sparse.integers import is_picked, wide

MASS_BITS = 17
MASS = (1 << MASS_BITS) - 1
WHOLE = 65535  # the mass of a normalised histogram, and so the score of a perfect match


@kernel
def entry(bin_: int, mass: int) -> int:
    return bin_ << MASS_BITS | mass


@kernel
def sum_rows(entries: np.ndarray) -> int:
    """Turn one entry a patch into one entry a bin, in place. Returns how many there are."""
    _sort(entries)
    length = 0
    for index in range(len(entries)):
        if length and entries[length - 1] >> MASS_BITS == entries[index] >> MASS_BITS:
            entries[length - 1] += entries[index] & MASS
        else:
            entries[length] = entries[index]
            length += 1
    return length


@kernel
def normalise(histogram: np.ndarray) -> None:
    """Scale the masses so that they sum to exactly WHOLE."""
    total = 0
    for index in range(len(histogram)):
        total += histogram[index] & MASS
    so_far = given = 0
    for index in range(len(histogram)):
        so_far += histogram[index] & MASS
        mass = so_far * WHOLE // total - given
        histogram[index] = entry(histogram[index] >> MASS_BITS, mass)
        given += mass


@kernel
def keep_largest(histogram: np.ndarray, kept: np.ndarray) -> int:
    """Copy the largest bins that fit to `kept`, with ties evenly thinned. Returns how many."""
    low, high = 0, MASS  # find the least mass that no more than fit exceed
    while low < high:
        middle = (low + high) // 2
        if _count_above(histogram, middle) > len(kept):
            low = middle + 1
        else:
            high = middle
    above = _count_above(histogram, low)
    ties = _count_above(histogram, low - 1) - above
    length = tie = 0
    for index in range(len(histogram)):
        mass = histogram[index] & MASS
        if mass > low or (mass == low and is_picked(tie, len(kept) - above, ties, 0)):
            kept[length] = histogram[index]
            length += 1
        tie += mass == low
    return length


@kernel
def intersect(left: np.ndarray, right: np.ndarray) -> tuple[int, int]:
    """The mass that two histograms share: as they are, and with one of them mirrored."""
    direct = mirrored = start = 0
    for index in range(len(left)):
        bin_, mass = wide(left[index]) >> MASS_BITS, wide(left[index]) & MASS
        while start < len(right) and right[start] < entry(bin_ & ~1, 0):
            start += 1
        for other in range(start, min(start + 2, len(right))):
            difference = (right[other] >> MASS_BITS) ^ bin_
            shared = min(mass, right[other] & MASS)
            direct += shared if difference == 0 else 0
            mirrored += shared if difference == 1 else 0
    return direct, mirrored


@kernel
def _count_above(histogram: np.ndarray, mass: int) -> int:
    count = 0
    for index in range(len(histogram)):
        count += (histogram[index] & MASS) > mass
    return count


@kernel
def _sort(values: np.ndarray) -> None:
    """Heapsort: no recursion, no scratch, no bad case."""
    for root in range(len(values) // 2 - 1, -1, -1):
        _sift(values, root, len(values))
    for end in range(len(values) - 1, 0, -1):
        values[0], values[end] = values[end], values[0]
        _sift(values, wide(0), end)


@kernel
def _sift(values: np.ndarray, root: int, end: int) -> None:
    sinking = values[root]
    while 2 * root + 1 < end:
        child = 2 * root + 1
        child += values[min(child + 1, end - 1)] > values[child]
        if values[child] <= sinking:
            break
        values[root] = values[child]
        root = child
    values[root] = sinking
