"""A board from what a user, or a model file, says of it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from edgeshot.errors import BudgetError
from firmware_sim import BOARDS, Board, Core

PSRAM = "waiting for PSRAM"  # as a stage of work
# Of the buffers that a plan names, those that lie in PSRAM on a board that has it.
IN_PSRAM = frozenset(
    {
        "incoming frame",
        "working frames",
        "past frames",
        "flow fields",
        "sampled codes",
        "dictionary",
        "histograms",
        "labels",
        "examples",
        "other cold state",
        "cold arena",
    }
)


def psram_of(buffers: Mapping[str, int], board: Board | None) -> int:
    """Of these bytes, those that lie in the board's PSRAM."""
    has_psram = board is not None and board.psram_bytes > 0
    return sum(size for name, size in buffers.items() if has_psram and name in IN_PSRAM)


def ram_of(buffers: Mapping[str, int], board: Board | None) -> int:
    """The rest, which lie in the chip itself."""
    return sum(buffers.values()) - psram_of(buffers, board)


def fullness(buffers: Mapping[str, int], board: Board) -> float:
    """The share that they take of its RAM, or of its PSRAM if that is more."""
    outside = psram_of(buffers, board) / max(board.psram_bytes, 1)
    return max(ram_of(buffers, board) / board.ram_bytes, outside)


def find(budget: str | Board) -> Board:
    board = BOARDS.get(budget) if isinstance(budget, str) else budget
    if not isinstance(board, Board):
        raise BudgetError(f"unknown board {budget!r}; the boards are {', '.join(BOARDS)}")
    if not (board.ram_bytes > 0 and 0.001 <= board.mhz <= 1e6):
        raise BudgetError("a budget's RAM must be above zero, and its clock from 0.001 to 1e6 MHz")
    if board.psram_bytes < 0 or (board.psram_bytes and not board.psram_mb_per_second >= 1):
        raise BudgetError("a budget's PSRAM must have a size, and move at least 1 MB a second")
    core = board.core
    if not (0 < core.cycles_per_instruction <= 1000 and 0 < core.search_instructions <= 10**9):
        raise BudgetError("a core's cycles and instructions must be above zero, and within reason")
    return board


def is_same(one: Board | None, other: Board | None) -> bool:
    """A named board is the same one, though a saved model may have other figures for it."""
    return one == other or bool(one and other and one.name == other.name and one.name in BOARDS)


def rebuild(fields: dict[str, Any]) -> Board:
    """The inverse of `dataclasses.asdict`."""
    core = fields["core"]
    cycles, flash = float(core["cycles_per_instruction"]), fields["flash_bytes"]
    return find(
        Board(
            str(fields["name"]),
            Core(str(core["name"]), int(core["search_instructions"]), cycles),
            float(fields["mhz"]),
            int(fields["ram_bytes"]),
            None if flash is None else int(flash),
            int(fields["psram_bytes"]),
            float(fields["psram_mb_per_second"]),
        )
    )
