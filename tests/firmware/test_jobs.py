"""States, things and defects on a chip: exported, taught there, and imported."""

import struct
import zlib

import cv2
import numpy as np
import pytest

import edgeshot
from edgeshot import ImageRecognizer, from_blob, to_blob
from edgeshot.firmware.blob import head_of, start_of
from edgeshot.firmware.device import Status
from edgeshot.images.cells.state import Learnt
from edgeshot.images.chip import cells
from edgeshot.kernels.layout import dtype_of
from tests.firmware.host import device_of, erased
from tests.firmware.test_export import COMPILERS, assert_compiles
from tests.firmware.test_pictures import enroll, predict, show
from tests.images.rooms import SPOTS, box_at, part, room, showing
from tests.images.test_jobs import SHOWN, labels_of, taught
from tests.pins import FIXTURES


@pytest.fixture(scope="module", params=SHOWN)
def _built(request, tmp_path_factory):
    model = taught(request.param)
    return model, device_of(model, tmp_path_factory.mktemp(request.param), by_rows=True)


@pytest.fixture
def exported(_built):
    return _built[0], erased(_built[1])


def labels_on(chip, labels, pictures):
    return [predict(chip, labels, each).label for each in pictures]


@pytest.mark.parametrize("recognise_only", [False, True])
def test_it_compiles_without_warnings(exported, tmp_path, recognise_only):
    assert_compiles(exported[0], tmp_path, COMPILERS[1 + recognise_only], recognise_only)


def test_it_gives_pythons_labels_and_nearly_its_scores(exported):
    model, chip = exported
    for picture, label in zip(*SHOWN[model.looks_for], strict=True):
        answer, here = predict(chip, model.labels, picture), model.predict(picture)
        assert answer.label == label
        assert not label or answer.score == pytest.approx(here.score, abs=0.08)


def test_the_harshest_pictures_overflow_nothing(exported):
    (model, chip), random = exported, np.random.default_rng(0)
    stripes = np.tile(np.uint8([0, 0, 255, 255]), (120, 40))
    speckle = 255 * random.integers(0, 2, (30, 40, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    for picture in (
        stripes,
        stripes.T.copy(),
        speckle,
        0 * stripes,
        np.full((1, 1, 3), 255, np.uint8),
    ):
        assert predict(chip, model.labels, picture).label is None
    if model.looks_for != "things":
        enroll(chip, model.labels[0], speckle)
        assert predict(chip, model.labels, speckle).label == model.labels[0]


def test_a_changed_blob_with_a_new_checksum_is_refused_or_safe(exported):
    (model, chip), random, accepted = exported, np.random.default_rng(0), 0
    blob = to_blob(model)
    for _ in range(60):
        body = bytearray(blob[:-4])
        body[start_of(head_of(blob)) + random.integers(80)] = random.choice([0, 1, 127, 255])
        chip.machine.write(chip.slots[0], bytes(body) + struct.pack("<I", zlib.crc32(body)))
        accepted += chip.machine.call("restore_from", chip.slots[0]) == 0
        predict(chip, map(str, range(chip.call("class_count"))), SHOWN[model.looks_for][0][0])
    assert 0 < accepted < 60


def test_a_chip_learns_the_very_same_discriminant(tmp_path):
    model = ImageRecognizer(looks_for="states")
    model.enroll_many({str(seed): [room(seed)] for seed in range(3)})
    chip = device_of(model, tmp_path)
    before = chip.save()
    show(chip, room(4))
    assert chip.save() != before
    assert chip.call("remove_last") == 0
    size = dtype_of(Learnt, cells.plan_for(model.snapshot().job).sizes()).itemsize
    first, second = (each[start_of(head_of(each)) :][:size] for each in (before, chip.save()))
    assert first == second
    assert chip.call("remove_last") == Status.BAD_ORDER


def teach_chip(job, chip):
    """Returns the labels."""
    if job == "states":
        enroll(chip, "shut", room())
        enroll(chip, "open", showing("ring", (160, 120)))
        return ["shut", "open"]
    if job == "defects":
        for seed in range(5):
            enroll(chip, "good", part(seed))
        return ["good"]
    with pytest.raises(edgeshot.InputError, match="nothing to learn"):
        enroll(chip, "tick", showing("tick", SPOTS["tick"]))
    chip.begin_enrolling()
    chip.push(showing("tick", SPOTS["tick"]), 0)
    chip.point_at(box_at(*SPOTS["tick"]))
    chip.end_enrolling("tick")
    show(chip, room())
    for mark in ("cross", "ring"):
        enroll(chip, mark, showing(mark, SPOTS[mark]))
    return list(SPOTS)


@pytest.mark.parametrize("job", SHOWN)
def test_it_is_taught_there_restarted_and_imported(job, tmp_path):
    empty, (pictures, expected) = ImageRecognizer(looks_for=job), SHOWN[job]
    chip = device_of(empty, tmp_path, sanitized=True)
    labels = teach_chip(job, chip)
    chip.call("init")
    chip.restore_from_slots()
    assert labels_on(chip, labels, pictures) == expected
    imported = from_blob(empty, chip.save())
    assert (imported.looks_for, labels_of(imported, pictures)) == (job, expected)
    assert from_blob(imported, chip.save()).examples() == imported.examples()
    chip.restore(to_blob(empty))
    assert chip.call("class_count") == 0


def test_a_things_box_background_and_forgetting(tmp_path):
    model, ring = taught("things"), showing("ring", (130, 110))
    chip = device_of(model, tmp_path)
    assert predict(chip, model.labels, ring).label == "ring"
    assert chip.found() == pytest.approx(box_at(130, 110), abs=0.05)
    show(chip, ring, "begin_background")
    assert chip.call("forget", 0) == 0
    shown = [ring, showing("cross", (130, 110))]
    assert labels_on(chip, model.labels[1:], shown) == [None, "cross"]
    assert labels_of(from_blob(model, chip.save()), shown) == [None, "cross"]
    assert chip.call("remove_last") == 0
    assert labels_on(chip, model.labels[1:], shown) == ["ring", "cross"]
    with pytest.raises(edgeshot.InputError):
        chip.push(ring[:40], 0)


def test_no_frame_is_scored_by_a_half_learnt_discriminant(tmp_path):
    chip = device_of(taught("states"), tmp_path)
    chip.begin_enrolling()
    chip.push(room(3), 0)
    chip.stop_enrolling("other")
    with pytest.raises(edgeshot.InputError, match="still learning"):
        chip.push(room(), 0)


def test_a_board_gets_the_examples_that_it_has_room_for(tmp_path):
    model = ImageRecognizer(looks_for="states")
    views = {str(s): [cv2.resize(room(s)[i:, i:], (60, 60)) for i in range(40)] for s in range(2)}
    model.enroll_many(views)
    needs = edgeshot.export_c(model, tmp_path / "a", board="stm32f411")
    assert ("of its 80 pictures" in needs.costs[0], needs.ram_bytes <= 128 * 1024) == (True, True)
    assert (
        edgeshot.export_c(model, tmp_path / "b", board="stm32f411", recognise_only=True).costs == []
    )
    chip = device_of(model, tmp_path / "c", board="stm32f411")
    assert labels_on(chip, model.labels, [views["0"][33], views["1"][17]]) == ["0", "1"]
    held = sum(model.fitted("stm32f411").example_counts().values())
    assert f"from the {held} of its" in needs.costs[0]


def test_with_psram_each_job_fits_an_esp32_and_gives_the_same_answers(exported, tmp_path):
    model, inside = exported
    lent = device_of(model, tmp_path, board="esp32")
    for picture in SHOWN[model.looks_for][0]:
        assert predict(lent, model.labels, picture) == predict(inside, model.labels, picture)
    assert model.fitted("esp32").simulate([], "esp32").fits


def test_the_blob_of_this_version_is_imported():
    exported = edgeshot.load(FIXTURES / "images-states-v3.edgeshot")
    imported = from_blob(exported, (FIXTURES / "images-states-v3.blob").read_bytes())
    assert imported.predict(showing("cross", (160, 120))).label == "blocked"
