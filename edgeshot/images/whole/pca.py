"""Principal component analysis by randomised subspace iteration."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

OVERSAMPLING = 8  # extra axes that are iterated and then dropped, which makes the rest accurate
ITERATIONS = 2
# A direction is only rounding error unless its energy exceeds the largest energy times
# RELATIVE_CUTOFF, plus ABSOLUTE_CUTOFF.
RELATIVE_CUTOFF = 1e-11
ABSOLUTE_CUTOFF = 1e-14
TINY_ENERGY = 1e-30  # avoids dividing by zero in such a direction


class Components(NamedTuple):
    """Principal components, the largest first. An axis along which nothing varies is all zero."""

    mean: np.ndarray  # (values,)
    axes: np.ndarray  # (values, count), orthonormal columns
    variances: np.ndarray  # (count,)


def principal_components(rows: np.ndarray, count: int, random: np.random.Generator) -> Components:
    """Return the first `count` principal components of float32 `rows`, (rows, values)."""
    mean = rows.mean(axis=0)
    rows = rows - mean
    axes = rows.T @ random.standard_normal((len(rows), count + OVERSAMPLING), np.float32)
    for _ in range(ITERATIONS):
        basis, _energies = _orthonormal(rows @ axes)
        axes = rows.T @ basis
    axes, energies = _orthonormal(axes)
    return Components(mean, axes[:, :count], energies[:count] / len(rows))


def _orthonormal(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the left singular vectors of (n, k), as (n, k), and their energies, (k,).

    An energy is a squared singular value, and the largest comes first. A vector with no energy is
    all zero. They come from the k x k Gram matrix, in float64.
    """
    doubles = columns.astype(float)
    energies, rotation = np.linalg.eigh(doubles.T @ doubles)
    energies, rotation = np.maximum(energies[::-1], 0), rotation[:, ::-1]
    significant = energies > RELATIVE_CUTOFF * energies[0] + ABSOLUTE_CUTOFF
    scales = significant / np.sqrt(energies + TINY_ENERGY)
    return (doubles @ (rotation * scales)).astype(np.float32), energies.astype(np.float32)
