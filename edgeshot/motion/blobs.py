"""The scene's heat -> blobs: the boxes of its connected warm tiles."""

from __future__ import annotations

from typing import NamedTuple

from edgeshot.kernels.integers import Q8_ONE, signed
from edgeshot.kernels.jit import kernel
from edgeshot.motion.scene import MAX_BLOBS, Box, Scene

WARM = 12  # the heat from which a tile belongs to a blob
MIN_BLOB_HEAT = 40
VISITED = 8  # a bit of `Scene.marks`, above those of `change`, which clears it


class Blob(NamedTuple):
    """A `Box` that has no room in the scene yet."""

    left: int
    top: int
    right: int
    bottom: int
    heat: int


@kernel
def find_blobs(scene: Scene, rows: int, columns: int) -> None:
    """Fill `scene.blobs` with the heaviest, in order. The rest of them get no heat."""
    blobs = scene.blobs
    for index in range(MAX_BLOBS):
        blobs[index].heat = 0
    for tile in range(rows * columns):
        if scene.heat[tile] < WARM or scene.marks[tile] & VISITED:
            continue
        new = _flood(scene, rows, columns, tile)
        if new.heat < MIN_BLOB_HEAT or new.heat <= blobs[MAX_BLOBS - 1].heat:
            continue
        rank = MAX_BLOBS - 1
        while rank > 0 and blobs[rank - 1].heat < new.heat:
            copy_box(blobs[rank], blobs[rank - 1])
            rank -= 1
        box = blobs[rank]
        box.left, box.top, box.right, box.bottom = new.left, new.top, new.right, new.bottom
        box.heat = new.heat


@kernel
def _flood(scene: Scene, rows: int, columns: int, first: int) -> Blob:
    """Visit the warm tiles that are joined to this one."""
    left, top, right, bottom, heat = columns, rows, 0, 0, 0
    scene.stack[0], waiting = first, 1
    scene.marks[first] |= VISITED
    while waiting:
        waiting -= 1
        tile = signed(scene.stack[waiting])
        row, column = tile // columns, tile % columns
        left, top = min(left, column), min(top, row)
        right, bottom = max(right, column + 1), max(bottom, row + 1)
        heat += scene.heat[tile]
        for y in range(max(row - 1, 0), min(row + 2, rows)):
            for x in range(max(column - 1, 0), min(column + 2, columns)):
                neighbour = y * columns + x
                if scene.heat[neighbour] >= WARM and not scene.marks[neighbour] & VISITED:
                    scene.marks[neighbour] |= VISITED
                    scene.stack[waiting] = neighbour
                    waiting += 1
    return Blob(left, top, right, bottom, heat)


@kernel
def copy_box(box: Box, other: Box) -> None:
    box.left, box.top, box.right, box.bottom = other.left, other.top, other.right, other.bottom
    box.heat = other.heat


@kernel
def absorb(box: Box, other: Box) -> None:
    """Grow `box` to cover `other`, and take its heat from it."""
    box.left, box.top = min(box.left, other.left), min(box.top, other.top)
    box.right, box.bottom = max(box.right, other.right), max(box.bottom, other.bottom)
    box.heat, other.heat = box.heat + other.heat, 0


@kernel
def are_near(one: Box, other: Box, share: int) -> bool:
    """Whether they are at most a tile apart, plus this share (Q8) of the taller one's height.

    Vertically, only half of that share is allowed.
    """
    reach = share * max(one.bottom - one.top, other.bottom - other.top) // Q8_ONE
    across = max(one.left - other.right, other.left - one.right)
    down = max(one.top - other.bottom, other.top - one.bottom)
    return across <= 1 + reach and down <= 1 + reach // 2
