"""The files of compiled kernels.

numba's own cache does not notice an edit to a kernel that another one calls. It raises on an empty
file, as a power cut leaves, and runs a flipped byte as machine code. And it reads only from a
folder that it can write to.
"""

from __future__ import annotations

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path
from types import FunctionType

import numba

from edgeshot.kernels.fingerprints import fingerprint

CHECKSUM_BYTES = 32


class Cache:
    """One file for each `variant` of a function, under a checksum that covers its fingerprint."""

    def __init__(self, function: FunctionType, settings: bytes) -> None:
        self._function, self._settings = function, settings + numba.__version__.encode()

    def read(self, variant: object) -> bytes | None:
        """None if it is missing, damaged or stale."""
        for path in self._paths(variant):
            with suppress(OSError):
                content = path.read_bytes()
                checksum, payload = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
                if checksum == self._checksum(payload):
                    return payload
        return None

    def write(self, variant: object, payload: bytes) -> bool:
        """Returns whether any folder took it."""
        for path in self._paths(variant):
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(self._checksum(payload) + payload)
                return True
        return False

    def _checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._settings + fingerprint(self._function) + payload).digest()

    def _paths(self, variant: object) -> list[Path]:
        function = self._function
        home = Path(function.__code__.co_filename).parent
        key = repr((variant, numba.config.BOUNDSCHECK, sys.version, home)).encode()
        name = f"{function.__module__}.{function.__name__}.{hashlib.sha256(key).hexdigest()[:16]}"
        return [folder / f"{name}.nbc" for folder in _folders(home)]


def _folders(source_folder: Path) -> list[Path]:
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, "edgeshot")]
    folders = [source_folder / "__pycache__"]
    with suppress(RuntimeError):  # a service's user may have no home
        users = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        folders.append(Path(users, "numba", "edgeshot"))
    return folders
