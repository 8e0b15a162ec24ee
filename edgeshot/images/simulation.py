"""What a model of pictures costs on a board that runs Python."""

from __future__ import annotations

from collections.abc import Iterable

from edgeshot.errors import BudgetError
from edgeshot.images.classes import PictureClass
from edgeshot.images.framing import Framing
from edgeshot.results import Outcome, Simulation
from firmware_sim import BOARDS, Board

PICTURES_A_SECOND = 10
RUNTIME_BYTES = 128 << 20  # set aside for Python, numpy and OpenCV
FRAME_PIXELS = 1920 * 1080
SCENE_STEPS = 190_000_000  # operations to find one frame's subject, counted in its ONNX graph
FLOAT_COST = 2  # NEON multiplies half as many floats at a time as 16-bit integers


def simulate(
    classes: list[PictureClass],
    framing: Framing,
    outcomes: Iterable[Outcome],
    board: Board,
) -> Simulation:
    """Estimate the memory and the processor load of these classes on `board`.

    It assumes RGB frames of FRAME_PIXELS pixels, of which PICTURES_A_SECOND are recognised.
    `outcomes` are passed through into the result.
    """
    if board.flash_bytes or board.name not in BOARDS:
        able = ", ".join(name for name, each in BOARDS.items() if not each.flash_bytes)
        raise BudgetError(f"a model of pictures does not run on a microcontroller; try {able}")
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
    return Simulation.of(board, buffers, 0, stages, list(outcomes))
