"""Each of a meter's kernels equals a slow, obvious reference."""

import cv2
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from edgeshot.kernels.layout import dtype_of, new_record, tables_in
from edgeshot.meters import networks
from edgeshot.meters.boxes import Box, as_photo
from edgeshot.meters.kernels import outputs as o
from edgeshot.meters.kernels import sampling, seeing, settling, state
from edgeshot.meters.kernels.sampling import Q16_ONE
from edgeshot.synthetic.meters import drums, positions_of

SEEDS = st.integers(0, 1000)


@given(
    SEEDS,
    st.floats(0.05, 0.45),
    st.floats(0, 7),
    st.sampled_from([sampling.LUMA, sampling.REDNESS]),
)
def test_a_cut_is_an_affine_warp(seed, size, angle, channel):
    rgb = cv2.resize(
        np.random.default_rng(seed).integers(256, size=(6, 8, 3), dtype=np.uint8), (320, 240)
    )
    plane = rgb @ [(0.299, 0.587, 0.114), (0.5, -0.25, -0.25)][channel] + 128 * channel
    box = Box(0.4 + 0.3j, 0.7 * size * np.exp(1j * angle), 1j * size * np.exp(1j * angle))
    y, x = (np.indices((32, 20)) + 0.5) / np.reshape((32, 20), (2, 1, 1)) - 0.5
    at = 320 * box.at(x + 1j * y) - 0.5 - 0.5j
    expected = cv2.remap(
        plane,
        np.float32(at.real),
        np.float32(at.imag),
        cv2.INTER_LINEAR,
        None,
        cv2.BORDER_REPLICATE,
    )
    errors = np.abs(box.cut(as_photo(rgb), 32, 20, channel) - expected)
    assert errors.mean() < 1
    assert errors.max() < 8


@given(SEEDS, st.integers(0, 40_000))
def test_a_plane_is_standardised_by_its_middle(seed, strongest):
    plane = np.random.default_rng(seed).integers(256, size=(32, 20), dtype=np.uint8)
    middle, values = plane[6:-6, 3:-3].astype(float), np.empty(plane.size, np.int8)
    steps = [np.abs(middle[:-2, :-2] - other) for other in (middle[2:, :-2], middle[:-2, 2:])]
    contrast = np.mean(steps) + 0.5
    gain = sampling.TYPICAL_STEP / np.sqrt(contrast * max(contrast, strongest / 256))
    sampling.standardise(plane, sampling.gain_of(plane, strongest), values, 1)
    assert values == pytest.approx((plane.ravel() - middle.mean()) * gain, abs=1.5)


@given(SEEDS, st.integers(1, 127), st.integers(0, 99))
def test_outcomes_are_a_softmax(seed, reach, turn):
    logits = np.random.default_rng(seed).integers(-reach, reach, o.OUTPUTS, dtype=np.int8)
    outcomes, expected = (
        np.zeros(o.OUTCOMES, np.int32),
        networks.softmax(logits[: o.OUTCOMES] * 1.0),
    )
    seeing.add_outcomes(logits, 1, turn, outcomes)
    expected[: o.POSITIONS] = np.roll(expected[: o.POSITIONS], turn)
    assert outcomes / Q16_ONE == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("degrees", "shift"), [(0, 0), (4, 0), (-2, 31 - 18j), (0, -45.5 + 40j)])
def test_the_move_that_is_found_is_the_one_that_was_made(reader, degrees, shift):
    before, after = (
        np.array([box.centre for box in reader.explain(photo).boxes]) * 640
        for photo in (drums(204_171), drums(385_692, degrees=degrees, shift=shift))
    )
    expected = (before - 320 - 200j) * np.exp(-1j * np.radians(degrees)) + 320 + 200j + shift
    assert np.abs(after - expected).max() < 1.5


def settled(positions, dials=0, gearing=state.GEARING_UNKNOWN):
    """The labels of parts that stand exactly there."""
    sizes = {"PARTS": len(positions), "LANDMARKS": 1}
    face, work = (
        tables_in(state.Face, np.zeros((), dtype_of(state.Face, sizes))),
        networks.new_seeing(len(positions)),
    )
    face.layout["parts"], face.layout["places"] = len(positions), len(positions) - dials
    for outcomes, position in zip(work.outcomes, positions, strict=False):
        weights = np.exp(-np.square((np.arange(100) / 10 - position + 5) % 10 - 5) / 0.007)
        outcomes[: o.POSITIONS] = Q16_ONE * weights / weights.sum()
    digits = np.zeros(len(positions), dtype_of(state.Digit))
    settling.settle(face, work, gearing, digits, new_record(state.Answer)[0])
    return "".join("?" if each["doubt"] else chr(each["best"]) for each in digits)


@given(st.integers(0, 9999), st.sampled_from([0, 0.2, 0.4, 0.6]), st.integers(0, 3))
@example(7000, 0.6, 3)
def test_exact_drums_give_the_count(whole, fraction, nines):
    whole = whole - whole % 10**nines + 10**nines - 1
    assert settled(positions_of(whole + fraction, 4)) == f"{whole:04}"


@given(st.integers(0, 99_999), st.integers(0, 4), st.booleans(), SEEDS)
def test_dials_that_are_a_little_out_give_the_count(count, nines, snaps, seed):
    count = count - count % 10**nines + 10**nines - 1
    value, errors = (count + 0.5) / 1000, np.random.default_rng(seed).uniform(-0.15, 0.15, 3)
    turned = int(value) + max(10 * (value % 1) - 9, 0) if snaps else value
    positions = [*positions_of(turned, 2), *(value * 10 ** np.arange(1, 4) + errors) % 10]
    assert settled(positions, 3, state.SNAPS if snaps else state.TURNS_EVENLY) == f"{count:05}"


def test_a_part_that_is_half_way_for_no_reason_is_unknown():
    assert (settled([3.5, 2]), settled([3.7, 2.5], dials=2)) == ("?2", "?2")
