"""The core's stream: each frame that is pushed adds its patches' codes to a scale's sample."""

from __future__ import annotations

from math import gcd
from typing import NamedTuple

import numpy as np

from edgeshot.actions import arena
from edgeshot.actions.arena import BATCH, HISTORY, Learnt, Scale, Scratch
from edgeshot.actions.recipe import CELL, GROUPS, PATCH_VALUES, TICK_MS
from edgeshot.actions.work import MAX_ALLOWANCE_MS
from edgeshot.jit import inlined, kernel
from edgeshot.motion import flow, patches
from edgeshot.motion.shrink import grid, shrink
from edgeshot.sparse import coder, histogram
from edgeshot.sparse.integers import is_picked, next_random, wide

MOMENT_GAP_MS = 160  # between the two moments of a patch, as nearly as the frames allow
REPEAT_MS = 200  # for this long, an unchanged frame may be a recorder's repeat, and is skipped
BREAK_MS = 2000  # after a longer gap, or a step back in time, frames are not compared
MASS_SHIFT = 11  # a patch's mass is |dot| >> this: its coefficient in sixteens,
MAX_PATCH_MASS = 31  # up to what keeps the largest sample within one bin's bits

# What becomes of the codes: a sample of the clip; the same, and patches for the dictionary's
# training_patches; or a window, in the first half of the sample's buffer.
CLIP, TEACH, WATCH = range(3)


class Pace(NamedTuple):
    """The part of a recipe that the arena's shapes do not tell."""

    reach: int
    matches_per_second: int
    patches_per_second: int
    probes: int


@kernel
def begin(scale: Scale, random: int) -> None:
    """Start a clip."""
    state = scale.state[0]
    state.rows = state.columns = state.seen = state.kept = 0
    state.random = random


@kernel
def push(
    learnt: Learnt,
    scratch: Scratch,
    scale: Scale,
    pace: Pace,
    frame: np.ndarray,
    time_ms: int,
    mode: int,
) -> None:
    """Take in one grey frame."""
    state = scale.state[0]
    rows, columns = grid(scale.fields.shape[1], frame.shape[1], frame.shape[0])
    waited = time_ms - state.looked_ms
    follows = rows == state.rows and columns == state.columns and 0 <= waited <= BREAK_MS
    if follows and waited < TICK_MS:
        return
    state.looked_ms = time_ms

    size = rows * columns * CELL * CELL
    before = scale.pixels[state.reference, :size].reshape(rows * CELL, columns * CELL)
    after = scale.pixels[1 - state.reference, :size].reshape(rows * CELL, columns * CELL)
    shrink(frame, after, scratch.strip)
    overlaps = len(frame) + len(after) - gcd(len(frame), len(after))  # of rows in and rows out
    scratch.work[arena.SOURCE_PIXELS] += overlaps * frame.shape[1]
    scratch.work[arena.SHRUNK_COLUMNS] += overlaps * after.shape[1]
    if not follows:
        _restart(scale, rows, columns, time_ms)
        return

    strengths = scratch.change[: rows * columns].reshape(rows, columns)
    moving = flow.find_change(before, after, strengths)
    scratch.work[arena.CELLS] += rows * columns
    elapsed = time_ms - state.field_ms[state.newest]
    if moving == 0 and elapsed < REPEAT_MS:
        return
    state.reference = 1 - state.reference
    state.newest = (state.newest + 1) % HISTORY
    state.field_ms[state.newest] = time_ms

    allowance = min(elapsed, MAX_ALLOWANCE_MS)
    matches = pace.matches_per_second * allowance // 1000
    field = _field(scale, state.newest)
    flow.find_flow(before, after, strengths, moving, matches, pace.reach, field, scratch.work)
    patches.track(state, field, elapsed)
    if moving:
        rate = pace.patches_per_second
        if mode == WATCH:  # no more than the window can hold
            rate = min(rate, 3 * len(scale.sample) // 8)
        quota = rate * allowance // 1000
        _offer_patches(learnt, scratch, scale, quota, pace.probes, mode)


@inlined
def _field(scale: Scale, slot: int) -> np.ndarray:
    rows, columns = scale.state[0].rows, scale.state[0].columns
    return scale.fields[slot, : rows * columns].reshape(rows, columns, 3)


@kernel
def _restart(scale: Scale, rows: int, columns: int, time_ms: int) -> None:
    """Make the frame just shrunk the reference, with a still past."""
    state = scale.state[0]
    state.rows, state.columns = rows, columns
    state.reference = 1 - state.reference
    state.mass = state.mass_x = state.mass_y = state.mass_yy = 0
    for slot in range(HISTORY):
        state.field_ms[slot] = time_ms
    scale.fields.fill(0)


@kernel
def _offer_patches(
    learnt: Learnt, scratch: Scratch, scale: Scale, quota: int, probes: int, mode: int
) -> None:
    """Offer up to `quota` of the newest field's patches, evenly spread, to the sample."""
    state = scale.state[0]
    last, second_last = (state.newest + 2) % HISTORY, (state.newest + 1) % HISTORY
    aim = state.field_ms[state.newest] - MOMENT_GAP_MS
    nearer = abs(state.field_ms[second_last] - aim) <= abs(state.field_ms[last] - aim)
    earlier, later = _field(scale, second_last if nearer else last), _field(scale, state.newest)

    total = 0
    for row in range(1, state.rows):
        for column in range(1, state.columns):
            total += patches.is_patch(earlier, later, row, column)
    scratch.work[arena.CORNERS] += state.rows * state.columns
    mover = patches.locate(state)
    phase = state.random & 0xFFFF
    index = waiting = 0
    for row in range(1, state.rows):
        for column in range(1, state.columns):
            if not patches.is_patch(earlier, later, row, column):
                continue
            index += 1
            if not is_picked(index, quota, total, phase):
                continue
            # Reservoir sampling: the longer the clip, the fewer patches need coding at all.
            state.seen = min(state.seen + 1, 0x7FFFFFFF)
            state.random = next_random(state.random)
            slot = wide(state.random) * state.seen >> 32
            if mode == WATCH:
                slot = 0 if state.kept + waiting < len(scale.sample) // 2 else len(scale.sample)
            if slot >= len(scale.sample):
                continue
            patches.gather(earlier, later, row, column, scratch.batch[2 * waiting])
            patches.mirror(scratch.batch[2 * waiting], scratch.batch[2 * waiting + 1])
            scratch.pending[waiting, 0] = slot
            scratch.pending[waiting, 1] = patches.zone(mover, row, column)
            waiting += 1
            if waiting == BATCH:
                _code_batch(learnt, scratch, scale, waiting, probes, mode)
                waiting = 0
    _code_batch(learnt, scratch, scale, waiting, probes, mode)


@kernel
def _code_batch(
    learnt: Learnt, scratch: Scratch, scale: Scale, count: int, probes: int, mode: int
) -> None:
    """Code the waiting patches, and put each in its slot.

    Matching a patch's mirror image with the stored atoms is matching the patch with theirs.
    """
    atoms, keys = learnt.atoms, scratch.keys
    scratch.work[arena.PATCHES] += count
    scratch.work[arena.PAIRED_DOTS] += count * 2 * (GROUPS if probes else len(atoms))
    scratch.work[arena.SINGLE_DOTS] += count * probes * len(atoms) // GROUPS
    if not probes:
        coder.search(atoms, scratch.batch[: 2 * count], keys)
    for index in range(count):
        pair = scratch.batch[2 * index : 2 * index + 2]
        if probes:
            coder.probe(atoms, learnt.centroids, probes, pair, keys)
        answers = keys[0 if probes else 2 * index :]
        mirrored = int(answers[1] > answers[0])
        atom = coder.atom_of(answers[mirrored])
        product = coder.dot(atoms[atom], pair[mirrored])
        slot, zone = scratch.pending[index, 0], wide(scratch.pending[index, 1])
        code = histogram.entry(
            patches.bin_of(zone, atom, product < 0, mirrored),
            min(max(abs(product) >> MASS_SHIFT, 1), MAX_PATCH_MASS),
        )
        _keep(scratch, scale, slot, code, pair[mirrored], mode)


@kernel
def _keep(
    scratch: Scratch, scale: Scale, slot: int, code: int, patch: np.ndarray, mode: int
) -> None:
    """While there is room, what held the slot moves to the end.

    The sample is thus always in random order, and its first slots are a fair training_patches. A window
    stays in the order of time.
    """
    state, training_patches = scale.state[0], scratch.training_patches
    end = wide(state.kept)
    slot = end if mode == WATCH else wide(slot)
    if end < len(scale.sample):
        scale.sample[end] = scale.sample[slot]
        state.kept += 1
    scale.sample[slot] = code
    if mode == TEACH and slot < len(training_patches):
        for value in range(PATCH_VALUES):
            if end < len(training_patches):
                training_patches[end, value] = training_patches[slot, value]
            training_patches[slot, value] = patch[value]


@kernel
def summarise(scratch: Scratch, codes: np.ndarray) -> int:
    """Turn codes into their normalised histogram, in place. Returns the bins in it."""
    length = histogram.sum_rows(codes)
    histogram.normalise(codes[:length])
    halved = len(codes)
    while halved:  # the sort's work: about n log2 n
        scratch.work[arena.BINS] += len(codes)
        halved >>= 1
    return length
