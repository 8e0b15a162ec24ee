"""Seven segments: blanks, signs, points, letters, and places that are caught dark."""

from functools import partial

import numpy as np
import pytest

import edgeshot
from benchmarks import meter_troubles, troubles
from benchmarks.displays import lcd, row_of
from edgeshot import MeterReader
from edgeshot.synthetic.meters import display, marks
from tests.support import need_data


@pytest.mark.parametrize(
    ("signs", "label", "value"),
    [
        ("  215", "00215", 21.5),
        ("  -47", "-0047", -4.7),
        ("-  47", "-0047", -4.7),
        ("80936", "80936", 8093.6),
        (" 8.093", "08093", 8.093),
        ("2 215", None, None),
        ("     ", None, None),
    ],
)
def test_blanks_and_a_sign(signs, label, value):
    reading = MeterReader(display("  180"), marks(5), 5, 1).predict(display(signs))
    assert (reading.label, reading.value) == (label, value)
    assert label is None or float(reading.in_words().split("which is ")[1]) == value


@pytest.mark.parametrize("strength", [0.05, 0.12])
def test_unlit_segments_are_not_eights(strength):
    def photo(signs):
        return troubles.as_bytes((1 - strength) * display(signs) + strength * display("88888"))

    reader = MeterReader(photo("  180"), marks(5), 5)
    assert [reader.predict(photo(s)).label for s in ("  215", "81117")] == ["00215", "81117"]


@pytest.mark.parametrize("decimals", [None, 0, 2])
def test_the_point_is_read_where_it_is_lit(decimals):
    reader = MeterReader(display("99.99"), marks(4), 4, decimals)
    values = [
        reader.predict(display(s)).value for s in ("99.99", "100.1", "1001", " 1.25", "-0.50")
    ]
    assert values == [99.99, 100.1, 1001, 1.25, -0.5]
    assert reader.scale.decimals == (2 if decimals is None else decimals)


def test_a_count_goes_on_when_the_point_moves():
    reader = MeterReader(display("99.95"), marks(4), 4, unit="kWh")
    clip = edgeshot.Clip(
        [display(s) for s in ("99.98", "99.99", "100.0", *["100.1"] * 4)], fps=1 / 60
    )
    events = list(edgeshot.watch(reader, clip))
    assert [e.value for e in events] == [e.total for e in events] == [99.98, 99.99, 100, 100.1]
    reader.enroll("250.0", display("250.0"))
    assert [e.value for e in reader.watcher().push(display("250.0"), 0)] == [250]


@pytest.fixture
def shown():
    need_data("meter-faces")
    return partial(lcd, random=np.random.default_rng(0), is_led=True)


def test_a_sign_or_a_new_digit_left_of_the_row(shown):
    reader = MeterReader(shown("12.3"), row_of(3), 3)
    reading = reader.predict(shown("45.6", has_sign=True))
    assert (reading.label, reading.value, reader.label_of("-45.6")) == ("-456", -45.6, "-456")
    short = MeterReader(shown(" 315"), (295 / 640, 0.5, 395 / 640, 0.5), 3)
    assert "a digit before the marked row" in short.predict(shown("2315")).problem


@pytest.mark.usefixtures("shown")
def test_no_code_is_a_number_and_no_point_is_misplaced():
    outcomes = meter_troubles.codes_and_points(0)
    assert set(outcomes["Codes and words"]) == {"unknown"}
    assert "wrong" not in outcomes["Points and signs"]
    assert outcomes["Points and signs"].count("unknown") < 10


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        ([" 315", "2315", " 315", " 315", "2315"], [2315]),
        (["2315", *["2 15", " 315", " 315", " 315", " 315"] * 4], [2315]),
        (["2315", *[" 315"] * 4], [2315, 315]),
    ],
    ids=["now and then", "always one dark", "for good"],
)
def test_a_place_that_is_caught_dark_is_no_blank(shown, frames, expected):
    reader = MeterReader(shown("2315"), row_of(4), 4, unit="W")
    clip = edgeshot.Clip([shown(each) for each in frames], fps=0.1)
    assert [event.value for event in edgeshot.watch(reader, clip)] == expected
