"""States, things and defects as ONNX: the kernels' arithmetic in floats, a whole plane at a time.

This uses only what `graph.tracing.Tensor` has. A plane is (pictures, 1, rows, columns), and a grid
is (pictures, CHANNELS, rows, columns).
"""

from __future__ import annotations

from typing import Any

import numpy as np

from edgeshot.images.cells import describing as d
from edgeshot.images.cells.state import (
    BRIGHTNESS,
    CELL,
    CHANNELS,
    NO_CLASS,
    ORIENTATIONS,
    RED,
    UNIT,
    Size,
)
from edgeshot.images.defects import patches
from edgeshot.images.defects.job import Defects
from edgeshot.images.onnx.planes import stretched
from edgeshot.images.scene.planes import FRAME_SIDE
from edgeshot.images.states import discriminant, judging
from edgeshot.images.states.job import States
from edgeshot.images.things import searching
from edgeshot.images.things.job import Things
from edgeshot.kernels.integers import LARGEST_INT8, Q8_ONE

LUMA, RED_GAIN, BLUE_GAIN = (0.299, 0.587, 0.114), 0.713, 0.564  # as JPEG has them
FAR = 1e9  # more than any distance


def input_size(job: Any) -> tuple[int, int]:
    """The width and height to which the graph first shrinks a picture."""
    if isinstance(job, Things):
        return job.size_for(job.aspect)
    side = FRAME_SIDE if job.needs_frames else job.lessons.recipe.side
    return side, side


def traced(job: Any, rgb: Any) -> dict[str, Any]:
    """The graph's outputs. `rgb` is (pictures, 3, rows, columns), from 0 to 255."""
    if isinstance(job, States):
        return _states(job, rgb)
    return _things(job, rgb) if isinstance(job, Things) else _defects(job, rgb)


# Cells


def _planes_of(rgb: Any) -> list[Any]:
    red, green, blue = (np.rint(rgb[:, at : at + 1]) for at in range(3))
    luma = np.rint(LUMA[0] * red + LUMA[1] * green + LUMA[2] * blue)
    return [luma, _halved(RED_GAIN * (red - luma)), _halved(BLUE_GAIN * (blue - luma))]


def _taps(inputs: int, starts: np.ndarray, weights: Any) -> np.ndarray:
    """The matrix that sums these weights of the inputs from each start. The ends repeat."""
    matrix, weights = (
        np.zeros((len(starts), inputs)),
        np.broadcast_to(weights, (len(starts), np.shape(weights)[-1])),
    )
    places = (starts[:, None] + np.arange(weights.shape[1])).clip(0, inputs - 1)
    np.add.at(matrix, (np.arange(len(starts))[:, None], places), weights)
    return matrix


def _filtered(planes: Any, weights: Any, first: int, stride: int = 1, fewer: int = 0) -> Any:
    down, across = (
        _taps(n, np.arange(first, n + first - fewer, stride), weights) for n in planes.shape[2:]
    )
    return down @ planes @ across.T


def _halved(planes: Any) -> Any:
    return np.floor(_filtered(planes, [0.5, 0.5], 0, 2) + 0.5)


def _sampled(plane: Any, outputs: tuple[int, int], extents: tuple[float, float]) -> Any:
    """`sampling.cut`, for an upright pose."""

    def along(inputs: int, count: int, extent: float) -> np.ndarray:
        at = inputs * (0.5 + extent * ((np.arange(count) + 0.5) / count - 0.5)) - 0.5
        return _taps(inputs, np.floor(at).astype(int), np.stack([1 - at % 1, at % 1], axis=1))

    down, across = map(along, plane.shape[2:], outputs, extents)
    return np.floor(down @ plane @ across.T + 0.5)


def _described(planes: list[Any], grid: Size, extents: tuple[float, float] = (1, 1)) -> Any:
    """`describing.describe`."""
    rows, columns = CELL * grid.rows, CELL * grid.columns
    luma = _sampled(planes[0], (rows, columns), extents)
    inside = np.pad(np.ones(columns - 2), 1)
    by_x = luma @ (_taps(columns, np.arange(columns) - 1, [-1, 0, 1]).T * inside)
    by_y = _taps(rows, np.arange(rows) - 1, [-1, 0, 1]) @ luma * inside
    lead = np.abs(by_x) - np.abs(by_y)
    parts = [np.maximum(lead, 0), np.minimum(lead, 0)]
    for other in (by_y, 0 - by_y):  # what the two share, if their signs agree
        both = np.maximum(np.minimum(by_x, other), 0) - np.minimum(np.maximum(by_x, other), 0)
        parts.append(2**0.5 * both)
    weights = np.r_[1 : d.TAPS : 2, d.TAPS - 1 : 0 : -2]
    energies = _filtered(np.square(np.concatenate(parts, 1)), weights, -CELL // 2, CELL)
    light = np.floor(_filtered(luma, weights, -CELL // 2, CELL) / d.TAP_SUM**2)
    half = (light + d.DARK_LEVELS) * (d.HALF_CONTRAST * d.TAP_SUM / Q8_ONE)
    total = energies.sum(1, keepdims=True) + np.square(half)
    channels = [np.floor(LARGEST_INT8 * np.floor(np.sqrt(energies)) / np.sqrt(total))]
    channels.append(np.floor(d.BRIGHTNESS_GAIN * np.sqrt(light)))
    for plane in planes[1:]:
        chroma = _filtered(_sampled(plane, (rows // 2, columns // 2), extents), [0.5, 0.5], 0, 2)
        channels.append(_as_int8(d.CHROMA_GAIN * chroma / (light + 2 * d.DARK_LEVELS)))
    return np.concatenate(channels, 1)


def _as_int8(values: Any) -> Any:
    return np.minimum(np.maximum(np.floor(values + 0.5), -LARGEST_INT8), LARGEST_INT8)


def _blurred(grid: Any) -> Any:
    return _filtered(grid, [0.25, 0.5, 0.25], -1)


def _graded(value: Any, needed: Any) -> Any:
    """`describing.grade`."""
    power = np.square(np.square(np.minimum(np.maximum(value, 0) / needed, d.STEEPEST_GRADE)))
    return power / (1 + power)


def _highest(rows: Any) -> Any:
    return rows.max((1,), keepdims=True)


# The jobs


def _states(job: States, rgb: Any) -> dict[str, Any]:
    """`judging.judge`."""
    tables, classes, cells = job.tables, len(job.lessons.classes), discriminant.CELLS
    if job.window:
        left, top, right, bottom = job.window.box(FRAME_SIDE, FRAME_SIDE)
        rgb = stretched(rgb[:, :, top:bottom, left:right], *[job.lessons.recipe.side] * 2)
    planes = _planes_of(stretched(np.rint(rgb), discriminant.SIDE, discriminant.SIDE))
    grid = _as_int8(_blurred(_described(planes, Size(cells, cells))))
    is_relative = (np.arange(CHANNELS) >= BRIGHTNESS).reshape(-1, 1, 1)
    grid = grid - np.rint(grid.sum((2, 3), keepdims=True) * (is_relative / cells**2))
    colours = np.floor(grid[:, RED:] / 2**discriminant.COLOUR_SHIFT + 0.5)
    standing = np.abs(grid[:, BRIGHTNESS:RED]), np.abs(colours).sum(1, keepdims=True)
    standing = np.sqrt(np.concatenate(standing, 1) + discriminant.STANDING_NOISE)
    standing = np.minimum(np.floor(discriminant.STANDING_GAIN * standing), LARGEST_INT8)
    own: Any = np.concatenate([grid[:, :RED], colours, standing], 1)
    own = own.reshape(-1, discriminant.VALUES)

    outputs = np.minimum(job.rows["class_id"], classes)
    members = (np.arange(outputs.max() + 1)[:, None] == outputs).astype(float)
    weights = tables.weights[: len(members)] / 2**discriminant.TARGET_BITS
    responses = (own - tables.centre.astype(float)) @ weights[:, :-1].T + weights[:, -1]
    is_best = responses.one_hot()
    is_second = (responses - FAR * is_best).one_hot()
    grids = own.graph.constant(tables.grids[: len(outputs)]).astype(np.float32)
    closeness = 2 * own @ grids.transpose(1, 0) - np.square(tables.grids.astype(float)).sum(axis=1)
    one, other = (
        (closeness - FAR * (1 - each @ members)).one_hot() @ grids for each in (is_best, is_second)
    )
    missing = np.square(np.maximum(np.minimum(one, other) - own, 0))
    extra = np.square(np.maximum(own - np.maximum(one, other), 0))

    def familiarity(limit: int, squares: Any) -> Any:
        return _graded(float(limit), np.maximum(np.sqrt(squares.sum(1, keepdims=True)), 1))

    most = familiarity(tables.header["limit"][0], judging.MISSING_WEIGHT * missing + extra)
    most = np.minimum(
        most, _graded(_share_present(own, one, other), judging.NEEDED_PRESENCE / Q8_ONE)
    )
    if limit := tables.header["colour_limit"][0]:
        most = np.minimum(
            most,
            familiarity(
                limit, (missing + extra)[:, discriminant.FIRST_COLOUR : discriminant.OWN_VALUES]
            ),
        )
    grey = planes[0].reshape(-1, discriminant.SIDE**2).sum(1, keepdims=True) / discriminant.SIDE**2
    most = np.minimum(most, 1 / 8 + np.maximum(np.floor(grey) + 1 - judging.DARKEST, 0))
    top, needed = _highest(responses), 1 + _needed_lead(one, other) / Q8_ONE
    lead = top - (is_second * responses).sum(1, keepdims=True) + float(len(members) == 1)
    highest = _graded(1 + lead, needed)
    scores = _graded(1 + responses - top + is_best * lead, needed)
    return {"scores": scores[:, :classes] * np.minimum(most, highest) / highest}


def _needed_lead(own: Any, other: Any) -> Any:
    edges = (np.square(other) - np.square(own))[:, : ORIENTATIONS * discriminant.PLANE]
    is_plainer = np.minimum(np.maximum(edges.sum(1, keepdims=True), 0), 1)
    apart = np.sqrt(np.square(own - other).sum(1, keepdims=True) + 1)
    at_reach = is_plainer * Q8_ONE * (apart - 2 * judging.PLAIN_REACH) / apart
    return np.minimum(np.maximum(at_reach, judging.NEEDED_LEAD), judging.MOST_NEEDED_LEAD)


def _share_present(grid: Any, own: Any, other: Any) -> Any:
    lead, seen = ((each - other)[:, : ORIENTATIONS * discriminant.PLANE] for each in (own, grid))
    wanted = np.maximum(lead, 0)
    slack = np.square(np.minimum(lead, 0)) / 2**judging.SLACK_SHIFT
    parts = wanted * np.minimum(np.maximum(seen, 0), wanted), np.square(wanted)
    present, whole = ((each + slack).sum(1, keepdims=True) + 1 for each in parts)
    return present / whole


def _things(job: Things, rgb: Any) -> dict[str, Any]:
    """`searching.search`."""
    planes, aspect = _planes_of(rgb), Q8_ONE * rgb.shape[3] // rgb.shape[2]
    nothing = 0 * rgb.reshape(-1, int(np.prod(rgb.shape[1:])))[:, :1]
    ratios, boxes, owners = [nothing], [nothing + np.zeros(4)], [-1]  # for each row at each level
    for level in range(searching.LEVELS):
        grid = searching.grid_at(level, aspect)
        near = np.abs(job.rows["level"] - level) <= searching.LEVELS_EACH_WAY
        near &= (job.rows["rows"] <= grid.rows) & (job.rows["columns"] <= grid.columns)
        if not near.any():
            continue
        while searching.is_too_fine(Size(*planes[0].shape[2:]), grid):
            planes = list(map(_halved, planes))
        inner = np.array([grid.rows, grid.columns]) - 2
        cells = _described(planes, grid, tuple((inner + 2) / inner))
        cells = _as_int8(cells - _blurred(cells) * (searching.SHARPENING / Q8_ONE))
        energy = np.square(cells).sum(1, keepdims=True) + searching.QUIET_ENERGY
        for example in np.flatnonzero(near).tolist():
            row, values = job.rows[example], job.tables.grids[example]
            shape = np.array([row["rows"], row["columns"]], int)
            template = values[: CHANNELS * shape.prod()].reshape(1, CHANNELS, *shape)
            under = energy.correlated(np.ones((1, 1, *shape), np.int8))
            matches = cells.correlated(template) / np.sqrt(under) * (UNIT / row["length"])
            corners = np.indices(matches.shape[2:]).reshape(2, -1).T - 1
            near_edges, far_edges = ((corners + each) / inner for each in (0, shape))
            areas = np.hstack([near_edges.clip(0, 1), far_edges.clip(0, 1) - near_edges.clip(0, 1)])
            matches = matches.reshape(-1, len(corners))
            ratios.append(_highest(matches) / float(row["threshold"]))
            boxes.append(matches.one_hot() @ areas[:, [1, 0, 3, 2]])
            owners.append(example)
    every = np.maximum(np.concatenate(ratios, 1), 0)
    return _graded_things(job, every, np.array(owners), boxes)


def _graded_things(
    job: Things, ratios: Any, owners: np.ndarray, boxes: list[Any]
) -> dict[str, Any]:
    """`searching.grade_classes`. A column of `ratios` has a box, and a row that owns it."""
    class_ids = np.append(job.rows["class_id"], NO_CLASS)[owners]
    is_own = (np.arange(len(job.lessons.classes))[:, None] == class_ids).astype(float)
    own = ratios.reshape(-1, 1, len(owners)) * is_own
    is_first = own.one_hot()
    others = own * (1 - is_first @ (owners[:, None] == owners).astype(float))
    first, second = (each.max((2,), keepdims=False) for each in (own, others))
    has_second = np.bincount(job.rows["class_id"], minlength=len(is_own)) > 1
    both = first - (first - second) * (has_second * searching.SECOND_SHARE / Q8_ONE)
    chosen = both.one_hot().reshape(-1, 1, len(is_own)) @ is_first
    all_boxes = np.concatenate([each.reshape(-1, 1, 4) for each in boxes], 1)
    return {"scores": _graded(both, 1), "boxes": (chosen @ all_boxes).reshape(-1, 4)}


def _defects(job: Defects, rgb: Any) -> dict[str, Any]:
    """`patches.judge`."""
    cells, places, reach = patches.CELLS, patches.PLACES, patches.REACH
    planes = _planes_of(stretched(np.rint(rgb), patches.SIDE, patches.SIDE))
    grid = _described(planes, Size(cells, cells)).reshape(-1, 1, CHANNELS, cells, cells)
    good = job.tables.grids[: len(job.rows)][job.rows["class_id"] != NO_CLASS]
    goods = grid.graph.constant(good.reshape(1, -1, CHANNELS, cells, cells)).astype(np.float32)
    least: Any = FAR
    for down, right in np.ndindex(2 * reach + 1, 2 * reach + 1):
        shifts = down - reach, right - reach
        by_row, by_column = (_taps(cells, np.arange(cells) + each, [1]) for each in shifts)
        squares = np.square(grid - by_row @ goods @ by_column.T).sum(2, keepdims=False)
        sums = _filtered(squares, np.ones(patches.PATCH), 0, fewer=patches.PATCH - 1)
        is_outside = [
            np.abs(np.arange(places) + each - places // 2) > places // 2 for each in shifts
        ]
        nearest = 0 - (0 - sums).max((1,), keepdims=False)
        least = np.minimum(least, nearest + FAR * np.logical_or.outer(*is_outside))
    least = least.reshape(-1, places**2)
    rows, columns = np.indices((places, places)).reshape(2, -1)
    areas = np.column_stack([columns, rows, np.full((places**2, 2), patches.PATCH)]) / cells
    limit = float(job.tables.header["limit"][0])
    scores = _graded(limit, np.maximum(np.sqrt(_highest(least)), 1))
    return {"scores": scores, "boxes": least.one_hot() @ areas}
