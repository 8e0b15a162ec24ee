"""Orthogonal matching pursuit with k = 1: a patch's code is the atom with the largest |dot|.

Atoms and patches are rows of 64 int8 values, and an atom's length is `ATOM_NORM`. A search answers
with a key, `|dot| << INDEX_BITS | (ATOMS - 1 - atom)`, so the largest key is that of the best atom,
and of equally good atoms the first.
"""

from __future__ import annotations

import numpy as np

from edgeshot.kernels.annotations import tuned
from edgeshot.kernels.jit import kernel
from edgeshot.sparse import instruction_sets, probing, simd
from edgeshot.sparse.simd import PANEL
from edgeshot.sparse.state import (
    ATOMS,
    GROUPS,
    INDEX_BITS,
    PATCH_VALUES,
    Integers,
    Learnt,
    Pair,
    Patch,
    Patches,
    Workspace,
)

ATOM_NORM = 127


@tuned()
@kernel
def dot(left: Patch, right: Patch) -> int:
    total = np.int32(0)
    for index in range(PATCH_VALUES):
        total = np.int32(total + left[index] * right[index])  # `+=` would widen it to 64 bits
    return total  # type: ignore[return-value]


@kernel
def atom_of(key: int) -> int:
    return ATOMS - 1 - (key & (ATOMS - 1))


@kernel
def magnitude_of(key: int) -> int:
    """|dot|, which is the size of the patch's coefficient times `ATOM_NORM`."""
    return key >> INDEX_BITS


@kernel
def best_key(atoms: Patches, first: int, count: int, patch: Patch) -> int:
    """The largest key among `count` atoms from `first`."""
    best = 0
    for atom in range(first, first + count):
        best = max(best, abs(dot(atoms[atom], patch)) << INDEX_BITS | (ATOMS - 1 - atom))
    return best


@kernel
def plain_search(atoms: Patches, patches: Patches, keys: Integers) -> None:
    """`search`, for a processor with none of the known vector instructions."""
    for index in range(len(patches)):
        keys[index] = best_key(atoms, 0, len(atoms), patches[index])


@kernel
def plain_probe(
    atoms: Patches, centroids: Patches, probes: int, pair: Pair, keys: Integers
) -> None:
    """An approximate `search` for a patch and its mirror image, the two rows of `pair`.

    Each row is compared with each group's centroid, and only the `probes` best of those pairings
    are searched. The two answers go to the start of `keys`, and 2 * GROUPS more are scratch.
    """
    ranks = keys[2 : 2 + 2 * GROUPS]
    for pairing in range(2 * GROUPS):
        ranks[pairing] = abs(dot(centroids[pairing // 2], pair[pairing % 2]))
    keys[0] = keys[1] = 0
    members = len(atoms) // GROUPS
    for _ in range(probes):
        best = 0
        for pairing in range(2 * GROUPS):
            if ranks[pairing] > ranks[best]:
                best = pairing
        ranks[best] = -1  # so that it is not chosen again
        group, mirrored = best // 2, best % 2
        found = best_key(atoms, group * members, members, pair[mirrored])
        keys[mirrored] = max(keys[mirrored], found)


INSTRUCTION_SET = next(iter(instruction_sets.supported()), None)
if INSTRUCTION_SET is None:
    _search_panel = plain_search

    @kernel
    def _probe(learnt: Learnt, workspace: Workspace, pair: Pair, keys: Integers) -> None:
        plain_probe(learnt.atoms, learnt.centroids, workspace.probes, pair, keys)

else:
    _search_panel = simd.panel_search(INSTRUCTION_SET)
    _vector_probe = probing.pair_search(INSTRUCTION_SET)

    @kernel
    def _probe(learnt: Learnt, workspace: Workspace, pair: Pair, keys: Integers) -> None:
        _vector_probe(workspace.table, len(learnt.atoms) // GROUPS, workspace.probes, pair, keys)


@tuned("keys")
@kernel
def search(atoms: Patches, patches: Patches, keys: Integers) -> None:
    """Write each patch's best key to `keys`. The atoms number a multiple of `ATOM_BLOCK`."""
    for start in range(0, len(patches), PANEL):
        _search_panel(atoms, patches[start : start + PANEL], keys[start:])


@tuned("keys")
@kernel
def search_pair(learnt: Learnt, workspace: Workspace, pair: Pair, keys: Integers) -> None:
    """`plain_probe`, or with no probes `search`. Call `prepare` whenever the atoms have changed."""
    if workspace.probes:
        _probe(learnt, workspace, pair, keys)
    else:
        search(learnt.atoms, pair, keys)


def prepare(learnt: Learnt, workspace: Workspace) -> None:
    """Copy the dictionary into the form that `search_pair` reads."""
    if INSTRUCTION_SET and workspace.probes:
        table = probing.table_of(learnt.atoms, learnt.centroids, INSTRUCTION_SET)
        workspace.table[: len(table)] = table
