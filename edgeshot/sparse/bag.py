"""A bag: patches are offered to it, and it keeps a bounded sample of their sparse codes.

For each patch, the caller asks `choose_slot` first, and builds and `offer`s the patch only if it
is wanted. After a frame's last patch it calls `flush`.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edgeshot.kernels.integers import LARGEST_INT32, Q8_ONE, clamp, next_random, wide
from edgeshot.kernels.jit import kernel
from edgeshot.sparse import coder, histogram
from edgeshot.sparse.histogram import MIRRORED_BIT
from edgeshot.sparse.state import (
    GROUPS,
    PAIRS_AT_ONCE,
    PATCH_VALUES,
    Bag,
    Learnt,
    Scratch,
    Workspace,
)

SAMPLING = 0  # it keeps a fair sample of a whole clip
TRAINING = 1  # the same, and the sample's first patches go to `Scratch.training_patches`
SLIDING = 2  # it keeps codes in order of time, for `spotting` to slide over
NO_SLOT = -1

# A patch's mass is |dot| / 2048, clamped to 1..31 so that 4,096 patches fit one bin's 17 bits.
MASS_SHIFT = 11
MAX_PATCH_MASS = 31

# A bin's 15 bits, from the top: the zone (4), the stored atom (9), the sign and MIRRORED_BIT.
ZONE_SHIFT = 11
ATOM_SHIFT = 2
NEGATIVE_BIT = 2

SLIDING_RATE = 96  # Q8: the share of the bag that a second may fill, so that a window fits its room


@kernel
def begin(bag: Bag, mode: int, random: int) -> None:
    """Empty the bag, and seed its sample."""
    state = bag.state[0]
    state.mode, state.random = mode, random
    hand_over(bag, 0)


@kernel
def hand_over(bag: Bag, mover_id: int) -> None:
    """Empty the bag for another mover."""
    state = bag.state[0]
    state.mover_id = mover_id
    state.offered = state.kept = 0


@kernel
def limit_rate(bag: Bag, patches_per_second: int) -> int:
    """That rate, or a lower one if the bag could not hold a window of it."""
    if bag.state[0].mode == SLIDING:
        return min(patches_per_second, SLIDING_RATE * len(bag.codes) // Q8_ONE)
    return patches_per_second


@kernel
def choose_slot(bag: Bag, workspace: Workspace) -> int:
    """Where the next patch's code will go, or NO_SLOT if it is not wanted.

    A clip is sampled as a reservoir, so the longer it is, the fewer patches need coding at all.
    """
    state = bag.state[0]
    state.offered = min(state.offered + 1, LARGEST_INT32)
    state.random = next_random(state.random)
    if state.mode == SLIDING:
        end = state.kept + workspace.waiting[0]
        # The whole-frame view sorts a copy of its window in the second half, so that stays free.
        room = len(bag.codes) if len(bag.places) else len(bag.codes) // 2
        return end if end < room else NO_SLOT
    slot = wide(state.random) * state.offered >> 32  # uniform, from 0 to `offered` - 1
    return slot if slot < len(bag.codes) else NO_SLOT


@kernel
def offer(
    learnt: Learnt,
    scratch: Scratch,
    workspace: Workspace,
    bag: Bag,
    slot: int,
    pair: np.ndarray,
    zone: int,
    mirrored_zone: int,
    place: int,
) -> None:
    """Take a patch for `slot`. `pair` is 2 x 64: the patch, then its mirror image.

    It comes with its zones; or, for a bag that has `places`, with a place and zones of 0.
    It waits in the workspace until there are enough for the vector search. C codes it at once.
    """
    index = workspace.waiting[0]
    for mirrored in range(2):
        for value in range(PATCH_VALUES):
            workspace.pairs[2 * index + mirrored, value] = pair[mirrored, value]
    pending = workspace.pending[index]
    pending.slot, pending.zone, pending.mirrored_zone = slot, zone, mirrored_zone
    pending.place = place
    workspace.waiting[0] += 1
    if workspace.waiting[0] == PAIRS_AT_ONCE:
        flush(learnt, scratch, workspace, bag)


@kernel
def flush(learnt: Learnt, scratch: Scratch, workspace: Workspace, bag: Bag) -> None:
    """Code the waiting patches, and put each code in its slot.

    Only half of the atoms are stored. Matching a patch's mirror image with those is the same as
    matching the patch with the other half.
    """
    atoms, keys, probes = learnt.atoms, workspace.keys, workspace.probes
    count, work = workspace.waiting[0], workspace.work[0]
    workspace.waiting[0] = 0
    work.patches += count
    work.paired_dots += count * 2 * (GROUPS if probes else len(atoms))
    work.single_dots += count * probes * len(atoms) // GROUPS
    if not probes:
        coder.search(atoms, workspace.pairs[: 2 * count], keys)
    for index in range(count):
        pair, pending = workspace.pairs[2 * index : 2 * index + 2], workspace.pending[index]
        if probes:
            coder.probe(learnt, workspace, pair)
        pair_keys = keys[0 if probes else 2 * index :]
        mirrored = int(pair_keys[1] > pair_keys[0])
        atom = coder.atom_of(pair_keys[mirrored])
        zone = wide(pending.mirrored_zone if mirrored else pending.zone)
        code = _code(zone, atom, coder.dot(atoms[atom], pair[mirrored]), mirrored)
        _keep(scratch, bag, wide(pending.slot), code, wide(pending.place), pair[mirrored])


@kernel
def _code(zone: int, atom: int, product: int, mirrored: int) -> int:
    """A patch's histogram entry, from its dot product with its atom."""
    flags = (NEGATIVE_BIT if product < 0 else 0) | (MIRRORED_BIT if mirrored else 0)
    mass = clamp(abs(product) >> MASS_SHIFT, 1, MAX_PATCH_MASS)
    return histogram.entry(zone << ZONE_SHIFT | atom << ATOM_SHIFT | flags, mass)


class Codes(NamedTuple):
    """The parts of histogram entries, each as an array."""

    zones: np.ndarray  # as the stored atom sees them, and so swapped where `mirrored`
    atoms: np.ndarray
    mirrored: np.ndarray
    signed_masses: np.ndarray


def decode(entries: np.ndarray) -> Codes:
    """The inverse of `_code`."""
    bins, masses = np.divmod(entries.astype(np.int64), 1 << histogram.MASS_BITS)
    return Codes(
        zones=bins >> ZONE_SHIFT,
        atoms=bins % (1 << ZONE_SHIFT) >> ATOM_SHIFT,
        mirrored=bins & MIRRORED_BIT > 0,
        signed_masses=np.where(bins & NEGATIVE_BIT, -masses, masses),
    )


@kernel
def _keep(scratch: Scratch, bag: Bag, slot: int, code: int, place: int, patch: np.ndarray) -> None:
    """Put a code in its slot. While there is room, the code that was there moves to the end.

    A clip's sample is thus always in random order, and its first slots are a fair sample too.
    """
    state, training = bag.state[0], scratch.training_patches
    end = wide(state.kept)
    if end < len(bag.codes):
        bag.codes[end] = bag.codes[slot]
        state.kept += 1
    bag.codes[slot] = code
    if len(bag.places):
        if end < len(bag.places):
            bag.places[end] = bag.places[slot]
        bag.places[slot] = place
    if state.mode == TRAINING and slot < len(training):
        for value in range(PATCH_VALUES):
            if end < len(training):
                training[end, value] = training[slot, value]
            training[slot, value] = patch[value]


@kernel
def summarise(workspace: Workspace, codes: np.ndarray) -> int:
    """`histogram.summarise`, with its sort counted as n log2 n steps of work."""
    halved = len(codes)
    while halved:
        workspace.work[0].bins += len(codes)
        halved >>= 1
    return histogram.summarise(codes)
