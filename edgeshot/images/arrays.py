"""Array operations that the features share."""

from __future__ import annotations

import numpy as np

TINY = 1e-9
LUMA = np.array([[0.299], [0.587], [0.114]], np.float32)


def cosines(count: int, phase: float = 0.0) -> np.ndarray:
    return np.cos(2 * np.pi * (np.arange(count, dtype=np.float32) / count - phase))


def centre_weights(
    squared_distance: np.ndarray, plainness: np.ndarray, deviation: float
) -> np.ndarray:
    """In a scene the middle matters most; on a plain ground, all places count alike."""
    return np.exp((plainness - 1) * (squared_distance / (2 * deviation**2)))


def gradients(plane: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rightward = plane[:, 1:-1, 2:] - plane[:, 1:-1, :-2]
    downward = plane[:, 2:, 1:-1] - plane[:, :-2, 1:-1]
    return rightward, downward, np.sqrt(rightward * rightward + downward * downward)


def plane_sums(planes: np.ndarray) -> np.ndarray:
    return planes.sum((1, 2), keepdims=True)


def unit_length(rows: np.ndarray) -> np.ndarray:
    return rows / np.sqrt((rows * rows).sum(1, keepdims=True) + TINY**2)
