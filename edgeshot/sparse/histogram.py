"""Sparse histograms: sorted arrays of uint32 entries, each `bin << MASS_BITS | mass`.

The lowest bit of a bin tells an atom from its mirror image, so the mirrored histogram is the
same one with that bit flipped.
"""

from __future__ import annotations

import numpy as np

from edgeshot.kernels.integers import is_picked, wide
from edgeshot.kernels.jit import inlined, kernel
from edgeshot.sparse.state import Learnt

MASS_BITS = 17
MASS_MASK = (1 << MASS_BITS) - 1
TOTAL_MASS = 65535  # of a normalised histogram, and so the intersection of two equal ones
MIRRORED_BIT = 1  # of a bin


@kernel
def entry(bin_: int, mass: int) -> int:
    return bin_ << MASS_BITS | mass


@kernel
def summarise(codes: np.ndarray) -> int:
    """Turn one entry a patch into their normalised histogram, in place. Returns its length."""
    length = sum_rows(codes)
    normalise(codes[:length])
    return length


@kernel
def sum_rows(entries: np.ndarray) -> int:
    """Sum the masses of equal bins, in place: the paper's equation 7. Returns the bins left."""
    _heapsort(entries)
    length = 0
    for index in range(len(entries)):
        if length and entries[length - 1] >> MASS_BITS == entries[index] >> MASS_BITS:
            entries[length - 1] += entries[index] & MASS_MASK
        else:
            entries[length] = entries[index]
            length += 1
    return length


@kernel
def normalise(histogram: np.ndarray) -> None:
    """Scale the masses so that they sum to exactly TOTAL_MASS."""
    total = 0
    for index in range(len(histogram)):
        total += histogram[index] & MASS_MASK
    so_far = given = 0
    for index in range(len(histogram)):
        so_far += histogram[index] & MASS_MASK
        mass = so_far * TOTAL_MASS // total - given
        histogram[index] = entry(histogram[index] >> MASS_BITS, mass)
        given += mass


@kernel
def keep_largest(histogram: np.ndarray, kept: np.ndarray) -> int:
    """Copy the largest bins that fit to `kept`, with ties evenly thinned. Returns how many."""
    cutoff, high = 0, MASS_MASK  # bisect for the least mass that leaves few enough bins above it
    while cutoff < high:
        middle = (cutoff + high) // 2
        if _count_above(histogram, middle) > len(kept):
            cutoff = middle + 1
        else:
            high = middle
    above = _count_above(histogram, cutoff)
    ties = _count_above(histogram, cutoff - 1) - above
    length = tie = 0
    for index in range(len(histogram)):
        mass = histogram[index] & MASS_MASK
        if mass > cutoff or (mass == cutoff and is_picked(tie, len(kept) - above, ties, 0)):
            kept[length] = histogram[index]
            length += 1
        tie += mass == cutoff
    return length


@kernel
def intersect(left: np.ndarray, right: np.ndarray) -> tuple[int, int]:
    """The mass that two histograms share: as they are, and with one of them mirrored."""
    direct = mirrored = start = 0
    for index in range(len(left)):
        bin_, mass = wide(left[index]) >> MASS_BITS, wide(left[index]) & MASS_MASK
        while start < len(right) and right[start] < entry(bin_ & ~MIRRORED_BIT, 0):
            start += 1
        for other in range(start, min(start + 2, len(right))):  # the bin and its mirror image
            difference = (right[other] >> MASS_BITS) ^ bin_
            shared = min(mass, right[other] & MASS_MASK)
            direct += shared if difference == 0 else 0
            mirrored += shared if difference == MIRRORED_BIT else 0
    return direct, mirrored


@kernel
def _count_above(histogram: np.ndarray, mass: int) -> int:
    count = 0
    for index in range(len(histogram)):
        count += (histogram[index] & MASS_MASK) > mass
    return count


@kernel
def _heapsort(values: np.ndarray) -> None:
    """Sort in place. Heapsort needs no recursion and no scratch, and has no bad case."""
    for root in range(len(values) // 2 - 1, -1, -1):
        _sift_down(values, root, len(values))
    for end in range(len(values) - 1, 0, -1):
        values[0], values[end] = values[end], values[0]
        _sift_down(values, wide(0), end)


@kernel
def _sift_down(values: np.ndarray, root: int, end: int) -> None:
    sinking = values[root]
    while 2 * root + 1 < end:
        child = 2 * root + 1
        child += values[min(child + 1, end - 1)] > values[child]
        if values[child] <= sinking:
            break
        values[root] = values[child]
        root = child
    values[root] = sinking


@inlined
def stored(learnt: Learnt, example: int, scale: int) -> np.ndarray:
    """An example's histogram at one scale."""
    return learnt.histograms[example, scale, : learnt.lengths[example, scale]]
