"""The rate of use, and water that does not stop."""

import pytest

from edgeshot.meters.scale import Scale
from tests.meters.streams import HOUR, MINUTE, WATER, Meter


def runs(meter, litres_a_minute, seconds, first=1000):
    """Returns the count at the end."""
    times = (meter.every * (1 + index) for index in range(round(seconds / meter.every)))
    meter.shows(*(counts := [first + int(litres_a_minute * each / MINUTE) for each in times]))
    return counts[-1]


@pytest.mark.parametrize("every", [0.5, 10, MINUTE, 15 * MINUTE])
@pytest.mark.parametrize("litres_a_minute", [0.2, 2, 12])
def test_the_rate_of_a_steady_flow_and_of_none(every, litres_a_minute):
    meter = Meter(WATER, every)
    meter.shows(1000, seconds=HOUR)
    assert meter.watcher.flow == (0, False)
    count = runs(meter, litres_a_minute, 2.5 * HOUR)
    assert meter.events[-1].rate == pytest.approx(litres_a_minute, rel=0.1)
    meter.shows(count, seconds=30 * MINUTE)
    assert meter.watcher.flow == (0, False)


def test_a_shower_after_a_quiet_night_is_not_spread_over_the_night():
    meter = Meter(WATER, every=10)
    meter.shows(1000, seconds=8 * HOUR)
    runs(meter, 9, 2 * MINUTE)
    assert meter.watcher.flow.rate == pytest.approx(9, rel=0.2)


@pytest.mark.parametrize("every", [10, 15 * MINUTE])
def test_water_that_never_pauses_is_a_leak_until_it_does(every):
    meter = Meter(WATER, every)
    count = runs(meter, 0.3, 2.5 * HOUR)
    assert not meter.watcher.flow.is_leaking
    meter.restarts(after=MINUTE)
    count = runs(meter, 0.3, HOUR, count)
    assert meter.events[-1].leak
    meter.shows(count, seconds=15 * MINUTE)
    assert meter.watcher.flow.is_leaking is False


def test_neither_a_busy_day_nor_a_blind_night_is_a_leak():
    meter, count = Meter(WATER, every=30), 1000
    for _ in range(40):
        count = runs(meter, 8, 10 * MINUTE, count)
        meter.shows(count, seconds=8 * MINUTE)
    meter.shows(None, seconds=8 * HOUR)
    meter.shows(count + 3)
    assert {event.leak for event in meter.events} == {False}


@pytest.mark.parametrize(
    ("unit", "measures", "rate", "rate_unit"),
    [
        ("kWh", None, 6, "kW"),
        ("m3", "gas", 6, "m³/h"),
        ("CCF", "gas", 10, "ft³/min"),
        (None, None, 6, None),
    ],
)
def test_other_meters_have_a_rate_and_no_leak(unit, measures, rate, rate_unit):
    meter = Meter(Scale.checked(6, 1, unit, measures, None), every=MINUTE)
    meter.shows(*range(1000, 1010))
    assert (*meter.watcher.flow, meter.scale.rate_unit) == (rate, None, rate_unit)
