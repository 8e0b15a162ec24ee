"""What `edgeshot_save` writes on a chip, and `edgeshot_restore` reads. See docs/format.md."""

from __future__ import annotations

import copy
import struct
import zlib
from dataclasses import astuple

import numpy as np

from edgeshot.actions.core import Core
from edgeshot.actions.recipe import CAPACITIES, Recipe
from edgeshot.actions.recognizer import ActionRecognizer
from edgeshot.checks import require_model
from edgeshot.errors import InputError, ModelFileError

MAGIC = b"ESB1"
HEAD = struct.Struct("<4sIII")  # magic, the recipe's fingerprint, capacity, bytes before the CRC


def fingerprint(recipe: Recipe) -> int:
    return zlib.crc32(np.array(astuple(recipe), "<u4").tobytes())


def to_blob(model: ActionRecognizer) -> bytes:
    require_model(model, "actions", "make a blob")
    core, labels = model.snapshot("make a blob")
    body = b"".join(table.tobytes() for table in core.learnt)
    for label in (label.encode(errors="surrogatepass") for label in labels):
        body += struct.pack("<H", len(label)) + label
    body = HEAD.pack(MAGIC, fingerprint(core.recipe), core.capacity, HEAD.size + len(body)) + body
    return body + struct.pack("<I", zlib.crc32(body))


def from_blob(exported: ActionRecognizer, blob: bytes) -> ActionRecognizer:
    """A new model: `exported`'s recipe, budget and crop, with what the chip has learnt.

    Bytes after the blob's end, as in a dump of a whole flash sector, are ignored.
    """
    require_model(exported, "actions", "take a blob")
    if not isinstance(blob, bytes | bytearray):
        raise InputError(f"a blob is bytes, not this {type(blob).__name__}")
    recipe = exported.snapshot("take a blob")[0].recipe
    magic, made_for, capacity, size = HEAD.unpack_from(blob.ljust(HEAD.size, b"\0"))
    if magic != MAGIC or blob[size : size + 4] != struct.pack("<I", zlib.crc32(blob[:size])):
        raise ModelFileError("not a blob from edgeshot_save, or a damaged one")
    if made_for != fingerprint(recipe) or capacity not in CAPACITIES:
        raise ModelFileError("the blob comes from the export of another model")
    core, offset, labels = Core(recipe, capacity, exported.seed), HEAD.size, []
    try:
        for table in (table.ravel().view(np.uint8) for table in core.learnt):
            table[:] = np.frombuffer(blob, np.uint8, len(table), offset)
            offset += len(table)
        while offset < size:
            (length,) = struct.unpack_from("<H", blob, offset)
            labels.append(_decoded(blob[offset + 2 : offset + 2 + length]))
            offset += 2 + length
        model = copy.deepcopy(exported)
        model.take_over(core, labels)
    except (ValueError, struct.error, InputError) as error:
        raise ModelFileError(f"the blob is damaged ({error})") from None
    return model


def _decoded(label: bytes) -> str:
    try:
        return label.decode(errors="surrogatepass")
    except UnicodeDecodeError:  # firmware need not be in UTF-8
        return label.decode(errors="backslashreplace")
