"""Sparse histograms: sorted arrays of uint32 entries, each `bin << MASS_BITS | mass`.

The lowest bit of a bin tells an atom from its mirror image, so the mirrored histogram is the
same one with that bit flipped.
"""

from __future__ import annotations

from typing import NamedTuple

from edgeshot.kernels.annotations import U32, host_only, tuned
from edgeshot.kernels.integers import is_picked, signed, unsigned, wide
from edgeshot.kernels.jit import inlined, kernel
from edgeshot.sparse.state import Learnt, Words, Workspace

MASS_BITS = 17
MASS_MASK = (1 << MASS_BITS) - 1
TOTAL_MASS = 65535  # of a normalised histogram, and so the intersection of two equal ones
MIRRORED_BIT = 1  # of a bin
PAIR_SHIFT = MASS_BITS + 1  # shifted by this, the entries of a bin and its mirror image are equal


class Shared(NamedTuple):
    """What two histograms have in common."""

    direct: int  # as they are
    mirrored: int  # with one of them mirrored


@kernel
def entry(bin_: int, mass: int) -> U32:
    return unsigned(bin_) << MASS_BITS | mass


@kernel
def bin_of(entry: U32) -> int:
    return entry >> MASS_BITS


@kernel
def mass_of(entry: U32) -> int:
    return entry & MASS_MASK


@kernel
def summarise(workspace: Workspace, codes: Words) -> int:
    """Turn one entry a patch into their normalised histogram, in place. Returns its length."""
    _count_sorting(workspace, len(codes))
    length = sum_rows(codes)
    normalise(codes[:length])
    return length


@host_only
@kernel
def _count_sorting(workspace: Workspace, count: int) -> None:
    """As n log2 n steps of work."""
    halved = count
    while halved:
        workspace.work[0].bins += count
        halved >>= 1


@kernel
def sum_rows(entries: Words) -> int:
    """Sum the masses of equal bins, in place: the paper's equation 7. Returns the bins left."""
    _heapsort(entries)
    length = 0
    for index in range(len(entries)):
        if length and bin_of(entries[length - 1]) == bin_of(entries[index]):
            entries[length - 1] += mass_of(entries[index])
        else:
            entries[length] = entries[index]
            length += 1
    return length


@kernel
def normalise(histogram: Words) -> None:
    """Scale the masses so that they sum to exactly TOTAL_MASS."""
    total = 0
    for index in range(len(histogram)):
        total += mass_of(histogram[index])
    so_far = given = due = 0
    for index in range(len(histogram)):
        so_far += mass_of(histogram[index])
        if so_far <= TOTAL_MASS:  # a small chip is slow to divide 64 bits
            due = signed(unsigned(so_far) * TOTAL_MASS // total)
        else:
            due = signed(wide(so_far) * TOTAL_MASS // total)
        histogram[index] = entry(bin_of(histogram[index]), due - given)
        given = due


@kernel
def keep_largest(histogram: Words, kept: Words) -> int:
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
        mass = mass_of(histogram[index])
        if mass > cutoff or (mass == cutoff and is_picked(tie, len(kept) - above, ties, 0)):
            kept[length] = histogram[index]
            length += 1
        tie += mass == cutoff
    return length


@tuned()
@kernel
def intersect(left: Words, right: Words) -> Shared:
    """The mass that two histograms share."""
    direct = mirrored = start = 0
    for index in range(len(left)):
        own = unsigned(left[index])
        pair = own >> PAIR_SHIFT
        while start < len(right) and unsigned(right[start]) >> PAIR_SHIFT < pair:
            start += 1
        other = start
        while other < len(right) and unsigned(right[other]) >> PAIR_SHIFT == pair:
            shared = min(mass_of(own), mass_of(right[other]))
            if bin_of(own) == bin_of(right[other]):
                direct += shared
            else:
                mirrored += shared
            other += 1
    return Shared(direct, mirrored)


@kernel
def _count_above(histogram: Words, mass: int) -> int:
    count = 0
    for index in range(len(histogram)):
        count += mass_of(histogram[index]) > mass
    return count


@kernel
def _heapsort(values: Words) -> None:
    """Sort in place. Heapsort needs no recursion and no scratch, and has no bad case."""
    for root in range(len(values) // 2 - 1, -1, -1):
        _sift_down(values, root, len(values))
    for end in range(len(values) - 1, 0, -1):
        largest = values[0]
        values[0], values[end] = values[end], largest
        _sift_down(values, 0, end)


@kernel
def _sift_down(values: Words, root: int, end: int) -> None:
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
def stored(learnt: Learnt, example: int, scale: int) -> Words:
    """An example's histogram at one scale."""
    return learnt.histograms[example, scale, : learnt.lengths[example, scale]]
