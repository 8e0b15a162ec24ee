from functools import cache

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeshot.sparse import coder, instruction_sets, learning, simd
from tests.reference import sparse

seeds = st.integers(0, 2**32 - 1)


@cache
def searches():
    """Every version that this processor can run."""
    versions = {"chosen": coder.search, "plain": coder.plain_search}
    for instruction_set in instruction_sets.supported():
        versions[instruction_set.name] = _whole(simd.panel_search(instruction_set))
    return versions


def _whole(panel):
    @numba.njit
    def search(atoms, patches, keys):
        for start in range(0, len(patches), simd.PANEL):
            panel(atoms, patches[start:], keys[start:])

    return search


def unit_atoms(random, count):
    atoms = random.standard_normal((count, 64))
    return np.rint(127 * atoms / np.linalg.norm(atoms, axis=1, keepdims=True)).astype(np.int8)


@given(seeds, st.sampled_from([32, 512, 1024]), st.integers(0, 140), st.sampled_from([1, 2, 127]))
def test_every_search_equals_the_reference(seed, size, count, span):
    random = np.random.default_rng(seed)  # a small span makes ties
    atoms = random.integers(-span, span + 1, (size, 64), np.int8)
    patches = random.integers(-span, span + 1, (count, 64), np.int8)
    best, sizes = sparse.search(atoms, patches)
    for name, search in searches().items():
        keys = np.full(count + 1, -7, np.int32)
        search(atoms, patches, keys)
        assert keys.tolist() == [*(sizes << 10 | 1023 - best), -7], name


@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_values_do_not_saturate(sign):
    atoms, patches = np.full((32, 64), 127, np.int8), np.full((1, 64), sign * 127, np.int8)
    for name, search in searches().items():
        keys = np.zeros(1, np.int32)
        search(atoms, patches, keys)
        assert coder.magnitude_of(keys[0]) == 64 * 127 * 127, name


@given(seeds, st.integers(1, 32))
def test_a_probe_searches_the_groups_of_the_best_centroids(seed, probes):
    random = np.random.default_rng(seed)
    atoms, centroids, pair = (unit_atoms(random, count) for count in (512, 16, 2))
    keys = np.zeros(50, np.int32)
    coder.probe(atoms, centroids, probes, pair, keys)

    ranks = np.argsort(-np.abs(centroids.astype(int) @ pair.T).ravel(), kind="stable")[:probes]
    for mirrored in (0, 1):
        searched = np.isin(np.arange(512) // 32, ranks[ranks % 2 == mirrored] // 2)
        best, size = sparse.search(atoms * searched[:, None], pair[[mirrored]])
        assert keys[mirrored] == (size[0] << 10 | 1023 - best[0] if searched.any() else 0)


def learn(atoms, weights, patches, passes, random=1):
    scratch = np.empty(50, np.int32), np.empty(64, np.int64)
    return learning.learn(atoms, weights, patches, passes, *scratch, random)


@given(seeds, st.sampled_from([0, 10_000, 1 << 25]))
def test_the_update_is_mairals_within_rounding(seed, weight):
    random = np.random.default_rng(seed)
    atoms, weights = unit_atoms(random, 32), np.full(32, weight, np.uint32)
    batch = random.integers(-60, 61, (50, 64), np.int8)
    expected_atoms, expected_weights = sparse.mairal_step(atoms, weights.astype(float), batch)
    learn(atoms, weights, batch, 1, seed or 1)
    assert np.abs(atoms - expected_atoms).max() < 1.6
    assert np.abs(weights - expected_weights).max() <= 50


def test_steps_far_below_one_level_add_up():
    random = np.random.default_rng(0)
    atoms, weights = unit_atoms(random, 32), np.full(32, learning.MAX_WEIGHT, np.uint32)
    goal = (0.7 * atoms[0] + 0.4 * unit_atoms(random, 1)).astype(np.int8)
    state = 1
    for _ in range(300):
        _, state = learn(atoms, weights, goal.repeat(50, axis=0), 1, state)
    cosine = atoms[0] @ goal[0].astype(float) / np.linalg.norm(atoms[0]) / np.linalg.norm(goal)
    assert cosine > 0.98


def test_learning_stops_when_the_error_stops_falling():
    atoms = unit_atoms(np.random.default_rng(0), 32)
    passes, _ = learn(atoms, np.zeros(32, np.uint32), atoms.copy(), 10)
    assert 2 <= passes < 10
