"""Black bars, which a camera or a recorder adds to fit a picture into a frame of another shape.

This uses only what `graph.tracing.Tensor` has. Pictures are RGB from 0 to 1, (pictures, 3, side,
side).
"""

from __future__ import annotations

import numpy as np

from edgeshot.images.arrays import grey, ramp, resampler

BLACK = 0.035  # no pixel of a bar is brighter
MAX_BAR = 0.24  # of the side; a 16:9 picture in a square has bars of 0.22
# Bars are equal, and end in a straight line: this share of the next whole line is not black.
# That tells them from the black backdrop of a thing.
MIN_LIT = 0.95


def without_bars(rgb: np.ndarray) -> np.ndarray:
    """Stretch what lies between any bars over the whole picture."""
    is_lit = _over(grey(rgb), BLACK)
    by_row, by_column = (_stretching(each) for each in (is_lit, is_lit.transpose(0, 1, 3, 2)))
    return by_row @ rgb @ by_column.transpose(0, 1, 3, 2)


def _stretching(is_lit: np.ndarray) -> np.ndarray:
    """Return the matrices, (pictures, 1, side, side), that leave out bars above and below."""
    side = is_lit.shape[-1]
    rows = np.arange(side, dtype=np.float32)[:, None]
    lit_share = is_lit.sum(3, keepdims=True) / side
    is_any_lit = _over(lit_share, 0.5 / side)

    def bar(distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How many rows are black from one end, and whether they end in a straight line."""
        black_rows = side - (is_any_lit * (side - distances)).max((2,), keepdims=True)
        is_next_whole = 1 - np.minimum(np.abs(distances - black_rows - 1), 1)
        return black_rows, _over((is_next_whole * lit_share).sum(2, keepdims=True), MIN_LIT)

    (top, top_is_straight), (bottom, bottom_is_straight) = bar(rows), bar(side - 1 - rows)
    height = np.maximum(top, bottom)
    are_bars = top_is_straight * bottom_is_straight * _over(np.minimum(top, bottom), 0.5)
    are_bars = are_bars * _over(1.5, np.abs(top - bottom)) * _over(MAX_BAR * side, height)
    # The first row that is lit may be partly bar, so the picture begins in its middle.
    start, first_whole = are_bars * (height + 0.5), are_bars * (height + 1)
    places = start + (rows + 0.5) * (1 - 2 * start / side) - 0.5
    places = np.minimum(np.maximum(places, first_whole), side - 1 - first_whole)
    return resampler(places, 1, rows.T)


def _over(values: np.ndarray | float, limit: np.ndarray | float) -> np.ndarray:
    """1 where a value is over the limit, and otherwise 0."""
    return np.rint(ramp(np.subtract(values, limit), 0, 1))
