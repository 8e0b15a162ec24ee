"""`@kernel`: numba compilation without an allocator, behind a cache that cannot stop a start."""

from __future__ import annotations

import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, compiler, serialize

Function = TypeVar("Function", bound=Callable[..., Any])
SEAL_BYTES = 32


def kernel(function: Function) -> Function:
    """Compile `function` on its first call.

    numba's runtime is switched off, so a kernel that tries to allocate does not compile.
    """
    dispatcher = numba.njit(function, _nrt=False, nogil=True, error_model="numpy")
    dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """A helper pasted into the kernels that call it. Unlike a kernel, it may return a view."""
    return cast(Function, numba.njit(function, inline="always"))


class _Cache(caching.NullCache):
    """One checksummed file for each compilation. A damaged or missing one is only a miss.

    numba's own cache raises on an empty file, as a power cut leaves, and runs a flipped byte as
    machine code. It reads only from a folder that it can write to. And it loads the whole
    compiler first, which a kernel without numba's runtime does not need.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__name__}"
        self._package = Path(function.__code__.co_filename).parent
        self._stamp = _stamp(self._package)

    def load_overload(self, signature: Any, context: Any) -> Any:
        for path in self._paths(signature, context.codegen()):
            with suppress(OSError):
                content = path.read_bytes()
                seal, payload = content[:SEAL_BYTES], content[SEAL_BYTES:]
                if seal == self._seal(payload):
                    return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # it holds addresses of this process
            return
        payload = serialize.dumps(compiled._reduce())
        for path in self._paths(signature, compiled.codegen):
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(self._seal(payload) + payload)
                return

    def _seal(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._stamp + payload).digest()

    def _paths(self, signature: Any, codegen: Any) -> list[Path]:
        key = repr((signature, codegen.magic_tuple(), sys.version, self._package))
        name = f"{self._name}.{hashlib.sha256(key.encode()).hexdigest()[:16]}.nbc"
        return [folder / name for folder in _folders(self._package)]


def _folders(package: Path) -> list[Path]:
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, "edgeshot")]
    folders = [package / "__pycache__"]
    with suppress(RuntimeError):  # a service's user may have no home
        users = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        folders.append(Path(users, "numba", "edgeshot"))
    return folders


@cache
def _stamp(package: Path) -> bytes:
    """Covers a kernel's whole folder, since its code holds that of the kernels that it calls."""
    digest = hashlib.sha256(numba.__version__.encode())
    for source in sorted(package.glob("*.py")):
        digest.update(source.read_bytes())
    return digest.digest()
