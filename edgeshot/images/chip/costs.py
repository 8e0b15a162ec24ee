"""Whether a model of pictures fits a microcontroller: its RAM, its flash and its instructions."""

from __future__ import annotations

from collections import Counter
from math import ceil
from typing import NamedTuple

from edgeshot.errors import BudgetError
from edgeshot.images.chip import layout
from edgeshot.images.recipe import Recipe
from edgeshot.kernels.layout import dtype_of
from edgeshot.model import boards
from edgeshot.model.chip import QQVGA, ROW_PIXELS
from firmware_sim import Board

ENTRY_BLOCK = 64  # the table of entries has a multiple of this many
MAX_BACKGROUND = 8  # pictures that are exported, for the classes that the chip is taught to reject
DEFAULT_CAPACITY = 24  # pictures that a chip has room in its blob to be taught

FRAME_SIZE = QQVGA
CANNOT_RUN = "a chip runs only the default recipe, and this model has another or is from 0.1.0"
FRAME_BYTES = 2 * FRAME_SIZE[0] * FRAME_SIZE[1]  # as RGB565
STACK_BYTES = 2304
CODE_BYTES = 68 * 1024  # with its tables
# Instructions on each core, from `benchmarks.chip_stills`: for a busy frame of FRAME_SIZE in colour
# up to its features; more if it is compared with a ground; and for each exported class.
PRICES = {
    "Cortex-M0+": (12_200_000, 5_500_000, 200_000),
    "Cortex-M4": (3_500_000, 2_400_000, 100_000),
    "RV32IMC": (5_300_000, 2_200_000, 140_000),
}

CLASS_BYTES, GROUND_BYTES = (
    dtype_of(layout.ExportedClass).itemsize,
    dtype_of(layout.SceneFrame).itemsize,
)
BACKGROUND_BYTES = dtype_of(layout.Centre).itemsize
TAUGHT_BACKGROUND_BYTES = dtype_of(layout.Thumbnail).itemsize + BACKGROUND_BYTES
TAUGHT_BYTES = TAUGHT_BACKGROUND_BYTES + layout.TAUGHT_AXES * dtype_of(layout.Axis).itemsize


def can_run(recipe: Recipe) -> bool:
    """Whether its features and its VAEs are those that the C has."""
    names = "paper", "pretrained", "any_light", "symmetry", "hidden", "linear", "measure"
    return all(getattr(recipe, name) == getattr(layout.RECIPE, name) for name in names)


class Plan(NamedTuple):
    """All that decides what a model of pictures costs on a chip."""

    classes: int
    background: int = 0  # pictures
    has_ground: bool = False
    capacity: int = DEFAULT_CAPACITY
    recognise_only: bool = False
    by_rows: bool = False  # there is no room for a whole frame
    slot_bytes: int | None = None  # the most flash that a blob may take

    def sizes(self) -> dict[str, int]:
        entries = self.classes + MAX_BACKGROUND + 1 + max(self.capacity, DEFAULT_CAPACITY)
        return {"CAPACITY": ENTRY_BLOCK * ceil(entries / ENTRY_BLOCK), "ROW_PIXELS": ROW_PIXELS}

    def ram_usage(self) -> dict[str, int]:
        arena = dtype_of(layout.Arena, self.sizes(), learning=not self.recognise_only)
        work = arena["small"].itemsize + arena["large"].itemsize
        usage = {"pictures and features": work, "tables and labels": arena.itemsize - work}
        incoming = FRAME_BYTES // (FRAME_SIZE[1] if self.by_rows else 1)
        return usage | {"stack": STACK_BYTES, "incoming frame": incoming}

    def flash_bytes(self) -> int:
        background = BACKGROUND_BYTES * min(self.background, MAX_BACKGROUND)
        return CODE_BYTES + CLASS_BYTES * self.classes + background + GROUND_BYTES * self.has_ground

    def stages(self, board: Board, area: float = 1) -> Counter[str]:
        """The instructions of one look. The share of a frame that it takes in hardly matters."""
        features, scene, each = PRICES[board.core.priced_as(PRICES)]
        return Counter(features=features, scene=scene * self.has_ground, score=each * self.classes)

    def with_room_on(self, board: Board) -> Plan:
        """With no more capacity than two slots of its flash hold, and a frame only if it fits."""
        spare = (board.flash_bytes or 1 << 40) - self.flash_bytes()
        slot = min(spare // 2, self.slot_bytes or spare)
        capacity = max(min(self.capacity, slot // TAUGHT_BYTES - 1), 0)
        return self._replace(capacity=capacity).framed_for(board)

    def framed_for(self, board: Board) -> Plan:
        return self._replace(by_rows=self.by_rows or boards.fullness(self.ram_usage(), board) > 1)

    def require_fit(self, board: Board) -> None:
        ram, flash = boards.ram_of(self.framed_for(board).ram_usage(), board), self.flash_bytes()
        if ram > board.ram_bytes or flash > (board.flash_bytes or flash):
            raise BudgetError(
                f"{self.classes} classes of pictures do not fit {board.name}; they need"
                f" {ceil(ram / 1024)}K of RAM and {ceil(flash / 1024)}K of flash"
            )
