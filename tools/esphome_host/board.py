"""An exported component on ESPHome's `host` platform, with Home Assistant's client beside it."""

from __future__ import annotations

import json
import socket
import subprocess
import threading
import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import edgeshot
from tests.firmware.mocks import write_esp_headers

HERE = Path(__file__).parent
JPEG_QUALITY = 80  # about what a sensor gives at ESPHome's 10
YAML = """
esphome: {{name: board}}
host:
logger: {{level: INFO}}
api: {{port: {port}, reboot_timeout: 0s}}
external_components:
  - source: components/board
  - {{source: "{here}", components: [scripted_camera]}}
scripted_camera: {{name: Camera, headers: "{headers}"}}
edgeshot: {options}
"""


class Board:
    """`install` a model, then use it in a `with`. Its flash outlasts both."""

    def __init__(self, folder: Path, esphome: Path) -> None:
        self.folder, self._esphome = folder, esphome
        self.heard: list[dict[str, Any]] = []
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def install(self, model: Any, **options: Any) -> None:
        """The options are the component's, and `recognise_only`."""
        recognise_only = options.pop("recognise_only", False)
        exported = edgeshot.export_esphome(
            model, self.folder, board="esp32", name="board", recognise_only=recognise_only
        )
        self.size, headers = exported.frame_size, write_esp_headers(self.folder / "headers")
        facts = {
            "port": self.port,
            "here": HERE,
            "headers": headers,
            "options": json.dumps(options),
        }
        (self.folder / "host.yaml").write_text(YAML.format(**facts))
        command = [str(self._esphome), "compile", "host.yaml"]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]

    def __enter__(self) -> Board:
        program = self.folder / ".esphome/build/board/.pioenvs/board/program"
        with (self.folder / "log").open("a") as log:
            self._program = subprocess.Popen(
                program, cwd=self.folder, stdout=log, env={"HOME": str(self.folder)}
            )
        command = [str(self._esphome.with_name("python")), str(HERE / "client.py"), str(self.port)]
        self._client: Any = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.heard = []
        self._listener = threading.Thread(target=self._listen)
        self._listener.start()
        self.entities = self.wait_for("connected")
        return self

    def __exit__(self, *_: object) -> None:
        """As a power cut does."""
        for process in (self._client, self._program):
            process.kill()
            process.wait()
        self._listener.join()
        self._client.stdin.close()
        self._client.stdout.close()

    def _listen(self) -> None:
        for line in self._client.stdout:
            self.heard.append(json.loads(line))

    def show(self, picture: np.ndarray) -> None:
        """Grey or RGB."""
        small = cv2.resize(picture, self.size, interpolation=cv2.INTER_AREA)
        cv2.imwrite(
            str(self.folder / "next.jpg"),
            small[..., ::-1] if small.ndim == 3 else small,
            [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY],
        )
        (self.folder / "next.jpg").replace(self.folder / "frame.jpg")

    def play(self, clip: edgeshot.Clip) -> None:
        began = time.monotonic()
        for time_ms, frame in clip.timed_frames():
            time.sleep(max(began + time_ms / 1000 - time.monotonic(), 0))
            self.show(frame)

    def use(self, name: str, text: str | None = None) -> None:
        """Press a button, type in a box, or ask for the camera's picture."""
        print(json.dumps([name, text]), file=self._client.stdin, flush=True)

    def states_of(self, name: str) -> list[Any]:
        return [each["state"] for each in self.heard if each["name"] == name]

    def wait_for(self, name: str, *wanted: Any, seconds: float = 40) -> Any:
        """Returns its latest state, once that is any of those wanted; or once it has one."""
        deadline = time.monotonic() + seconds
        while not ((states := self.states_of(name)) and (not wanted or states[-1] in wanted)):
            assert time.monotonic() < deadline, (name, wanted, self.heard)
            time.sleep(0.02)
        return states[-1]

    def teach(self, label: str, clip: edgeshot.Clip) -> None:
        """A gesture, which begins as the recording does."""
        self.use("Label", label)
        self.use("Teach")
        self.wait_for("Status", "Recording")
        self.play(clip)
        self.wait_for("Status", f"Learnt {label.strip()}")

    def longest_loop_ms(self) -> int:
        return int((self.folder / "longest_loop_ms").read_text())
