"""The model file: its bytes, its migrations, and saving it safely. docs/format.md is its spec."""

from edgeshot.store.atomic import locked, write
from edgeshot.store.container import (
    FORMAT_VERSION,
    HEAD,
    MAGIC,
    MAX_UNPACKED_BYTES,
    SEAL_BYTES,
    Contents,
    is_model,
    pack,
    read,
    seal_of,
    unpack,
)

__all__ = [
    "FORMAT_VERSION",
    "HEAD",
    "MAGIC",
    "MAX_UNPACKED_BYTES",
    "SEAL_BYTES",
    "Contents",
    "is_model",
    "locked",
    "pack",
    "read",
    "seal_of",
    "unpack",
    "write",
]
