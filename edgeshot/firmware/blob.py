"""What `edgeshot_save` writes on a chip, and `edgeshot_restore` reads. See docs/format.md."""

from __future__ import annotations

import struct
import zlib
from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from edgeshot.actions.arena import arena_dtype
from edgeshot.actions.core import Core
from edgeshot.actions.recognizer import ActionRecognizer
from edgeshot.actions.saved import Snapshot
from edgeshot.checks import CAPACITIES, require_model
from edgeshot.errors import InputError, ModelFileError
from edgeshot.firmware.importing import Taught, combined
from edgeshot.layout import dtype_of, field, plain_arrays, tables_in
from edgeshot.media.crop import WHOLE
from edgeshot.sparse.state import Learnt
from edgeshot.store import migrations

BLOB_MAGIC = int.from_bytes(b"ESB2", "little")
ESB1_MAGIC = int.from_bytes(b"ESB1", "little")
MAX_ANCESTORS = 256  # a blob made here suits firmware that was exported up to so many changes ago
MAX_LABEL_RECORD = 1024  # bytes: a length, and 255 characters of UTF-8
LABEL_LENGTH, CHECKSUM = struct.Struct("<H"), struct.Struct("<I")


class BlobHead(NamedTuple):
    """The start of a blob. ESB1 had only the first four fields."""

    magic: int = field("<u4", doc="BLOB_MAGIC.")
    model_id: int = field("<u4", doc="The CRC-32 of the model's recipe, seed and crop.")
    capacity: int = field("<u4", doc="The examples that its tables have room for.")
    size: int = field("<u4", doc="The bytes before its checksum.")
    sequence: int = field("<u4", doc="It rises with each change, so the higher is the newer.")
    ancestors: int = field("<u4", doc="How many checksums of earlier states come after the head.")


HEAD = dtype_of(BlobHead)
ESB1_HEAD_BYTES = 16


def head_of(blob: bytes) -> BlobHead:
    return BlobHead(*np.frombuffer(blob[: HEAD.itemsize].ljust(HEAD.itemsize), HEAD).item())


def model_id_of(model: Snapshot) -> int:
    """It covers all that decides what an example's histogram means."""
    crop = (model.crop or WHOLE).in_millionths()
    return _crc_of_words(*astuple(model.core.recipe), model.core.seed, *crop)


def to_blob(model: ActionRecognizer) -> bytes:
    """Bytes for `edgeshot_restore`, on a chip that has this model or an earlier state of it."""
    require_model(model, "actions", "make a blob")
    snapshot = model.snapshot("make a blob")
    core, states = snapshot.core, snapshot.states[-MAX_ANCESTORS:]
    learnt = b"".join(table.tobytes() for table in core.learnt)
    body = np.array([state.checksum for state in states], "<u4").tobytes()
    body += learnt.ljust(arena_dtype(core.recipe, core.capacity)["learnt"].itemsize, b"\0")
    for label in (label.encode(errors="surrogatepass") for label in snapshot.labels):
        body += LABEL_LENGTH.pack(len(label)) + label
    size, sequence = HEAD.itemsize + len(body), states[-1].sequence
    head = BlobHead(BLOB_MAGIC, model_id_of(snapshot), core.capacity, size, sequence, len(states))
    body = np.array(tuple(head), HEAD).tobytes() + body
    return body + CHECKSUM.pack(zlib.crc32(body))


def from_blob(exported: ActionRecognizer, blob: bytes) -> ActionRecognizer:
    """A new model: what the chip has learnt, and the examples that `exported` has gained since.

    Bytes after the blob's end, as in a dump of a whole flash sector, are ignored.
    """
    require_model(exported, "actions", "take a blob")
    if not isinstance(blob, bytes | bytearray):
        raise InputError(f"a blob is bytes, not this {type(blob).__name__}")
    model, head = exported.snapshot("take a blob"), head_of(blob)
    body, checksum = bytes(blob[: head.size]), blob[head.size : head.size + CHECKSUM.size]
    if head.magic not in READERS or checksum != CHECKSUM.pack(zlib.crc32(body)):
        raise ModelFileError("not a blob from edgeshot_save, or a damaged one")
    try:
        if head.capacity not in CAPACITIES:
            raise ValueError("its capacity is out of range")
        taught = READERS[head.magic](model, head, body)
        if not taught.core.is_sound(len(taught.labels)):
            raise ValueError("its tables and labels disagree")
    except (ValueError, struct.error) as error:
        raise ModelFileError(f"the blob is damaged ({error})") from None
    return ActionRecognizer.from_snapshot(combined(model, taught))


def _read(model: Snapshot, head: BlobHead, body: bytes) -> Taught:
    _require_same(head.model_id, model_id_of(model))
    ancestors = np.frombuffer(body, "<u4", head.ancestors, HEAD.itemsize)
    start = HEAD.itemsize + ancestors.nbytes
    core = Core(model.core.recipe, head.capacity, model.core.seed)
    learnt = np.frombuffer(body, arena_dtype(core.recipe, core.capacity)["learnt"], 1, start)
    core.fill(plain_arrays(tables_in(Learnt, learnt[0, ...])))
    labels = _labels_in(body[start + learnt.nbytes :])
    return Taught(core, labels, set(ancestors.tolist()), head.sequence)


def _read_esb1(model: Snapshot, head: BlobHead, body: bytes) -> Taught:
    """It names only its recipe, so it is taken to follow from the model's first known state."""
    recipe = model.core.recipe
    choices = migrations.v1_choices(vars(recipe))
    _require_same(head.model_id, _crc_of_words(*choices.values()))
    layout = migrations.v1_tables(recipe.name, choices, head.capacity)
    tables = np.frombuffer(body, layout, 1, ESB1_HEAD_BYTES)[0]
    core = Core(recipe, head.capacity, model.core.seed)
    core.fill(migrations.v1_typed_arrays({name: tables[name] for name in layout.names or ()}))
    labels = _labels_in(body[ESB1_HEAD_BYTES + layout.itemsize :])
    return Taught(core, labels, {model.states[0].checksum}, sequence=0)


READERS = {BLOB_MAGIC: _read, ESB1_MAGIC: _read_esb1}


def _require_same(found_id: int, wanted_id: int) -> None:
    if found_id != wanted_id:
        raise ModelFileError(
            "the blob comes from another model, with another recipe, budget, crop or seed;"
            " name the model that was exported to the chip, with the crop that it had then"
        )


def _crc_of_words(*words: int) -> int:
    return zlib.crc32(np.array(words, "<u4").tobytes())


def _labels_in(records: bytes) -> list[str]:
    labels, offset = [], 0
    while offset < len(records):
        (length,) = LABEL_LENGTH.unpack_from(records, offset)
        offset += LABEL_LENGTH.size + length
        labels.append(_decoded(records[offset - length : offset]))
    if offset != len(records):
        raise ValueError("its last label is cut short")
    return labels


def _decoded(label: bytes) -> str:
    try:
        return label.decode(errors="surrogatepass")
    except UnicodeDecodeError:  # firmware need not be in UTF-8
        return label.decode(errors="backslashreplace")
