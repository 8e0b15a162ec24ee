import pytest

from firmware_sim import BOARDS, LoadCounter, OutOfRamError, Ram


def test_ram_lends_no_more_than_it_has():
    ram = Ram(10)
    assert len(ram.lend(7)) == 7
    with pytest.raises(OutOfRamError):
        ram.lend(4)
    assert len(ram.lend(3)) == 3


def test_the_meter_finds_the_busiest_second_wherever_it_starts():
    load = LoadCounter()
    for time_ms, cost in [(0, 1), (700, 5), (1600, 6), (1700, 2), (3000, 9)]:
        load.charge(time_ms, {"work": cost})
    load.restart()
    load.charge(0, {"work": 10})
    assert load.busiest == {"work": 11}


def test_a_full_search_costs_what_was_counted_on_the_core():
    assert BOARDS["stm32f411"].core.instructions(64 * 1024) == 80_000
    assert BOARDS["rp2040"].core.instructions(64 * 1024) == 371_000
