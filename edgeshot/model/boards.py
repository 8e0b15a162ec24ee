"""A board from what a user, or a model file, says of it."""

from __future__ import annotations

from typing import Any

from edgeshot.errors import BudgetError
from firmware_sim import BOARDS, Board, Core


def find(budget: str | Board) -> Board:
    board = BOARDS.get(budget) if isinstance(budget, str) else budget
    if not isinstance(board, Board):
        raise BudgetError(f"unknown board {budget!r}; the boards are {', '.join(BOARDS)}")
    if not (board.ram_bytes > 0 and 0.001 <= board.mhz <= 1e6):
        raise BudgetError("a budget's RAM must be above zero, and its clock from 0.001 to 1e6 MHz")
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
        )
    )
