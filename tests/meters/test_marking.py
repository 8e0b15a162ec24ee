"""Marks that are wrong, and none at all."""

import json

import cv2
import numpy as np
import pytest

from benchmarks import data, meters
from edgeshot import InputError, MeterReader
from edgeshot.synthetic.meters import dial_marks, display, drums, marks, with_dials
from tests.support import need_data


@pytest.mark.parametrize(("true", "typed"), [(6, 5), (6, 7), (7, 4), (4, 7), (5, 2), (5, 12)])
def test_a_wrong_count_of_digits_is_refused_with_the_right_one(true, typed):
    with pytest.raises(
        InputError, match=f"there are {true} digits between those marks, not {typed}"
    ):
        MeterReader(drums(2_041_735 % 10**true, true), marks(true), typed)


def test_with_no_count_the_digits_are_counted():
    assert MeterReader(drums(204_173), marks(6)).scale.digits == 6


@pytest.mark.parametrize("is_reversed", [False, True])
@pytest.mark.parametrize("is_mirrored", [False, True])
@pytest.mark.parametrize(
    "draw", [lambda n: drums(n, 5), lambda n: display(str(n))], ids=["drums", "display"]
)
def test_a_reversed_row_or_a_mirrored_photo_is_read_right(draw, is_mirrored, is_reversed, caplog):
    first, later = (draw(each)[:, :: -1 if is_mirrored else 1] for each in (24_173, 68_952))
    ends = np.reshape(marks(5), (2, 2))[:: -1 if is_reversed != is_mirrored else 1]
    assert MeterReader(first, ends.ravel(), 5).predict(later).label == "68952"
    assert ("mirrored" in caplog.text) == is_mirrored


@pytest.mark.parametrize("degrees", [0, -25, 90, 180])
def test_with_no_marks_it_finds_the_row_and_the_dials(degrees):
    def photo(value):
        return cv2.copyMakeBorder(
            with_dials(value, degrees=degrees % 90), 80, 80, 0, 0, cv2.BORDER_REPLICATE
        )

    first, later = (np.rot90(photo(each), degrees // 90) for each in (2_473.12345, 2_473.56785))
    reader = MeterReader(first)
    assert reader.predict(later).value == 2473.5678
    assert MeterReader(first, **reader.marks).predict(later).value == 2473.5678


def test_it_finds_as_much_as_it_is_asked_for():
    photo = with_dials(2_473.12345)
    assert MeterReader(photo, dials=[]).predict(photo).value == 2473
    assert MeterReader(photo, digits=4).predict(photo).label == "0247"
    assert MeterReader(photo, dials=dial_marks()).predict(photo).value == 0.1234
    with pytest.raises(InputError, match="no row of 6 digits"):
        MeterReader(photo, digits=6)


def test_it_takes_no_print_for_a_row_and_does_not_choose_between_two():
    blank, twice = drums(1), display("2417")
    blank[160:240, 160:480] = blank[250, 320]
    twice[310:390] = display("3568")[160:240]
    for photo, message in (
        (blank, "no row"),
        (twice, "more than one row"),
        (blank[:2, :3], "no row"),
    ):
        with pytest.raises(InputError, match=message):
            MeterReader(photo)


def test_real_meters_with_no_marks():
    need_data("meter-photos")
    outcomes = meters.photos(True, is_marked=False) + meters.photos(False, is_marked=False)
    assert outcomes.count("right") >= 12
    assert "wrong" not in outcomes


def test_real_dials_are_found_in_their_order_and_the_glass_is_none():
    need_data("meter-dials")
    for name, value in (
        ("20181001_005430-01-e255", None),
        ("20181001_112026-01-e06", 678.9068),
        ("20181001_112145-00-e07", 678.9074),
    ):
        reader = MeterReader(path := data.folder("meter-dials") / f"{name}.jpg")
        assert json.loads(json.dumps(reader.marks))["digits"] == 5
        if value:
            assert reader.predict(path).value in (None, 678, pytest.approx(value, abs=5e-4))
        else:
            assert reader.scale.dials == 4
