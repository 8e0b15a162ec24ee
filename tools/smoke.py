"""What any installation must do. `tools/installs.sh` runs it, in a folder outside the checkout."""

from __future__ import annotations

from pathlib import Path

import cv2

from edgeshot.cli.app import main
from edgeshot.synthetic.figures import render
from edgeshot.synthetic.marks import draw

# In one process, since a read-only installation compiles its kernels at each start.
CALLS = """
demo
enroll a.edgeshot wave wave.mjpeg --fps 25
predict a.edgeshot wave.mjpeg --fps 25
export a.edgeshot --c library
enroll p.edgeshot tick tick.png
predict p.edgeshot tick.png
export p.edgeshot --onnx p.onnx
predict p.onnx tick.png
"""

if __name__ == "__main__":
    jpegs = (cv2.imencode(".jpg", frame)[1].tobytes() for frame in render("wave").frames)
    Path("wave.mjpeg").write_bytes(b"".join(jpegs))
    cv2.imwrite("tick.png", draw("tick"))
    for call in CALLS.strip().splitlines():
        try:
            main(call.split())
        except SystemExit as stop:
            if stop.code:
                raise
