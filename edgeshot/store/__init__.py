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
)

__all__ = [
    "FORMAT_VERSION",
    "HEAD",
    "MAGIC",
    "MAX_UNPACKED_BYTES",
    "CHECKSUM_BYTES",
    "Contents",
    "is_model",
    "locked",
    "pack",
    "read",
    "checksum_of",
    "unpack",
    "write",
]
