import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edgeshot.kernels.integers import is_picked
from edgeshot.kernels.layout import new_record
from edgeshot.motion import flow, patches, shrink, stream
from edgeshot.motion.state import ScaleState, Work
from tests.reference import motion

seeds = st.integers(0, 2**32 - 1)
sides = st.integers(1, 40)


@given(seeds, sides, sides, sides, sides, st.sampled_from([1, 7, 256]))
def test_shrinking_is_the_exact_area_mean(seed, height, width, rows, columns, strip):
    frame = np.random.default_rng(seed).integers(0, 256, (height, width), np.uint8)
    out = np.empty((rows, columns), np.uint8)
    shrink.shrink(frame, out, np.empty(strip, np.uint32))
    assert np.array_equal(out, motion.shrink(frame, rows, columns))


@given(st.integers(56, 7168), st.integers(1, 1 << 16), st.integers(1, 1 << 16))
def test_any_aspect_gets_a_grid_that_fits(cells, width, height):
    stream.begin_frame(state := new_record(ScaleState)[0], cells, width, height, 0)
    rows, columns = state["rows"], state["columns"]
    assert min(rows, columns) >= 4
    assert rows * columns <= cells


def moving_scene(seed):
    """A textured block that shifts, anywhere up to the frame's edges."""
    random = np.random.default_rng(seed)
    before = random.integers(0, 256, (18, 24), np.uint8)
    after, (y, x) = before.copy(), random.integers(0, 16, 2)
    after[y : y + 9, x : x + 9] = np.roll(before, random.integers(-4, 5, 2), (0, 1))[
        y : y + 9, x : x + 9
    ]
    return before, after


def field_of(before, after, reach=6):
    change, field = np.empty((6, 8), np.uint8), np.empty((6, 8, 3), np.int8)
    moving = flow.find_change(before, after, change)
    search = flow.Search(moving, reach, step=16, drift_share=128, shift=0)
    flow.find_flow(before, after, change, moving, search, field, new_record(Work)[0])
    return field


@given(seeds, st.integers(0, 6))
def test_flow_equals_the_reference(seed, reach):
    before, after = moving_scene(seed)
    assert np.array_equal(field_of(before, after, reach), motion.flow(before, after, reach))


@given(seeds, st.integers(1, 5), st.integers(1, 7))
def test_patches_equal_the_reference(seed, row, column):
    earlier, later = field_of(*moving_scene(seed)), field_of(*moving_scene(seed)[::-1])
    patch, image = np.empty((2, 64), np.int8)
    patches.gather(earlier, later, row, column, patch)
    patches.mirror(patch, image)
    assert np.array_equal(patch, motion.patch(earlier, later, row, column))
    assert np.array_equal(image, motion.mirror(patch))
    patches.mark_patches(earlier, later, marks := np.zeros((6, 8), np.uint8))
    assert marks[row, column] == motion.is_patch(earlier, later, row, column)


@given(st.integers(0, 60), st.integers(1, 50), st.integers(0, 65535))
def test_a_quota_is_met_exactly(quota, total, phase):
    assert sum(is_picked(index, quota, total, phase) for index in range(total)) == min(quota, total)
