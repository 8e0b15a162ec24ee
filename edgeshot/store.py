"""The model file: JSON and arrays in, JSON and arrays out. docs/format.md is its spec."""

from __future__ import annotations

import hashlib
import io
import json
import logging
import os
import stat
import struct
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from math import prod
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from filelock import FileLock, Timeout

from edgeshot.errors import ModelFileError

log = logging.getLogger("edgeshot")
MAGIC = b"EDGESHOT"
FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 1 << 30
HEAD = struct.Struct("<8sIQ")  # magic, format version, unpacked bytes
SEAL_BYTES = 32
DTYPES = {"|u1", "|i1", "<u2", "<i2", "<u4", "<i4", "<f2", "<f4"}
PATIENCE_SECONDS = 2  # after which a writer says what it is waiting for


class Contents(NamedTuple):
    facts: dict[str, Any]
    arrays: Mapping[str, np.ndarray]


def pack(contents: Contents) -> bytes:
    index = [[name, array.dtype.str, array.shape] for name, array in contents.arrays.items()]
    tree = {"facts": contents.facts, "arrays": index}
    header = json.dumps(tree, default=lambda number: number.item()).encode() + b"\n"  # numpy's
    unpacked = len(header) + sum(array.nbytes for array in contents.arrays.values())
    if unpacked > MAX_UNPACKED_BYTES:
        raise ModelFileError(_too_large(unpacked))
    file, deflater = io.BytesIO(), zlib.compressobj(1)
    file.write(HEAD.pack(MAGIC, FORMAT_VERSION, unpacked) + deflater.compress(header))
    for array in contents.arrays.values():
        file.write(deflater.compress(array.ravel().data))
    file.write(deflater.flush())
    file.write(hashlib.sha256(file.getbuffer()).digest())
    return file.getvalue()


def unpack(packed: bytes) -> Contents:
    """Of what `read` gave. Raises ValueError, or the like, if it is sealed but malformed."""
    size = HEAD.unpack_from(packed)[2]
    body = zlib.decompressobj().decompress(memoryview(packed)[HEAD.size : -SEAL_BYTES], size + 1)
    offset = body.index(b"\n") + 1
    header = json.loads(body[:offset], parse_constant=int)  # which refuses NaN and Infinity
    arrays = {}
    for name, dtype, shape in header["arrays"]:
        if dtype not in DTYPES or min(shape, default=0) < 0:
            raise ValueError(f"an array of {dtype} {shape}")
        arrays[name] = np.frombuffer(body, dtype, prod(shape), offset).reshape(shape)
        offset += arrays[name].nbytes
    if not offset == len(body) == size:
        raise ValueError("the wrong length")
    return Contents(header["facts"], arrays)


def seal_of(packed: bytes) -> bytes:
    """The checksum, which tells one state of a model from another."""
    return packed[-SEAL_BYTES:]


def read(path: Path) -> bytes:
    """The bytes of a model file that is whole, and that this version understands."""
    with _reporting(path, "read"), path.open("rb") as file:
        head = file.peek(HEAD.size)[: HEAD.size]
        if len(head) < HEAD.size or not head.startswith(MAGIC):
            hint = "" if path.suffix == ".edgeshot" else "; a command takes the model first"
            raise ModelFileError(f"{path}: not an edgeshot model, or a damaged one{hint}")
        _, version, unpacked = HEAD.unpack(head)
        if version > FORMAT_VERSION:
            raise ModelFileError(
                f"{path}: format version {version} is newer than this edgeshot reads"
                f" ({FORMAT_VERSION}); upgrade edgeshot"
            )
        size = max(unpacked, os.fstat(file.fileno()).st_size)
        if size > MAX_UNPACKED_BYTES:
            raise ModelFileError(f"{path}: damaged, or {_too_large(size)}")
        packed = file.read()
    if hashlib.sha256(memoryview(packed)[:-SEAL_BYTES]).digest() != seal_of(packed):
        raise ModelFileError(f"{path}: the model is damaged (its checksum does not match)")
    return packed


def is_model(path: Path) -> bool:
    with _reporting(path, "read"), path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait to be the only writer of `path`. The lock dies with its process, and can nest."""
    with _reporting(path, "write"):
        real = path.resolve()
        if not real.parent.is_dir() or real.is_dir():
            raise ModelFileError(f"{path}: cannot write: not a file in a folder that exists")
        # Open to all, or one run under sudo would shut the model's owner out.
        lock = FileLock(real.with_name(f".{real.name}.lock"), mode=0o666, is_singleton=True)
        try:
            lock.acquire(timeout=PATIENCE_SECONDS)
        except Timeout:
            log.info("%s: waiting for another writer to finish", path)
            lock.acquire()
    try:
        yield
    finally:
        with suppress(OSError):  # the work is done, and the lock dies with the process
            lock.release()


def write(path: Path, content: bytes) -> None:
    """Replace `path` so that a power cut leaves it old or new. If this raises, it is the old one.

    Writers of one path share a draft, so they must take turns.
    """
    real = path.resolve()
    draft = real.with_name(f".{real.name}.new")
    with _reporting(path, "write"):
        old = real.stat() if real.exists() else None
        if old and not os.access(real, os.W_OK):
            raise ModelFileError(f"{path}: cannot write: the file is read-only")
        try:
            draft.unlink(missing_ok=True)
            with _created_like(old, draft) as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(real)
        except BaseException:
            with suppress(OSError):
                draft.unlink()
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
def _reporting(path: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ModelFileError(f"{path}: cannot {verb}: {error.strerror or error}") from None


def _too_large(size: int) -> str:
    return f"a model of {size >> 20:,} MiB is over the limit of {MAX_UNPACKED_BYTES >> 20:,} MiB"
