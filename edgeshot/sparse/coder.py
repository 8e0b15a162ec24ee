"""Orthogonal matching pursuit with k = 1: a patch's code is the atom with the largest |dot|.

Atoms and patches are rows of 64 int8 values, and an atom's length is `ATOM_NORM`. A search
answers with a key, which orders by |dot| and then prefers the earlier atom.
"""

from __future__ import annotations

import numpy as np

from edgeshot.actions.recipe import ATOMS, GROUPS, PATCH_VALUES
from edgeshot.jit import kernel
from edgeshot.sparse import instruction_sets, simd
from edgeshot.sparse.simd import INDEX_BITS, SHEET

ATOM_NORM = 127


@kernel
def dot(left: np.ndarray, right: np.ndarray) -> int:
    total = np.int32(0)
    for index in range(PATCH_VALUES):
        total = np.int32(total + left[index] * right[index])  # `+=` would widen it to 64 bits
    return total  # type: ignore[return-value]


@kernel
def atom_of(key: int) -> int:
    return ATOMS - 1 - (key & (ATOMS - 1))


@kernel
def size_of(key: int) -> int:
    """|dot|, which is the coefficient times `ATOM_NORM`."""
    return key >> INDEX_BITS


@kernel
def best_key(atoms: np.ndarray, first: int, count: int, patch: np.ndarray) -> int:
    """The largest key among `count` atoms from `first`."""
    best = 0
    for atom in range(first, first + count):
        best = max(best, abs(dot(atoms[atom], patch)) << INDEX_BITS | (ATOMS - 1 - atom))
    return best


@kernel
def plain_search(atoms: np.ndarray, patches: np.ndarray, keys: np.ndarray) -> None:
    for index in range(len(patches)):
        keys[index] = best_key(atoms, 0, len(atoms), patches[index])


INSTRUCTION_SET = next(iter(instruction_sets.supported()), None)
if INSTRUCTION_SET is None:
    search = plain_search
else:
    _search_sheet = simd.sheet_search(INSTRUCTION_SET)

    @kernel
    def search(atoms: np.ndarray, patches: np.ndarray, keys: np.ndarray) -> None:
        """Write each patch's best key. The atoms are a multiple of `simd.ATOM_BLOCK`."""
        for start in range(0, len(patches), SHEET):
            _search_sheet(atoms, patches[start:], keys[start:])


@kernel
def probe(
    atoms: np.ndarray, centroids: np.ndarray, probes: int, pair: np.ndarray, keys: np.ndarray
) -> None:
    """`search` for a patch and its mirror image, in the `probes` groups with the best centroids.

    `keys` needs room for the two answers and, as scratch, a key for each centroid and mirrored.
    """
    ranks = keys[2 : 2 + 2 * GROUPS]
    for choice in range(2 * GROUPS):
        ranks[choice] = abs(dot(centroids[choice >> 1], pair[choice & 1]))
    keys[0] = keys[1] = 0
    members = len(atoms) // GROUPS
    for _ in range(probes):
        best = 0
        for choice in range(2 * GROUPS):
            if ranks[choice] > ranks[best]:
                best = choice
        ranks[best] = -1
        group, mirrored = best >> 1, best & 1
        keys[mirrored] = max(
            keys[mirrored], best_key(atoms, group * members, members, pair[mirrored])
        )
