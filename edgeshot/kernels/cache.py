"""The cache of compiled kernels. Every use of numba's private names is in this file.

numba's own cache does not notice an edit to a kernel that another one calls. It raises on an empty
file, as a power cut leaves, and runs a flipped byte as machine code. It reads only from a folder
that it can write to. And it loads the whole compiler first, which a kernel without numba's runtime
does not need.
"""

from __future__ import annotations

import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, compiler, cpu, serialize

CHECKSUM_BYTES = 32
# A file that cannot be used, or a private call that numba has since changed, is only a miss.
MISSES = (OSError, AttributeError, TypeError)


def cached_without_allocator(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """`numba.njit` with numba's runtime off, so that a kernel that allocates does not compile."""
    cpu.CPUTargetOptions._nrt  # noqa: B018  (raises now, not at the first call, if it is gone)
    dispatcher = numba.njit(function, _nrt=False, **options)
    dispatcher._cache = _Cache(function)
    return dispatcher


class _Cache(caching.NullCache):
    """One file for each compilation, under a checksum that also covers the package's source."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__name__}"
        self._folder = Path(function.__code__.co_filename).parent
        self._source_digest = _source_digest(_top_package(self._folder))

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(*MISSES):
            for path in self._paths(signature, context.codegen()):
                if payload := self._read(path):
                    return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(*MISSES):
            if compiled.library.has_dynamic_globals:  # it holds addresses of this process
                return
            payload = serialize.dumps(compiled._reduce())
            for path in self._paths(signature, compiled.codegen):
                with suppress(OSError):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(self._checksum(payload) + payload)
                    return

    def _read(self, path: Path) -> bytes | None:
        """The file's payload, unless it is missing, damaged or stale."""
        with suppress(OSError):
            content = path.read_bytes()
            checksum, payload = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
            if checksum == self._checksum(payload):
                return payload
        return None

    def _checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._source_digest + payload).digest()

    def _paths(self, signature: Any, codegen: Any) -> list[Path]:
        target = codegen.magic_tuple(), numba.config.BOUNDSCHECK, sys.version
        key = hashlib.sha256(repr((signature, target, self._folder)).encode()).hexdigest()
        return [folder / f"{self._name}.{key[:16]}.nbc" for folder in _cache_folders(self._folder)]


def _cache_folders(source_folder: Path) -> list[Path]:
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, "edgeshot")]
    folders = [source_folder / "__pycache__"]
    with suppress(RuntimeError):  # a service's user may have no home
        users = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        folders.append(Path(users, "numba", "edgeshot"))
    return folders


def _top_package(folder: Path) -> Path:
    while (folder.parent / "__init__.py").exists():
        folder = folder.parent
    return folder


@cache
def _source_digest(package: Path) -> bytes:
    """Of every module, since a kernel's code includes callees and constants from any of them."""
    digest = hashlib.sha256(numba.__version__.encode())
    for source in sorted(package.rglob("[!.]*.py")):
        digest.update(source.read_bytes())
    return digest.digest()
