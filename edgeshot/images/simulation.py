"""What a model of pictures costs on a board."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from edgeshot.errors import BudgetError
from edgeshot.images.chip import costs
from edgeshot.images.recipe import Recipe
from edgeshot.images.saved import Snapshot
from edgeshot.model.results import Outcome, Simulation
from firmware_sim import Board

# On a board that runs Python.
PICTURES_A_SECOND = 10
RUNTIME_BYTES = 128 << 20  # set aside for Python, numpy and OpenCV
FRAME_PIXELS = 1920 * 1080
SCENE_STEPS = 190_000_000  # operations to find one frame's subject, counted in its ONNX graph
FLOAT_COST = 2  # NEON multiplies half as many floats at a time as 16-bit integers


def require_able(board: Board, recipe: Recipe) -> None:
    if board.is_microcontroller and not costs.can_run(recipe):
        raise BudgetError(
            f"{costs.CANNOT_RUN}; `export --board` and `simulate --fit` learn its examples again"
        )


def simulate(model: Snapshot, outcomes: Iterable[Outcome], board: Board) -> Simulation:
    """Estimate its memory and processor load. `outcomes` are passed through into the result."""
    require_able(board, model.recipe)
    if not board.is_microcontroller:
        return _in_python(model, list(outcomes), board)
    plan = model.plan()
    needs = plan.ram_usage(), plan.flash_bytes(), dict(plan.stages(board))
    return replace(Simulation.of(board, *needs, list(outcomes)), period="a picture")


def _in_python(model: Snapshot, outcomes: list[Outcome], board: Board) -> Simulation:
    """It assumes RGB frames of FRAME_PIXELS pixels, of which PICTURES_A_SECOND are recognised."""
    classes, framing = model.classes, model.framing
    teachers = [
        each.teacher for each in classes if each.teacher and each.teacher is not each.network
    ]
    networks = [each.network for each in classes]
    method = networks[0].recipe.method
    fixed_bytes = sum(array.nbytes for array in method.fixed_weights().values())
    buffers = {
        "runtime": RUNTIME_BYTES,
        "networks": fixed_bytes + sum(network.weights.nbytes for network in networks + teachers),
        "examples": sum(each.examples.nbytes for each in classes)
        + sum(frame.nbytes for frame in framing.frames.values()),
        "incoming frame": 3 * FRAME_PIXELS,
    }
    steps = {
        "shrink": 3 * FRAME_PIXELS,
        "features": FLOAT_COST
        * (method.feature_steps + (SCENE_STEPS if framing.scene_in_use else 0)),
        "networks": FLOAT_COST * sum(network.weights.size for network in networks),
    }
    stages = {
        stage: board.core.instructions(PICTURES_A_SECOND * count) for stage, count in steps.items()
    }
    return Simulation.of(board, buffers, 0, stages, outcomes)
