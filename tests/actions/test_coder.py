from dataclasses import replace
from functools import cache

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llvmlite import ir

from edgeshot.kernels.layout import new_record
from edgeshot.sparse import coder, instruction_sets, learning, probing, simd
from edgeshot.sparse.state import Header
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


@cache
def probers():
    """Every version that this processor can run."""
    versions = {"plain": coder.plain_probe}
    for instruction_set in instruction_sets.supported():
        versions[instruction_set.name] = _with_table(instruction_set)
    return versions


def _with_table(instruction_set):
    intrinsic = probing.pair_search(instruction_set)
    search = numba.njit(lambda table, members, *rest: intrinsic(table, members, *rest))

    def probe(atoms, centroids, *rest):
        search(probing.table_of(atoms, centroids, instruction_set), len(atoms) // 16, *rest)

    return probe


@given(seeds, st.integers(1, 32), st.sampled_from([2, 6, 32]), st.sampled_from([1, 127]))
def test_a_probe_searches_the_groups_of_the_best_centroids(seed, probes, members, span):
    random = np.random.default_rng(seed)
    atoms, centroids, pair = (
        random.integers(-span, span + 1, (count, 64), np.int8) for count in (16 * members, 16, 2)
    )
    ranks = np.argsort(-np.abs(centroids.astype(int) @ pair.T).ravel(), kind="stable")[:probes]
    all_keys = np.abs(pair @ atoms.T.astype(int)) << 10 | 1023 - np.arange(len(atoms))
    groups = np.arange(len(atoms)) // members
    expected = [
        all_keys[side, np.isin(groups, ranks[ranks % 2 == side] // 2)].max(initial=0)
        for side in (0, 1)
    ]
    for name, probe in probers().items():
        keys = np.full(50, -7, np.int32)
        probe(atoms, centroids, probes, pair, keys)
        assert keys[:2].tolist() == expected, name


def test_the_probe_is_right_with_the_unsigned_atoms_of_vnni():
    """Its one instruction is spelt out here, so that any processor runs the code around it."""

    def multiply_add(builder, sums, atoms, patch):
        octets, wide = (ir.VectorType(ir.IntType(bits), 64) for bits in (8, 32))
        products = builder.mul(
            builder.zext(builder.bitcast(atoms, octets), wide),
            builder.sext(builder.bitcast(patch, octets), wide),
        )
        for part in range(4):
            picks = sums.type(list(range(part, 64, 4)))
            sums = builder.add(sums, builder.shuffle_vector(products, products, picks))
        return sums

    probe = _with_table(replace(instruction_sets.INSTRUCTION_SETS[0], multiply_add=multiply_add))
    random, keys = np.random.default_rng(0), np.zeros((2, 50), np.int32)
    for members in (2, 32):
        arguments = (*(unit_atoms(random, count) for count in (16 * members, 16)), 6)
        pair = unit_atoms(random, 2)
        probe(*arguments, pair, keys[0])
        coder.plain_probe(*arguments, pair, keys[1])
        assert keys[0, :2].tolist() == keys[1, :2].tolist()


def learn(atoms, weights, patches, passes, random=1):
    (header := new_record(Header)[0])["random"] = random
    return learning.learn(header, atoms, weights, patches, passes), header["random"]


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
