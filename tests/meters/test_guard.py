"""Which readings a stream gives, and what its total books. Photos here are only their counts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeshot.kernels.layout import new_record
from edgeshot.meters.kernels import guard
from edgeshot.meters.kernels.history import Doubts, History
from edgeshot.meters.scale import Scale
from tests.firmware.host import device_of
from tests.meters.streams import DAY, HOUR, MINUTE, WATER, Meter

RATES = pytest.mark.parametrize("every", [0.1, 1, 10], ids="every {} s".format)


@pytest.mark.parametrize(
    ("photos", "expected"),
    [
        ([100, 100, 101, None, 103, 103], [100, 101, 103]),
        ([100, 900, 101, 99, 102], [100, 101, 102]),
        ([100, (103,), 101, (102,), (102,)], [100, 101, 102]),
        ([888_888, 888_888, 100], [100]),
        ([888_887, 888_888, 888_889], [888_887, 888_888, 888_889]),
    ],
    ids=["changes", "a leap and a fall", "doubt", "a self-test first", "eights that are true"],
)
def test_what_is_given_at_once(photos, expected):
    assert Meter().shows(*photos) == expected


@RATES
@pytest.mark.parametrize("glitch", [888_888, 904_171, 204_971, 204_101, 0])
def test_a_glitch_is_never_given_at_any_frame_rate(every, glitch, caplog):
    meter = Meter(every=every)
    meter.shows(204_171, seconds=MINUTE)
    assert meter.shows(glitch, seconds=5 * MINUTE) == []
    assert meter.watcher.held_back
    assert caplog.text.count(f"{glitch} is held back") == 1
    assert (meter.shows(204_172), meter.booked, meter.watcher.held_back) == ([204_172], 1, None)


def test_a_self_test_that_hangs_is_never_given():
    assert Meter(every=MINUTE).shows(204_171, 888_888, seconds=DAY) == [204_171]


@pytest.mark.parametrize("every", [0.5, 7, 61, 900])
@pytest.mark.parametrize("others", [[104_000], [214_000], [210_000, 230_000, 888_888]], ids=str)
def test_of_screens_in_turn_only_the_one_that_continues_the_count_is_given(every, others):
    meter = Meter(every=every)
    for turn in range(200):
        meter.shows(204_171 + turn, *(each + turn // 3 for each in others), seconds=8)
    assert [event.value for event in meter.events] == list(range(204_171, 204_371))


@pytest.mark.parametrize("every", [10 * MINUTE, HOUR])
@pytest.mark.parametrize("other", [204_246, 204_926, 203_000])
def test_a_screen_that_sparse_photos_show_many_times_running_is_not_given(every, other):
    random, meter = np.random.default_rng(0), Meter(every=every)
    meter.shows(*[204_171, other] * 4)
    assert meter.shows(*random.choice([204_171, other], 5000).tolist()) == []


def test_a_screen_that_passed_for_use_is_taken_back_when_the_count_is_still_shown():
    meter = Meter(every=10 * MINUTE)
    assert meter.shows(*[204_171] * 3, *[204_246] * 4) == [204_171, 204_246]
    assert (meter.shows(*[204_172, 204_246] * 4, *[204_246] * 9), meter.booked) == ([204_172], 1)


def test_the_total_is_converted_when_the_unit_is_corrected():
    meter = Meter(WATER)
    meter.shows(204_171)
    meter.scale = Scale.checked(6, 3, "m3", "water", None)
    meter.restarts(marked=True)
    meter.shows(204_171, 204_172)
    assert [event.total for event in meter.events] == [204_171, 204.171, 204.172]


def test_a_level_of_all_eights_is_given_once_it_has_lasted():
    thermometer = Meter(Scale.checked(3, 1, "F", None, None), every=10 * MINUTE)
    assert thermometer.shows(870, 888, seconds=HOUR) == [870, 888]
    scale = Meter(Scale.checked(3, 1, "kg", None, None))
    assert scale.shows(0, 888, 0, seconds=10) + scale.shows(888, seconds=40) == [0, 888]


def test_a_level_needs_only_two_sparse_photos():
    power = Meter(Scale.checked(4, 0, "W", None, None), every=MINUTE)
    assert power.shows(230, 1200, 1200, 7000, 90, 90) == [230, 1200, 90]


def test_the_marked_screen_is_found_though_another_came_first():
    meter = Meter(marked=204_100)
    assert meter.shows(*[104_000, 204_171] * 20, seconds=8) == [104_000, 204_171]
    assert meter.booked == 0


@pytest.mark.parametrize("first", [104_000, 214_000, 205_000])
def test_the_right_screen_is_found_again_after_a_day_without_power(first):
    meter = Meter()
    meter.shows(204_171, seconds=HOUR)
    meter.restarts(after=DAY)
    assert meter.shows(*[first, 204_400] * 9, seconds=8) == [204_400]
    assert meter.booked == 229


@RATES
@pytest.mark.parametrize("wrong", [904_171, 104_171])
def test_a_wrong_first_reading_gives_way_within_a_minute_and_is_not_booked(every, wrong):
    meter = Meter(every=every)
    assert meter.shows(wrong) + meter.shows(204_171, seconds=MINUTE) == [wrong, 204_171]
    assert (meter.shows(204_173), meter.booked) == ([204_173], 2)


@given(st.integers(0, 800_000), st.integers(0, 700_000), st.integers(0, 500))
def test_no_mistake_or_speed_locks_the_true_readings_out(mistake, first, step):
    counts = [first + step * index for index in range(200)]
    assert Meter().shows(mistake, *counts)[-1] == counts[-1]


def test_a_counter_that_is_faster_than_was_thought_is_followed_and_booked():
    meter = Meter(every=10)
    meter.shows(1000, seconds=DAY)
    assert meter.shows(*range(1050, 2000, 50))[-1] == 1950
    assert meter.booked == 950


def test_a_display_that_catches_up_every_quarter_minute_is_followed_and_booked():
    meter = Meter(Scale.checked(7, 0, "Wh", None, None), every=0.1)
    meter.shows(1000, seconds=10 * MINUTE)
    assert len(meter.shows(*range(1020, 1400, 20), seconds=15)) >= 6
    meter.shows(1400, seconds=MINUTE)
    assert meter.booked == 400


def test_a_new_meter_is_taken_after_hours_or_as_soon_as_it_is_typed():
    waiting, typed = Meter(every=MINUTE), Meter(every=MINUTE)
    for meter in (waiting, typed):
        meter.shows(204_171, seconds=2 * DAY)
        assert meter.shows(12, seconds=4 * HOUR) == []
    typed.restarts(typed=12)
    assert (typed.shows(12), waiting.shows(12, seconds=HOUR)) == ([12], [12])
    assert [(meter.shows(15), meter.booked) for meter in (waiting, typed)] == [([15], 3)] * 2


@pytest.mark.parametrize("true", [204_071, 204_271, 904_171])
@pytest.mark.parametrize("how", ["typed", "marked"])
def test_a_correction_is_given_at_once_and_is_not_booked(true, how):
    meter = Meter()
    meter.shows(204_171, seconds=HOUR)
    meter.restarts(**{"typed": true} if how == "typed" else {"marked": True})
    assert (meter.shows(true, true + 1), meter.booked) == ([true, true + 1], 1)


def test_typing_an_old_photos_reading_does_not_take_the_count_back():
    meter = Meter()
    meter.shows(204_171, seconds=HOUR)
    meter.restarts(typed=150_000)
    assert (meter.shows(204_171, seconds=MINUTE), meter.booked) == ([204_171], 0)
    meter.restarts()
    assert meter.shows(150_000, 204_172) == [204_172]


def test_use_while_the_camera_had_moved_is_booked():
    meter = Meter(WATER, every=HOUR)
    meter.shows(204_171, *[None] * 48)
    meter.restarts(marked=True)
    assert (meter.shows(205_000), meter.booked) == ([205_000], 829)


def test_rolling_over_books_only_what_was_used():
    meter = Meter()
    assert (meter.shows(999_998, 999_999, 1), meter.booked) == ([999_998, 999_999, 1], 3)


def test_a_small_misreading_that_was_given_is_taken_back():
    meter = Meter(every=0.1)
    meter.shows(204_171, seconds=HOUR // 10)
    assert meter.shows(204_176) + meter.shows(204_171, seconds=MINUTE) == [204_176, 204_171]
    assert meter.booked == 0


@pytest.mark.parametrize("seed", range(5))
def test_a_week_of_showers_and_glitches_is_booked_to_the_litre(seed):
    random, meter = np.random.default_rng(seed), Meter(WATER, every=15 * MINUTE)
    counts = 204_171 + np.cumsum(random.integers(150, size=672) * (random.random(672) < 0.3))
    for count in [*counts.tolist(), *[int(counts[-1])] * 32]:
        glitch = count + int(random.choice([-100_000, -1000, 1000, 100_000]))
        is_glitch = meter.events and count < counts[-1] and random.random() < 0.05
        assert meter.shows(glitch if is_glitch else count) in ([], [count])
    assert meter.booked == counts[-1] - counts[0]


def test_a_scale_follows_any_weight_that_stays_and_a_thermometer_does_not_leap():
    scale = Meter(Scale.checked(4, 0, "g", None, None), every=0.1)
    assert scale.shows(0, 750, 8888, 3, seconds=4) + scale.shows(903, 2) == [0, 750, 3, 2]
    thermometer = Meter(Scale.checked(3, 0, "C", None, None))
    assert thermometer.shows(21, 19, 888, 45, -19, 20, seconds=20) == [21, 19, 20]
    assert {event.total for event in scale.events + thermometer.events} == {None}


@pytest.mark.parametrize(
    "scale",
    [{"unit": "kWh"}, {"unit": "C"}, {"unit": "kg"}, {"unit": "kWh", "may_fall": True}],
    ids=str,
)
def test_a_chip_judges_every_count_alike(reader, tmp_path, scale):
    reader.scale = Scale.checked(6, 2, **{"measures": None, "may_fall": None} | scale)
    machine, random = device_of(reader, tmp_path, sanitized=True).machine, np.random.default_rng(0)
    verdicts, limits = set(), machine.address("edgeshot_limits")
    for _ in range(100):
        here, there = ([new_record(each) for each in (History, Doubts)] for _ in range(2))
        own, state = [each[0] for each in here], [each.ctypes.data for each in there]
        screens = random.choice([0, 204_171, 204_200, 205_000, 888_888, 999_990], 3)
        gap_ms, pace = int(random.choice([100, 7000, 900_000, 1 << 29])), random.choice([2, 9, 500])
        for turn in range(12):
            screen = random.integers(3)
            if turn == 6 and screen == 0:
                guard.trust(*own, int(screens[1]))
                machine.call("es_guard_trust", *state, screens[1])
            for _ in range(random.integers(20)):
                screens[screen] = (screens[screen] + random.integers(pace)) % 10**6
                count, is_clear = int(screens[screen]), bool(random.random() < 0.9)
                guard.wait(*own, gap_ms)
                machine.call("es_guard_wait", *state, gap_ms)
                verdicts.add(verdict := guard.judge(*own, reader.scale.limits(), count, is_clear))
                assert machine.call("es_guard_judge", *state, limits, count, is_clear) == verdict
        assert [each.tobytes() for each in here] == [each.tobytes() for each in there]
    assert len(verdicts) >= 5


def test_a_pointer_that_wobbles_stands_still():
    meter = Meter(Scale.checked(2, 0, "m3", "water", None, dials=4), every=MINUTE)
    assert meter.shows(*[204_171, 204_172, 204_170] * 200) == [20.4171, 20.4172]


def test_a_memory_of_the_last_release_is_taken_up():
    meter = Meter()
    meter.shows(204_171, seconds=HOUR)
    memory = meter.watcher.memory()
    del memory["scale"][5:], memory["running_ms"], memory["trusted"]["unused"]
    meter.restarts(memory=memory)
    assert (meter.shows(104_171, 204_172), meter.booked) == ([204_172], 1)
