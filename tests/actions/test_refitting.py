"""A model that was made without a budget is fitted to a board, with no clips."""

import pytest

import edgeshot
from firmware_sim import BOARDS
from tests.pins import FIXTURES
from tests.support import MOVES, figure, state


@pytest.mark.parametrize(
    "board", [name for name, each in BOARDS.items() if each.is_microcontroller]
)
def test_it_fits_every_board_and_still_knows_its_classes(model, board):
    model.ignore(figure("jack"))
    before, fitted = state(model), model.fitted(board)
    result = fitted.simulate([figure(move, 1) for move in MOVES], board)
    assert result.fits
    assert [each.best for each in result.predictions] == list(MOVES)
    assert sum(each.label is None for each in result.predictions) <= (board == "rp2350")
    assert fitted.predict(figure("jack")).label is None
    assert fitted.examples()[:4] == model.examples()[:4]  # a row for each clip, or for each mover
    assert fitted.capacity >= 8
    assert state(model) == before


def test_spares_follow_their_examples_through_changes_and_a_file(model, tmp_path):
    model.enroll("jack", figure("jack"), one_way=True)
    model.forget("walk")
    model.capacity = 7
    model.save(tmp_path / "m")
    alone = edgeshot.ActionRecognizer()
    alone.enroll_many({move: [figure(move)] for move in ("wave", "bend", "jack")})
    fitted = edgeshot.load(tmp_path / "m").fitted("stm32f411")
    assert fitted.one_way == ["jack"]
    assert fitted.predict(figure("wave", 1)) == alone.fitted("stm32f411").predict(figure("wave", 1))


def test_a_model_of_the_first_release_is_fitted_too():
    fitted = edgeshot.load(FIXTURES / "actions-v1.edgeshot").fitted("stm32f411")
    assert [fitted.predict(figure(move, 1)).best for move in ("walk", "wave")] == ["walk", "wave"]


def test_a_model_that_fits_is_not_cut_again():
    model = edgeshot.ActionRecognizer(budget="stm32f411")
    model.enroll("wave", figure("wave"))
    assert state(model.fitted("stm32f411")) == state(model)


def test_a_class_is_never_dropped_in_silence(model):
    snapshot = model.snapshot("be tested")
    snapshot.core.spares["length"][1] = 0  # as when the whole-frame view saw no motion
    with pytest.raises(edgeshot.BudgetError, match="no example of wave"):
        edgeshot.ActionRecognizer.from_snapshot(snapshot).fitted("stm32f411")


def test_a_model_that_was_fitted_can_be_fitted_to_a_smaller_board(model):
    twice, once = model.fitted("stm32h743").fitted("stm32f411"), model.fitted("stm32f411")
    assert twice.predict(figure("wave", 1)) == once.predict(figure("wave", 1))


def test_a_blob_takes_only_a_capacity_that_an_export_does(model):
    for capacity in (0, 1, 1.5, 5000):
        with pytest.raises(edgeshot.EdgeshotError, match="capacity"):
            edgeshot.to_blob(model, capacity=capacity)
