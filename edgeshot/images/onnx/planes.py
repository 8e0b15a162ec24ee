"""Resizing, inside a graph."""

from __future__ import annotations

from typing import Any

from edgeshot.images.arrays import resizer


def stretched(planes: Any, width: int, height: int) -> Any:
    """Resize (pictures, 3, any, any) by area averaging."""
    lengths = (planes.length(2), height), (planes.length(3), width)
    by_row, by_column = (resizer(length.counted(), length, side) for length, side in lengths)
    return by_row @ planes @ by_column.transpose(1, 0)
