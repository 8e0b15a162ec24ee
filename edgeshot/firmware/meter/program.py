"""The firmware of a meter."""

from __future__ import annotations

from collections.abc import Iterable
from math import ceil

import numpy as np

from edgeshot.firmware import blob, c_source, stills
from edgeshot.firmware.c_source import constant, fixed
from edgeshot.firmware.program import ExportOptions, Program, sources_in
from edgeshot.kernels.layout import dtype_of
from edgeshot.meters import alignment, chip, face, features, guard, network, reading, row, watcher
from edgeshot.meters.reader import MeterReader
from edgeshot.meters.saved import Snapshot

LIGHT_RANK = 7  # the light's blur is then right to two thousandths
FINE_TAPS = 6  # pixels of the fine blur; further ones have next to no weight
OUTPUTS_AT_ONCE = 4  # as in network.c
POOLING = features.POOLING[0].T, features.POOLING[1].T


def model_id_of(model: Snapshot) -> int:
    return blob.crc_of_words(model.scale.digits, model.seed)


def plan_of(model: Snapshot, options: ExportOptions) -> chip.Plan:
    return chip.Plan(model.face, options.capacity or chip.DEFAULT_CAPACITY, options.recognise_only)


def program_of(model: MeterReader, options: ExportOptions) -> Program:
    snapshot = model.snapshot()
    plan, own = plan_of(snapshot, options), snapshot.face
    if options.board:
        plan.require_fit(options.board)
    landmarks, (rows, columns) = _landmarks(own), own.landmarks.reference.shape
    beside: Iterable[bool] = (
        [] if landmarks else face.digits_beside(own.landmarks.reference, own.row, snapshot.weights)
    )
    limits = guard.Limits(snapshot.scale)
    settings = {
        "COUNTS": limits.counts,
        "MOST_AN_HOUR": limits.most_an_hour,
        "SELF_TEST": limits.self_test,
        "DECIMALS": snapshot.scale.decimals,
        "MAY_FALL": int(snapshot.scale.may_fall),
        "IS_WHITE": int(own.is_white),
        "REFERENCE_ROWS": rows,
        "REFERENCE_COLUMNS": columns,
        "LANDMARKS": len(landmarks),
        "DIGITS_BESIDE": sum(int(is_there) << side for side, is_there in enumerate(beside)),
    }
    points = np.array([own.row.first, own.row.pitch, own.row.across, own.row.down], complex)
    tables = _tables() + _network(snapshot.weights)
    tables += constant("es_row edgeshot_row", fixed(points.view(float).reshape(-1, 2), 16))
    tables += constant("es_landmark edgeshot_landmarks[]", [*landmarks, (0, 0, [[0]])])
    return Program(
        kind="meter",
        sources=[*stills.SOURCES, *sources_in("meters", "firmware/meter")],
        constants=_constants(),
        arena=chip.Arena,
        sizes=plan.sizes(),
        settings=settings,
        learnt={"header": (0, 0, 0)},
        tables=tables,
        crops={None: None},
        labels=[],
        model_id=model_id_of(snapshot),
        state=snapshot.states[-1],
        trailer_room=plan.capacity * dtype_of(chip.Photo, plan.sizes()).itemsize,
        frame_size=chip.FRAME_SIZE,
        ram=plan.ram_usage(),
        flash_bytes=chip.FLASH_BYTES,
        costs=_shape_warning(columns, rows),
    )


def _shape_warning(columns: int, rows: int) -> list[str]:
    width, height = chip.FRAME_SIZE
    needed = round(width * rows / columns)
    if abs(needed / height - 1) <= face.MAX_ASPECT_CHANGE:
        return []
    return [
        f"It reads only photos of the first one's shape, such as {width}x{needed}; mark the row"
        " again on a photo from the chip's own camera."
    ]


def _landmarks(own: face.Face) -> list[tuple[int, int, np.ndarray]]:
    """Each one's place and patch in the halved photo. A face with too few has none."""
    detail, reach, found = chip.detail_of(own.landmarks.reference), chip.PATCH_SIDE // 2, []
    for x, y in np.array(own.landmarks.points if own.landmarks.are_enough else [], int) // 2:
        patch = detail[y - reach : y + reach + 1, x - reach : x + reach + 1]
        if patch.size == chip.PATCH_SIDE**2:
            found.append((x, y, np.rint(patch - patch.mean()).clip(-127, 127).astype(int)))
    return found


def _constants() -> dict[str, int]:
    numbers = {
        "LAYERS": len(network.SHAPES),
        "VIEW_COUNT": len(face.VIEWS),
        "FINE_TAPS": FINE_TAPS,
        "SHIFT_COUNT": len(row.SHIFTS),
        "SHIFT_STEP": row.SHIFTS[1] - row.SHIFTS[0],
    }
    return (
        c_source.constants_of([chip, face, features, guard, network, reading, row, watcher])
        | {f"ALIGN_{name}": value for name, value in c_source.constants_of([alignment]).items()}
        | c_source.as_integers(numbers)
        | stills.constants(POOLING, features.LIGHT, LIGHT_RANK)
    )


def _tables() -> str:
    text = '#include "edgeshot_internal.h"\n#include "edgeshot_meter.h"\n\n'
    text += stills.tables(POOLING, features.LIGHT, LIGHT_RANK, features.ORIENTATION_FILTERS)
    for way, fine, around in zip(("down", "across"), features.FINE, features.AROUND, strict=True):
        taps = stills.taps_of(fine, FINE_TAPS)
        text += constant(f"uint16_t edgeshot_fine_{way}[][1 + FINE_TAPS]", taps)
        text += constant(f"uint16_t edgeshot_around_{way}[][{len(around)}]", fixed(around, 12))
    return text + constant("es_q16 edgeshot_views[][3]", fixed(np.array(face.VIEWS), 16))


def _network(weights: np.ndarray) -> str:
    """Each output has its own step, which puts its largest weight at 127."""
    text, layers = "", []
    for index, layer in enumerate(network.layers_of(weights)):
        inputs, outputs = layer[:-1].shape
        steps = np.maximum(np.abs(layer[:-1]).max(axis=0), 1e-6) / 127
        padded = np.zeros((inputs, OUTPUTS_AT_ONCE * ceil(outputs / OUTPUTS_AT_ONCE)), int)
        padded[:, :outputs] = np.rint(layer[:-1] / steps)
        arrays = {
            f"int8_t weights_{index}": padded.reshape(inputs, -1, OUTPUTS_AT_ONCE).swapaxes(0, 1),
            f"int32_t steps_{index}": fixed(steps, 24),
            f"es_q16 biases_{index}": fixed(layer[-1], 16),
        }
        text += "".join("static " + constant(f"{name}[]", v.ravel()) for name, v in arrays.items())
        layers.append([*(name.split()[1] for name in arrays), inputs, outputs])
    return text + constant("es_layer edgeshot_layers[]", layers)
