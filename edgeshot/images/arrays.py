"""Array operations that the features share.

`onnx.tracing.Tensor` runs through these functions, and through `subject` and `edges`, to write the
ONNX graph. So all three modules use only the operations that a `Tensor` has. A plane is one channel
of a picture, and the first axis is always the pictures.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

TINY = 1e-9  # added to a divisor, so that a blank picture does not divide by zero
LUMA = np.array([[0.299], [0.587], [0.114]], np.float32)  # RGB to grey, as in ITU-R BT.601


class Gradients(NamedTuple):
    """Central differences, not halved. Each is (pictures, rows - 2, columns - 2)."""

    rightward: np.ndarray
    downward: np.ndarray
    magnitude: np.ndarray


def gradients(planes: np.ndarray) -> Gradients:
    """Return the gradients of (pictures, rows, columns), at all but the outermost pixels."""
    rightward = planes[:, 1:-1, 2:] - planes[:, 1:-1, :-2]
    downward = planes[:, 2:, 1:-1] - planes[:, :-2, 1:-1]
    return Gradients(rightward, downward, np.sqrt(rightward * rightward + downward * downward))


def cosines(count: int, phase: float = 0.0) -> np.ndarray:
    """Return the cosines of `count` evenly spaced angles, each less `phase` turns, (count,)."""
    return np.cos(2 * np.pi * (np.arange(count, dtype=np.float32) / count - phase))


def centre_weights(
    squared_distance: np.ndarray, plainness: np.ndarray, deviation: float
) -> np.ndarray:
    """Weigh places by their squared distance from the centre, (places,), as (pictures, 1, places).

    In a scene (`plainness` 0) the weights are a Gaussian with this standard deviation, because the
    middle matters most. They flatten to all ones as `plainness`, (pictures, 1, 1), rises to 1.
    """
    return np.exp((plainness - 1) * (squared_distance / (2 * deviation**2)))


def plane_sums(planes: np.ndarray) -> np.ndarray:
    """Sum each plane of (pictures, rows, columns), giving (pictures, 1, 1)."""
    return planes.sum((1, 2), keepdims=True)


def unit_length(rows: np.ndarray) -> np.ndarray:
    """Scale each row of (pictures, values) to a Euclidean length of 1. A zero row stays zero."""
    return rows / np.sqrt((rows * rows).sum(1, keepdims=True) + TINY**2)


def ramp(values: np.ndarray, middle: float | np.ndarray, width: float) -> np.ndarray:
    """Rise from 0 to 1 in a straight line, over `width` around `middle`."""
    return np.minimum(np.maximum((values - middle) / width + 0.5, 0), 1)
