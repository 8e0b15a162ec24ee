"""The blob of a model of states, things or defects. It is the tables, and has no trailer."""

from __future__ import annotations

from copy import deepcopy
from typing import Any, NamedTuple

from edgeshot.common.checks import label_key
from edgeshot.firmware import blob
from edgeshot.firmware.blob import BlobHead, Contents
from edgeshot.firmware.pictures.cells.program import fitted, model_id_of
from edgeshot.firmware.program import ExportOptions
from edgeshot.images.cells.state import NO_CLASS, Learnt
from edgeshot.images.cells.tables import box_of, rgb_of
from edgeshot.images.chip import cells as chip
from edgeshot.images.recognizer import ImageRecognizer
from edgeshot.kernels.layout import dtype_of
from edgeshot.media.picture import WorkingPicture, stretched
from edgeshot.model.lineage import State

MOST_ROWS = 1 << 16


class Taught(NamedTuple):
    """What a chip has changed."""

    examples: list[tuple[str | None, WorkingPicture]]  # by the model's labels; None is background
    kept: set[str]  # the labels of the exported classes that it has not forgotten
    parted: State  # the model's last state that the chip had


def to_blob(model: ImageRecognizer, options: ExportOptions) -> bytes:
    snapshot = model.snapshot()
    own = fitted(snapshot, options)
    contents = Contents(own.learnt(), snapshot.labels, b"")
    return blob.pack(model_id_of(snapshot), own.plan.sizes()["CAPACITY"], snapshot.states, contents)


def read(exported: ImageRecognizer, head: BlobHead, body: bytes) -> Taught:
    """Raises ValueError, or the like, unless it is sound."""
    model = exported.snapshot()
    job: Any = model.job
    blob.require_same(head.model_id, model_id_of(model))
    parted, start = blob.parting_of(model.states, head, body), blob.start_of(head)
    shapes, capacity = job.shapes, min(head.capacity, MOST_ROWS)
    dtype = dtype_of(
        Learnt, shapes.sizes(capacity, job.discriminants_for(chip.most_classes(job.name, capacity)))
    )
    learnt, labels, trailer = blob.unpack(body, start, dtype)
    rows = learnt["rows"][: learnt["header"]["examples"]]
    if trailer or set(rows["class_id"].tolist()) - {NO_CLASS} != set(range(len(labels))):
        raise ValueError("its rows and labels disagree")

    spelt = {label_key(label): label for label in model.labels}
    names: dict[int, str | None] = {NO_CLASS: None}
    names |= enumerate(spelt.get(label_key(label), label) for label in blob.usable(labels))
    by_example = {each.id: each.label for each in exported.examples() if each.label is not None}
    exported_rows = rows[(rows["example_id"] > 0) & (rows["class_id"] != NO_CLASS)]
    for example_id, class_id in exported_rows[["example_id", "class_id"]].tolist():
        names[class_id] = by_example.get(example_id, names[class_id])  # it may have been renamed
    examples = []
    for row, picture in zip(rows, learnt["pictures"], strict=False):
        if not row["example_id"]:
            frame = job.example_from(row, rgb_of(picture, shapes.side))
            box = None if row["class_id"] == NO_CLASS else box_of(row["box"])
            small = stretched(frame.pixels, exported.side)
            # Without frames, states go on looking at the whole picture, as the chip does.
            large = frame.pixels if job.needs_frames else None
            examples.append(
                (names[row["class_id"]], WorkingPicture(small, large, 0, frame.aspect, box))
            )
    kept = {label_key(str(names[each])) for each in exported_rows["class_id"].tolist()}
    return Taught(examples, kept, parted)


def imported(exported: ImageRecognizer, taught: Taught) -> ImageRecognizer:
    """A picture that the model holds already is passed over."""
    model, before = deepcopy(exported), exported.snapshot()
    held = {(each.label, each.picture.tobytes()) for each in exported.examples()}
    classes: dict[Any, list[WorkingPicture]] = {}
    for label, picture in taught.examples:
        if (label, picture.pixels.tobytes()) not in held:
            classes.setdefault(label, []).append(picture)
    background = classes.pop(None, [])
    model.import_from_chip(classes, background, before.forgotten(taught.kept, taught.parted))
    return model
