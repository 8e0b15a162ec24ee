"""The distance between two blocks of pixels, in vector IR that LLVM lowers for any processor."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from edgeshot.sparse.instruction_sets import I8, I32, I64, call

WINDOW = 7  # a block's side. Each of its rows is read as one 64-bit word
ROW_MASK = (1 << 8 * WINDOW) - 1
WORDS, BYTES, SUMS = ir.VectorType(I64, 8), ir.VectorType(I8, 64), ir.VectorType(I32, 64)


@intrinsic
def block_distance(
    typing_context: Any, one: Any, top: Any, left: Any, other: Any, other_top: Any, other_left: Any
) -> Any:
    """The sum of absolute differences between a block of `one` and a block of `other`."""
    if any(
        (array.dtype, array.ndim, array.layout) != (types.uint8, 2, "C") for array in (one, other)
    ):
        return None

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        blocks = []
        for first in (0, 3):
            frame = context.make_array(signature.args[first])(context, builder, arguments[first])
            blocks.append(_block(builder, frame, *arguments[first + 1 : first + 3]))
        sizes = call(builder, "llvm.abs.v64i32", SUMS, builder.sub(*blocks), ir.IntType(1)(0))
        return builder.zext(call(builder, "llvm.vector.reduce.add.v64i32", I32, sizes), I64)

    index = types.int64
    return index(one, index, index, other, index, index), generate


def _block(builder: ir.IRBuilder, frame: Any, top: ir.Value, left: ir.Value) -> ir.Value:
    """The last row's word starts a byte early, so that no read passes the frame's end."""
    width = builder.extract_value(frame.shape, 1)
    words = WORDS(None)
    for row in range(WINDOW):
        early = row == WINDOW - 1
        offset = builder.add(builder.mul(builder.add(top, I64(row)), width), left)
        start = builder.gep(frame.data, [builder.sub(offset, I64(int(early)))])
        word = builder.load(builder.bitcast(start, I64.as_pointer()), align=1)
        words = builder.insert_element(words, builder.lshr(word, I64(8 * early)), I32(row))
    words = builder.and_(words, WORDS([ROW_MASK] * WORDS.count))
    return builder.zext(builder.bitcast(words, BYTES), SUMS)
