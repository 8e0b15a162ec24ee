"""Spreading labels through a pool, from picture to similar picture.

This is Poisson learning (Calder, Cook, Thorpe and Slepčev, ICML 2020) on a graph of nearest
neighbours. It follows the pool's clusters, so an odd example misleads it less than it does a VAE.
"""

from __future__ import annotations

import numpy as np

from edgeshot.images.whole.vae import chunks
from edgeshot.kernels.jit import kernel

MAX_NODES = 6000  # any other picture answers as its nearest node does
NEIGHBOURS = 10
NEIGHBOUR_FALLOFF = 4  # the farthest neighbour weighs exp(-this)
STEPS = 100
# A class's sources are the nodes where its cost, less RIVAL_WEIGHT times the lowest of another
# class, is lowest. They are this share of its fair share of the nodes.
SOURCE_SHARE = 0.05
RIVAL_WEIGHT = 0.6


def favoured(
    points: np.ndarray, shortlists: np.ndarray, costs: np.ndarray, classes: int
) -> np.ndarray:
    """Return whether the graph favours each class on each picture's shortlist. Ties favour all.

    `points` is (pictures, dimensions). `shortlists` holds classes, and `costs` how badly each fits.
    They and the result are (pictures, the length of a shortlist).
    """
    is_node = slice(None, None, len(points) // (MAX_NODES + 1) + 1)
    nodes = points[is_node]
    all_costs = np.repeat(costs[is_node].max(axis=1, keepdims=True), classes, axis=1)
    np.put_along_axis(all_costs, shortlists[is_node], costs[is_node], axis=1)
    potentials = solve(*_graph(nodes), _sources(all_costs))
    nearest = np.concatenate([_distances(chunk, nodes).argmin(axis=1) for chunk in chunks(points)])
    listed = potentials[nearest[:, None], shortlists]
    return listed == listed.max(axis=1, keepdims=True)


def _sources(costs: np.ndarray) -> np.ndarray:
    """Return the right side of the Poisson equation, (nodes, classes). Each row sums to zero."""
    costs = costs - costs.mean(axis=0)  # a class that fits everything well gains nothing by it
    lowest, second = np.split(np.partition(costs, 1, axis=1)[:, :2], 2, axis=1)
    rivals = np.where(costs == lowest, second, lowest)
    count = max(round(SOURCE_SHARE * len(costs) / costs.shape[1]), 1)
    chosen = np.argsort(costs - RIVAL_WEIGHT * rivals, axis=0, kind="stable")[:count]
    sources = np.zeros_like(costs)
    np.put_along_axis(sources, chosen, 1, axis=0)
    return sources - sources.mean(axis=1, keepdims=True)


def _distances(points: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Return the squared distances, (points, nodes)."""
    distances = points @ (-2 * nodes.T)
    distances += np.square(nodes).sum(axis=1)
    distances += np.square(points).sum(axis=1, keepdims=True)
    return distances


def _graph(nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each node's nearest, itself among them, and their weights: (nodes, neighbours + 1)."""
    count, neighbours, weights = min(NEIGHBOURS + 1, len(nodes)), [], []
    for chunk in chunks(nodes):
        distances = _distances(chunk, nodes)
        neighbours.append(np.argpartition(distances, count - 1, axis=1)[:, :count].copy())
        near = np.maximum(np.take_along_axis(distances, neighbours[-1], axis=1), 1e-6)
        weights.append(np.exp(-NEIGHBOUR_FALLOFF * near / near.max(axis=1, keepdims=True)))
    return np.concatenate(neighbours), np.concatenate(weights)


def solve(neighbours: np.ndarray, weights: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """Take STEPS Jacobi steps towards Laplacian @ potentials = sources. Edges run both ways."""
    potentials = np.zeros_like(sources)
    weights = weights * (neighbours != np.arange(len(neighbours))[:, None])
    degrees = weights.sum(axis=1) + np.bincount(neighbours.ravel(), weights.ravel(), len(weights))
    for _ in range(STEPS):
        sums = sources.copy()
        _add_neighbours(neighbours, weights, potentials, sums)
        np.divide(sums, degrees[:, None], out=potentials, where=degrees[:, None] > 0)
    return potentials


@kernel
def _add_neighbours(
    neighbours: np.ndarray, weights: np.ndarray, values: np.ndarray, sums: np.ndarray
) -> None:
    for node in range(len(neighbours)):
        for edge in range(neighbours.shape[1]):
            other, weight = neighbours[node, edge], weights[node, edge]
            for column in range(values.shape[1]):
                sums[node, column] += weight * values[other, column]
                sums[other, column] += weight * values[node, column]
