"""The model file: its bytes, its migrations, and saving it safely. docs/format.md is its spec."""

from edgeshot.store.atomic import locked, write
from edgeshot.store.container import (
    CHECKSUM_BYTES,
    FORMAT_VERSION,
    HEAD,
    MAGIC,
    MAX_UNPACKED_BYTES,
    Contents,
    checksum_of,
    is_model,
    pack,
    read,
    unpack,
    version_of,
)
from edgeshot.store.migrations import migrate

__all__ = [
    "CHECKSUM_BYTES",
    "FORMAT_VERSION",
    "HEAD",
    "MAGIC",
    "MAX_UNPACKED_BYTES",
    "Contents",
    "checksum_of",
    "is_model",
    "locked",
    "migrate",
    "pack",
    "read",
    "unpack",
    "version_of",
    "write",
]
