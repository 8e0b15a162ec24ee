"""Pointer dials, and the drum that they settle."""

import cv2
import numpy as np
import pytest

import edgeshot
from benchmarks import meter_troubles, meters
from edgeshot import InputError, MeterReader, load
from edgeshot.synthetic.meters import dial_marks, marks, with_dials
from tests.support import need_data


def marked(value=530.45675, **drawn):
    return MeterReader(with_dials(value, **drawn), marks(5), 5, dials=dial_marks())


@pytest.mark.parametrize("snaps", [False, True])
@pytest.mark.parametrize("value", [530.00015, 530.09995, 530.89905, 530.99985, 539.97125, 67.50005])
def test_each_dial_adds_a_decimal_and_the_last_drum_is_never_early(value, snaps):
    reading = marked(snaps=snaps).predict(with_dials(value, degrees=2, shift=9 - 7j, snaps=snaps))
    assert reading.value == int(value * 10_000) / 10_000
    assert (len(reading.label), len(reading.digits), reading.decimals) == (9, 5, 4)
    for index, dial in enumerate(reading.dials, 1):
        assert abs((dial.position - value * 10**index + 5) % 10 - 5) < 0.15


@pytest.mark.parametrize("snaps", [False, True])
def test_a_gearing_that_the_first_photo_does_not_show_is_not_guessed_but_watched_for(snaps):
    reader, values = marked(530.01235, snaps=snaps), [530.50005, 530.89995]
    assert reader.predict(with_dials(values[1], snaps=snaps)).value in (None, 530.8999)
    clip = edgeshot.Clip(
        [with_dials(each, snaps=snaps) for each in values for _ in range(5)], fps=1 / 60
    )
    assert [event.value for event in edgeshot.watch(reader, clip)] == [530.5, 530.8999]


def test_dials_that_disagree_make_the_reading_unknown():
    photo = with_dials(530.12345)
    photo[250:350, 420:520] = with_dials(530.17)[250:350, 420:520]
    reading = marked().predict(photo)
    assert (reading.value, reading.problem) == (None, "the next dial disagrees with dial 1")
    assert reading.dials[0].position == pytest.approx(1.7, abs=0.1)


def test_a_hidden_dial_is_named():
    photo = cv2.circle(with_dials(530.12345), (375, 385), 30, (255, 255, 255), -1)
    reading = marked().predict(photo)
    assert (reading.problem, reading.dials[1].position) == ("something hides dial 2", None)


@pytest.mark.parametrize("is_told", [False, True])
def test_only_dials_that_turn_each_way_in_turn(is_told):
    ways, names = (-1, 1, -1, 1), ("ccw", "cw") * 2
    dials = [(*each, *[name] * is_told) for each, name in zip(dial_marks(), names, strict=True)]
    reader = MeterReader(with_dials(0.12345, ways=ways), dials=dials, decimals=0, unit="kWh")
    assert tuple(each[-1] for each in reader.marks["dials"]) == names
    reading = reader.predict(with_dials(0.79835, ways=ways))
    assert (reading.label, reading.value, reading.digits) == ("7983", 7983, [])


@pytest.mark.parametrize("degrees", [0, 45, 90])
def test_a_tilted_face_makes_ellipses(degrees):
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
    tilt = turn.T @ np.diag([0.68, 1]) @ turn
    matrix = np.c_[tilt, (np.eye(2) - tilt) @ (320, 240)]
    points = np.reshape(dial_marks(), (-1, 2)) * (640, 480) @ tilt.T + matrix[:, 2]
    first, *later = (
        cv2.warpAffine(with_dials(v), matrix, (640, 480)) for v in (0.4567, 0.1364, 0.8639)
    )
    reader = MeterReader(first, dials=(points / (640, 480)).reshape(-1, 4).tolist())
    positions = [dial.position for photo in later for dial in reader.predict(photo).dials]
    assert positions == pytest.approx([1.36, 3.64, 6.4, 4, 8.64, 6.39, 3.9, 9], abs=0.2)


def test_dials_can_be_added_to_a_meter_that_has_been_taught_and_are_saved(tmp_path):
    photo, later = with_dials(530.12345), with_dials(531.45675, shift=12)
    reader = MeterReader(photo, marks(5), 5)
    reader.enroll("530", photo)
    reader.mark(photo, dials=dial_marks())
    reader.enroll("531.4567", later)
    reader.mark(later, unit="m3", measures="water")
    reader.save(tmp_path / "m")
    loaded = edgeshot.load(tmp_path / "m")
    assert (loaded.labels, loaded.predict(photo).value) == (["00530", "005314567"], 530.1234)
    assert loaded.predict(photo) == reader.predict(photo)
    with pytest.raises(InputError, match="have 4 dials"):
        loaded.mark(photo, dials=[])
    with pytest.raises(InputError, match="mark them again too"):
        loaded.mark(with_dials(1, degrees=30), marks(5, 30))


def test_real_dials():
    need_data("meter-faces")
    outcomes = meters.faces(row=meters.FACES_ROW, digits=5, dials=meters.FACES_DIALS)
    for own in (outcomes, meter_troubles.mirrored()):
        assert own.count("right") >= 11
        assert "wrong" not in own


def test_real_needles():
    errors = meters.needle_errors(sorted(need_data("needles").glob("*.jpg"))[1::10])
    assert np.mean(errors <= 0.3) >= 0.9
    assert np.mean(errors > 0.5) <= 0.03


def test_some_days_of_troubled_photos_give_no_wrong_reading():
    outcomes = meter_troubles.month(0, "Dials", photos=200)
    assert set(outcomes) == {"right"}
    assert len(outcomes) > 15


@pytest.mark.parametrize("snaps", [False, True])
def test_a_typed_reading_settles_the_gearing(snaps, tmp_path):
    reader = MeterReader(with_dials(530.0512, snaps=snaps), marks(5), 5, dials=dial_marks())
    reader.enroll("531.8823", with_dials(531.88235, snaps=snaps))
    reader.save(tmp_path / "m")
    assert load(tmp_path / "m").predict(with_dials(546.87435, snaps=snaps)).value == 546.8743
