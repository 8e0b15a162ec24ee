"""The firmware of a model of states, things or defects."""

from __future__ import annotations

from importlib import import_module
from pkgutil import iter_modules
from typing import Any, NamedTuple

import numpy as np

from edgeshot.firmware import blob, c_source
from edgeshot.firmware.program import PACKAGE, ExportOptions, Program, board_of, crops_of
from edgeshot.images import watcher
from edgeshot.images.cells import describing, sampling, state
from edgeshot.images.cells.job import CellsJob
from edgeshot.images.chip import cells as chip
from edgeshot.images.job import DEFECTS, JOBS, STATES, THINGS
from edgeshot.images.saved import Snapshot
from edgeshot.kernels import integers
from edgeshot.kernels.layout import Sizes, dtype_of, fields_of
from edgeshot.kernels.translator.expressions import Target
from edgeshot.kernels.translator.library import Library
from edgeshot.media.crop import WHOLE, Crop

# The kernels that each job's C calls: to recognise, and to learn.
CALLED_FROM_C = {
    STATES: ("judging.judge", "discriminant.begin discriminant.advance judging.measure_limits"),
    THINGS: (
        "searching.size_at searching.search searching.grade_classes",
        "locating.locate templates.cut_out templates.make templates.note_rivals"
        " templates.measure_thresholds templates.is_sound",
    ),
    DEFECTS: ("patches.judge", "patches.measure_limit"),
}


class Fitted(NamedTuple):
    """A model as a chip has it."""

    plan: chip.Plan
    job: CellsJob
    costs: list[str]

    def learnt(self) -> np.ndarray:
        """Its `state.Learnt`, with no axes."""
        learnt = np.zeros((), dtype_of(state.Learnt, self.plan.sizes()))
        for name, table in (
            self.job.tables._replace(pictures=self.job.row_pictures())._asdict().items()
        ):
            if learnt[name].ndim:
                learnt[name][: len(table)] = table[: len(learnt[name])]
            else:
                learnt[name] = table[0]
        return learnt


def fitted(model: Snapshot, options: ExportOptions) -> Fitted:
    job: Any = model.job
    job.require_ready(model.labels)
    plan = chip.plan_for(job)._replace(recognise_only=options.recognise_only)
    plan = plan._replace(capacity=options.capacity or plan.capacity, slot_bytes=options.slot_bytes)
    if board := board_of(model, options._replace(runs_on=None)):
        plan = plan.with_room_on(board, keeps_capacity=bool(options.capacity))
        plan.require_fit(board)
    if options.runs_on:
        plan = plan.laid_out_for(options.runs_on)
    while plan.most_classes() < plan.classes:
        plan = plan._replace(capacity=plan.capacity + 1)
    own, costs = plan.applied_to(job), []
    if len(own.rows) < len(job.rows):
        costs.append(
            f"It learnt again from the {len(own.rows)} of its {len(job.rows)} pictures that it has"
            " room for."
            + " With --recognise-only it has room for more."
            * (not plan.recognise_only)
        )
    if job.rows["level"].min(initial=chip.FINEST_LEVEL) < chip.FINEST_LEVEL and job.name == THINGS:
        costs.append("Its frames are coarser, so it knows a small thing less well.")
    if plan.capacity < chip.DEFAULT_CAPACITY[job.name] and not (
        options.capacity or plan.recognise_only
    ):
        costs.append(f"It has room to be taught {plan.capacity} pictures.")
    return Fitted(plan, own, costs)


def looked_at(model: Snapshot, crop: Crop | None) -> Crop | None:
    """The part of the frame that a crop leaves, once the job has taken its own part of that."""
    window = getattr(model.job, "window", None)
    return (crop or WHOLE).around(window) if window else crop


def model_id_of(model: Snapshot) -> int:
    part = (looked_at(model, model.crop) or WHOLE).in_millionths()
    return blob.crc_of_words(list(JOBS).index(model.job.name), model.job.lessons.seed, *part)


def program_of(model: Snapshot, options: ExportOptions, is_closest: bool) -> Program:
    own, name = fitted(model, options), model.job.name
    learnt, sizes = own.learnt(), own.plan.sizes()
    is_kept = {
        k: not (f.for_learning and options.recognise_only)
        for k, f in fields_of(state.Learnt).items()
    }
    used = {k: _without_blank_rows(learnt[k]) for k in is_kept if is_kept[k] and learnt[k].size}
    folder = PACKAGE / "firmware/pictures"
    sources = "edgeshot_watching.h", "watching.c", "cells/edgeshot_cells.h", "cells/frames.c"
    return Program(
        kind="pictures",
        sources=[
            folder / each
            for each in (*sources, "cells/rows.c", "cells/carrying_rows.c", f"cells/{name}.c")
        ],
        constants=c_source.constants_of([watcher])
        | {"FEWEST_STATES": chip.FEWEST_STATES, "MOST_STATES": chip.MOST_STATES},
        arena=chip.Arena,
        sizes=sizes,
        settings={
            name.upper(): 1,
            "IS_CLOSEST": int(is_closest),
            "REGIONS": len(model.regions),
            "MOST_CLASSES": own.plan.most_classes(),
            "RANDOM_STATE": integers.random_state(model.job.lessons.seed),
        },
        learnt=used,
        tables='#include "edgeshot_internal.h"\n',
        crops={region: looked_at(model, crop) for region, crop in crops_of(model, options).items()},
        labels=model.labels,
        model_id=model_id_of(model),
        states=model.states,
        trailer_room=0,
        frame_size=chip.FRAME_SIZE,
        ram=own.plan.ram_usage(),
        flash_bytes=own.plan.flash_bytes(),
        fast_bytes=own.plan.fast_bytes(),
        moved_bytes=own.plan.moved_bytes(1 / max(len(model.regions), 1)),
        costs=own.costs,
        kernels=lambda: translated(name, sizes, not options.recognise_only),
    )


def _without_blank_rows(table: np.ndarray) -> np.ndarray:
    """C fills in the zeros at the end."""
    if table.ndim < 2:
        return table
    return table[: np.flatnonzero(table.any(axis=1)).max(initial=0) + 1]


def translated(
    job: str, sizes: Sizes, is_learning: bool, is_checked: bool = False
) -> dict[str, str]:
    """Each file's text, by its name."""
    package = import_module(f"edgeshot.images.{job}")
    names = (name for _, name, _ in iter_modules(package.__path__) if name != "job")
    modules = {name: import_module(f"{package.__name__}.{name}") for name in names}
    called = " ".join(CALLED_FROM_C[job][: 1 + is_learning]).split()
    kernels = [
        getattr(modules[module], name) for module, name in (each.split(".") for each in called)
    ]
    library = Library(Target(sizes, is_learning, is_checked=is_checked))
    return library.files(kernels, [integers, state, sampling, describing, *modules.values()])
