"""The default features: which way the edges run in a window on the subject, and its colours.

`tracing.Tensor` stands in for the arrays to trace this same code into the exported file, so
it uses only operations that a `Tensor` has. The first axis is always the pictures.
"""

from __future__ import annotations

import numpy as np

from edgeshot.images.arrays import TINY, centre_weights, cosines, gradients, unit_length
from edgeshot.images.subject import Subject
from edgeshot.images.warp import Grid, centres, sample

WINDOW_SIDE = 32  # gradients along the window's side
CELLS = 8  # that they are pooled into
ORIENTATIONS = 12

SAMPLE_POINTS = centres(WINDOW_SIDE + 2) * (
    (WINDOW_SIDE + 2) / WINDOW_SIDE
)  # a point further on each side, for the gradients
NOISE_STRENGTH = 0.01  # the length of the edge features of a plain ground's noise


# Of (rightward, downward, size): a gradient counts for the orientations within 30 degrees of it.
ORIENTATION_FILTERS = np.stack(
    [
        cosines(ORIENTATIONS),
        cosines(ORIENTATIONS, 0.25),
        np.full(ORIENTATIONS, -cosines(ORIENTATIONS)[1]),
    ],
    axis=1,
)
CELL_POOLING = np.exp(
    -np.square((centres(WINDOW_SIDE)[:, None] - centres(CELLS)) * (CELLS / 2 / 0.55)) / 2
)


def describe(
    subject: Subject, grid: Grid = (SAMPLE_POINTS[None, None], SAMPLE_POINTS[None, :, None])
) -> np.ndarray:
    """Pictures x 779, of unit length."""
    down = grid[1] * subject.half_height
    across = grid[0] * subject.half_width + subject.slant * down + subject.x
    rightward, downward, size = gradients(sample(subject.plane, across, down + subject.y))
    stacked = np.concatenate(
        [part.reshape(-1, 1, WINDOW_SIDE**2) for part in (rightward, downward, size)], 1
    )
    votes = np.maximum(ORIENTATION_FILTERS @ stacked, 0)
    votes = (
        (votes.reshape(-1, WINDOW_SIDE) @ CELL_POOLING)
        .reshape(-1, WINDOW_SIDE, CELLS)
        .transpose(0, 2, 1)
    )
    votes = (votes.reshape(-1, WINDOW_SIDE) @ CELL_POOLING).reshape(-1, ORIENTATIONS, CELLS**2)

    # Dark on light is read as light on dark. When in doubt, edges lose their sign.
    half = ORIENTATIONS // 2
    opposite = np.concatenate([votes[:, half:], votes[:, :half]], 1)
    votes = opposite + (1 + subject.polarity) / 2 * (votes - opposite)

    in_cell = votes.sum(1, keepdims=True)
    strength = in_cell.sum(2, keepdims=True) / CELLS**2
    from_centre = (np.square(centres(CELLS)) + np.square(centres(CELLS))[:, None]).ravel()
    edges = np.sqrt(votes / (in_cell + 2 * strength + TINY))
    edges = edges * centre_weights(from_centre, 0.6 * subject.plainness, 0.7)
    edges = unit_length(edges.reshape(-1, ORIENTATIONS * CELLS**2))
    edges = edges * (strength / (strength + NOISE_STRENGTH)).reshape(-1, 1)
    return unit_length(np.concatenate([edges, subject.appearance], 1))
