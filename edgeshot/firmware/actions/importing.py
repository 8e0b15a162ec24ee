"""Bringing together what a chip has learnt and the model that was exported to it."""

from __future__ import annotations

from collections import defaultdict, deque
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edgeshot.actions import budget, drawing
from edgeshot.actions.core import Core
from edgeshot.actions.saved import Snapshot
from edgeshot.common.checks import CAPACITIES, label_indices, label_key
from edgeshot.errors import ModelFullError
from edgeshot.firmware.blob import usable
from edgeshot.model.album import UNKNOWN_TIME, Album
from edgeshot.model.lineage import State
from edgeshot.sparse.state import NO_CLASS


class Taught(NamedTuple):
    """What a blob holds, and the model that it is to join."""

    model: Snapshot  # with the chip's recipe
    core: Core
    labels: list[str]  # as the chip has them
    parted: State  # the model's last state that the chip had
    sequence: int


def combined(chip: Taught) -> Snapshot:
    """The chip's examples, and then those that the model has gained since they parted.

    An example that both have keeps the model's id, date and drawing.
    """
    model, parted = chip.model, chip.parted
    *earlier, present = model.states
    shared, new = _match_examples(model.core, chip.core)
    gained = sorted(set(np.flatnonzero(model.album.ids >= parted.next_id).tolist()) - set(shared))

    undrawn = Album.numbered(model.next_id, [drawing.blank()] * new, drawing.SIDE)
    undated = replace(undrawn, added_ms=np.full(new, UNKNOWN_TIME, np.int64))
    core, labels = _with_room(chip.core, len(gained), model), usable(chip.labels)
    core.spares[:] = np.zeros(1, core.spares.dtype)
    core.heard[:] = np.zeros(1, core.heard.dtype)
    for row, own in enumerate(shared):
        if own < len(model.album):
            core.spares[row], core.heard[row] = model.core.spares[own], model.core.heard[own]
    _copy_examples(model, gained, core, labels)
    if core.recipe.lookback:
        _take_calibration(model.core, shared + gained, core)
    return model._replace(
        core=core,
        labels=labels,
        album=(model.album + undated)[shared + gained],
        states=[*earlier, present._replace(sequence=max(present.sequence, chip.sequence))],
        next_id=model.next_id + new,
    )


def _take_calibration(model: Core, rows: list[int], core: Core) -> None:
    """A chip cannot listen, so what the model has heard is the newer. `rows` are the model's."""
    of_model = [*model.learnt.thresholds["heard"][: len(model.class_ids), 0], *[0] * len(rows)]
    heard = np.array(of_model)[rows]
    for class_id in range(core.class_count):
        own = np.flatnonzero(core.class_ids == class_id)
        core.learnt.thresholds["heard"][own] = heard[own].max()
    core.learnt.screens[:] = model.learnt.screens


def _match_examples(model: Core, chip: Core) -> tuple[list[int], int]:
    """The model's row for each of the chip's examples, and how many only the chip has.

    Those are numbered on from the model's last row. An example is known by its histograms, which
    never change.
    """
    unmatched: dict[bytes, deque[int]] = defaultdict(deque)
    for row in range(len(model.class_ids)):
        unmatched[model.learnt.histograms[row].tobytes()].append(row)
    rows, new = [], 0
    for histograms in chip.learnt.histograms[: len(chip.class_ids)]:
        if same := unmatched[histograms.tobytes()]:
            rows.append(same.popleft())
        else:
            rows.append(len(model.class_ids) + new)
            new += 1
    return rows, new


def _with_room(chip: Core, gained: int, model: Snapshot) -> Core:
    """The chip's core, with the model's capacity, or more if all the examples need it."""
    needed = len(chip.class_ids) + gained
    if needed <= model.core.capacity:
        return chip.copy(model.core.capacity)
    plan = budget.Plan(chip.recipe, needed)
    if gained and (needed not in CAPACITIES or (model.board and not plan.fits(model.board))):
        raise ModelFullError(
            f"the chip's {len(chip.class_ids)} examples, and the {gained} that the model has gained"
            " since, do not fit together; import with a copy of the model that has forgotten some"
        )
    return chip.copy(needed)


def _copy_examples(model: Snapshot, rows: list[int], core: Core, labels: list[str]) -> None:
    """Add these examples of the model to `core`, and any new classes to `labels`."""
    indices, one_way = label_indices(labels), model.core.one_way()
    for row in rows:
        class_id = own_id = int(model.core.class_ids[row])
        if own_id != NO_CLASS:
            class_id = indices.setdefault(label_key(model.labels[own_id]), len(labels))
            if class_id == len(labels):
                labels.append(model.labels[own_id])
        core.copy_example(model.core, row, class_id)
        if own_id in one_way:
            core.make_one_way(class_id)
