"""Online dictionary learning (Mairal et al., 2009) for k = 1.

With one atom a patch, A is diagonal and the update makes atom j the normalised B_j / A_jj. So
B_j is A_jj times the atom, and a weight for each atom stands in for both matrices.
"""

from __future__ import annotations

import numpy as np

from edgeshot.actions.recipe import MINI_BATCH, PATCH_VALUES
from edgeshot.jit import kernel
from edgeshot.sparse.coder import ATOM_NORM, atom_of, dot, search, size_of
from edgeshot.sparse.integers import isqrt, next_random, wide

MAX_WEIGHT = 1 << 27  # past this, old patches fade, so that an atom never stops learning
DONE = -1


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
    """Pass over the patches until the error stops falling. Returns the passes and `random`.

    `keys` (MINI_BATCH) and `target` (64) are scratch.
    """
    previous = -1
    for done in range(max_passes):
        captured = 0  # the error is the patches' energy less this
        for start in range(0, len(patches), MINI_BATCH):
            batch = patches[start : start + MINI_BATCH]
            search(atoms, batch, keys)
            for index in range(len(batch)):
                captured += size_of(keys[index]) ** 2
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
    """Move each atom that `keys` names towards its patches. Uses the keys up."""
    for first in range(len(batch)):
        if keys[first] == DONE or size_of(keys[first]) == 0:
            continue
        index = atom_of(keys[first])
        atom, weight = atoms[index], wide(weights[index])
        for value in range(PATCH_VALUES):
            target[value] = weight * atom[value]
        for later in range(first, len(batch)):
            if keys[later] != DONE and atom_of(keys[later]) == index:
                keys[later] = DONE
                patch = batch[later]
                product = dot(atom, patch)
                weight += product * product // (ATOM_NORM * ATOM_NORM)
                for value in range(PATCH_VALUES):
                    target[value] += product * patch[value]
        weights[index] = min(weight, MAX_WEIGHT)
        random = next_random(random)
        _turn(atom, target, random)
    return random


@kernel
def _turn(atom: np.ndarray, target: np.ndarray, random: int) -> None:
    """Point `atom` along `target`, rounding at random so that small steps are not lost."""
    spread = 0
    for value in range(PATCH_VALUES):
        spread |= abs(target[value])
    shift = 0
    while spread >> shift >= 1 << 20:
        shift += 1
    energy = 0
    for value in range(PATCH_VALUES):
        target[value] >>= shift
        energy += target[value] * target[value]
    # Rounding leaves an atom a little off its norm. Correcting that too would shake every value.
    norm = min(max(isqrt(dot(atom, atom) << 24), (ATOM_NORM - 1) << 12), (ATOM_NORM + 1) << 12)
    factor = (norm << 28) // isqrt(energy)
    for value in range(PATCH_VALUES):
        dither = (random * (2 * value + 1)) & 0xFFFFFFFF
        atom[value] = min(max((target[value] * factor + (dither << 8)) >> 40, -127), 127)
