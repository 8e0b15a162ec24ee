"""Running the real core in a board's RAM, and counting its work."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from edgeshot.actions import arena, budget, work
from edgeshot.actions.core import Core
from edgeshot.actions.feed import Source, as_footage, conclude, feed
from edgeshot.media.crop import Crop
from edgeshot.results import Prediction, Simulation, outcome_of
from firmware_sim import Board, Meter, OutOfRamError, Ram


def simulate(
    learnt: Core, labels: list[str], crop: Crop | None, sources: Iterable[Source], board: Board
) -> Simulation:
    """An arena too large for the board runs in this machine's memory, so that its work is still
    counted, but gives no predictions.
    """
    recipe, capacity = learnt.recipe, learnt.capacity
    memory = None
    with suppress(OutOfRamError):
        memory = Ram(board.ram_bytes).lend(sum(arena.ledger(recipe, capacity).values()))
    core, meter = learnt.copy(memory), Meter()
    frame_pixels = recipe.frame_pixels

    def predict(source: Source) -> Prediction:
        nonlocal frame_pixels
        meter.restart()
        for time_ms, frame in feed(core, as_footage(source), crop):
            frame_pixels = max(frame_pixels, frame.size)
            _charge(meter, core, board, time_ms)
        prediction = conclude(core, labels)
        _charge(meter, core, board, time_ms)
        return prediction

    outcomes = [outcome_of(predict, source) for source in sources]
    buffers = arena.ram_ledger(recipe, capacity, frame_pixels)
    stages = {stage: meter.busiest[stage] for stage in work.STAGES}
    flash_bytes = budget.Plan(recipe, capacity).flash_bytes()
    return Simulation.of(board, buffers, flash_bytes, stages, outcomes)


def _charge(meter: Meter, core: Core, board: Board, time_ms: int) -> None:
    meter.charge(time_ms, work.price(core.scratch.work, board.core))
    core.scratch.work[:] = 0
