"""From a photo to a reading."""

from itertools import product

import cv2
import numpy as np
import pytest

import edgeshot
from benchmarks import meters, troubles
from benchmarks.displays import TROUBLES
from edgeshot import InputError, MeterReader
from edgeshot.meters.reading import DARK, MIRRORED, MOVED, RESHAPED
from edgeshot.meters.scale import Scale
from edgeshot.synthetic.meters import display, drums, marks
from tests.support import need_data


def test_it_reads_every_digit_with_no_example(reader):
    answers = [reader.predict(drums(count)) for count in (12_345, 678_901)]
    assert [(each.label, each.value) for each in answers] == [
        ("012345", 123.45),
        ("678901", 6789.01),
    ]
    assert [digit.label for digit in answers[0].digits] == list("012345")


@pytest.mark.parametrize("degrees", [12, 90, 180, -50])
def test_a_row_may_lie_at_any_angle_and_be_nudged(degrees):
    reader = MeterReader(drums(204_171, degrees=degrees), marks(6, degrees), 6)
    assert reader.predict(drums(385_692, degrees=degrees + 2, shift=20 - 15j)).label == "385692"


@pytest.mark.parametrize("size", [(320, 240), (2560, 1920)])
def test_a_photo_may_have_another_resolution(reader, size):
    assert (
        reader.predict(cv2.resize(drums(385_692), size, interpolation=cv2.INTER_AREA)).label
        == "385692"
    )


@pytest.mark.parametrize(
    ("photo", "problem"),
    [
        (drums(204_171, shift=110 + 40j), MOVED),
        (drums(204_171, degrees=30), MOVED),
        (drums(204_171) // 255, DARK),
        (drums(204_171)[:300], RESHAPED),
        (drums(204_171)[:, ::-1], MIRRORED),
    ],
    ids=["shifted", "turned", "dark", "cut", "mirrored"],
)
def test_a_lost_row_says_why(reader, photo, problem):
    reading = reader.predict(photo)
    assert (reading.label, reading.value, reading.problem) == (None, None, problem)
    assert [digit.label for digit in reading.digits] == [None] * 6


@pytest.mark.parametrize("radius", [8, 11, 14, 18])
def test_glare_as_white_as_a_digit_never_joins_it(reader, radius):
    for count, y in product(range(380_692, 390_000, 1000), (190, 200, 210)):
        photo = cv2.circle(drums(count), (294, y), radius, (255, 255, 255), -1)
        assert reader.predict(photo).label in (None, str(count))


def test_a_photo_that_is_too_bright_all_over_is_read(reader):
    assert reader.predict(cv2.convertScaleAbs(drums(385_692), alpha=2.5)).label == "385692"


def test_a_face_with_no_landmarks_is_centred_on_its_digits():
    def bare(count, right, down):
        photo = np.full((200, 440), 30, np.uint8)
        photo[64 + down : 136 + down, 64 + right : 376 + right] = drums(count)[164:236, 164:476, 0]
        return photo

    reader = MeterReader(bare(204_171, 0, 0), (90 / 440, 0.5, 350 / 440, 0.5), 6)
    assert reader.predict(bare(385_692, 12, -12)).label == "385692"
    assert reader.predict(bare(385_692, 52, 0)).problem == MOVED


@pytest.mark.parametrize("place", range(6))
def test_one_hidden_digit_makes_it_unknown_and_is_named(reader, place):
    photo = drums(385_692)
    photo[160:240, 166 + 52 * place : 214 + 52 * place] = 255
    reading = reader.predict(photo)
    assert reading.label is None
    assert reading.digits[place].label is None
    assert str(place + 1) in reading.problem


@pytest.mark.parametrize("count", [204_196.5, 204_199.3, 204_199.6, 209_999.5, 204_200])
def test_a_drum_between_two_digits_is_the_lower(reader, count):
    assert reader.predict(drums(count)).label == str(int(count))


@pytest.mark.parametrize("radius", [8, 14, 30])
@pytest.mark.parametrize(
    "draw", [lambda: display("28693"), lambda: drums(28_693, 5)], ids=["display", "drums"]
)
def test_glare_never_changes_a_digit(draw, radius):
    reader, (y, x) = MeterReader(draw(), marks(5), 5), np.indices((480, 640))
    spots = (np.exp(-((x - at) ** 2 + (y - 200) ** 2) / radius**2) for at in range(216, 425, 26))
    answers = reader.predict_many(troubles.as_bytes(draw() + 500 * s[..., None]) for s in spots)
    assert {answer.label for answer in answers} <= {"28693", None}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_bubble_a_reflection_or_a_tear_never_changes_a_digit(reader, trouble):
    random = np.random.default_rng(0)
    photos = (
        TROUBLES[trouble](drums(385_692), complex(x, 200), random) for x in range(170, 480, 16)
    )
    assert {answer.label for answer in reader.predict_many(photos)} <= {"385692", None}


def test_a_real_meter():
    need_data("meter-faces")
    outcomes = meters.faces(row=meters.FACES_ROW, digits=5)
    assert outcomes.count("right") >= 10
    assert "wrong" not in outcomes


def test_nothing_gets_no_reading():
    dim = cv2.putText(np.full((480, 640), 90, np.uint8), "1234", (240, 250), 0, 1.4, 120, 3)
    reader = MeterReader(dim, (0.4, 0.49, 0.53, 0.49), 4)
    shown = [each for seed in range(3) for each in troubles.nothing(np.random.default_rng(seed))]
    assert {answer.label for answer in reader.predict_many(shown)} == {None}


@pytest.mark.parametrize(
    "arguments",
    [
        {"row": (190, 200, 450, 200)},
        {"row": (0.5, 0.5, 0.5, 0.5)},
        {"row": (0.1, float("nan"), 0.5, 0.5)},
        {"row": "0.1,0.2"},
        {"digits": 0},
        {"dials": (0.5, 0.5, 0.5, 0.4)},
        {"dials": "0.5,0.5,0.5,0.4"},
        {"dials": [(0.5, 0.5, 0.5, 0.5)]},
        {"dials": [(320, 240, 320, 200)]},
        {"dials": ["0.5,0.5,0.5,0.4,left"]},
        {"dials": [(0.5, 0.7, 0.5, 0.6)] * 7},
        {"leak_hours": float("nan")},
        {"digits": 2.5},
        {"decimals": 7},
        {"unit": "m3"},
        {"unit": "mwh"},
        {"unit": "kWh", "measures": "water"},
    ],
    ids=str,
)
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(InputError):
        MeterReader(drums(1), **{"row": marks(6), "digits": 6} | arguments)


@pytest.mark.parametrize(
    ("typed", "label"),
    [
        ("005301", "005301"),
        ("53.01", "005301"),
        (" 53,01 ", "005301"),
        ("-3.01", "-00301"),
        ("5301", None),
        ("53.1", None),
        ("1234567", None),
        ("wave", None),
        (5301, None),
    ],
)
def test_a_reading_as_people_type_it(typed, label):
    scale = Scale.checked(6, 2, None, None, False)
    if label:
        assert scale.label_of(typed) == label
    else:
        with pytest.raises(InputError, match="6 digits"):
            scale.label_of(typed)


def test_what_is_for_other_kinds_is_refused(reader):
    photo = drums(1)
    for call in (
        lambda: reader.calibrate(photo),
        lambda: reader.predict(photo, crop=(0, 0, 0.5, 0.5)),
        lambda: edgeshot.evaluate(reader, {"1": [photo]}),
        lambda: setattr(reader, "crop", (0, 0, 1, 1)),
    ):
        with pytest.raises(InputError, match="meter"):
            call()


@pytest.mark.parametrize(
    ("typed", "unit", "may_fall"),
    [
        *((each, "°C", True) for each in ("C", "c", "degC", "deg C", "ºC", "℃", "˚C", "Celsius")),
        *((each, "°F", True) for each in ("F", "degF", "° f", "degrees Fahrenheit")),
        *((each, each, False) for each in ("mWh", "MWh", "mJ", "MJ", "parts")),
        *((each, each, True) for each in ("kg", "kW", "V", "%", "bar", "L/min", "K")),
        ("KWH", "kWh", False),
        ("MWH", "MWh", False),
        ("litres", "L", False),
    ],
)
def test_a_unit_as_people_type_it(typed, unit, may_fall):
    scale = Scale.checked(4, 1, typed, None, None)
    assert (scale.unit, scale.may_fall) == (unit, may_fall)


def test_photos_of_many_meters_and_a_phones_among_them():
    need_data("meter-photos")
    outcomes = meters.photos(True) + meters.photos(False)
    assert outcomes.count("right") >= 16
    assert "wrong" not in outcomes
