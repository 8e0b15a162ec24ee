"""The default features: histograms of oriented gradients in the subject's window.

The constants are empirical, and `benchmarks.images_accuracy` measures their effect. Changing one
changes what saved models see.
"""

from __future__ import annotations

import numpy as np

from edgeshot.images.arrays import (
    TINY,
    centre_weights,
    gradients,
    orientation_filters,
    plane_sums,
    unit_length,
)
from edgeshot.images.descriptors.subject import Subject
from edgeshot.images.descriptors.warp import Grid, centres, sample

WINDOW_SIDE = 32  # the window is resampled to this many gradients along each side
CELLS = 8  # the gradients are pooled into CELLS x CELLS histograms
ORIENTATIONS = 12  # the bins of a histogram, over the full circle
FEATURES = ORIENTATIONS * CELLS**2

CELL_DEVIATION = 0.55  # the standard deviation, in cells, of the Gaussian that pools a cell
CELL_DAMPING = 2  # a cell is divided by its own sum plus this many times the mean cell's
CENTRE_DEVIATION = 0.7  # the standard deviation of the Gaussian that favours the central cells
PLAIN_FLATTENING = 0.6  # how far a plain backdrop flattens that Gaussian; 1 would remove it
NOISE_STRENGTH = 0.01  # a mean cell this weak may be only noise, so the edge features are halved

# Where the window is sampled along each axis. It spans -1 to 1, and the gradients need one more
# point beyond each end.
SAMPLE_POINTS = centres(WINDOW_SIDE + 2) * ((WINDOW_SIDE + 2) / WINDOW_SIDE)
UNDISTORTED: Grid = SAMPLE_POINTS[None, None], SAMPLE_POINTS[None, :, None]

ORIENTATION_FILTERS = orientation_filters(ORIENTATIONS)

# (WINDOW_SIDE, CELLS): each gradient's weight in each cell, along one axis.
_OFFSETS = centres(WINDOW_SIDE)[:, None] - centres(CELLS)
CELL_POOLING = np.exp(-np.square(_OFFSETS * (CELLS / 2 / CELL_DEVIATION)) / 2)

# Left and right change places in the orientations, and in the cells, which are ordered by column.
MIRRORED_ORIENTATIONS = np.roll(
    np.eye(ORIENTATIONS, dtype=np.float32)[::-1], ORIENTATIONS // 2 + 1, 0
)
MIRRORED_CELLS = np.kron(np.eye(CELLS)[::-1], np.eye(CELLS)).astype(np.float32)


def describe(subject: Subject, symmetry: float, grid: Grid = UNDISTORTED) -> np.ndarray:
    """Return the subjects' features, each a row of unit length.

    A row holds the histograms, ordered by (orientation, cell column, cell row), and then
    `subject.appearance`. `grid` says where to sample the window; augmentation distorts it.
    `symmetry` is the recipe's.
    """
    histograms = _histograms(_resampled_window(subject, grid))

    # Turn a dark subject's gradients round, so that dark on light reads as light on dark. At a
    # polarity of 0 the two directions are averaged, and edges lose their sign.
    half = ORIENTATIONS // 2
    opposite = np.concatenate([histograms[:, half:], histograms[:, :half]], 1)
    histograms = opposite + (1 + subject.polarity) / 2 * (histograms - opposite)

    # Even out the contrast between cells, without amplifying the empty ones.
    cell_sums = histograms.sum(1, keepdims=True)
    mean_cell = cell_sums.sum(2, keepdims=True) / CELLS**2
    edges = np.sqrt(histograms / (cell_sums + CELL_DAMPING * mean_cell + TINY))

    squared_distance = (np.square(centres(CELLS)) + np.square(centres(CELLS))[:, None]).ravel()
    flattening = PLAIN_FLATTENING * subject.plainness
    edges = edges * centre_weights(squared_distance, flattening, CENTRE_DEVIATION)
    if symmetry:  # a solid thing that has turned round looks much like its mirror image
        mirrored = MIRRORED_ORIENTATIONS @ edges @ MIRRORED_CELLS
        edges = edges + symmetry * subject.solidity * (mirrored - edges)
    edges = unit_length(edges.reshape(-1, FEATURES))
    edges = edges * (mean_cell / (mean_cell + NOISE_STRENGTH)).reshape(-1, 1)
    return unit_length(np.concatenate([edges, subject.appearance], 1))


def structure(features: np.ndarray) -> np.ndarray:
    """Return how much each row's cells differ in the directions of their edges, (pictures, 1).

    It is the length of what is left when the directions that all cells share are taken out.
    """
    histograms = features[:, :FEATURES].reshape(-1, ORIENTATIONS, CELLS**2)
    shared = unit_length(histograms.sum(2, keepdims=True))
    rest = histograms - shared * (shared * histograms).sum(1, keepdims=True)
    return np.sqrt(plane_sums(rest * rest)).reshape(-1, 1)


def _resampled_window(subject: Subject, grid: Grid) -> np.ndarray:
    """Return each window, upright and square, as (pictures, WINDOW_SIDE + 2, WINDOW_SIDE + 2)."""
    grid_x, grid_y = grid
    down = grid_y * subject.half_height
    x = grid_x * subject.half_width + subject.slant * down + subject.x
    return sample(subject.plane, x, down + subject.y)


def _histograms(windows: np.ndarray) -> np.ndarray:
    """Pool the windows' gradients by orientation and cell: (pictures, ORIENTATIONS, CELLS**2)."""
    parts = [part.reshape(-1, 1, WINDOW_SIDE**2) for part in gradients(windows)]
    votes = np.maximum(ORIENTATION_FILTERS @ np.concatenate(parts, 1), 0)
    by_column = (votes.reshape(-1, WINDOW_SIDE) @ CELL_POOLING).reshape(-1, WINDOW_SIDE, CELLS)
    by_cell = by_column.transpose(0, 2, 1).reshape(-1, WINDOW_SIDE) @ CELL_POOLING
    return by_cell.reshape(-1, ORIENTATIONS, CELLS**2)
