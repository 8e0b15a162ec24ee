"""A blob suits one model, never undoes a firmware update, and says which of two is newer."""

import copy
import ctypes
import struct
import zlib
from itertools import count

import numpy as np
import pytest

import edgeshot
from edgeshot import ActionRecognizer, from_blob, to_blob
from edgeshot.actions.recipe import Recipe
from edgeshot.firmware.blob import head_of
from edgeshot.firmware.device import Status
from tests.firmware.host import device_of
from tests.firmware.test_same_bytes import assert_same_model, enroll, predict
from tests.pins import FIXTURES, clips
from tests.support import figure

SMALL = {"recipe": Recipe(atoms=128, bins=64), "capacity": 5}
SLOT_BYTES = 1 << 16
READ = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p, ctypes.c_uint32] * 2)


def small(**options):
    model = ActionRecognizer(**SMALL | options)
    model.enroll("walk", clips()["walk"])
    return model


@pytest.fixture(scope="module")
def _chip(tmp_path_factory):
    return device_of(small(), tmp_path_factory.mktemp("chip"))


@pytest.fixture
def chip(_chip):
    _chip.call("init")
    _chip.machine.write(_chip.machine.storage, b"\xff" * 3 * SLOT_BYTES)  # as erased flash reads
    return _chip


@pytest.mark.parametrize("other", [{"seed": 1}, {"crop": (0, 0, 1, 0.9)}], ids=str)
def test_another_models_blob_is_refused(chip, other):
    blob = to_blob(small(**other))
    with pytest.raises(edgeshot.ModelFileError, match="another model"):
        chip.restore(blob)
    with pytest.raises(edgeshot.ModelFileError, match="another model"):
        from_blob(small(), blob)


def test_a_blob_of_another_model_with_the_same_settings_is_refused(chip):
    other = ActionRecognizer(**SMALL)
    other.enroll("wave", clips()["wave"])
    with pytest.raises(edgeshot.ModelFileError):
        chip.restore(to_blob(other))
    with pytest.raises(edgeshot.ModelFileError, match="same settings"):
        from_blob(other, chip.save())


def test_a_model_that_has_gone_on_learning_can_be_sent_to_the_chip(chip, tmp_path):
    small().save(tmp_path / "m")
    with edgeshot.editing(tmp_path / "m") as model:
        model.enroll("wave", clips()["wave"])
        model.rename("walk", "stroll")
    chip.restore(to_blob(model := edgeshot.load(tmp_path / "m")))
    assert_same_model(chip, model)
    enroll(chip, "jack", clips()["jack"])
    updated = device_of(model, tmp_path / "updated")
    updated.restore(chip.save())  # it has all that the update brings
    assert updated.call("class_count") == 3


@pytest.mark.parametrize(
    "update",
    [
        lambda model: model.enroll("wave", clips()["wave"]),
        lambda model: model.enroll("walk", clips()["run"]),
        lambda model: model.calibrate(clips()["run"]),
        lambda model: setattr(model, "capacity", 6),
    ],
    ids=["a class", "an example", "background", "room"],
)
def test_an_old_blob_does_not_undo_a_firmware_update(chip, update, tmp_path):
    model = small()
    from_host = to_blob(model)
    enroll(chip, "jack", clips()["jack"])
    update(model)
    updated = device_of(model, tmp_path)
    for blob in (chip.save(), from_host):
        with pytest.raises(edgeshot.ModelFileError, match="earlier export"):
            updated.restore(blob)
    assert_same_model(updated, model)

    both = from_blob(model, chip.save())
    assert both.examples()[:-1] == model.examples()
    assert (both.examples()[-1].label, both.capacity) == ("jack", model.capacity)
    shown = list(clips().values())
    for result, alone in zip(both.predict_many(shown), model.predict_many(shown), strict=True):
        assert result.scores["walk"] == pytest.approx(alone.scores["walk"], abs=0.05)
    updated.restore(to_blob(copy.deepcopy(both)))
    assert [predict(updated, both.labels, clip) for clip in shown] == both.predict_many(shown)


def test_an_import_keeps_ids_dates_and_drawings_and_what_the_chip_forgot_stays_forgotten(tmp_path):
    model = small()
    model.enroll("wave", clips()["wave"])
    chip = device_of(model, tmp_path)
    chip.call("forget", 0)
    enroll(chip, "jack", clips()["jack"])
    taught = from_blob(model, chip.save())
    wave, jack = taught.examples()
    assert wave == model.examples()[1]
    assert np.array_equal(wave.picture, model.examples()[1].picture)
    assert (jack.id, jack.label, jack.added, jack.picture.any()) == (3, "jack", None, True)
    assert from_blob(taught, chip.save()).examples() == taught.examples()


def test_an_import_grows_the_model_as_far_as_its_board_allows(tmp_path):
    model = ActionRecognizer(budget="stm32f411")
    full, model.capacity = model.capacity, 1
    chip = device_of(model, tmp_path)
    enroll(chip, "jack", clips()["jack"])
    model.enroll("wave", clips()["wave"])
    assert from_blob(model, chip.save()).labels == ["jack", "wave"]
    model.capacity = full
    model.enroll("wave", [clips()["wave"]] * (full - 1))
    with pytest.raises(edgeshot.ModelFullError, match="do not fit together"):
        from_blob(model, chip.save())


def test_whatever_label_a_chip_took_can_be_imported(chip):
    for label in ("\u3000", "caf\u00e9", "cafe\u0301"):
        enroll(chip, label, clips()["wave"])
    assert from_blob(small(), chip.save()).labels == [
        "walk",
        "'\\u3000'",
        "caf\u00e9",
        "cafe\u0301 (2)",
    ]


def test_an_esb1_blob_is_imported_even_with_a_blank_label(chip):
    exported = edgeshot.load(FIXTURES / "actions-v1.edgeshot")
    blob = (FIXTURES / "actions-v1.blob").read_bytes()
    taught = from_blob(exported, blob + b"\xff" * 9)
    assert [(each.id, each.label) for each in taught.examples()] == [
        (1, "walk"),
        (2, "wave"),
        (3, "jack"),
    ]
    blank = blob[:-8] + b"    "
    blank += struct.pack("<I", zlib.crc32(blank))
    assert from_blob(exported, blank).predict(figure("jack")).label == "'    '"
    with pytest.raises(edgeshot.ModelFileError, match="another model"):
        from_blob(small(), blob)
    with pytest.raises(edgeshot.ModelFileError, match="import it"):
        chip.restore(blob)


def test_the_sequence_rises_with_each_change(chip):
    sequences = [head_of(chip.save()).sequence]
    for change in (lambda: enroll(chip, "a", clips()["wave"]), lambda: chip.call("forget", 1)):
        change()
        sequences.append(head_of(chip.save()).sequence)
    sequences.append(head_of(to_blob(from_blob(small(), chip.save()))).sequence)
    assert sequences == [1, 2, 3, 4]


def test_two_slots_always_give_the_last_whole_save(chip):
    machine = chip.machine
    slots = machine.storage + SLOT_BYTES, machine.storage + 2 * SLOT_BYTES

    def save():
        """Returns the slot that it wrote."""
        before = [machine.read(slot, SLOT_BYTES) for slot in slots]
        assert machine.call("save_to_slots", *slots) == 0
        [written] = [
            s for s, old in zip(slots, before, strict=True) if machine.read(s, SLOT_BYTES) != old
        ]
        return written

    def classes_after_a_restart():
        chip.call("init")
        assert machine.call("restore_from_slots", *slots) == 0
        return chip.call("class_count")

    assert machine.call("restore_from_slots", *slots) != 0
    written = []
    for classes, label in enumerate("abc", 2):
        enroll(chip, label, clips()["wave"])
        written.append(save())
        assert classes_after_a_restart() == classes
    assert written[0] == written[2] != written[1]

    machine.write(written[2] + 999, b"\xff" * 999)  # the power failed during that save
    assert classes_after_a_restart() == 3
    assert save() == written[2]

    chip.call("init")  # back to the exported model, whose own count is lower
    save()
    assert classes_after_a_restart() == 1

    machine.write(slots[0], b"\xff" * SLOT_BYTES)
    machine.write(slots[1], (FIXTURES / "actions-v1.blob").read_bytes())
    assert machine.call("restore_from_slots", *slots) == Status.OLD_BLOB


@pytest.mark.parametrize("erased", [b"\xff", b"\0"])
def test_a_power_cut_in_the_first_save_bars_no_later_one(chip, erased):
    blob = chip.save()
    for written in [*range(40), len(blob) // 2, len(blob) - 1]:
        for slot, start in zip(chip.slots, (blob[:written], b""), strict=True):
            chip.machine.write(slot, start.ljust(chip.blob_bytes, erased))
        assert chip.machine.call("restore_from_slots", *chip.slots) == Status.BAD_BLOB
        chip.save_to_slots()
        chip.restore_from_slots()


def test_a_read_that_fails_never_passes_the_older_slot_off_as_the_last_save(chip):
    def restored(fails):
        """`fails` is asked about each read, by its number and its slot."""
        numbers = count()

        def read(slot, offset, to, size):
            ctypes.memmove(to, slot + offset, size)
            return fails(next(numbers), slot)

        reader = READ(read)
        storage = (ctypes.c_void_p * 6)(ctypes.cast(reader, ctypes.c_void_p), 0, *chip.slots)
        chip.call("init")
        status = chip.call("restore_from_slots", ctypes.addressof(storage))
        return status, chip.call("class_count"), next(numbers)

    for label in "ab":
        enroll(chip, label, clips()["wave"])
        chip.save_to_slots()
    reads = restored(lambda number, slot: False)[2]
    for bad in range(0, reads, 7):
        assert restored(lambda number, _, bad=bad: number == bad)[:2] == (Status.OK, 3)
        status, classes, _ = restored(lambda number, _, bad=bad: bad <= number < bad + 3)
        assert status == Status.IO_FAILED
        assert classes in (2, 3)
    for bad in chip.slots:
        assert restored(lambda _, slot, bad=bad: slot == bad)[0] == Status.IO_FAILED


def test_after_an_update_nothing_is_saved_over_an_old_blob_until_it_is_discarded(chip):
    machine, old = chip.machine, to_blob(small(capacity=6))
    slots = machine.storage + SLOT_BYTES, machine.storage + 2 * SLOT_BYTES
    for slot in slots:
        machine.write(slot, b"\xff" * SLOT_BYTES)
    for slot in slots:
        machine.write(slot, old)
        assert machine.call("save_to_slots", *slots) == Status.OLD_BLOB
        assert machine.call("discard_old_blobs", *slots) == 0
    assert machine.call("save_to_slots", *slots) == 0
    assert machine.call("discard_old_blobs", *slots) == 0
    assert machine.call("restore_from_slots", *slots) == 0


def test_a_label_too_long_for_the_chip_is_refused_before_anything_is_lost(chip):
    model = small()
    model.rename("walk", "x" * 22)
    enroll(chip, "jack", clips()["jack"])
    before = chip.save()
    with pytest.raises(edgeshot.ModelFileError):
        chip.restore(to_blob(model))
    assert chip.save() == before


def test_two_chips_of_one_export_can_be_imported_in_turn(chip):
    model = small()
    for label in ("wave", "jack"):
        chip.call("init")
        enroll(chip, label, clips()[label])
        model = from_blob(model, chip.save())
    assert [example.label for example in model.examples()] == ["walk", "wave", "jack"]


def test_an_esb1_import_keeps_what_the_model_gained_after_its_migration():
    model = edgeshot.load(FIXTURES / "actions-v1.edgeshot")
    model.enroll("later", clips()["run"])
    taught = from_blob(model, (FIXTURES / "actions-v1.blob").read_bytes())
    assert taught.labels == ["walk", "wave", "jack", "later"]
