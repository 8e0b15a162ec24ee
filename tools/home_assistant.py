"""Three waves, a kill of edgeshot and a restart of the broker fire an automation three times.

    micromamba create -p build/ha -c conda-forge python=3.13 pip
    build/ha/bin/pip install homeassistant paho-mqtt
    unshare -rn sh -c 'ip link set lo up; python -m tools.home_assistant build/ha/bin/python'

It needs mosquitto. The namespace has only loopback, so Home Assistant can reach nothing else.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

import edgeshot
from benchmarks.trials import as_stream
from edgeshot.live.sources.recording import as_jpeg
from edgeshot.synthetic.figures import render
from edgeshot.synthetic.marks import draw

PORT, PATIENCE, SETTLING_SECONDS = 18_830, 60, 3
CORE = Path(__file__).with_name("home_assistant_core.py")
Facts = dict[str, Any]


class House:
    """The processes, which all end with `stack`."""

    def __init__(self, stack: ExitStack, folder: Path, python: str) -> None:
        self._stack, self.folder = stack, folder
        self.broker = self.start_broker()
        self._core = self.start(python, CORE, folder, PORT, stdout=subprocess.PIPE)

    def start(self, *command: object, stdout: int = subprocess.DEVNULL) -> Any:
        process = subprocess.Popen(list(map(str, command)), 0, stdin=subprocess.PIPE, stdout=stdout)
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def start_broker(self) -> Any:
        settings = f"user root\nlistener {PORT} 127.0.0.1\nallow_anonymous true\nlog_dest none\n"
        (self.folder / "mosquitto.conf").write_text(settings)
        return self.start("mosquitto", "-c", self.folder / "mosquitto.conf")

    def watch(self, model: str, *source: object) -> Any:
        broker = f"--mqtt=mqtt://127.0.0.1:{PORT}"
        return self.start(
            sys.executable, "-m", "edgeshot", "watch", self.folder / model, *source, broker
        )

    def ask(self, line: str = "") -> Facts:
        self._core.stdin.write(f"{line}\n".encode())
        return dict(json.loads(self._core.stdout.readline()))

    def expect(self, what: str, holds: Callable[[Facts], bool]) -> None:
        """It must come to hold, and still hold a little later."""
        deadline = time.monotonic() + PATIENCE
        while not holds(self.ask()) and time.monotonic() < deadline:
            time.sleep(0.2)
        time.sleep(SETTLING_SECONDS)
        if not holds(facts := self.ask()):
            sys.exit(f"not so: {what}\n{facts}")
        print(what, flush=True)

    def expect_state(self, entity: str, state: str | None) -> None:
        self.expect(f"{entity} is {state}", lambda facts: facts["states"].get(entity) == state)


def gestures(house: House) -> None:
    model = edgeshot.ActionRecognizer()
    model.enroll_many({move: [render(move, 0)] for move in ("wave", "bend")})
    model.save(house.folder / "hall")
    frames = np.array(as_stream(render("wave", 1)).frames)
    wave = b"".join(as_jpeg(np.dstack([frame] * 3), 640, 95) for frame in frames)
    sensor = "sensor.edgeshot_hall_sees"

    def start() -> Any:
        watcher = house.watch("hall", "-", "--fps=25")
        house.expect_state(sensor, "nothing")
        return watcher

    def show_wave(count: int) -> None:
        watcher.stdin.write(wave)
        house.expect(f"the automation has fired {count} times", lambda f: f["fired"] == count)

    watcher = start()
    house.expect("each label is listed", lambda f: f["triggers"] == ["sees bend", "sees wave"])
    house.ask("automate wave")
    show_wave(1)
    watcher.kill()
    house.expect_state(sensor, "unavailable")
    watcher = start()
    show_wave(2)
    house.broker.kill()
    house.expect_state(sensor, "unavailable")
    house.broker = house.start_broker()
    house.expect_state(sensor, "nothing")
    show_wave(3)


def states(house: House) -> None:
    model, drop = edgeshot.ImageRecognizer(), house.folder / "drop"
    model.enroll_many({mark: [draw(mark)] for mark in ("tick", "ring", "cross")})
    model.save(house.folder / "door")
    drop.mkdir()
    house.watch("door", drop)
    house.expect_state("binary_sensor.edgeshot_door_tick", "unknown")
    (drop / "1.jpg").write_bytes(as_jpeg(draw("tick", 1), 640, 95))
    house.expect_state("binary_sensor.edgeshot_door_tick", "on")
    house.expect_state("binary_sensor.edgeshot_door_ring", "off")
    with edgeshot.editing(house.folder / "door") as changed:
        changed.forget("ring")
    house.expect_state("binary_sensor.edgeshot_door_ring", None)
    house.expect("its trigger has gone", lambda facts: "sees ring" not in facts["triggers"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, ExitStack() as processes:
        home = House(processes, Path(name), sys.argv[1])
        gestures(home)
        states(home)
        home.expect("it has still fired 3 times", lambda facts: facts["fired"] == 3)
