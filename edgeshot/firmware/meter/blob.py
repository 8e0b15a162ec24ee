"""The blob of a meter. Its trailer is the photos that the chip was taught."""

from __future__ import annotations

from copy import deepcopy

import numpy as np

from edgeshot.firmware import blob
from edgeshot.firmware.blob import BlobHead, Contents
from edgeshot.firmware.meter.program import model_id_of, plan_of
from edgeshot.firmware.program import ExportOptions
from edgeshot.kernels.layout import dtype_of
from edgeshot.meters import chip
from edgeshot.meters.reader import MeterReader

Photos = dict[str, list[np.ndarray]]  # by their reading, the cells of each


def to_blob(model: MeterReader, options: ExportOptions) -> bytes:
    """It has no photo and no last reading, and so clears a chip. Only an export moves a network."""
    snapshot = model.snapshot()
    contents = Contents(np.zeros((), dtype_of(chip.Learnt)), [], b"")
    capacity = plan_of(snapshot, options).capacity
    return blob.pack(model_id_of(snapshot), capacity, snapshot.states, contents)


def read(exported: MeterReader, head: BlobHead, body: bytes) -> Photos:
    """Raises ValueError, or the like, unless it is sound."""
    model = exported.snapshot()
    blob.require_same(head.model_id, model_id_of(model))
    blob.parting_of(model.states, head, body)
    contents = blob.unpack(body, blob.start_of(head), dtype_of(chip.Learnt))
    photos: Photos = {}
    record = dtype_of(chip.Record, chip.Plan(model.face).sizes())
    for photo in np.frombuffer(contents.trailer, record):
        reading = model.scale.label_of(b"".join(photo["reading"]).decode())
        photos.setdefault(reading, []).append(photo["cells"])
    return photos


def imported(exported: MeterReader, photos: Photos) -> MeterReader:
    model = deepcopy(exported)
    model.import_from_chip(photos)
    return model
