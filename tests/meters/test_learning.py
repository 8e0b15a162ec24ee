"""Teaching a reader its own meter, and keeping that."""

import numpy as np
import pytest

import edgeshot
from edgeshot import InputError
from edgeshot.synthetic.meters import drums, marks
from tests.support import state


def with_an_odd_seven(count):
    """Each 7 is crossed and has a foot, as no drawn typeface's is."""
    photo = drums(count)
    for place, digit in enumerate(f"{count:06}"):
        if digit == "7":
            photo[198:204, 176 + 52 * place : 206 + 52 * place] = 230
            photo[218:224, 176 + 52 * place : 200 + 52 * place] = 230
    return photo


def test_a_typed_reading_teaches_an_odd_digit_and_spoils_no_other(reader, tmp_path):
    before, other = state(reader), with_an_odd_seven(738_561)
    assert reader.predict(other).label != "738561"
    reader.enroll("2041.77", with_an_odd_seven(204_177))
    assert reader.predict(other).label == "738561"
    assert reader.predict(drums(928_356)).label == "928356"

    reader.save(tmp_path / "m")
    loaded = edgeshot.load(tmp_path / "m")
    assert loaded.predict(other) == reader.predict(other)
    assert [(each.id, each.label) for each in loaded.examples()] == [(1, "204177")]
    loaded.forget("204177")
    assert state(loaded) == before


def test_a_mistyped_reading_can_be_corrected_or_removed(reader, caplog):
    reader.enroll_many({"111111": [drums(385_692)], "204171": [drums(204_171)] * 2})
    assert "it read 385692" in caplog.text
    reader.rename("111111", "3856.92")
    reader.remove(2)
    assert reader.example_counts() == {"385692": 1, "204171": 1}
    assert reader.predict(drums(296_583)).label == "296583"


def test_a_photo_that_does_not_show_the_meter_teaches_nothing(reader):
    before = state(reader)
    with pytest.raises(InputError, match="moved too far"):
        reader.enroll("204171", drums(204_171), drums(204_171, degrees=25))
    assert state(reader) == before


def test_generalizing_skips_lost_photos_counts_none_twice_and_can_be_undone(reader):
    before, pool = state(reader), [drums(204_171), drums(204_172), np.zeros((480, 640), np.uint8)]
    taken = reader.generalize(pool)
    assert {digit for digit, count in taken.items() if count} == set("01247")
    assert reader.generalize(pool) == taken
    assert reader.predict(drums(385_692)).label == "385692"
    reader.undo_generalize()
    assert state(reader) == before


def test_marking_again_follows_a_moved_camera(reader):
    reader.mark(drums(204_171, degrees=40), marks(6, 40), unit="m3", measures="gas")
    assert reader.predict(drums(385_692, degrees=40)).value == 3856.92
    assert (reader.scale.unit, reader.scale.measures) == ("m³", "gas")
    with pytest.raises(InputError, match="too dark"):
        reader.mark(np.zeros((480, 640), np.uint8), marks(6))
    reader.mark(drums(4171, 4), marks(4), digits=4)
    assert reader.predict(drums(5692, 4)).label == "5692"


def test_a_photo_that_hides_a_digit_is_neither_learnt_nor_marked(reader):
    photo = drums(204_178)
    photo[185:215, 435:465] = 255
    with pytest.raises(InputError, match="something hides digit 6"):
        reader.enroll("204178", photo)
    with pytest.raises(InputError, match="too dark"):
        edgeshot.MeterReader(np.zeros_like(photo), marks(6), 6)


def test_only_a_temperature_may_fall_unasked(reader):
    for unit, may_fall in (("°C", True), ("kWh", False)):
        reader.mark(drums(204_171), marks(6), unit=unit)
        assert reader.scale.may_fall == may_fall
