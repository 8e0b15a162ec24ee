"""Fading out what in a box is not the thing, or its template would match the bare place.

A row's picture shows the box, with a margin of a quarter of the box on every side. A colour counts
as the thing's by how much commoner it is near the middle than in that margin.
"""

from __future__ import annotations

from edgeshot.images.cells.sampling import chroma_of, luma_of
from edgeshot.images.cells.state import UNIT, Picture, Size, Totals, Work
from edgeshot.kernels.integers import Q8_ONE, copy, isqrt, signed
from edgeshot.kernels.jit import kernel

SIDE = 64  # of a row's picture
BOX_SHARE = 2 * UNIT // 3  # of that side
BLOCKS = SIDE // 2  # of 2 x 2 pixels, each way, which have one colour each
COLOURS, CHROMA_STEP = 128, 20  # eight steps of luma, and four of each chroma
# Distances from the middle are Q8, in halves of the box.
MARGIN_FROM, MIDDLE_REACH = 270, 307
PRIOR_REACH, PRIOR_SHIFT = 192, 2  # nearer than this, a block's share gains a quarter of the rest
FADED, KEPT = 64, 128  # Q8: the shares between which a block fades in


@kernel
def isolate(picture: Picture, work: Work, out: Picture) -> None:
    """What fades takes the margin's mean colour."""
    size, shares = Size(SIDE, SIDE), work.totals[1, : BLOCKS * BLOCKS]
    inside, outside = work.totals[0, :COLOURS], work.totals[0, COLOURS : 2 * COLOURS]
    inside.fill(0)
    outside.fill(0)
    weights = margin = luma = red = blue = 0
    for block in range(BLOCKS * BLOCKS):
        y, x, colour = block // BLOCKS, block % BLOCKS, _colour_of(picture, block)
        if max(_from_middle(x), _from_middle(y)) > MARGIN_FROM:
            outside[colour] += 1
            margin, luma = margin + 1, luma + picture[2 * (y * SIDE + x)]
            red += picture[SIDE * SIDE + block]
            blue += picture[SIDE * SIDE + BLOCKS * BLOCKS + block]
        else:
            weight = max(MIDDLE_REACH - _distance(x, y), 0) >> 4
            inside[colour] += weight
            weights += weight
    for block in range(BLOCKS * BLOCKS):
        colour = _colour_of(picture, block)
        own, around = (inside[colour] << 12) // weights + 4, (outside[colour] << 12) // margin + 4
        prior = PRIOR_REACH - _distance(block % BLOCKS, block // BLOCKS) >> PRIOR_SHIFT
        shares[block] = Q8_ONE * own // (own + around) + prior

    copy(out[: SIDE * SIDE * 3 // 2], picture)
    plane, reds, blues = luma_of(out, size), chroma_of(out, size, 0), chroma_of(out, size, 1)
    for y in range(BLOCKS):
        for x in range(BLOCKS):
            kept = _kept_at(shares, x, y)
            for corner in range(4):
                row, column = 2 * y + corner // 2, 2 * x + corner % 2
                plane[row, column] = _mixed(signed(plane[row, column]), luma // margin, kept)
            reds[y, x] = _mixed(signed(reds[y, x]), red // margin, kept)
            blues[y, x] = _mixed(signed(blues[y, x]), blue // margin, kept)


@kernel
def _from_middle(block: int) -> int:
    return abs(2 * block + 1 - BLOCKS) * (Q8_ONE * UNIT // BOX_SHARE) // BLOCKS


@kernel
def _distance(x: int, y: int) -> int:
    across, down = _from_middle(x), _from_middle(y)
    return isqrt(across * across + down * down)


@kernel
def _colour_of(picture: Picture, block: int) -> int:
    colour = signed(picture[2 * (block // BLOCKS * SIDE + block % BLOCKS)]) >> 5
    for index in range(2):
        chroma = signed(picture[SIDE * SIDE + index * BLOCKS * BLOCKS + block])
        colour = 4 * colour + min(max(chroma - 128 + 3 * CHROMA_STEP // 2, 0) // CHROMA_STEP, 3)
    return colour


@kernel
def _kept_at(shares: Totals, x: int, y: int) -> int:
    """Q8, from the mean share of the blocks around."""
    if max(_from_middle(x), _from_middle(y)) > MARGIN_FROM:
        return 0
    total = 0
    for index in range(9):
        total += shares[(y + index // 3 - 1) * BLOCKS + x + index % 3 - 1]
    return min(Q8_ONE * max(total - 9 * FADED, 0) // (9 * (KEPT - FADED)), Q8_ONE)


@kernel
def _mixed(own: int, backdrop: int, kept: int) -> int:
    return kept * own + (Q8_ONE - kept) * backdrop + Q8_ONE // 2 >> 8
