"""The tables of `images/chip/edgeshot_stills.h`."""

from __future__ import annotations

import numpy as np

from edgeshot.firmware.c_source import constant, fixed
from edgeshot.images.arrays import logarithm

TAPS = 5  # the zones along each axis that a gradient votes in; further ones get next to nothing
WEIGHT_BITS, VECTOR_BITS = 12, 13
Axes = tuple[np.ndarray, np.ndarray]  # a matrix for the rows, and one for the columns


def constants(pooling: Axes, light: Axes, light_rank: int) -> dict[str, int]:
    """`pooling` is (gradients, zones) along each axis, and `light` (outputs, inputs)."""
    return {
        "TAPS": TAPS,
        "ZONE_ROWS": pooling[0].shape[1],
        "ZONE_COLUMNS": pooling[1].shape[1],
        "GRADIENT_COLUMNS": len(pooling[1]),
        "LIGHT_COLUMNS": light[1].shape[1],
        "LIGHT_RANK": light_rank,
    }


def tables(pooling: Axes, light: Axes, light_rank: int, orientations: np.ndarray) -> str:
    text = constant("int16_t edgeshot_logarithms[]", fixed(logarithm(np.arange(256) / 255), 12))
    text += constant("int16_t edgeshot_orientations[][3]", fixed(orientations, 14))
    for way, weights, blur in zip(("down", "across"), pooling, light, strict=True):
        text += constant(f"es_taps edgeshot_pooling_{way}[]", taps_of(weights, TAPS))
        left, sizes, right = np.linalg.svd(blur.astype(float))
        vectors = right[:light_rank], left[:, :light_rank] * sizes[:light_rank]
        arrays = [f"{name}_{way}" for name in ("analysis", "synthesis")]
        for name, values in zip(arrays, vectors, strict=True):
            text += "static " + constant(f"int16_t {name}[]", fixed(values, VECTOR_BITS).ravel())
        text += constant(f"es_smoother edgeshot_light_{way}", [*arrays, *blur.shape[::-1]])
    return text


def taps_of(weights: np.ndarray, count: int) -> list[list[int]]:
    """For each row, where its heaviest run of `count` begins, and that run with the row's sum."""
    rows = []
    for row in weights:
        first = int(np.convolve(row, np.ones(count), "valid").argmax())
        run = fixed(row[first : first + count], WEIGHT_BITS)
        run[run.argmax()] += fixed(row.sum(), WEIGHT_BITS) - run.sum()
        rows.append([first, *run.tolist()])
    return rows
