"""Patches on their way to a bag, which wait until there are enough for the vector search.

A chip has no vectors, so `batch_tuned.c` codes each patch at once.
"""

from __future__ import annotations

from edgeshot.kernels.annotations import host_only, tuned
from edgeshot.kernels.integers import copy, signed
from edgeshot.kernels.jit import kernel
from edgeshot.sparse import coder
from edgeshot.sparse.bag import Destination, keep_code
from edgeshot.sparse.state import GROUPS, PAIRS_AT_ONCE, Bag, Learnt, Pair, Scratch, Workspace


@tuned()
@kernel
def waiting(workspace: Workspace) -> int:
    return signed(workspace.waiting[0])


@tuned("scratch", "bag")
@kernel
def offer(
    learnt: Learnt, scratch: Scratch, workspace: Workspace, bag: Bag, pair: Pair, to: Destination
) -> None:
    """Have a patch coded and kept. Call `flush` after a frame's last."""
    index = waiting(workspace)
    copy(workspace.pairs[2 * index], pair[0])
    copy(workspace.pairs[2 * index + 1], pair[1])
    row = workspace.destinations[index]
    row[0], row[1], row[2], row[3] = to.slot, to.zone, to.mirrored_zone, to.position
    workspace.waiting[0] += 1
    if workspace.waiting[0] == PAIRS_AT_ONCE:
        flush(learnt, scratch, workspace, bag)


@host_only
@kernel
def flush(learnt: Learnt, scratch: Scratch, workspace: Workspace, bag: Bag) -> None:
    """Code the waiting patches, and keep their codes."""
    atoms, keys, probes = learnt.atoms, workspace.keys, workspace.probes
    count, work = waiting(workspace), workspace.work[0]
    workspace.waiting[0] = 0
    work.patches += count
    work.paired_dots += count * 2 * (GROUPS if probes else len(atoms))
    work.single_dots += count * probes * len(atoms) // GROUPS
    if not probes:
        coder.search(atoms, workspace.pairs[: 2 * count], keys)
    for index in range(count):
        pair, row = workspace.pairs[2 * index : 2 * index + 2], workspace.destinations[index]
        if probes:
            coder.search_pair(learnt, workspace, pair, keys)
        to = Destination(row[0], row[1], row[2], row[3])
        keep_code(learnt, scratch, bag, pair, keys[0 if probes else 2 * index :], to)
