"""The model file: whole or refused, and nobody's work is lost."""

import os
import re
import subprocess
import sys
import zlib

import numpy as np
import pytest

import edgeshot
from edgeshot import store
from tests.support import figure
from tests.test_fixtures import FIXTURES
from tools.fuzz_models import with_body, with_checksum


def test_a_model_comes_back_whole(model, saved):
    loaded = edgeshot.load(saved)
    assert loaded.describe() == model.describe()
    for each in (model, loaded):
        each.enroll("jack", figure("jack"))
    assert loaded.predict(figure("jack", 1)) == model.predict(figure("jack", 1))


def test_it_holds_no_frames_and_nothing_of_a_forgotten_class(model, saved):
    arrays = store.unpack(saved.read_bytes()).without_notes().arrays
    assert set(arrays) == {name for name in model._learner.arrays() if "notes." not in name}
    for label in model.labels:
        model.forget(label)
    model.save(saved)
    tables = store.unpack(saved.read_bytes()).arrays
    learnt = "histograms", "lengths", "classes.twin", "notes.drawings", "notes.spares.histogram"
    assert not any(tables[name].any() for name in learnt)


def test_any_flipped_byte_or_cut_is_refused(saved):
    whole = saved.read_bytes()
    for at in [*range(40), *range(40, len(whole), 997), len(whole) - 1]:
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            saved.write_bytes(damaged)
            with pytest.raises(edgeshot.ModelFileError, match=r"damaged|newer"):
                edgeshot.load(saved)


def newer(packed):
    return with_checksum(
        packed[:8] + (store.FORMAT_VERSION + 1).to_bytes(4, "little") + packed[12:-32]
    )


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (newer, "newer"),
        (lambda packed: packed[:-1], "damaged"),
        (lambda packed: b"notes", "not an"),
    ],
)
def test_a_damaged_newer_or_foreign_file_is_never_overwritten(model, saved, spoil, cause):
    saved.write_bytes(content := spoil(saved.read_bytes()))
    with pytest.raises(edgeshot.ModelFileError, match=cause):
        model.save(saved, overwrite=True)
    assert saved.read_bytes() == content


@pytest.mark.parametrize(
    "lie",
    [
        lambda facts, arrays: facts.update(labels=["walk"]),
        lambda facts, arrays: facts.update(labels=["a", "a", "b"]),
        lambda facts, arrays: facts.update(capacity=2),
        lambda facts, arrays: facts.update(kind="sounds"),
        lambda facts, arrays: facts["choices"].update(reach=99),
        lambda facts, arrays: arrays.update(lengths=arrays["lengths"] | 0x7F),
        lambda facts, arrays: arrays.update(class_ids=arrays["class_ids"] + 9),
        lambda facts, arrays: arrays.pop("atoms"),
        lambda facts, arrays: arrays.update(atoms=arrays["atoms"].view("u1")),
        lambda facts, arrays: facts["choices"].pop("reach"),
        lambda facts, arrays: arrays.update({"notes.next_id": arrays["notes.next_id"] - 1}),
        lambda facts, arrays: arrays.update({"notes.drawings.ids": np.array([1, 1, 2])}),
        lambda facts, arrays: arrays.update({"notes.drawings.added_ms": np.full(3, 1 << 60)}),
    ],
)
def test_a_checksummed_file_that_is_not_sound_is_refused(saved, lie):
    contents = store.unpack(saved.read_bytes())
    lie(*contents)
    saved.write_bytes(store.pack(contents))
    with pytest.raises(edgeshot.ModelFileError, match="damaged"):
        edgeshot.load(saved)


def test_save_does_not_undo_another_writer(saved):
    mine, theirs = edgeshot.load(saved), edgeshot.load(saved)
    theirs.forget("walk")
    theirs.save(saved)
    mine.forget("bend")
    with pytest.raises(edgeshot.ModelFileError, match="changed since"):
        mine.save(saved)
    with pytest.raises(edgeshot.ModelFileError, match="another model"):
        edgeshot.ActionRecognizer().save(saved)
    assert edgeshot.load(saved).labels == ["wave", "bend"]
    mine.save(saved, overwrite=True)
    assert edgeshot.load(saved).labels == ["walk", "wave"]


@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_a_failed_save_leaves_the_old_model_and_no_draft(model, saved, monkeypatch, call):
    def full(*arguments):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    model.forget("walk")
    monkeypatch.setattr(os, call, full)
    monkeypatch.setattr(type(saved), "replace", lambda *paths: os.replace(*paths))  # noqa: PTH105
    with pytest.raises(edgeshot.ModelFileError, match="No space"):
        model.save(saved)
    assert saved.read_bytes() == before
    assert not list(saved.parent.glob("*.new"))


def test_saving_keeps_a_link_and_the_files_mode(saved):
    saved.chmod(0o600)
    link = saved.with_name("link")
    link.symlink_to(saved)
    with edgeshot.editing(link) as model:
        model.forget("walk")
    assert link.is_symlink()
    assert saved.stat().st_mode & 0o777 == 0o600
    assert edgeshot.load(saved).labels == ["wave", "bend"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another user")
def test_a_change_under_sudo_leaves_the_model_and_its_lock_to_their_owner(model, tmp_path):
    model.save(path := tmp_path / "model")
    os.chown(path, 1234, 5678)
    with edgeshot.editing(path) as changed:
        changed.forget("walk")
        assert (tmp_path / ".model.lock").stat().st_mode & 0o777 == 0o666
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


def test_a_card_without_modes_or_owners_takes_a_save(saved, monkeypatch):
    def refuse(*arguments):
        raise PermissionError(1, "Operation not permitted")

    monkeypatch.setattr(os, "fchmod", refuse)
    monkeypatch.setattr(os, "fchown", refuse)
    with edgeshot.editing(saved) as model:
        model.forget("walk")
    assert edgeshot.load(saved).labels == ["wave", "bend"]


def test_ten_writers_at_once_all_land(videos, tmp_path, model):
    command, labels = [sys.executable, "-m", "edgeshot", "enroll", tmp_path / "new"], "abcdefghij"
    writers = [subprocess.Popen([*command, label, videos / "wave"]) for label in labels]
    assert [writer.wait() for writer in writers] == [0] * 10
    assert edgeshot.load(tmp_path / "new").example_counts() == dict.fromkeys(labels, 2)


@pytest.mark.parametrize("number", [b"1e999", b"-1", b"NaN"])
@pytest.mark.parametrize(
    ("fixture", "before"),
    [
        ("images", b'"thresholds": ['),
        ("actions", b'"cycles_per_instruction": '),
        ("actions", b'"search_instructions": '),
        ("actions", b'"mhz": '),
    ],
)
def test_a_number_out_of_all_range_is_refused(tmp_path, fixture, before, number):
    body = zlib.decompress((FIXTURES / f"{fixture}-v1.edgeshot").read_bytes()[store.HEAD.size :])
    body, changes = re.subn(re.escape(before) + rb"[\d.]+", before + number, body, count=1)
    (tmp_path / "m").write_bytes(with_body(body, version=1))
    assert changes == 1
    with pytest.raises(edgeshot.ModelFileError, match="damaged"):
        edgeshot.load(tmp_path / "m")
