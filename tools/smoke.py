"""What any installation must do. `tools/installs.sh` runs this file outside the checkout.

It refuses network calls, and writes outside its own folder as a read-only system would.
"""

from __future__ import annotations

import os
import sys
import tempfile
from typing import Any

WRITING = os.O_WRONLY | os.O_RDWR


def confine(folder: str) -> None:
    """File modes do not bind root, so Python's audit events stand in for them."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
            print(f"a network call: {arguments}", file=sys.stderr, flush=True)
            os._exit(3)
        writes = event == "os.mkdir" or (event == "open" and arguments[2] & WRITING)
        if writes and not isinstance(arguments[0], int):
            path = os.path.realpath(os.fsdecode(arguments[0]))
            if not path.startswith((folder, "/dev/")):
                raise PermissionError(30, "Read-only file system", path)

    sys.addaudithook(hook)


def main() -> None:
    import cv2

    from edgeshot.cli import app
    from edgeshot.media.figures import render
    from edgeshot.media.marks import draw

    def run(call: str) -> None:
        try:
            app.main(call.split())
        except SystemExit as stop:
            if stop.code:
                raise

    with open("wave.mjpeg", "wb") as file:  # noqa: PTH123
        file.writelines(cv2.imencode(".jpg", frame)[1].tobytes() for frame in render("wave").frames)
    cv2.imwrite("tick.png", draw("tick"))
    run("demo")
    run("enroll a.edgeshot wave wave.mjpeg --fps 25")
    run("predict a.edgeshot wave.mjpeg --fps 25")
    run("export a.edgeshot --c library")
    run("enroll p.edgeshot tick tick.png")
    run("export p.edgeshot --onnx p.onnx")
    run("predict p.onnx tick.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.chdir(name)
        confine(os.path.realpath(name))
        main()
