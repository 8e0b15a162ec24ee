"""Coding, learning and histograms."""

from collections import Counter

import numpy as np


def search(atoms, patches):
    """Each patch's best atom, the first of equals, and its |dot|."""
    sizes = np.abs(patches.astype(int) @ atoms.astype(int).T)
    return sizes.argmax(axis=1), sizes.max(axis=1)


def mairal_step(atoms, weights, batch):
    """One mini-batch of Mairal et al.'s algorithms 1 and 2, with full A and B, in floats."""
    dictionary = atoms.T / 127.0
    best, _ = search(atoms, batch)
    codes = np.zeros((len(atoms), len(batch)))
    for index, atom in enumerate(best):
        codes[atom, index] = dictionary[:, atom] @ batch[index]
    a = np.diag(weights) + codes @ codes.T
    b = dictionary * weights + batch.T @ codes.T
    for j in np.flatnonzero(codes.any(axis=1)):
        moved = (b[:, j] - dictionary @ a[:, j]) / a[j, j] + dictionary[:, j]
        dictionary[:, j] = moved / np.linalg.norm(moved)
    return 127 * dictionary.T, np.diag(a)


def histogram(codes):
    masses = Counter()
    for bin_, mass in codes:
        masses[bin_] += mass
    return dict(sorted(masses.items()))


def intersect(left, right):
    return sum(min(mass, right.get(bin_, 0)) for bin_, mass in left.items())


def mirror_histogram(masses):
    return {bin_ ^ 1: mass for bin_, mass in masses.items()}
