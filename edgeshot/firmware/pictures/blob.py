"""The blob of a model of pictures. Its trailer is the records that are not in the chip's flash."""

from __future__ import annotations

from copy import deepcopy
from importlib import import_module
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from edgeshot.common.checks import label_key
from edgeshot.errors import BudgetError, ModelFileError
from edgeshot.firmware import blob
from edgeshot.firmware.blob import BlobHead, Contents
from edgeshot.firmware.pictures import records
from edgeshot.firmware.pictures.program import as_exported, model_id_of, plan_of
from edgeshot.firmware.program import ExportOptions
from edgeshot.images.chip import costs, layout
from edgeshot.images.job import WHOLE
from edgeshot.images.recognizer import ImageRecognizer
from edgeshot.images.saved import Snapshot
from edgeshot.images.scene.planes import FRAME_SIDE
from edgeshot.kernels.layout import dtype_of
from edgeshot.media.picture import WorkingPicture, stretched
from edgeshot.model.lineage import State

MAX_ENTRIES = 1 << 16


class Taught(NamedTuple):
    """What a chip has changed."""

    classes: dict[str, list[np.ndarray]]  # each one's new pictures, by the model's label for it
    background: list[np.ndarray]
    ground: np.ndarray | None
    kept: set[str]  # the labels of the exported classes that it has not forgotten
    parted: State  # the model's last state that the chip had


def _of_cells() -> Any:
    """The other jobs' blobs, whose module loads numba."""
    return import_module("edgeshot.firmware.pictures.cells.blob")


def to_blob(model: ImageRecognizer, options: ExportOptions) -> bytes:
    """It holds every class, so it needs nothing of the export in the chip's flash."""
    if model.looks_for != WHOLE:
        return _of_cells().to_blob(model, options)
    snapshot = as_exported(model, options)
    plan, all_records = plan_of(snapshot, options), records.records_of(snapshot)
    rows, trailer = plan.sizes()["CAPACITY"], b"".join(each.data for each in all_records)
    if (needed := ceil(len(trailer) / costs.TAUGHT_BYTES)) > plan.capacity:
        raise BudgetError(
            f"this model's blob needs an export with a capacity of {needed}, not {plan.capacity}"
        )
    learnt = records.learnt_of(snapshot, all_records, rows, in_flash=False)
    contents = Contents(learnt, snapshot.labels, trailer)
    return blob.pack(model_id_of(snapshot), rows, snapshot.states, contents)


def read(exported: ImageRecognizer, head: BlobHead, body: bytes) -> Taught:
    """Raises ValueError, or the like, unless it is sound."""
    if exported.looks_for != WHOLE:
        return _of_cells().read(exported, head, body)
    model = exported.snapshot()
    blob.require_same(head.model_id, model_id_of(model))
    parted = blob.parting_of(model.states, head, body)
    learnt_dtype = dtype_of(layout.Learnt, {"CAPACITY": min(head.capacity, MAX_ENTRIES)})
    learnt, labels, trailer = blob.unpack(body, blob.start_of(head), learnt_dtype)
    entries = learnt["entries"][: learnt["header"]["entries"]]
    if set(entries["class_id"][entries["kind"] == layout.CLASS_ENTRY]) != set(range(len(labels))):
        raise ValueError("its entries and labels disagree")

    labels = _as_the_model_has(blob.usable(labels), entries, model)
    is_exported = (entries["kind"] == layout.CLASS_ENTRY) & (entries["is_taught"] == 0)
    kept = {label_key(labels[each]) for each in entries["class_id"][is_exported]}
    taught, offset = Taught({label: [] for label in labels}, [], None, kept, parted), 0
    for entry in entries[entries["flash_offset"] == layout.IN_BLOB]:
        data = trailer[offset : (offset := offset + records.size_of(entry))]
        if not entry["is_taught"]:
            continue
        if entry["kind"] == layout.GROUND_ENTRY:
            ground = stretched(records.picture_in(data, layout.SceneFrame), FRAME_SIDE)
            taught = taught._replace(ground=ground)
        else:
            is_class = entry["kind"] == layout.CLASS_ENTRY
            pictures = taught.classes[labels[entry["class_id"]]] if is_class else taught.background
            pictures.append(stretched(records.picture_in(data, layout.Thumbnail), exported.side))
    if offset != len(trailer):
        raise ValueError("its records and entries disagree")
    return taught


def imported(exported: ImageRecognizer, taught: Taught) -> ImageRecognizer:
    """The chip's pictures are learnt afresh, as any examples are.

    One that the model holds already is passed over.
    """
    if exported.looks_for != WHOLE:
        return _of_cells().imported(exported, taught)
    model, before = deepcopy(exported), exported.snapshot()
    held = {(each.label, each.picture.tobytes()) for each in exported.examples()}
    classes = {
        label: new
        for label, pictures in taught.classes.items()
        if (
            new := [
                WorkingPicture(each) for each in pictures if (label, each.tobytes()) not in held
            ]
        )
    }
    background = [
        WorkingPicture(each) for each in taught.background if (None, each.tobytes()) not in held
    ]
    forgotten = before.forgotten(taught.kept, taught.parted)
    is_whole = len(forgotten) < len(before.labels) and not before.job.lessons.scene
    if taught.ground is not None and is_whole:
        raise ModelFileError(
            "the chip cuts things out of its scene, and the model has since learnt whole pictures;"
            " import with a copy of the model that has forgotten those"
        )
    model.import_from_chip(classes, background, forgotten, taught.ground)
    return model


def _as_the_model_has(labels: list[str], entries: np.ndarray, model: Snapshot) -> list[str]:
    """An exported class may have been renamed in the model since."""
    rows = zip(model.labels, model.job.lessons.classes, strict=True)
    by_example = {id_: label for label, each in rows for id_ in each.ids.tolist()}
    spelt = {label_key(label): label for label in model.labels}
    labels = [spelt.get(label_key(label), label) for label in labels]
    for entry in entries[entries["kind"] == layout.CLASS_ENTRY]:
        labels[entry["class_id"]] = by_example.get(entry["example_id"], labels[entry["class_id"]])
    return labels
