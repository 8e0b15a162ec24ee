"""Spreading labels through a pool."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeshot.images.whole import propagation


@given(st.integers(0, 2**32 - 1), st.integers(2, 30))
def test_solving_equals_the_same_steps_on_a_dense_matrix(seed, nodes):
    random = np.random.default_rng(seed)
    neighbours = (np.arange(nodes)[:, None] + random.integers(1, nodes, (nodes, 3))) % nodes
    weights = random.uniform(0.1, 1, (nodes, 3)).astype(np.float32)
    sources = random.normal(size=(nodes, 2)).astype(np.float32)
    dense, expected = np.zeros((nodes, nodes)), np.zeros((nodes, 2))
    np.add.at(dense, (np.arange(nodes)[:, None], neighbours), weights)
    dense += dense.T
    for _ in range(propagation.STEPS):
        expected = (sources + dense @ expected) / dense.sum(axis=1, keepdims=True)
    assert propagation.solve(neighbours, weights, sources) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("max_nodes", [6000, 150])
def test_a_label_follows_its_cluster_and_not_the_distance_to_its_example(max_nodes, monkeypatch):
    monkeypatch.setattr(propagation, "MAX_NODES", max_nodes)
    along = np.linspace(0, 10, 200, dtype=np.float32)
    lines = np.concatenate([np.c_[along, 0 * along], np.c_[along, 0 * along + 2]])
    costs = np.square(lines[:, None] - lines[[0, -1]]).sum(axis=2)  # examples at opposite ends
    favoured = propagation.favoured(lines, np.tile([0, 1], (400, 1)), costs, 2)
    assert np.array_equal(favoured.argmax(axis=1), np.repeat([0, 1], 200))


def test_a_pool_of_one_picture_favours_every_class():
    point, costs = np.ones((1, 4), np.float32), np.array([[0.1, 0.5]], np.float32)
    assert propagation.favoured(point, np.array([[0, 1]]), costs, 2).all()
