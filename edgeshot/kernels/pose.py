"""Where one picture is cut out of another."""

from __future__ import annotations

from typing import NamedTuple


class Pose(NamedTuple):
    """A parallelogram. The module that cuts it gives the unit."""

    x: int  # its centre
    y: int
    across_x: int  # from its left edge to its right
    across_y: int
    down_x: int  # from its top edge to its bottom
    down_y: int
