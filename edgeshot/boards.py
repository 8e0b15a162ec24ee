"""A board from what a user, or a model file, says of it."""

from __future__ import annotations

from math import inf
from typing import Any

from edgeshot.errors import BudgetError
from firmware_sim import BOARDS, Board, Core


def find(budget: str | Board) -> Board:
    board = BOARDS.get(budget) if isinstance(budget, str) else budget
    if not isinstance(board, Board):
        raise BudgetError(f"unknown board {budget!r}; the boards are {', '.join(BOARDS)}")
    if not (board.ram_bytes > 0 and 0 < board.mhz < inf):
        raise BudgetError("a budget's RAM and clock must be above zero")
    return board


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
