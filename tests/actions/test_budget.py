import re

import numpy as np
import pytest

import edgeshot
from edgeshot.actions import budget
from edgeshot.actions.recipe import Recipe
from firmware_sim import BOARDS, custom_board
from tests.support import MOVES, figure


def taught(board, **options):
    model = edgeshot.ActionRecognizer(budget=board, **options)
    for move in MOVES:
        model.enroll(move, figure(move))
    return model


def storm(fps):
    """Large frames in which as much moves as can move without being taken for noise."""
    frames = np.zeros((round(3 * fps), 480, 960), np.uint8)
    blocks = np.random.default_rng(0).integers(0, 256, (len(frames), 14, 60), np.uint8)
    frames[:, :224] = blocks.repeat(16, axis=1).repeat(16, axis=2)
    return edgeshot.Clip(frames, fps)


@pytest.mark.parametrize("name", BOARDS)
def test_a_model_made_for_a_board_fits_it_whatever_it_is_shown(name):
    model = taught(name)
    clips = [figure("wave", 1), storm(31), storm(4)]
    result = model.simulate(clips, name)
    assert result.fits
    assert model.capacity >= 10
    assert result.instructions <= budget.Plan(model.recipe, model.capacity).instructions(
        BOARDS[name]
    )
    assert result.predictions == model.predict_many(clips)
    assert result.predictions[0].best == "wave"


@pytest.mark.parametrize("name", [name for name, each in BOARDS.items() if each.is_microcontroller])
def test_a_plan_is_for_a_frame_that_a_sensor_gives(name):
    pixels = budget.fit(Recipe(), None, BOARDS[name]).recipe.frame_pixels
    assert pixels in (96 * 96, 160 * 120, 320 * 240)


def test_a_dictionary_that_does_not_learn_leaves_the_ram():
    plan = budget.fit(Recipe(), 10, custom_board(64 * 1024, 100))
    assert (plan.ledger()["dictionary"], plan.recipe.atoms) == (0, 1024)


def test_the_ledger_of_the_stm32f411():
    board = BOARDS["stm32f411"]
    plan = budget.fit(Recipe(), None, board)
    assert plan.ram_bytes() <= (128 - 16) * 1024
    assert plan.instructions(board) <= 60e6
    assert plan.recipe.atoms == 1024


@pytest.mark.parametrize(
    ("name", "movers"), [("pi4", 4), ("stm32h743", 2), ("openmv-h7", 1), ("stm32f411", 0)]
)
def test_a_budget_says_what_it_leaves_of_the_movers(name, movers):
    facts = edgeshot.ActionRecognizer(budget=name).describe()
    assert facts["movers"] == movers
    assert facts["cuts"].get("movers", {"from": 4, "to": 4}) == {"from": 4, "to": movers}
    assert not facts["could_follow_movers"]


@pytest.mark.parametrize(
    ("ram", "mhz", "capacity"), [(8, 100, None), (128, 2, None), (128, 100, 500)]
)
def test_a_refusal_names_the_smallest_budget_that_would_do(ram, mhz, capacity):
    with pytest.raises(edgeshot.BudgetError) as refusal:
        edgeshot.ActionRecognizer(budget=custom_board(ram * 1024, mhz), capacity=capacity)
    ram, mhz = map(int, re.search(r"do is (\d+)K .* (\d+) MHz", str(refusal.value)).groups())
    edgeshot.ActionRecognizer(budget=custom_board(ram * 1024, mhz), capacity=capacity)
    for less in (custom_board((ram - 1) * 1024, mhz), custom_board(ram * 1024, mhz - 1)):
        with pytest.raises(edgeshot.BudgetError):
            edgeshot.ActionRecognizer(budget=less, capacity=capacity)


def test_capacity_cannot_be_raised_past_the_budget():
    model = taught("stm32f411")
    with pytest.raises(edgeshot.BudgetError, match="smallest budget"):
        model.capacity = 100
    assert model.capacity < 100


def test_too_little_ram_gives_no_predictions_and_too_little_cpu_does(model):
    clip = figure("wave", 1)
    cramped = model.simulate([clip], custom_board(128 * 1024, 1000))
    assert (cramped.shortages, cramped.predictions) == (["RAM"], [])
    slow = model.simulate([clip], custom_board(cramped.ram_bytes, 1))
    assert (slow.shortages, slow.predictions) == (["CPU"], [model.predict(clip)])
    assert slow.buffers["incoming frame"] == 180 * 144
    assert not model.simulate([clip], custom_board(cramped.ram_bytes - 1, 1)).predictions
