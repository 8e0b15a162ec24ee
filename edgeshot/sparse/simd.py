"""The coder's inner loop as vector code: one LLVM emitter, four instruction sets.

A panel of patches is transposed so that each lane holds one patch, and atoms are broadcast
against it. Every lane then keeps its own best atom, nothing is reduced across lanes, and the
dictionary stays in the layout that the model file and a microcontroller use.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from edgeshot.sparse.instruction_sets import I8, I32, I64, InstructionSet
from edgeshot.sparse.state import ATOMS, CACHE_LINE_BYTES, INDEX_BITS, PATCH_VALUES

ATOM_BLOCK = 32  # a dictionary's size is a multiple of this
ATOMS_AT_ONCE = 4  # whose sums are kept in registers together
PANEL = 64  # patches transposed at a time
NEON_REGISTER_BITS = 128


def panel_search(instruction_set: InstructionSet) -> Any:
    """An intrinsic `(atoms, patches, keys)` that codes the first 1 to PANEL patches."""

    @intrinsic
    def search(typing_context: Any, atoms: Any, patches: Any, keys: Any) -> Any:
        wanted = [(types.int8, 2, "C"), (types.int8, 2, "C"), (types.int32, 1, "C")]
        if [(array.dtype, array.ndim, array.layout) for array in (atoms, patches, keys)] != wanted:
            return None

        def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
            arrays = [
                context.make_array(kind)(context, builder, value)
                for kind, value in zip(signature.args, arguments, strict=True)
            ]
            _Searcher(instruction_set, builder).search(*arrays)

        return types.void(atoms, patches, keys), generate

    return search


class Emitter:
    """What writing a search needs. A step is one multiply-add for each lane."""

    def __init__(self, instruction_set: InstructionSet, builder: ir.IRBuilder) -> None:
        self.instruction_set = instruction_set
        self.builder = builder
        self.steps = PATCH_VALUES // instruction_set.depth
        self.lane = ir.IntType(instruction_set.element.width * instruction_set.depth)
        self.operand = ir.VectorType(self.lane, instruction_set.lanes)
        self.sums = ir.VectorType(I32, instruction_set.lanes)

    @contextmanager
    def loop(self, start: ir.Value, stop: ir.Value, step: int) -> Iterator[ir.Value]:
        with cgutils.for_range_slice(self.builder, start, stop, I64(step)) as (index, _):
            yield index

    def row(self, matrix: ir.Value, index: ir.Value) -> ir.Value:
        """64 int8 values as `steps` lanes."""
        builder = self.builder
        offset = builder.mul(index, I64(PATCH_VALUES))
        row = builder.load(self.pointer(matrix, offset, ir.VectorType(I8, PATCH_VALUES)), align=1)
        row = builder.sext(row, ir.VectorType(self.instruction_set.element, PATCH_VALUES))
        return builder.bitcast(row, ir.VectorType(self.lane, self.steps))

    def splat(self, value: ir.Value) -> ir.Value:
        empty = ir.VectorType(value.type, self.instruction_set.lanes)(ir.Undefined)
        vector = self.builder.insert_element(empty, value, I32(0))
        return self.builder.shuffle_vector(vector, empty, self.sums(None))

    def select(self, comparison: str, left: ir.Value, right: ir.Value) -> ir.Value:
        """The smaller of the two for "<", the larger for ">"."""
        return self.builder.select(self.builder.icmp_signed(comparison, left, right), left, right)

    def pointer(self, base: ir.Value, offset: ir.Value, to: ir.Type) -> ir.Value:
        return self.builder.bitcast(self.builder.gep(base, [offset]), to.as_pointer())

    def stack(self, kind: ir.Type, count: int) -> ir.Value:
        with self.builder.goto_entry_block():
            memory = self.builder.alloca(kind, count)
        memory.align = CACHE_LINE_BYTES
        return memory

    def size_of(self, dots: ir.Value) -> ir.Value:
        return self.select(">", dots, self.builder.sub(self.sums(None), dots))


class _Searcher(Emitter):
    """Writes the search of every atom."""

    def __init__(self, instruction_set: InstructionSet, builder: ir.IRBuilder) -> None:
        super().__init__(instruction_set, builder)
        self.panel = self.stack(self.lane, self.steps * PANEL)  # step x patch
        self.block = self.stack(self.lane, ATOM_BLOCK * self.steps)  # atom x step
        self.starts = self.stack(I32, PANEL)  # what each patch's sums start from
        self.best = self.stack(I32, PANEL)  # each patch's best key so far

    def search(self, atoms: Any, patches: Any, keys: Any) -> None:
        builder, lanes, vectors = (
            self.builder,
            self.instruction_set.lanes,
            self.instruction_set.vectors,
        )
        count = self.select("<", builder.extract_value(patches.shape, 0), I64(PANEL))
        end = builder.and_(builder.add(count, I64(lanes - 1)), I64(-lanes))
        middle = builder.and_(end, I64(-lanes * vectors))  # the rest go a vector at a time
        self._transpose(patches.data, count, end)
        with self.loop(I64(0), builder.extract_value(atoms.shape, 0), ATOM_BLOCK) as first:
            self._stage(atoms.data, first)
            for start, stop, width in ((I64(0), middle, vectors), (middle, end, 1)):
                with (
                    self.loop(start, stop, lanes * width) as patch,
                    self.loop(I64(0), I64(ATOM_BLOCK), ATOMS_AT_ONCE) as run,
                ):
                    columns = [builder.add(patch, I64(lanes * index)) for index in range(width)]
                    self._compare(first, run, columns)
        cgutils.memcpy(builder, keys.data, self.best, count)

    def _transpose(self, patches: ir.Value, count: ir.Value, end: ir.Value) -> None:
        """Fill the panel. Spare lanes repeat the last patch, so nothing is read past the end."""
        builder = self.builder
        with self.loop(I64(0), end, 1) as patch:
            row = self.row(patches, self.select("<", patch, builder.sub(count, I64(1))))
            column = builder.gep(self.panel, [patch])
            for step in range(self.steps):
                value = builder.extract_element(row, I32(step))
                builder.store(value, builder.gep(column, [I64(step * PANEL)]))
            builder.store(I32(0), builder.gep(self.best, [patch]))
        if self.instruction_set.unsigned_atoms:
            with self.loop(I64(0), end, self.instruction_set.lanes) as column:
                builder.store(self._start(column), self.pointer(self.starts, column, self.sums))

    def _stage(self, atoms: ir.Value, first: ir.Value) -> None:
        """Copy a block of atoms to the stack, in the operands' type."""
        builder = self.builder
        with cgutils.for_range(builder, I64(ATOM_BLOCK)) as atom:
            row = self.row(atoms, builder.add(first, atom.index))
            if self.instruction_set.unsigned_atoms:
                row = builder.xor(row, every_byte_128(row.type))
            offset = builder.mul(atom.index, I64(self.steps))
            builder.store(row, self.pointer(self.block, offset, row.type), align=1)

    def _start(self, column: ir.Value) -> ir.Value:
        """What a sum starts from, so as to cancel what the atoms' offset will add."""
        zero = excess = self.sums(None)
        for step in range(self.steps):
            excess = self.instruction_set.multiply_add(
                self.builder, excess, every_byte_128(self.operand), self._patches(step, column)
            )
        return self.builder.sub(zero, excess)

    def _compare(self, first: ir.Value, run: ir.Value, columns: list[ir.Value]) -> None:
        """Multiply vectors of patches by a run of staged atoms, and keep each lane's best key."""
        builder = self.builder
        sums = self._dots(builder.gep(self.block, [builder.mul(run, I64(self.steps))]), columns)
        index = builder.trunc(builder.add(first, run), I32)
        for vector, column in enumerate(columns):
            pointer = self.pointer(self.best, column, self.sums)
            best = builder.load(pointer)
            for atom in range(ATOMS_AT_ONCE):
                size = self.size_of(builder.load(sums[atom][vector]))
                rank = self.splat(builder.sub(I32(ATOMS - 1 - atom), index))
                key = builder.or_(builder.shl(size, self.splat(I32(INDEX_BITS))), rank)
                best = self.select(">", best, key)
            builder.store(best, pointer)

    def _dots(self, staged: ir.Value, columns: list[ir.Value]) -> list[list[ir.Value]]:
        """Atom x column. The steps are a loop, since LLVM spills registers if all are unrolled."""
        builder, instruction_set = self.builder, self.instruction_set
        sums = [
            [cgutils.alloca_once(builder, self.sums) for _ in columns] for _ in range(ATOMS_AT_ONCE)
        ]
        for vector, column in enumerate(columns):
            start = self.sums(None)
            if instruction_set.unsigned_atoms:
                start = builder.load(self.pointer(self.starts, column, self.sums))
            for of_atom in sums:
                builder.store(start, of_atom[vector])
        unrolled = NEON_REGISTER_BITS // self.lane.width if instruction_set.by_lane else 1
        with self.loop(I64(0), I64(self.steps), unrolled) as first:
            values = builder.gep(staged, [first])
            columns = [builder.add(column, builder.mul(first, I64(PANEL))) for column in columns]
            for step in range(unrolled):
                operands = [self._patches(step, column) for column in columns]
                for atom, of_atom in enumerate(sums):
                    value = self._broadcast(values, atom * self.steps + step)
                    for total, patches in zip(of_atom, operands, strict=True):
                        so_far = builder.load(total)
                        builder.store(
                            instruction_set.multiply_add(builder, so_far, value, patches), total
                        )
        return sums

    def _patches(self, step: int, column: ir.Value) -> ir.Value:
        offset = self.builder.add(column, I64(step * PANEL))
        return self.builder.load(self.pointer(self.panel, offset, self.operand))

    def _broadcast(self, staged: ir.Value, position: int) -> ir.Value:
        if not self.instruction_set.by_lane:
            return self.splat(self.builder.load(self.builder.gep(staged, [I64(position)])))
        register = ir.VectorType(self.lane, NEON_REGISTER_BITS // self.lane.width)
        lane = position % register.count
        loaded = self.builder.load(self.pointer(staged, I64(position - lane), register), align=1)
        return self.builder.shuffle_vector(
            loaded, loaded, self.sums([lane] * self.instruction_set.lanes)
        )


def every_byte_128(vector: ir.VectorType) -> ir.Constant:
    return vector([int.from_bytes(b"\x80" * 4, "little", signed=True)] * vector.count)
