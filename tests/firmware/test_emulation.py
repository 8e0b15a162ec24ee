from dataclasses import replace

import pytest

import edgeshot
from edgeshot.actions.budget import CODE_BYTES
from edgeshot.firmware.emulation import Chip
from firmware_sim import BOARDS, OutOfRamError
from firmware_sim.emulator import Emulator
from tests.support import MOVES, figure


@pytest.mark.parametrize("board", ["rp2040", "stm32f411", "stm32h743", "esp32c3"])
def test_each_core_learns_as_python_does_and_as_estimated(board):
    model, clips = edgeshot.ActionRecognizer(budget=board), [figure("walk", 1), figure("wave", 1)]
    measured = edgeshot.emulate(model, clips, board, enroll={"walk": [figure("walk")]})
    model.enroll("walk", figure("walk"))
    estimated = model.simulate(clips, board)
    assert measured.fits
    assert measured.predictions == estimated.predictions
    assert measured.ram_bytes <= estimated.ram_bytes
    assert measured.flash_bytes <= estimated.flash_bytes
    assert estimated.instructions == pytest.approx(measured.instructions, rel=0.15)


def test_recognising_alone_fits_48_kib():
    model = edgeshot.ActionRecognizer(budget="stm32f411")
    model.enroll_many({move: [figure(move)] for move in MOVES})
    board = replace(BOARDS["stm32f411"], ram_bytes=48 * 1024)
    result = edgeshot.emulate(model, [figure("wave", 1)], board, recognise_only=True)
    assert result.fits
    assert result.predictions == [model.predict(figure("wave", 1))]
    assert edgeshot.emulate(model, [figure("wave", 1)], board).predictions == []


def test_leaving_ram_faults(model):
    chip = Chip(model, BOARDS["stm32f411"], 100)
    assert chip.image.code_bytes <= CODE_BYTES
    cramped = Emulator(replace(chip.image, stack_bytes=8, static_bytes=10**6), chip.board)
    with pytest.raises(OutOfRamError):
        cramped.call("edgeshot_init", cramped.address("arena"))
    with pytest.raises(OutOfRamError):
        chip.emulator.call("edgeshot_init", chip.emulator.address("incoming") + 4096)
