"""Online dictionary learning (Mairal et al., 2009, algorithms 1 and 2) for k = 1.

With one atom a patch, A is diagonal and the update makes atom j the normalised B_j / A_jj. So
B_j is A_jj times the atom, and a weight for each atom stands in for both matrices.
"""

from __future__ import annotations

import numpy as np

from edgeshot.kernels.integers import LARGEST_INT8, UINT32_MASK, clamp, isqrt, next_random, wide
from edgeshot.kernels.jit import kernel
from edgeshot.sparse.coder import ATOM_NORM, atom_of, dot, magnitude_of, search
from edgeshot.sparse.state import MINI_BATCH, PATCH_VALUES

MAX_WEIGHT = 1 << 27  # past this, old patches fade, so that an atom never stops learning
USED_KEY = -1  # replaces the key of a patch that has moved its atom

# The fixed-point steps of normalising an atom, chosen so that no product passes 63 bits.
TARGET_BITS = 20  # B_j is first shifted down to this many
NORM_FRACTION_BITS = 12
GAIN_FRACTION_BITS = 40
RANDOM_BITS = 32


@kernel
def learn(
    atoms: np.ndarray,
    weights: np.ndarray,
    patches: np.ndarray,
    max_passes: int,
    keys: np.ndarray,
    target: np.ndarray,
    random: int,
) -> tuple[int, int]:
    """Update `atoms` and `weights` from `patches`, pass after pass until the error stops falling.

    `keys` (MINI_BATCH) and `target` (64) are scratch. Returns the passes made, and the next state
    of `random`.
    """
    previous = -1
    for done in range(max_passes):
        captured = 0  # the squared error is the patches' energy less this
        for start in range(0, len(patches), MINI_BATCH):
            batch = patches[start : start + MINI_BATCH]
            search(atoms, batch, keys)
            for index in range(len(batch)):
                captured += magnitude_of(keys[index]) ** 2
            random = update(atoms, weights, batch, keys, target, random)
        if captured <= previous:
            return done + 1, random
        previous = captured
    return max_passes, random


@kernel
def update(
    atoms: np.ndarray,
    weights: np.ndarray,
    batch: np.ndarray,
    keys: np.ndarray,
    target: np.ndarray,
    random: int,
) -> int:
    """Move each atom that `keys` names towards its patches. Overwrites `keys`; returns `random`."""
    for first in range(len(batch)):
        if keys[first] == USED_KEY or magnitude_of(keys[first]) == 0:
            continue
        index = atom_of(keys[first])
        atom, weight = atoms[index], wide(weights[index])
        for value in range(PATCH_VALUES):
            target[value] = weight * atom[value]
        for later in range(first, len(batch)):
            if keys[later] != USED_KEY and atom_of(keys[later]) == index:
                keys[later] = USED_KEY
                patch = batch[later]
                product = dot(atom, patch)
                weight += product * product // (ATOM_NORM * ATOM_NORM)
                for value in range(PATCH_VALUES):
                    target[value] += product * patch[value]
        weights[index] = min(weight, MAX_WEIGHT)
        random = next_random(random)
        _point_along(atom, target, random)
    return random


@kernel
def _point_along(atom: np.ndarray, target: np.ndarray, random: int) -> None:
    """Give `atom` the direction of `target`, rounding at random so that small steps add up."""
    all_bits = 0
    for value in range(PATCH_VALUES):
        all_bits |= abs(target[value])
    shift = 0
    while all_bits >> shift >= 1 << TARGET_BITS:
        shift += 1
    energy = 0
    for value in range(PATCH_VALUES):
        target[value] >>= shift
        energy += target[value] * target[value]

    # Rounding leaves an atom a little off its norm. Within 1 that is kept, since correcting it
    # would shake every value.
    norm = clamp(
        isqrt(dot(atom, atom) << 2 * NORM_FRACTION_BITS),
        (ATOM_NORM - 1) << NORM_FRACTION_BITS,
        (ATOM_NORM + 1) << NORM_FRACTION_BITS,
    )
    gain = (norm << GAIN_FRACTION_BITS - NORM_FRACTION_BITS) // isqrt(energy)
    for value in range(PATCH_VALUES):
        dither = (random * (2 * value + 1)) & UINT32_MASK  # another uniform draw for each value
        exact = target[value] * gain + (dither << GAIN_FRACTION_BITS - RANDOM_BITS)
        atom[value] = clamp(exact >> GAIN_FRACTION_BITS, -LARGEST_INT8, LARGEST_INT8)
