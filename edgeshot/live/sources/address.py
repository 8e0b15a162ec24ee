"""Tells URLs, webcams and pipes apart by their names, and opens them."""

from __future__ import annotations

import os
import re
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from urllib.parse import quote

from av.container import InputContainer

from edgeshot.errors import InputError
from edgeshot.media.clip import check_size
from edgeshot.media.containers import open_container
from edgeshot.text import is_url, without_secrets

SCHEMES = ("rtsp", "rtsps", "http", "https")
PROTOCOLS = "rtsp,rtsps,rtp,udp,tcp,tls,http,https,crypto"
OPEN_SECONDS, READ_SECONDS = 8.0, 4.0  # timeouts
PROBE_MICROSECONDS = 300_000  # FFmpeg holds frames back while it probes, so this is kept short
MACOS_WEBCAM_FPS = 30  # FFmpeg would ask for 29.97, which many cameras refuse


def with_password(url: str, variable: str) -> str:
    """Return `url` with the password from an environment variable, if it names only a user."""
    password = os.environ.get(variable)
    if not password:
        return url
    return re.sub(r"^(\w+://[^:/@]+)@", lambda user: f"{user[1]}:{quote(password, safe='')}@", url)


def is_pipe(source: str) -> bool:
    """Return whether `source` is "-", for stdin, or a named pipe."""
    return source == "-" or (not is_url(source) and Path(source).is_fifo())


def is_webcam(source: str) -> bool:
    """Return whether `source` is a video device, or a number that is not a file's name."""
    numbered = source.isdecimal() and not Path(source).exists()
    return numbered or source.startswith(("/dev/video", "/dev/v4l/"))


def is_live(source: str) -> bool:
    """Return whether `source` is a URL, a pipe or a webcam, as opposed to a file."""
    return is_url(source) or is_pipe(source) or is_webcam(source)


class Address:
    """Where a live source is. Show only its `name`, since the source may hold a password."""

    def __init__(self, source: str, size: tuple[int, int] | None) -> None:
        self.name = "stdin" if source == "-" else without_secrets(source)
        self.is_pipe = is_pipe(source)  # a pipe that ends cannot be reopened
        self._source, self._size = source, check_size(size)
        if is_url(source) and source.split(":")[0].lower() not in SCHEMES:
            raise InputError(f"{self.name}: a stream's URL must start with {', '.join(SCHEMES)}")

    def open(self) -> AbstractContextManager[InputContainer]:
        """Connect to the source, and return its container."""
        options = {"analyzeduration": str(PROBE_MICROSECONDS), "fpsprobesize": "0"}
        if self._size:
            options["video_size"] = "{}x{}".format(*self._size)
        if self.is_pipe:
            # An unbuffered read returns what has arrived, and holds no lock when the program ends.
            path = sys.stdin.fileno() if self._source == "-" else self._source
            pipe = open(path, "rb", buffering=0, closefd=self._source != "-")  # noqa: SIM115
            return open_container(pipe, "rawvideo" if self._size else None, options)
        timeout = OPEN_SECONDS, READ_SECONDS
        if is_url(self._source):
            url = with_password(self._source, "EDGESHOT_SOURCE_PASSWORD")
            options |= {"rtsp_transport": "tcp", "protocol_whitelist": PROTOCOLS}
            return open_container(url, None, options, timeout=timeout)
        if sys.platform == "darwin":
            options["framerate"] = str(MACOS_WEBCAM_FPS)
            return open_container(self._source, "avfoundation", options)
        device = f"/dev/video{self._source}" if self._source.isdecimal() else self._source
        return open_container(device, "v4l2", options, timeout=timeout)
