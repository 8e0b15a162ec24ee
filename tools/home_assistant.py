"""What reaches a real Home Assistant from gestures, states, a water meter and a car park.

    micromamba create -p build/ha -c conda-forge python=3.13 pip
    build/ha/bin/pip install homeassistant paho-mqtt
    unshare -rn sh -c 'ip link set lo up; python -m tools.home_assistant build/ha/bin/python'

It needs mosquitto, and the sets `meter-faces` and `parking-lot`. The namespace has only loopback,
so Home Assistant can reach nothing else.
"""

from __future__ import annotations

import csv
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import edgeshot
from benchmarks import data
from benchmarks.meters import FACES_ROW
from benchmarks.trials import as_stream
from edgeshot.live.sources.recording import as_jpeg
from edgeshot.synthetic.figures import render
from edgeshot.synthetic.marks import draw

PORT, PATIENCE, SETTLING_SECONDS = 18_830, 60, 3
GLITCH_PHOTOS, DIGIT_RADIUS = 20, 28  # the second is in pixels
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

    def expect_all(self, what: str, fired: int, states: Facts) -> None:
        self.expect(what, lambda f: f["fired"] == fired and f["states"].items() >= states.items())

    def expect_state(self, entity: str, state: str | None) -> None:
        self.expect(f"{entity} is {state}", lambda facts: facts["states"].get(entity) == state)


def gestures(house: House) -> None:
    """Three waves, a kill of edgeshot and a restart of the broker fire an automation thrice."""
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


def misread(photo: Path) -> bytes:
    """A photo of `meter-faces` with its 5 copied over its first 0."""
    pixels: Any = cv2.imread(str(photo))
    first, last = np.reshape(FACES_ROW, (2, 2)) * pixels.shape[1::-1]
    shifted = cv2.warpAffine(pixels, np.c_[np.eye(2), (first - last) / 2], pixels.shape[1::-1])
    spot = np.zeros(pixels.shape[:2], np.uint8)
    cv2.circle(spot, np.rint(first).astype(int).tolist(), DIGIT_RADIUS, [1], cv2.FILLED)
    return cv2.imencode(".jpg", np.where(spot[..., None], shifted, pixels))[1].tobytes()


def meter(house: House) -> None:
    """A glitch is not shown, a new meter is, and only the cubic metre that was used is booked."""
    photos, drop = sorted(data.folder("meter-faces").glob("*.jpg")), house.folder / "cellar"
    reader = edgeshot.MeterReader(photos[0], FACES_ROW, 5, unit="m3", measures="water")
    reader.save(house.folder / "water")
    drop.mkdir()
    face, total = "sensor.edgeshot_water_reading", "sensor.edgeshot_water_total"
    watcher = house.watch("water", drop)
    house.expect_state(face, "unknown")
    shutil.copy(photos[0], drop)
    house.expect_state(face, "530")
    for index in range(GLITCH_PHOTOS):
        (drop / f"glitch {index}.jpg").write_bytes(misread(photos[0]))
    house.expect_state(face, "530")
    watcher.kill()
    house.expect_state(face, "unavailable")
    house.watch("water", drop)
    house.expect_state(face, "530")
    for photo in photos[1:]:
        shutil.copy(photo, drop)
    house.expect_state(face, "531")
    house.expect_state("binary_sensor.edgeshot_water_leak", "off")
    house.expect("it has a rate", lambda facts: "sensor.edgeshot_water_rate" in facts["states"])
    (house.folder / "new.jpg").write_bytes(misread(photos[0]))
    with edgeshot.editing(house.folder / "water") as changed:
        changed.enroll(
            str(reader.predict(house.folder / "new.jpg").label), house.folder / "new.jpg"
        )
    time.sleep(1)  # for the watcher to load it
    shutil.copy(house.folder / "new.jpg", drop)
    house.expect_state(face, "50530")
    house.expect_state(total, "531")
    house.expect("1 m³ is booked", lambda _: house.ask("book")["booked"] == {total: 1})


def car_park(house: House) -> None:
    """After a burst of photos, each space has the last one's label, and no trigger is missing."""
    folder, drop, model = (
        data.folder("parking-lot"),
        house.folder / "lot.1",
        edgeshot.ImageRecognizer(),
    )
    with (folder / "spaces.csv").open() as file:
        for name, *crop in list(csv.reader(file))[1:]:
            model.set_region(f"bay {name}", ",".join(crop))
    examples = {"free": [folder / "all-free" / "1.jpg"], "taken": [folder / "all-full" / "1.jpg"]}
    model.enroll_many(examples, regions=list(model.regions))
    model.save(house.folder / "lot")
    drop.mkdir()
    house.watch("lot", drop)
    house.expect_state("binary_sensor.edgeshot_lot_taken_in_bay_56", "unknown")
    fired, shown = house.ask("automate taken")["fired"], dict[str, str | None]()
    bursts = [[*examples["free"], *examples["taken"]], sorted((folder / "mixed").iterdir())]
    for number, photos in enumerate(bursts):
        for photo in photos:
            labels = {name: each.label for name, each in model.predict_regions(photo).items()}
            fired += sum(labels[name] == "taken" != shown.get(name) for name in labels)
            shown = labels
        for index, photo in enumerate(photos):
            shutil.copy(photo, drop / f"{number}-{index}.jpg")
        wanted = {
            f"sensor.edgeshot_lot_{k.replace(' ', '_')}": v or "nothing" for k, v in shown.items()
        }
        house.expect_all(f"56 spaces are as in {photo.name}, after {fired} triggers", fired, wanted)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, ExitStack() as processes:
        home = House(processes, Path(name), sys.argv[1])
        gestures(home)
        states(home)
        home.expect("it has still fired 3 times", lambda facts: facts["fired"] == 3)
        meter(home)
        car_park(home)
