"""The firmware of a model of pictures."""

from __future__ import annotations

import numpy as np

from edgeshot.errors import BudgetError
from edgeshot.firmware import blob, c_source
from edgeshot.firmware.c_source import constant, fixed
from edgeshot.firmware.pictures import stills
from edgeshot.firmware.pictures.records import learnt_of, records_of
from edgeshot.firmware.program import ExportOptions, Program, crops_of, sources_in
from edgeshot.images import arrays, job, simulation, watcher
from edgeshot.images.chip import costs, layout
from edgeshot.images.descriptors import bars, colour, edges, light, subject, warp
from edgeshot.images.methods import default
from edgeshot.images.recognizer import ImageRecognizer
from edgeshot.images.saved import Snapshot
from edgeshot.images.scene import comparing, planes, view
from edgeshot.images.whole import thresholds, vae
from edgeshot.media.crop import WHOLE
from edgeshot.model.chip import BY_ROWS

LIGHT_RANK = 9  # the light's blur is then right to two thousandths
BAND_REACH = 6  # rows; four of `light.BAND_BLUR`
POOLING = edges.CELL_POOLING, edges.CELL_POOLING
LIGHT = (light.smoothers(layout.SIDE)[1],) * 2
RELEARNT = (
    "Its classes are learnt again from their examples, by the default recipe, which is the one that"
    " a chip runs. What `generalize` added is left out."
)


def as_exported(model: ImageRecognizer, options: ExportOptions) -> Snapshot:
    if simulation.chip_can_run((snapshot := model.snapshot()).job):
        return snapshot
    if not options.board:
        raise BudgetError(
            f"{costs.CANNOT_RUN}; add --board NAME, and its examples are learnt again"
        )
    return model.relearnt().snapshot()._replace(states=model.states())


def plan_of(model: Snapshot, options: ExportOptions) -> costs.Plan:
    plan: costs.Plan = simulation.plan_for(model.job)._replace(
        recognise_only=options.recognise_only, slot_bytes=options.slot_bytes
    )
    board = options.board or model.board
    if options.capacity:
        plan = plan._replace(capacity=options.capacity)
        return plan.framed_for(board) if board else plan
    return plan.with_room_on(board) if board else plan


def model_id_of(model: Snapshot) -> int:
    return blob.crc_of_words(
        layout.INPUTS, model.job.lessons.seed, *(model.crop or WHOLE).in_millionths()
    )


def program_of(model: ImageRecognizer, options: ExportOptions) -> Program:
    snapshot = as_exported(model, options)
    if snapshot.job.name != job.WHOLE:
        from edgeshot.firmware.pictures.cells import program

        return program.program_of(snapshot, options, model.settings().closest)
    plan = plan_of(snapshot, options)
    if options.board:
        plan.require_fit(options.board)
    records = records_of(snapshot)
    learnt = learnt_of(snapshot, records, max(len(records), 1), in_flash=True)
    data = b"".join(record.data for record in records)
    room = plan.capacity * costs.TAUGHT_BYTES
    settings = {
        "IS_CLOSEST": int(model.settings().closest),
        "REGIONS": len(snapshot.regions),
        "EXPORTED_BYTES": len(data),
        "RECORD_ROOM": room,
        "RANDOM_STATE": blob.crc_of_words(model.seed) | 1,
    }
    given_up = [] if costs.can_run(model.recipe) else [RELEARNT]
    if plan.capacity < costs.DEFAULT_CAPACITY and not (options.capacity or options.recognise_only):
        given_up.append(f"The flash has room for the chip to be taught {plan.capacity} pictures.")
    given_up += [BY_ROWS] * plan.by_rows
    words = [*np.frombuffer(data, "<u4").tolist(), 0]
    return Program(
        kind="pictures",
        sources=sources_in("images/chip", "firmware/pictures"),
        constants=_constants(),
        arena=layout.Arena,
        sizes=plan.sizes(),
        settings=settings,
        learnt={name: learnt[name] for name in ("header", "entries")},
        tables=_tables() + constant("uint32_t edgeshot_exported_records[]", words),
        crops=crops_of(snapshot, options),
        labels=snapshot.labels,
        model_id=model_id_of(snapshot),
        states=snapshot.states,
        trailer_room=room,
        frame_size=costs.FRAME_SIZE,
        ram=plan.ram_usage(),
        flash_bytes=plan.flash_bytes(),
        costs=given_up,
    )


def _constants() -> dict[str, int]:
    recipe, method = layout.RECIPE, layout.RECIPE.method
    distortions = "shift", "zoom", "shear", "elastic", "jitter", "rigidity", "symmetry"
    tolerances = "plain_tolerance", "busy_tolerance", "widest_margin"
    numbers = {name: getattr(recipe, name) for name in distortions}
    numbers |= {name: getattr(method, name) for name in tolerances}
    numbers |= {"rotation": float(np.radians(recipe.rotation)), "fill_pixels": planes.FILL_PIXELS}
    numbers |= {"band_reach": BAND_REACH, "light_step_count": len(comparing.LIGHT_STEPS)}
    descriptors = bars, colour, edges, light, subject, warp
    modules = *descriptors, costs, layout, default, thresholds, vae, watcher
    scene = c_source.constants_of([comparing, view])
    return (
        c_source.constants_of(modules)
        | {f"SCENE_{name}": value for name, value in scene.items()}
        | c_source.as_integers({name.upper(): value for name, value in numbers.items()})
        | stills.constants(POOLING, LIGHT, LIGHT_RANK)
    )


def _tables() -> str:
    bands = np.exp(-np.square(np.arange(BAND_REACH + 1) / light.BAND_BLUR) / 2)
    steps = np.multiply(comparing.LIGHT_STEPS, (layout.CELLS_ACROSS / planes.GRID, 1))
    tables = {
        "es_q16 edgeshot_luma[]": fixed(arrays.LUMA.ravel(), 16),
        "uint16_t edgeshot_band_weights[]": fixed(bands, 12),
        "int16_t edgeshot_hue_filters[][3]": fixed(colour.HUE_FILTERS, 8),
        "es_q16 edgeshot_sample_points[]": fixed(edges.SAMPLE_POINTS, 16),
        "int16_t edgeshot_knot_weights[][KNOTS]": fixed(
            warp.knot_weights(len(edges.SAMPLE_POINTS)), 12
        ),
        "es_q16 edgeshot_light_steps[][2]": fixed(steps, 16),
    }
    return (
        '#include "edgeshot_entries.h"\n\n'
        + stills.tables(POOLING, LIGHT, LIGHT_RANK, edges.ORIENTATION_FILTERS)
        + "".join(constant(*table) for table in tables.items())
    )
