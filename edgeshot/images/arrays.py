"""Array operations that the features share.

`graph.tracing.Tensor` runs through these functions, and through the features, to write the ONNX
graph. So they use only the operations that a `Tensor` has. A plane is one channel of a picture, and
the first axis is always the pictures.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

TINY = 1e-9  # added to a divisor, so that a blank picture does not divide by zero
LUMA = np.array([[0.299], [0.587], [0.114]], np.float32)  # RGB to grey, as in ITU-R BT.601
DARK = 0.06  # added before a logarithm, so that the noise of black is not magnified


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


def orientation_filters(bins: int) -> np.ndarray:
    """Return (bins, 3), which turns a gradient's (rightward, downward, magnitude) into votes.

    A row gives magnitude x (cos(angle to the bin) - cos(angle between bins)), which is positive for
    the nearest two bins.
    """
    sines = cosines(bins, phase=0.25)
    return np.stack([cosines(bins), sines, np.full(bins, -cosines(bins)[1])], axis=1)


def centre_weights(
    squared_distance: np.ndarray, plainness: np.ndarray, deviation: float
) -> np.ndarray:
    """Weigh places by their squared distance from the centre, (places,), as (pictures, 1, places).

    In a photo (`plainness` 0) the weights are a Gaussian with this standard deviation, because the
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


def grey(rgb: np.ndarray) -> np.ndarray:
    """From (pictures, 3, rows, columns) to (pictures, 1, rows, columns)."""
    return (rgb * LUMA.reshape(1, 3, 1, 1)).sum(1, keepdims=True)


def logarithm(planes: np.ndarray) -> np.ndarray:
    """Turn values from 0 to 1 into a form in which equal ratios are equal differences."""
    return np.log(planes + DARK)


def corner_mean(planes: np.ndarray, corner_side: int) -> np.ndarray:
    """Average the four corner squares of (..., side, side), giving (..., 1, 1)."""
    ends = np.zeros((1, planes.shape[-1]), np.float32)
    ends[:, :corner_side] = ends[:, -corner_side:] = 0.5 / corner_side
    return ends @ planes @ ends.T


def gaussian(outputs: np.ndarray, inputs: np.ndarray, deviation: float) -> np.ndarray:
    """Return the matrix, (outputs, inputs), that takes a Gaussian mean around each output place."""
    weights = np.exp(-np.square((inputs - outputs[:, None]) / deviation) / 2)
    weights[weights < TINY] = 0  # denormal numbers are slow to multiply
    return weights / weights.sum(axis=1, keepdims=True)


def resampler(places: np.ndarray, pitch: float | np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Return the matrix, (..., places, pixels), that reads a line at `places`, (..., places, 1).

    `pixels` counts 0, 1, 2 and so on along the line. Each value is the mean over a length of
    `pitch`, and outside the line there is zero.
    """
    overlaps = np.minimum(places + pitch / 2, pixels + 0.5) - np.maximum(
        places - pitch / 2, pixels - 0.5
    )
    return np.maximum(overlaps, 0) / pitch


def resizer(pixels: np.ndarray, length: float | np.ndarray, side: int) -> np.ndarray:
    """Return the `resampler` that resizes a line of `length` pixels to `side` by area averaging."""
    pitch = length / side
    return resampler(
        (np.arange(side, dtype=np.float32)[:, None] + 0.5) * pitch - 0.5, pitch, pixels
    )


def to_float_rgb(pictures: np.ndarray) -> np.ndarray:
    """Turn uint8 (pictures, side, side, 3) into float32 (pictures, 3, side, side), from 0 to 1."""
    return np.divide(pictures.transpose(0, 3, 1, 2), np.float32(255), dtype=np.float32, order="C")
