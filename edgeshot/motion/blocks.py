"""Block matching: how far the pixels around a cell have moved between two working frames."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from edgeshot.kernels.annotations import tuned
from edgeshot.kernels.integers import Q8_ONE, clamp, is_picked
from edgeshot.kernels.jit import kernel
from edgeshot.motion.state import CELL, Frame, Grid, Shift, Work
from edgeshot.sparse.instruction_sets import I8, I32, I64, call

BLOCK = 7  # working pixels along a block's side; a cell lies at its middle
DISTANCE_COST = 7  # for each pixel of displacement, so that flat blocks stay where they are
SHARED_BLOCKS = 48  # that stand for all the moving cells, when those are matched as one body
MAX_SHARED_REACH = 32  # pixels; C keeps a cost for each
SHARED_ERROR = 200  # Q8: that match counts if it leaves under this share of their difference

# A block as vectors: each of its rows is read as one 64-bit word, of which BLOCK bytes count.
_WORDS, _BYTES, _SUMS = ir.VectorType(I64, 8), ir.VectorType(I8, 64), ir.VectorType(I32, 64)
_ROW_MASK = (1 << 8 * BLOCK) - 1


@tuned()
@kernel
def match(before: Frame, after: Frame, y: int, x: int, reach: int, work: Work) -> Shift:
    """The pixels right and down that the block around the cell at (y, x) has moved."""
    height, width = after.shape
    top, left = block_start(y, height), block_start(x, width)
    downs = range(max(-(reach // 2), top + BLOCK - height), min(reach // 2, top) + 1)
    rights = range(max(-reach, left + BLOCK - width), min(reach, left) + 1)
    work.blocks += len(downs) * len(rights) + 1

    best = _block_distance(after, top, left, before, top, left)
    best_right = best_down = 0
    for down in downs:
        for right in rights:
            cost = _block_distance(after, top, left, before, top - down, left - right)
            cost += DISTANCE_COST * (abs(down) + abs(right))
            if cost < best:
                best, best_right, best_down = cost, right, down
    return Shift(best_right, best_down)


@tuned()
@kernel
def match_all(
    before: Frame,
    after: Frame,
    strengths: Grid,
    moving: int,
    reach: int,
    work: Work,
) -> int:
    """The pixels right that the `moving` cells have gone as one body, or 0 if they have not."""
    unmoved = _shared_distance(before, after, strengths, moving, 0)
    best_right, best = 0, SHARED_ERROR * unmoved // Q8_ONE
    for right in range(-reach, reach + 1):
        cost = _shared_distance(before, after, strengths, moving, right)
        if cost < best:
            best_right, best = right, cost
    work.blocks += (2 * reach + 2) * min(moving, SHARED_BLOCKS)
    return best_right


@kernel
def _shared_distance(before: Frame, after: Frame, strengths: Grid, moving: int, right: int) -> int:
    (height, width), total, index = after.shape, 0, 0
    for row in range(len(strengths)):
        for column in range(strengths.shape[1]):
            if strengths[row, column] and is_picked(index, SHARED_BLOCKS, moving, 0):
                top, left = block_start(row * CELL, height), block_start(column * CELL, width)
                source = clamp(left - right, 0, width - BLOCK)
                total += _block_distance(after, top, left, before, top, source)
            index += strengths[row, column] > 0
    return total


@kernel
def block_start(cell_start: int, length: int) -> int:
    """Where a cell's block starts along one axis."""
    return clamp(cell_start - (BLOCK - CELL) // 2, 0, length - BLOCK)


@intrinsic
def _block_distance(
    typing_context: Any, one: Any, top: Any, left: Any, other: Any, other_top: Any, other_left: Any
) -> Any:
    """The sum of absolute differences of two blocks, in vector IR that suits any processor."""
    if any(
        (array.dtype, array.ndim, array.layout) != (types.uint8, 2, "C") for array in (one, other)
    ):
        return None

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        as_array = context.make_array(signature.args[0])
        blocks = [
            _load_block(builder, as_array(context, builder, frame), top, left)
            for frame, top, left in (arguments[:3], arguments[3:])
        ]
        sizes = call(builder, "llvm.abs.v64i32", _SUMS, builder.sub(*blocks), ir.IntType(1)(0))
        return builder.zext(call(builder, "llvm.vector.reduce.add.v64i32", I32, sizes), I64)

    index = types.int64
    return index(one, index, index, other, index, index), generate


def _load_block(builder: ir.IRBuilder, frame: Any, top: ir.Value, left: ir.Value) -> ir.Value:
    """A block's pixels as 32-bit lanes, with zeros between its rows.

    The last row's word starts a byte early, so that no read passes the frame's end.
    """
    width = builder.extract_value(frame.shape, 1)
    words = _WORDS(None)
    for row in range(BLOCK):
        early = row == BLOCK - 1
        offset = builder.add(builder.mul(builder.add(top, I64(row)), width), left)
        start = builder.gep(frame.data, [builder.sub(offset, I64(int(early)))])
        word = builder.load(builder.bitcast(start, I64.as_pointer()), align=1)
        words = builder.insert_element(words, builder.lshr(word, I64(8 * early)), I32(row))
    words = builder.and_(words, _WORDS([_ROW_MASK] * _WORDS.count))
    return builder.zext(builder.bitcast(words, _BYTES), _SUMS)
