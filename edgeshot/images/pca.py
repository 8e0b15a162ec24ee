"""Principal component analysis."""

from __future__ import annotations

import numpy as np


def principal_components(
    rows: np.ndarray, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, the axes as columns, and their variances, by randomised subspace iteration."""
    mean = rows.mean(axis=0)
    rows = rows - mean
    axes = rows.T @ random.standard_normal((len(rows), count + 8), np.float32)
    for _ in range(2):
        axes = rows.T @ _orthonormal(rows @ axes)[0]
    axes, energies = _orthonormal(axes)
    return mean, axes[:, :count], energies[:count] / len(rows)


def _orthonormal(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns' principal directions and energies, largest first. Those of no energy are 0."""
    exact = columns.astype(float)
    energies, turn = np.linalg.eigh(exact.T @ exact)
    energies, turn = np.maximum(energies[::-1], 0), turn[:, ::-1]
    scales = (energies > 1e-11 * energies[0] + 1e-14) / np.sqrt(energies + 1e-30)
    return (exact @ (turn * scales)).astype(np.float32), energies.astype(np.float32)
