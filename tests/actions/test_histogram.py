import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edgeshot.sparse import histogram
from tests.reference import sparse

bins = st.one_of(st.integers(0, 12), st.integers(0, 2**15 - 1))
codes = st.lists(st.tuples(bins, st.integers(1, 31)), min_size=1, max_size=200)


def packed(pairs):
    return np.array([bin_ << 17 | mass for bin_, mass in pairs], np.uint32)


def unpacked(entries):
    return {int(entry) >> 17: int(entry) & histogram.MASS_MASK for entry in entries}


@given(codes)
def test_rows_are_summed_in_order(pairs):
    entries = packed(pairs)
    summed = entries[: histogram.sum_rows(entries)]
    assert summed.tolist() == packed(sparse.histogram(pairs).items()).tolist()


@given(codes)
def test_a_normalised_histogram_sums_to_exactly_one(pairs):
    masses = sparse.histogram(pairs)
    entries = packed(masses.items())
    histogram.normalise(entries)
    scaled = np.array(list(unpacked(entries).values()))
    exact = np.array(list(masses.values())) * histogram.TOTAL_MASS / sum(masses.values())
    assert scaled.sum() == histogram.TOTAL_MASS
    assert np.abs(scaled - exact).max() < 1


@given(codes, st.integers(1, 40))
def test_the_largest_bins_are_kept(pairs, room):
    masses, kept = sparse.histogram(pairs), np.zeros(room, np.uint32)
    chosen = unpacked(kept[: histogram.keep_largest(packed(masses.items()), kept)])
    assert chosen.items() <= masses.items()
    assert list(chosen) == sorted(chosen)
    assert sorted(chosen.values()) == sorted(masses.values())[-room:]


@given(codes, codes)
def test_intersection_direct_and_mirrored(one, other):
    left, right = sparse.histogram(one), sparse.histogram(other)
    assert histogram.intersect(packed(left.items()), packed(right.items())) == (
        sparse.intersect(left, right),
        sparse.intersect(left, sparse.mirror_histogram(right)),
    )
