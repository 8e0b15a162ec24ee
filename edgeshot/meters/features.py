"""A cell's features: histograms of oriented gradients, in any light. Changing them changes what
saved models see, and needs `tools/make_digits.py` to be run again.
"""

from __future__ import annotations

import numpy as np

from edgeshot.images.arrays import TINY, gaussian, gradients, logarithm, orientation_filters
from edgeshot.synthetic.cells import HEIGHT, WIDTH

ROWS, COLUMNS = 32, 20  # of gradients
ZONE_ROWS, ZONE_COLUMNS = 11, 7  # of histograms
ORIENTATIONS = 8  # over the full circle
FEATURES = ORIENTATIONS * ZONE_ROWS * ZONE_COLUMNS

# Blurs are standard deviations, in the cell's pixels.
FINE_BLUR, LIGHT_BLUR, ZONE_BLUR = 1.0, 12.0, 3.0
CONTRAST_BLUR = 1.5  # in zones: a histogram is divided by the strength around it,
MIN_STRENGTH = 0.012  # and by this, so that the noise of a blank stays small
CHUNK = 64  # cells at a time, so that the work stays in the processor's cache


def _places(count: int, length: int, extra: int = 0) -> np.ndarray:
    return (np.arange(-extra, count + extra, dtype=np.float32) + 0.5) * (length / count) - 0.5


def _filters(length: int, count: int, zones: int) -> tuple[np.ndarray, ...]:
    """Along one axis: the fine and the wide blur, the pooling, and the blur of the zones."""
    pixels, samples, numbers = (
        _places(length, length),
        _places(count, length, 1),
        _places(zones, zones),
    )
    return (
        gaussian(samples, pixels, FINE_BLUR),
        gaussian(samples, pixels, LIGHT_BLUR),
        gaussian(_places(zones, length), samples[1:-1], ZONE_BLUR),
        gaussian(numbers, numbers, CONTRAST_BLUR),
    )


FINE, LIGHT, POOLING, AROUND = zip(
    _filters(HEIGHT, ROWS, ZONE_ROWS), _filters(WIDTH, COLUMNS, ZONE_COLUMNS), strict=True
)
ORIENTATION_FILTERS = orientation_filters(ORIENTATIONS)


def of_cells(cells: np.ndarray) -> np.ndarray:
    """Turn uint8 (cells, HEIGHT, WIDTH) into float32 (cells, FEATURES)."""
    rows = np.empty((len(cells), FEATURES), np.float32)
    for start in range(0, len(cells), CHUNK):
        rows[start : start + CHUNK] = _described(cells[start : start + CHUNK])
    return rows


def _described(cells: np.ndarray) -> np.ndarray:
    seen = logarithm(cells / np.float32(255))
    parts = gradients(_filtered(seen, FINE) - _filtered(seen, LIGHT))
    votes = ORIENTATION_FILTERS @ np.stack(parts, axis=1).reshape(len(cells), len(parts), -1)
    histograms = _filtered(np.maximum(votes, 0).reshape(-1, ORIENTATIONS, ROWS, COLUMNS), POOLING)
    around = _filtered(histograms.sum(axis=1, keepdims=True), AROUND)
    strength = around + around.mean(axis=(2, 3), keepdims=True) + MIN_STRENGTH
    return np.sqrt(histograms / strength + TINY).reshape(-1, FEATURES)


def _filtered(planes: np.ndarray, matrices: tuple[np.ndarray, ...]) -> np.ndarray:
    down, across = matrices
    by_column = planes.reshape(-1, planes.shape[-1]) @ across.T
    return down @ by_column.reshape(*planes.shape[:-1], -1)
