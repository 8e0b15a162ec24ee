"""Running the real core in a board's RAM, and counting its work."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from edgeshot import boards
from edgeshot.actions import arena, budget, work
from edgeshot.actions.core import Core
from edgeshot.actions.feed import as_footage, feed
from edgeshot.actions.recipe import Recipe
from edgeshot.actions.recognizer import ActionRecognizer, conclude
from edgeshot.errors import BudgetError, MediaError
from edgeshot.recognizer import Prediction, listed
from firmware_sim import Board, Meter, OutOfRamError, Ram


@dataclass(frozen=True)
class Simulation:
    board: Board
    buffers: dict[str, int]  # bytes of RAM
    flash_bytes: int
    stages: dict[str, int]  # instructions in the busiest second of video
    predictions: list[Prediction | MediaError]  # for each source; none if RAM ran out
    errors: list[MediaError]

    @property
    def ram_bytes(self) -> int:
        return sum(self.buffers.values())

    @property
    def instructions(self) -> int:
        return sum(self.stages.values())

    @property
    def cpu_load(self) -> float:
        return self.board.cpu_load(self.instructions)

    @property
    def shortages(self) -> list[str]:
        short = {
            "RAM": self.ram_bytes > self.board.ram_bytes,
            "flash": self.flash_bytes > (self.board.flash_bytes or self.flash_bytes),
            "CPU": self.cpu_load > 1,
        }
        return [resource for resource, is_short in short.items() if is_short]

    @property
    def fits(self) -> bool:
        return not self.shortages


def simulate(model: ActionRecognizer, sources: Iterable[Any], board: str | Board) -> Simulation:
    """Recognise `sources` as `board` would.

    An arena too large for the board runs in this machine's memory, so that its work is still
    counted, but gives no predictions.
    """
    board, recipe = boards.find(board), model.recipe
    if not isinstance(recipe, Recipe):
        raise BudgetError("the paper's recipe does not run in a budget; use the default")
    memory = None
    with suppress(OutOfRamError):
        memory = Ram(board.ram_bytes).lend(sum(arena.ledger(recipe, model.capacity).values()))
    core, meter = model.core_in(memory), Meter()

    frame_pixels = recipe.frame_pixels
    predictions: list[Prediction | MediaError] = []
    for source in listed([sources]):
        meter.restart()
        try:
            for time_ms, frame in feed(core, as_footage(source), model.crop):
                frame_pixels = max(frame_pixels, frame.size)
                _charge(meter, core, board, time_ms)
            predictions.append(conclude(core, model.labels))
            _charge(meter, core, board, time_ms)
        except MediaError as error:
            predictions.append(error)

    buffers = arena.ram_ledger(recipe, model.capacity, frame_pixels)
    return Simulation(
        board,
        buffers,
        budget.Plan(recipe, model.capacity).flash_bytes(),
        {stage: meter.busiest[stage] for stage, _ in work.PRICES.values()},
        predictions if sum(buffers.values()) <= board.ram_bytes else [],
        [outcome for outcome in predictions if isinstance(outcome, MediaError)],
    )


def _charge(meter: Meter, core: Core, board: Board, time_ms: int) -> None:
    meter.charge(time_ms, work.price(core.scratch.work, board.core))
    core.scratch.work[:] = 0
