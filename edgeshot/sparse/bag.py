"""A bag: patches are offered to it, and it keeps a bounded sample of their sparse codes.

For each patch, the caller asks `choose_slot` first, and builds the patch only if it is wanted. It
then gives it to `batch.offer`, which has it coded and kept.
"""

from __future__ import annotations

from typing import NamedTuple

from edgeshot.kernels.annotations import U32
from edgeshot.kernels.integers import LARGEST_INT32, Q8_ONE, copy, next_random, signed, wide
from edgeshot.kernels.jit import kernel
from edgeshot.sparse import coder, codes
from edgeshot.sparse.state import Bag, Integers, Learnt, Pair, Scratch

SAMPLING = 0  # it keeps a fair sample of a whole clip
TRAINING = 1  # the same, and the sample's first patches go to `Scratch.training_patches`
SLIDING = 2  # it keeps codes in order of time, for `spotting` to slide over
NO_SLOT = -1

SLIDING_RATE = 96  # Q8: the share of the bag that a second may fill, so that a window fits its room


class Destination(NamedTuple):
    """Where a patch's code will go. A bag that has `positions` takes zones of 0."""

    slot: int
    zone: int  # where the patch lies on the mover
    mirrored_zone: int  # where its mirror image does
    position: U32  # what to keep in `Bag.positions`


@kernel
def begin(bag: Bag, mode: int, random: U32) -> None:
    """Empty the bag, and seed its sample."""
    state = bag.state[0]
    state.mode, state.random = mode, random
    empty_for(bag, 0)


@kernel
def empty_for(bag: Bag, mover_id: U32) -> None:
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
def choose_slot(bag: Bag, waiting: int) -> int:
    """Where the next patch's code will go, or NO_SLOT if it is not wanted.

    `waiting` patches have slots, and are not kept yet. A clip is sampled as a reservoir, so the
    longer it is, the fewer patches need coding at all.
    """
    state = bag.state[0]
    state.offered += state.offered < LARGEST_INT32
    state.random = next_random(state.random)
    if state.mode == SLIDING:
        end = state.kept + waiting
        # The whole-frame view sorts a copy of its window in the second half, so that stays free.
        room = len(bag.codes) if len(bag.positions) else len(bag.codes) // 2
        return end if end < room else NO_SLOT
    slot = signed(wide(state.random) * state.offered >> 32)  # uniform, from 0 to `offered` - 1
    return slot if slot < len(bag.codes) else NO_SLOT


@kernel
def keep_code(
    learnt: Learnt, scratch: Scratch, bag: Bag, pair: Pair, keys: Integers, to: Destination
) -> None:
    """Keep the code of a patch or of its mirror image, whichever of their two `keys` is better.

    Only half of the atoms are stored. Matching a patch's mirror image with those is the same as
    matching the patch with the other half.
    """
    mirrored = signed(keys[1] > keys[0])
    atom, patch = coder.atom_of(keys[mirrored]), pair[mirrored]
    zone = to.mirrored_zone if mirrored else to.zone
    code = codes.encode(zone, atom, coder.dot(learnt.atoms[atom], patch), mirrored)

    # While there is room, what was in the slot moves to the end. A clip's sample is thus always in
    # random order, and its first slots are a fair sample too.
    state, training = bag.state[0], scratch.training_patches
    slot, end = to.slot, signed(state.kept)
    if end < len(bag.codes):
        bag.codes[end] = bag.codes[slot]
        if len(bag.positions):
            bag.positions[end] = bag.positions[slot]
        state.kept += 1
    bag.codes[slot] = code
    if len(bag.positions):
        bag.positions[slot] = to.position
    if len(training) and state.mode == TRAINING and slot < len(training):
        if slot < end < len(training):
            copy(training[end], training[slot])
        copy(training[slot], patch)
