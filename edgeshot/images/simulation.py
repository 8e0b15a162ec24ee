"""What a model of pictures costs on a board."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from edgeshot.errors import BudgetError
from edgeshot.images.chip import costs
from edgeshot.images.job import Job
from edgeshot.images.lessons import Lessons
from edgeshot.images.saved import Snapshot
from edgeshot.images.whole.job import Whole
from edgeshot.media.crop import WHOLE
from edgeshot.model.results import Outcome, Simulation
from firmware_sim import Board

# On a board that runs Python.
PICTURES_A_SECOND = 10
RUNTIME_BYTES = 128 << 20  # set aside for Python, numpy and OpenCV
FRAME_PIXELS = 1920 * 1080
SCENE_STEPS = 190_000_000  # operations to find one frame's subject, counted in its ONNX graph
FLOAT_COST = 2  # NEON multiplies half as many floats at a time as 16-bit integers


def chip_can_run(job: Job) -> bool:
    return not isinstance(job, Whole) or costs.can_run(job.lessons.recipe)


def plan_for(job: Any) -> Any:
    """What it costs on a microcontroller."""
    if isinstance(job, Whole):
        return costs.Plan(len(job.classes), len(job.lessons.background), bool(job.scene))
    from edgeshot.images.chip import cells  # which loads numba

    return cells.plan_for(job)


def learnt_bytes(job: Job) -> int:
    """Of its networks or its tables."""
    if isinstance(job, Whole):
        return sum(network.weights.nbytes for network in job.networks)
    return sum(array.nbytes for array in job.contents().arrays.values())


def require_classes_fit(lessons: Lessons, board: Board | None) -> None:
    """As whole pictures, with room for a ground and for background, which may come later."""
    if board and board.is_microcontroller:
        _require_able(costs.can_run(lessons.recipe))
        costs.Plan(len(lessons.classes), costs.MAX_BACKGROUND, has_ground=True).require_fit(board)


def require_fit(job: Job, board: Board | None) -> None:
    if isinstance(job, Whole):
        require_classes_fit(job.lessons, board)
    elif board and board.is_microcontroller:
        plan_for(job).with_room_on(board).require_fit(board)


def fitted(job: Any, board: Board) -> Job:
    """With only the examples that the board has room for."""
    require_fit(job, board)
    if isinstance(job, Whole) or not board.is_microcontroller:
        return job
    own: Job = plan_for(job).with_room_on(board).applied_to(job)
    return own


def _require_able(can_run: bool) -> None:
    if not can_run:
        raise BudgetError(
            f"{costs.CANNOT_RUN}; `export --board` and `simulate --fit` learn its examples again"
        )


def simulate(model: Snapshot, outcomes: Iterable[Outcome], board: Board) -> Simulation:
    """Estimate its memory and processor load. `outcomes` are passed through into the result."""
    if not board.is_microcontroller:
        return _in_python(model, list(outcomes), board)
    _require_able(chip_can_run(model.job))
    plan = plan_for(model.job).with_room_on(board)
    stages: Counter[str] = Counter()
    for _, _, width, height in model.regions.values() or [WHOLE]:
        stages.update(plan.stages(board, width * height))
    needs = plan.ram_usage(), plan.flash_bytes(), dict(stages)
    return replace(Simulation.of(board, *needs, list(outcomes)), period="a picture")


def _in_python(model: Snapshot, outcomes: list[Outcome], board: Board) -> Simulation:
    """It assumes RGB frames of FRAME_PIXELS pixels, of which PICTURES_A_SECOND are recognised."""
    job, lessons = model.job, model.job.lessons
    buffers = {
        "runtime": RUNTIME_BYTES,
        "networks": sum(array.nbytes for array in job.contents().arrays.values()),
        "examples": sum(album.pictures.nbytes for album in lessons.classes)
        + sum(frame.pixels.nbytes for frame in lessons.frames.values()),
        "incoming frame": 3 * FRAME_PIXELS,
    }
    steps = {"shrink": 3 * FRAME_PIXELS}
    if isinstance(job, Whole):
        features = lessons.recipe.method.feature_steps + SCENE_STEPS * bool(job.scene)
        steps["features"] = FLOAT_COST * features
        steps["networks"] = FLOAT_COST * sum(network.weights.size for network in job.networks)
    else:
        steps |= plan_for(job).steps()
    stages = {
        stage: board.core.instructions(PICTURES_A_SECOND * count) for stage, count in steps.items()
    }
    return Simulation.of(board, buffers, 0, stages, outcomes)
