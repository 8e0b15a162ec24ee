"""What firmware engineers get wrong fails to build, or gets an error code and does no harm."""

import subprocess

import numpy as np
import pytest

import edgeshot
from edgeshot.actions.recipe import WHOLE_FRAME, Recipe
from edgeshot.firmware.device import Status
from tests.firmware.host import device_of, sources_of
from tests.firmware.test_same_bytes import assert_same_events, assert_same_model, enroll, predict
from tests.support import figure, need_program, stream_of

APPLICATION = """
#include <stdio.h>
#include "edgeshot.h"
static edgeshot es;
int main(void) {
    edgeshot_init(&es);
    return printf("%d", (int)EDGESHOT_ARENA_BYTES) < 0;
}
"""


@pytest.fixture(scope="module")
def chip(_taught, tmp_path_factory):
    return device_of(_taught, tmp_path_factory.mktemp("chip"))


def build(folder, application, *sources):
    (folder / "main.c").write_text(application)
    command = [need_program("gcc"), "-Wl,--gc-sections", "-ffunction-sections", "-o", "main"]
    return subprocess.run(
        [*command, "main.c", *sources], cwd=folder, capture_output=True, text=True
    )


@pytest.mark.parametrize("switch", ["RECOGNISE_ONLY", "CAMERA_CROPS"])
def test_a_switch_that_only_the_application_defines_does_not_compile(model, tmp_path, switch):
    application = f"#define EDGESHOT_{switch}{APPLICATION}"
    refused = build(tmp_path, application, *sources_of(model, tmp_path / "lib"))
    assert refused.returncode
    assert f"Export with --{switch.lower().replace('_', '-')}" in refused.stderr
    sources = sources_of(model, tmp_path / "lib", **{switch.lower(): True})
    assert build(tmp_path, application, *sources).returncode == 0


def test_the_headers_of_one_export_do_not_link_with_the_library_of_another(model, tmp_path):
    _, *library = sources_of(model, tmp_path / "full")
    headers, *_ = sources_of(model, tmp_path / "small", recognise_only=True)
    model.capacity = 5
    for include in (headers, sources_of(model, tmp_path / "resized")[0]):
        refused = build(tmp_path, APPLICATION, include, *library)
        assert refused.returncode
        assert "edgeshot_rebuild_all_with_one_export" in refused.stderr


@pytest.mark.parametrize("options", [{"budget": "stm32f411"}, {"recipe": Recipe(cells=301)}])
def test_the_arena_is_as_large_in_c_as_python_says(options, tmp_path):
    model = edgeshot.ActionRecognizer(capacity=7, **options)
    assert build(tmp_path, APPLICATION, *sources_of(model, tmp_path / "lib")).returncode == 0
    assert int(subprocess.check_output(tmp_path / "main")) == model.describe()["arena_bytes"]


@pytest.mark.parametrize(
    ("crop", "recipe"),
    [
        ((0, 0.4, 1, 0.15), WHOLE_FRAME),
        ((0, 0.6, 1, 0.007), WHOLE_FRAME),
        ((0.5, 0, 0.006, 1), WHOLE_FRAME),
        ((0.5, 0, 0.006, 1), Recipe(movers=0, cells=4096)),
        ((0, 0.4, 1, 0.15), Recipe()),
        ((0.5, 0, 0.006, 1), Recipe()),
    ],
)
def test_whatever_exports_runs(crop, recipe, tmp_path):
    model = edgeshot.ActionRecognizer(crop=crop, recipe=recipe, capacity=2)
    device = device_of(model, tmp_path, by_rows=True)
    clip = edgeshot.Clip(figure("run").frames.repeat(2, axis=1).repeat(3, axis=2))
    enroll(device, "run", clip)
    model.enroll("run", clip)
    assert_same_model(device, model)
    assert predict(device, model.labels, clip) == model.predict(clip)


@pytest.mark.parametrize("label", ["x" * 22, "", " ", "\t\r\n"])
def test_after_a_refused_label_it_is_watching_again(chip, model, label):
    chip.call("init")
    with pytest.raises(edgeshot.InputError, match="21 bytes"):
        enroll(chip, label, figure("jack"))
    frames = stream_of(figure("wave", 1)).timed_frames()
    announced = (chip.push(frame, ms) or chip.announced() for ms, frame in frames)
    assert list(filter(None, announced)) == ["wave"]
    assert_same_model(chip, model)


@pytest.mark.parametrize(
    ("call", "status"),
    [
        (("push", 1, 0, 0, 0), Status.BAD_ARGUMENT),
        (("push", 0, 180, 144, 0), Status.BAD_ARGUMENT),
        (("begin_rows", 0, 5000, 5000, 0), Status.BAD_ARGUMENT),
        (("push_row", 1), Status.BAD_ORDER),
    ],
    ids=str,
)
def test_a_refused_frame_has_no_events(chip, call, status):
    chip.call("init")
    frames = stream_of(figure("wave", 1)).timed_frames()
    for event in ("started", "ended"):
        while chip.call(event) < 0:
            time_ms, frame = next(frames)
            chip.push(frame, time_ms)
        assert chip.call(*call) == status
        assert chip.call(event) == -1


@pytest.mark.parametrize("leftovers", [b"\0", b"\xff", b"\x01"])
def test_no_call_before_init_does_harm(chip, model, leftovers):
    machine = chip.machine
    machine.write(machine.address("arena"), leftovers * model.describe()["arena_bytes"])
    with pytest.raises(edgeshot.InputError, match="out of order"):
        chip.push(np.zeros((72, 96), np.uint8), 0)
    for begin in ("begin_watching", "begin_clip"):
        chip.call(begin)
        for call in (
            ("begin_rows", 0, 96, 72, 0),
            ("push_row", machine.storage),
            ("end_clip", machine.storage),
            ("begin_enrolling",),
            ("end_enrolling", machine.storage),
            ("forget", 0),
        ):
            assert chip.call(*call) == Status.BAD_ORDER, call
    for use_storage in ("save_to", "restore_from"):
        assert machine.call(use_storage, machine.storage) == Status.BAD_ORDER
    answers = [chip.call(name, 0) for name in ("started", "ended", "class_count", "label")]
    assert answers == [-1, -1, 0, 0]
    chip.call("init")
    assert assert_same_events(chip, model, stream_of(figure("wave", 1))) == 2


def test_an_export_over_the_first_releases_leaves_none_of_its_sources(model, tmp_path):
    """Left over, one would be compiled with the new files."""
    stems = "blob blocks coder edgeshot edgeshot_model examples flow histogram integers learning"
    names = [f"{stem}.c" for stem in f"{stems} patches shrink spotting stream".split()]
    names += [f"edgeshot{part}.h" for part in ("", "_config", "_internal", "_state")]
    (tmp_path / "src").mkdir()
    for name in names:
        (tmp_path / "src" / name).write_text("old")
    edgeshot.export_c(model, tmp_path)
    assert not [path for path in (tmp_path / "src").iterdir() if path.read_text() == "old"]
