"""Online dictionary learning (Mairal et al., 2009, algorithms 1 and 2) for k = 1.

With one atom a patch, A is diagonal and the update makes atom j the normalised B_j / A_jj. So
B_j is A_jj times the atom, and a weight for each atom stands in for both matrices.
"""

from __future__ import annotations

from edgeshot.kernels.annotations import I64, U32
from edgeshot.kernels.integers import (
    LARGEST_INT8,
    UINT32_MASK,
    clamp,
    isqrt,
    next_random,
    signed,
    wide,
)
from edgeshot.kernels.jit import kernel
from edgeshot.kernels.layout import new_record
from edgeshot.sparse.coder import ATOM_NORM, atom_of, dot, magnitude_of, search
from edgeshot.sparse.state import (
    MINI_BATCH,
    PATCH_VALUES,
    Header,
    Integers,
    Patch,
    Patches,
    Target,
    Update,
    Words,
    Workspace,
    new_workspace,
)

MAX_WEIGHT = 1 << 27  # past this, old patches fade, so that an atom never stops learning
USED_KEY = -1  # replaces the key of a patch that has moved its atom

# The fixed-point steps of normalising an atom, chosen so that no product passes 63 bits.
TARGET_BITS = 20  # B_j is first shifted down to this many
NORM_FRACTION_BITS = 12
GAIN_FRACTION_BITS = 40
RANDOM_BITS = 32


@kernel
def begin(update: Update, count: int) -> None:
    """Start an update of the dictionary from this many patches."""
    update.count, update.previous = count, -1
    update.captured = update.passes = update.start = update.coded = 0


@kernel
def advance(
    update: Update,
    header: Header,
    atoms: Patches,
    weights: Words,
    workspace: Workspace,
    patches: Patches,
    most_passes: int,
    slice_patches: int,
) -> bool:
    """Code up to `slice_patches`, or else move a mini-batch's atoms. Returns whether there is more.

    The passes go on until the error stops falling.
    """
    first, coded = signed(update.start), signed(update.coded)
    batch = patches[first : min(first + MINI_BATCH, update.count)]
    if coded < len(batch):
        update.coded = min(coded + slice_patches, len(batch))
        search(atoms, batch[coded : update.coded], update.keys[coded:])
        for index in range(coded, update.coded):
            magnitude = wide(magnitude_of(update.keys[index]))
            update.captured += magnitude * magnitude
        return True
    _move_atoms(header, atoms, weights, workspace, batch, update.keys)
    update.start, update.coded = first + len(batch), 0
    if update.start < update.count:
        return True
    update.passes += 1
    is_improving = update.captured > update.previous
    update.previous = update.captured
    update.captured = update.start = 0
    return is_improving and update.passes < most_passes


def learn(
    header: Header, atoms: Patches, weights: Words, patches: Patches, most_passes: int
) -> int:
    """A whole update at once. Returns the passes that it made."""
    update = new_record(Update)[0]
    if most_passes:
        _finish(update, header, atoms, weights, new_workspace(), patches, most_passes)
    return int(update["passes"])


@kernel
def _finish(
    update: Update,
    header: Header,
    atoms: Patches,
    weights: Words,
    workspace: Workspace,
    patches: Patches,
    most_passes: int,
) -> None:
    begin(update, len(patches))
    while advance(update, header, atoms, weights, workspace, patches, most_passes, MINI_BATCH):
        pass


@kernel
def _move_atoms(
    header: Header,
    atoms: Patches,
    weights: Words,
    workspace: Workspace,
    batch: Patches,
    keys: Integers,
) -> None:
    """Move each atom that `keys` names towards its patches. This overwrites `keys`."""
    target = workspace.target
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
                weight += wide(product) * product // (ATOM_NORM * ATOM_NORM)
                for value in range(PATCH_VALUES):
                    target[value] += product * patch[value]
        weights[index] = min(weight, MAX_WEIGHT)
        header.random = next_random(header.random)
        _normalise_into(atom, target, header.random)


@kernel
def _normalise_into(atom: Patch, target: Target, random: U32) -> None:
    """Give `atom` the direction of `target`, rounding at random so that small steps add up."""
    all_bits: I64 = 0
    for value in range(PATCH_VALUES):
        all_bits |= abs(target[value])
    shift = 0
    while all_bits >> shift >= 1 << TARGET_BITS:
        shift += 1
    energy: I64 = 0
    for value in range(PATCH_VALUES):
        target[value] >>= shift
        energy += target[value] * target[value]

    # Rounding leaves an atom a little off its norm. Within 1 that is kept, since correcting it
    # would shake every value.
    norm = clamp(
        isqrt(wide(dot(atom, atom)) << 2 * NORM_FRACTION_BITS),
        (ATOM_NORM - 1) << NORM_FRACTION_BITS,
        (ATOM_NORM + 1) << NORM_FRACTION_BITS,
    )
    gain = (wide(norm) << GAIN_FRACTION_BITS - NORM_FRACTION_BITS) // isqrt(energy)
    for value in range(PATCH_VALUES):
        dither = (
            wide(random) * (2 * value + 1)
        ) & UINT32_MASK  # another uniform draw for each value
        exact = target[value] * gain + (dither << GAIN_FRACTION_BITS - RANDOM_BITS)
        atom[value] = clamp(exact >> GAIN_FRACTION_BITS, -LARGEST_INT8, LARGEST_INT8)
