"""Tells URLs, webcams, pipes and folders apart by their names, and says how one is to be read."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from urllib.parse import quote

from edgeshot.common.checks import as_path
from edgeshot.common.text import is_url, without_secrets
from edgeshot.errors import InputError
from edgeshot.media.clip import check_fps, check_size

SCHEMES = ("rtsp", "rtsps", "http", "https")
SHORTEST_EVERY, USUAL_EVERY, LONGEST_EVERY = 0.1, 1.0, 86_400  # seconds between two snapshots


def with_password(url: str, variable: str) -> str:
    """Return `url` with the password from an environment variable, if it names only a user."""
    password = os.environ.get(variable)
    if not password:
        return url
    return re.sub(r"^(\w+://[^:/@]+)@", lambda user: f"{user[1]}:{quote(password, safe='')}@", url)


def is_pipe(source: str) -> bool:
    """Return whether `source` is "-", for stdin, or a named pipe."""
    return source == "-" or (not is_url(source) and as_path(source).is_fifo())


def is_folder(source: str) -> bool:
    return source != "-" and not is_url(source) and Path(source).is_dir()


def is_webcam(source: str) -> bool:
    """Return whether `source` is a video device, or a number that is not a file's name."""
    numbered = source.isdecimal() and not Path(source).exists()
    return numbered or source.startswith(("/dev/video", "/dev/v4l/", "video="))


def is_live(source: str) -> bool:
    """Return whether `source` is a URL, a pipe or a webcam, as opposed to a file or a folder."""
    return is_url(source) or is_pipe(source) or is_webcam(source)


@dataclass(frozen=True)
class Address:
    """Where a source is, and how to read it. Show only its `name`: it may hold a password."""

    location: str = field(repr=False)
    fps: float | None = None
    size: tuple[int, int] | None = None
    every: float | None = None  # seconds between two snapshots
    ca_file: str | os.PathLike[str] | None = None  # the certificate that TLS trusts
    password_variable: str = "EDGESHOT_SOURCE_PASSWORD"
    outlasts_writer: bool = False  # whether a named pipe that ends is opened again

    def __post_init__(self) -> None:
        if is_url(trimmed := self.location.strip()):
            object.__setattr__(self, "location", trimmed)
        check_size(self.size)
        if self.fps is not None:
            check_fps(self.fps)
        every = USUAL_EVERY if self.every is None else self.every
        if not isinstance(every, Real) or not SHORTEST_EVERY <= float(every) <= LONGEST_EVERY:
            raise InputError(
                f"snapshots are from {SHORTEST_EVERY} to {LONGEST_EVERY:,} s apart, not {every!r}"
            )
        if not self.scheme:
            as_path(self.location)  # which refuses a mistyped URL, and does not show it
        if self.ca_file is not None:
            as_path(self.ca_file)
        if self.scheme not in (None, *SCHEMES):
            raise InputError(f"{self.name}: a stream's URL must start with {', '.join(SCHEMES)}")
        if self.ca_file is not None and self.scheme not in ("https", "rtsps"):
            raise InputError(f"{self.name}: a certificate is only for https:// or rtsps://")

    @property
    def name(self) -> str:
        if self.scheme:
            return without_secrets(self.location)
        return "stdin" if self.location == "-" else self.location

    @property
    def scheme(self) -> str | None:
        return self.location.split(":")[0].lower() if is_url(self.location) else None

    @property
    def url(self) -> str:
        """With its password."""
        return with_password(self.location, self.password_variable)

    @property
    def can_reopen(self) -> bool:
        return not is_pipe(self.location) or (self.outlasts_writer and self.location != "-")
