"""The model file: its bytes, its migrations, and saving it safely. docs/format.md is its spec."""

from edgeshot.store.atomic import locked, signature_of, write
from edgeshot.store.container import (
    CHECKSUM_BYTES,
    FORMAT_VERSION,
    HEAD,
    MAGIC,
    MAX_UNPACKED_BYTES,
    NOTES,
    Contents,
    checksum_of,
    is_model,
    pack,
    read,
    unpack,
    version_in,
)
from edgeshot.store.migrations import MALFORMED, contents_of

__all__ = [
    "CHECKSUM_BYTES",
    "FORMAT_VERSION",
    "HEAD",
    "MAGIC",
    "MALFORMED",
    "MAX_UNPACKED_BYTES",
    "NOTES",
    "Contents",
    "checksum_of",
    "contents_of",
    "is_model",
    "locked",
    "pack",
    "read",
    "signature_of",
    "unpack",
    "version_in",
    "write",
]
