"""The pruned search as vector code, for the instruction sets of `simd`.

There, each lane holds a patch. Here every patch goes to other groups, so each lane holds an atom
instead, and the patch is broadcast. That needs a transposed copy of the dictionary: the table.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from edgeshot.sparse.instruction_sets import I32, I64, InstructionSet, call
from edgeshot.sparse.simd import Emitter, every_byte_128
from edgeshot.sparse.state import ATOMS, GROUPS, INDEX_BITS, PATCH_VALUES

MOST_MEMBERS = ATOMS // 2 // GROUPS  # a smaller group is padded with zeros, which never win
PAIRINGS = 2 * GROUPS  # of a centroid with a patch or its mirror image
PAIRING_BITS = 5


def table_of(
    atoms: np.ndarray, centroids: np.ndarray, instruction_set: InstructionSet
) -> np.ndarray:
    """Return bytes: for each group, and then for the centroids, step x atom x the step's values."""
    rows = np.zeros((GROUPS + 1, MOST_MEMBERS, PATCH_VALUES), np.int8)
    rows[:GROUPS, : len(atoms) // GROUPS] = atoms.reshape(GROUPS, -1, PATCH_VALUES)
    rows[GROUPS, :GROUPS] = centroids
    if instruction_set.unsigned_atoms:
        rows ^= np.int8(-128)
    lanes = rows.astype(f"i{instruction_set.element.width // 8}")
    lanes = lanes.view(f"V{lanes.itemsize * instruction_set.depth}")
    return np.ascontiguousarray(lanes.transpose(0, 2, 1)).view(np.uint8).ravel()


def pair_search(instruction_set: InstructionSet) -> Any:
    """An intrinsic `(table, members, probes, pair, keys)`, which is `coder.plain_probe`."""

    @intrinsic
    def search(_: Any, table: Any, members: Any, probes: Any, pair: Any, keys: Any) -> Any:
        wanted = [(types.uint8, 1, "C"), (types.int8, 2, "C"), (types.int32, 1, "C")]
        if [(array.dtype, array.ndim, array.layout) for array in (table, pair, keys)] != wanted:
            return None

        def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
            arguments = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(signature.args, values, strict=True)
            ]
            _Prober(instruction_set, builder).search(*arguments)

        return types.void(table, types.int32, types.int64, pair, keys), generate

    return search


class _Prober(Emitter):
    """Writes the pruned search for one instruction set."""

    def search(
        self, table: ir.Value, members: ir.Value, probes: ir.Value, pair: ir.Value, keys: ir.Value
    ) -> None:
        builder, lanes = self.builder, self.instruction_set.lanes
        self.table = builder.bitcast(table, self.lane.as_pointer())
        self.staged = self.stack(self.lane, 2 * self.steps)  # patch x step
        self.starts = self.stack(I32, 2 * lanes)  # what each patch's sums start from
        ranks = [rank for mirrored in (0, 1) for rank in self._ranks(pair, mirrored)]
        for mirrored in (0, 1):
            builder.store(I32(0), builder.gep(keys, [I64(mirrored)]))

        last = cgutils.alloca_once_value(builder, I32((1 << 31) - 1))  # the rank last searched
        with self.loop(I64(0), probes, 1):
            limit, zero = self.splat(builder.load(last)), self.sums(None)
            left = [builder.select(builder.icmp_signed("<", r, limit), r, zero) for r in ranks]
            builder.store(rank := self._largest(left), last)
            pairing = builder.and_(builder.not_(rank), I32(PAIRINGS - 1))
            group, side = builder.lshr(pairing, I32(1)), builder.and_(pairing, I32(1))
            first = builder.sub(I32(ATOMS - 1), builder.mul(group, members))
            sizes = self._sizes(builder.zext(group, I64), builder.zext(side, I64), MOST_MEMBERS)
            found = self._largest(self._keyed(sizes, INDEX_BITS, first, 1))
            best = builder.gep(keys, [side])
            builder.store(self.select(">", builder.load(best), found), best)

    def _ranks(self, pair: ir.Value, mirrored: int) -> list[ir.Value]:
        """Stage a patch, and return keys that order its pairings as `plain_probe` does."""
        builder, instruction_set = self.builder, self.instruction_set
        row = self.row(pair, I64(mirrored))
        builder.store(row, self.pointer(self.staged, I64(mirrored * self.steps), row.type))
        excess = self.sums(None)  # what the atoms' offset will add
        for step in range(self.steps if instruction_set.unsigned_atoms else 0):
            value = self.splat(builder.extract_element(row, I32(step)))
            excess = instruction_set.multiply_add(
                builder, excess, every_byte_128(self.operand), value
            )
        start = self.pointer(self.starts, I64(mirrored * instruction_set.lanes), self.sums)
        builder.store(builder.sub(self.sums(None), excess), start)
        sizes = self._sizes(I64(GROUPS), I64(mirrored), GROUPS)
        return self._keyed(sizes, PAIRING_BITS, I32(PAIRINGS - 1 - mirrored), 2)

    def _sizes(self, group: ir.Value, mirrored: ir.Value, count: int) -> list[ir.Value]:
        """|dot| of a staged patch with the first `count` atoms of one of the table's groups."""
        builder, lanes = self.builder, self.instruction_set.lanes
        atoms = builder.gep(self.table, [builder.mul(group, I64(self.steps * MOST_MEMBERS))])
        patch = builder.gep(self.staged, [builder.mul(mirrored, I64(self.steps))])
        start = builder.load(
            self.pointer(self.starts, builder.mul(mirrored, I64(lanes)), self.sums)
        )
        sums = [cgutils.alloca_once(builder, self.sums) for _ in range(count // lanes)]
        for total in sums:
            builder.store(start, total)
        with self.loop(I64(0), I64(self.steps), 1) as step:
            value = self.splat(builder.load(builder.gep(patch, [step])))
            for vector, total in enumerate(sums):
                offset = builder.add(builder.mul(step, I64(MOST_MEMBERS)), I64(vector * lanes))
                operand = builder.load(self.pointer(atoms, offset, self.operand), align=1)
                so_far = builder.load(total)
                builder.store(
                    self.instruction_set.multiply_add(builder, so_far, operand, value), total
                )
        return [self.size_of(builder.load(total)) for total in sums]

    def _keyed(
        self, sizes: list[ir.Value], bits: int, first: ir.Value, step: int
    ) -> list[ir.Value]:
        """Put a number under each size: `first` in the first lane, and `step` less in each next."""
        builder, lanes, keys = self.builder, self.instruction_set.lanes, []
        for vector, size in enumerate(sizes):
            falls = self.sums([step * (vector * lanes + lane) for lane in range(lanes)])
            shifted = builder.shl(size, self.splat(I32(bits)))
            keys.append(builder.or_(shifted, builder.sub(self.splat(first), falls)))
        return keys

    def _largest(self, vectors: list[ir.Value]) -> ir.Value:
        best, *others = vectors
        for other in others:
            best = self.select(">", best, other)
        name = f"llvm.vector.reduce.smax.v{self.instruction_set.lanes}i32"
        return call(self.builder, name, I32, best)
