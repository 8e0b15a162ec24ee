"""Changing a file so that no crash, power cut or second writer can lose what it held."""

from __future__ import annotations

import logging
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from edgeshot.errors import ModelFileError

log = logging.getLogger("edgeshot")
QUIET_WAIT_SECONDS = 2  # after this long, a writer says what it is waiting for


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait to be the only writer of `path`. The lock dies with its process, and can nest."""
    with reporting(path, "write"):
        real = path.resolve()
        if not real.parent.is_dir() or real.is_dir():
            raise ModelFileError(f"{path}: cannot write: not a file in a folder that exists")
        # Anyone may write the lock file, or one made under sudo would lock the model's owner out.
        lock = FileLock(real.with_name(f".{real.name}.lock"), mode=0o666, is_singleton=True)
        try:
            lock.acquire(timeout=QUIET_WAIT_SECONDS)
        except Timeout:
            log.info("%s: waiting for another writer to finish", path)
            lock.acquire()
    try:
        yield
    finally:
        with suppress(OSError):  # the work is done, and the lock dies with the process
            lock.release()


def signature_of(path: Path) -> tuple[int, ...] | None:
    """A value that changes whenever the file does, or None without a file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def write(path: Path, content: bytes) -> None:
    """Replace `path` so that a power cut leaves it old or new. If this raises, it is the old one.

    Writers of one path share a temporary file, so they must take turns.
    """
    real = path.resolve()
    temporary = real.with_name(f".{real.name}.new")
    with reporting(path, "write"):
        old = real.stat() if real.exists() else None
        if old and not os.access(real, os.W_OK):
            raise ModelFileError(f"{path}: cannot write: the file is read-only")
        try:
            temporary.unlink(missing_ok=True)
            with _created_like(old, temporary) as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(real)
        except BaseException:
            with suppress(OSError):
                temporary.unlink()
            raise
    with suppress(OSError):  # the rename should reach the disk, but not every system syncs folders
        folder = os.open(real.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextmanager
def _created_like(old: os.stat_result | None, path: Path) -> Iterator[BinaryIO]:
    """A new file with the owner and mode of the one that it will replace, where that is allowed."""
    mode = stat.S_IMODE(old.st_mode) if old else 0o666
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        if old and os.name == "posix":
            with suppress(OSError):  # FAT, as on a card or a stick, has neither
                os.fchmod(file.fileno(), mode)
                os.fchown(file.fileno(), -1, old.st_gid)
                os.fchown(file.fileno(), old.st_uid, -1)  # only root may
        yield file


@contextmanager
def reporting(path: Path, verb: str) -> Iterator[None]:
    """Turn an OSError into a `ModelFileError` that names the file."""
    try:
        yield
    except OSError as error:
        raise ModelFileError(f"{path}: cannot {verb}: {error.strerror or error}") from None
