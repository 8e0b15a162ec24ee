"""The memory and the processor time of `edgeshot run`, for one camera and for eight."""

from __future__ import annotations

import http.server
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import psutil

from benchmarks.data import folder
from benchmarks.harness import print_table
from benchmarks.trials import read
from benchmarks.weizmann import split, taught
from edgeshot.live.sources.recording import as_jpeg

SIZE, FPS, JPEG_QUALITY, FRAMES = (640, 480), 15, 80, 300
SETTLING_SECONDS, SECONDS = 8, 20


def mjpeg_camera() -> str:
    """The URL of a scene in which people walk all the time."""
    frames = read(folder("ordinary") / "campus.mp4").frames[:FRAMES]
    jpegs = [as_jpeg(np.dstack([cv2.resize(f, SIZE)] * 3), SIZE[0], JPEG_QUALITY) for f in frames]

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            began = time.monotonic()
            with suppress(OSError):
                self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace\r\n")
                for index in count():
                    self.wfile.write(b"\r\n--frame\r\n\r\n" + jpegs[index % len(jpegs)])
                    time.sleep(max(began + index / FPS - time.monotonic(), 0))

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def measured(cameras: int, url: str, place: Path) -> list[object]:
    tables = (f"[cameras.c{n}]\nmodel = 'model'\nsource = '{url}'\n" for n in range(cameras))
    (place / "cameras.toml").write_text("".join(tables))
    command = [sys.executable, "-m", "edgeshot", "run", str(place / "cameras.toml")]
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        time.sleep(SETTLING_SECONDS)
        load, memory = process.cpu_percent(SECONDS), process.memory_info().rss
        process.terminate()
    return [cameras, f"{memory / 2**20:.0f}", f"{load:.0f}"]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        model, url = taught(split(0, 1)[0]), mjpeg_camera()
        model.save(Path(name, "model"))
        model.watcher()  # which compiles its kernels
        rows = (measured(cameras, url, Path(name)) for cameras in (1, 8))
        print_table(["Cameras", "Resident MiB", "% of one core"], rows)


if __name__ == "__main__":
    main()
