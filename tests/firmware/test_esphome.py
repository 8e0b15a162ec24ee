"""ESPHome validates each configuration, and runs the component on its `host` platform."""

import json
import subprocess

import numpy as np
import pytest

import edgeshot
from edgeshot.synthetic.marks import draw
from edgeshot.synthetic.meters import drums, marks
from tests.support import figure, need_esphome, stream_of
from tools.esphome_host.board import Board

HOSTILE = ["${x} <% 1 %>", "!secret wifi_ssid", 'a/b"??/', "none", "开", "关"]


def gate(state, seed=0):
    random = np.random.default_rng(seed)
    picture = np.random.default_rng(0).integers(60, 190, (12, 16, 3)).repeat(20, 0).repeat(20, 1)
    picture[80:200, 100 : {"shut": 260, "ajar": 180, "open": 110}[state]] = 240
    return (picture + random.normal(0, 2, picture.shape)).clip(0, 255).astype(np.uint8)


def states_model(*labels):
    model = edgeshot.ImageRecognizer(looks_for="states")
    model.enroll_many({label: [gate(label)] for label in labels})
    return model


def meter():
    return edgeshot.MeterReader(drums(204_171), marks(6), 6, 2, unit="m³", measures="water")


def esphome(*arguments):
    return subprocess.run([need_esphome(), *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("board", ["esp32", "esp32s3"])
@pytest.mark.parametrize("kind", ["actions", "pictures", "meter"])
def test_esphome_writes_the_code_of_each_configuration(kind, board, model, tmp_path):
    if kind == "pictures":
        model = edgeshot.ImageRecognizer(looks_for="whole")
        model.enroll_many({label: [draw("tick", seed)] for seed, label in enumerate(HOSTILE)})
    edgeshot.export_esphome(meter() if kind == "meter" else model, tmp_path, board=board)
    done = esphome("compile", "--only-generate", tmp_path / "edgeshot.yaml")
    assert done.returncode == 0, done.stdout + done.stderr
    build = tmp_path / ".esphome" / "build" / "edgeshot"
    assert "edgeshot, data, undefined" in (build / "partitions.csv").read_text()
    code = (build / "src" / "main.cpp").read_text()
    if kind == "pictures":
        assert ('"${x} <% 1 %>"' in code, code.count("add_state(")) == (True, len(HOSTILE))


def test_a_configuration_of_another_board_or_device_is_refused(model, tmp_path):
    for board in ("esp32s3", "esp32"):
        edgeshot.export_esphome(model, tmp_path, board=board, name="Küche")
    assert "planned for `variant: esp32`" in esphome("config", tmp_path / "kuche.yaml").stdout
    (tmp_path / "hall.yaml").write_text("esphome: {name: hall}")
    with pytest.raises(edgeshot.InputError, match="another device's"):
        edgeshot.export_esphome(model, tmp_path, board="esp32", name="hall")
    assert not (tmp_path / "components" / "hall").exists()


@pytest.mark.parametrize(("job", "count"), [("states", 60), ("things", 30), ("defects", 9)])
def test_each_job_is_cut_to_fit_an_esp32_cam(job, count, tmp_path):
    model, box = edgeshot.ImageRecognizer(looks_for=job), (0.3, 0.3, 0.5, 0.5)
    pictures = [gate("shut", seed) for seed in range(count)]
    model.enroll("shut", *pictures, box=box if job == "things" else None)
    exported = edgeshot.export_esphome(model, tmp_path, board="esp32")
    assert exported.ram_bytes <= 108 * 1024
    assert exported.blob_bytes <= 124 * 1024
    assert f"of its {count} pictures" in exported.costs[0]
    assert not edgeshot.export_esphome(model, tmp_path, board="esp32", recognise_only=True).costs


def test_a_configuration_with_less_than_the_plan_is_refused(model, tmp_path):
    edgeshot.export_esphome(model, tmp_path, board="esp32")
    yaml = tmp_path / "edgeshot.yaml"
    yaml.write_text(yaml.read_text().replace("240MHz", "160MHz"))
    assert "planned for `cpu_frequency: 240MHz`" in esphome("config", yaml).stdout


def test_exporting_again_replaces_only_the_component(model, tmp_path):
    (tmp_path / "secrets.yaml").write_text("mine")
    edgeshot.export_esphome(model, tmp_path, board="esp32", name="Front Gate!")
    before = (tmp_path / "front-gate.yaml").read_text()
    edgeshot.export_esphome(meter(), tmp_path, board="esp32", name="Front Gate!")
    component = tmp_path / "components" / "front-gate" / "edgeshot"
    assert (tmp_path / "front-gate.yaml").read_text() == before
    assert (tmp_path / "secrets.yaml").read_text() == "mine"
    assert json.loads((component / "model.json").read_text())["kind"] == "meter"
    assert not (component / "views.c").exists()
    with pytest.raises(edgeshot.InputError, match="XIAO"):
        edgeshot.export_esphome(model, tmp_path, board="rp2350")


@pytest.fixture
def board(tmp_path):
    return Board(tmp_path, need_esphome())


def test_gestures_are_taught_from_home_assistant_and_outlast_a_restart(board, tmp_path):
    model = edgeshot.ActionRecognizer()
    model.enroll("bend", figure("bend"))
    on_label = [{"logger.log": {"format": "Saw %s", "args": ["label.c_str()"], "level": "INFO"}}]
    board.install(model, countdown="0s", recording="3s", on_label=on_label)
    board.show(figure("wave").frames[0])
    with board:
        board.use("Undo")
        board.wait_for("Status", "Not done: there is nothing to do that to")
        board.teach("wave ", figure("wave"))
    with board:
        board.use("Camera")
        assert board.wait_for("Camera") > 0
        board.play(stream_of(figure("wave", 1)))
        board.wait_for("Gesture", "wave")
        assert all(each.get("is_listed", True) for each in board.heard)
        board.use("Undo")
        board.wait_for("Status", "Undone")
    assert "Saw wave" in (tmp_path / "log").read_text()


def test_states_are_binary_sensors_and_an_update_keeps_what_was_taught(board):
    model = states_model("open", "shut")
    board.install(model, more_labels=["ajar"])
    board.show(gate("shut", 1))
    with board:
        board.wait_for("shut", True)
        assert board.wait_for("open") is False
        board.show(np.zeros((120, 160), np.uint8))
        board.wait_for("shut", None)
        board.show(gate("ajar"))
        board.use("Label", "ajar")
        board.use("Teach")
        board.wait_for("ajar", True)
    model.rename("shut", "closed")
    board.install(model, more_labels=["ajar"])
    with board:
        board.wait_for("Sees", "ajar")
        board.use("Reset")
        board.wait_for("Status", "It knows only what was exported")
        board.wait_for("ajar", False, None)


def test_each_region_has_its_sensors_and_there_is_nothing_to_teach(board):
    model = states_model("open", "shut")
    model.set_region("left", (0, 0, 0.5, 1))
    model.set_region("right", (0.5, 0, 0.5, 1))
    board.install(model)
    board.show(np.hstack([gate("open", 1), gate("shut", 1)])[:, ::2])
    with board:
        board.wait_for("open in left", True)
        board.wait_for("Sees in right", "shut")
        assert not {"Teach", "Reset"} & set(board.entities)


def test_gestures_that_cannot_be_taught_are_recognised(board):
    model = edgeshot.ActionRecognizer()
    model.enroll("wave", figure("wave"))
    board.install(model, recognise_only=True)
    board.show(figure("wave").frames[0])
    with board:
        board.play(stream_of(figure("wave", 1)))
        board.wait_for("Gesture", "wave")


def test_a_meter_that_only_recognises_is_read(board):
    board.install(meter(), recognise_only=True)
    board.show(drums(204_171))
    with board:
        board.wait_for("Reading", pytest.approx(2041.71))


def test_a_meter_is_a_sensor_that_takes_its_true_reading(board):
    board.install(meter())
    board.show(drums(204_171))
    with board:
        assert "Calibrate" not in board.entities
        board.wait_for("Reading", pytest.approx(2041.71))
        board.show(drums(5_692))
        for typed, said in (
            ("56.9", "Type the reading with all its decimals"),
            ("56,92", "Learnt 56,92"),
        ):
            board.use("True reading", typed)
            board.use("Teach")
            board.wait_for("Status", said)
        board.wait_for("Reading", pytest.approx(56.92))
