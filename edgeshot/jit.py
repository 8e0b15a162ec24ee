"""`@kernel`: numba compilation without an allocator, behind a cache that cannot stop a start."""

from __future__ import annotations

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, serialize

Function = TypeVar("Function", bound=Callable[..., Any])
SEAL_BYTES = 32


def kernel(function: Function) -> Function:
    """Compile `function` on its first call.

    numba's runtime is switched off, so a kernel that tries to allocate does not compile.
    """
    dispatcher = numba.njit(function, _nrt=False, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # no folder is writable: compile at every start
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """A helper pasted into the kernels that call it. Unlike a kernel, it may return a view."""
    return cast(Function, numba.njit(function, inline="always"))


class _Cache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _SealedFiles(
            Path(self.cache_path) / self._impl.filename_base,
            _stamp(Path(function.__code__.co_filename).parent),
        )

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


class _SealedFiles:
    """One checksummed file for each compilation, in place of numba's index and data files.

    numba's own are unchecked: an empty one, as a power cut leaves, raises at every start, and a
    flipped byte is run as machine code. Here, both read as a miss.
    """

    def __init__(self, stem: Path, stamp: bytes) -> None:
        self._stem = stem
        self._stamp = stamp

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            content = self._path(key).read_bytes()
            if content[:SEAL_BYTES] == self._seal(content[SEAL_BYTES:]):
                return pickle.loads(content[SEAL_BYTES:])
        return None

    def save(self, key: Any, compiled: Any) -> None:
        payload = serialize.dumps(compiled)
        self._path(key).write_bytes(self._seal(payload) + payload)

    def _seal(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._stamp + payload).digest()

    def _path(self, key: Any) -> Path:
        return Path(f"{self._stem}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc")


@cache
def _stamp(folder: Path) -> bytes:
    """Covers a kernel's whole folder, since its code holds that of the kernels that it calls."""
    digest = hashlib.sha256(f"{numba.__version__} {sys.version}".encode())
    for source in sorted(folder.glob("*.py")):
        digest.update(source.read_bytes())
    return digest.digest()
