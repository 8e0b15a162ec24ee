"""The kernels of states, things and defects equal slow, obvious versions."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgeshot import ImageRecognizer
from edgeshot.images.cells import describing, sampling
from edgeshot.images.cells.state import CHANNELS, FULL_SCORE, UNIT, Size, Work
from edgeshot.images.cells.tables import bytes_of, new_work, pictures_of, rgb_of
from edgeshot.images.defects import patches
from edgeshot.images.states import discriminant
from edgeshot.images.things import searching
from edgeshot.images.things.job import NOWHERE, shapes_for
from edgeshot.kernels.layout import dtype_of
from edgeshot.kernels.pose import Pose
from tests.images.rooms import box_at, part, room, showing
from tests.reference import cells as reference

seeds, cells = st.integers(0, 2**32 - 1), st.integers(2, 12)


def planes_of(picture, size):
    count = size.rows * size.columns
    return [
        picture[:count].reshape(size),
        *picture[count : bytes_of(count)].reshape(2, size.rows // 2, -1),
    ]


def scratch():
    return new_work(dtype_of(Work, shapes_for(0).sizes(1)))


@settings(max_examples=30)
@given(seeds, cells, cells, st.booleans())
def test_cutting_is_bilinear(seed, rows, columns, is_turned):
    random, size, out_size = np.random.default_rng(seed), Size(24, 40), Size(2 * rows, 2 * columns)
    picture = pictures_of(
        cv2.resize(random.integers(0, 256, (4, 6, 3), np.uint8), size[::-1])[None]
    )[0]
    x, y, width, height, turn = random.integers(
        (0, 0, 999, 999, -5000), (UNIT, UNIT, 30000, 30000, 5000)
    ).tolist()
    pose, out = (
        Pose(x, y, width, turn * is_turned, -turn * is_turned, height),
        np.zeros(900, np.uint8),
    )
    sampling.cut(picture, size, pose, out, out_size)
    for source, found in zip(planes_of(picture, size), planes_of(out, out_size), strict=True):
        assert np.abs(found - reference.sampled(source, pose, found.shape)).max() < 1.1


@given(seeds)
def test_halving_in_place_takes_the_mean_of_four(seed):
    size, picture = Size(8, 12), np.random.default_rng(seed).integers(0, 256, 144, np.uint8)
    expected = [
        cv2.resize(each, None, None, 0.5, 0.5, cv2.INTER_AREA) for each in planes_of(picture, size)
    ]
    half = sampling.halve(picture, size, picture)
    assert all(map(np.array_equal, planes_of(picture, half), expected))


@settings(max_examples=30)
@given(seeds, cells, cells, st.sampled_from([(0, 9), (100, 140), (0, 256)]))
def test_a_grid_and_its_blends_equal_the_reference(seed, rows, columns, levels):
    size, grid, work = Size(4 * rows, 4 * columns), Size(rows, columns), scratch()
    picture = np.random.default_rng(seed).integers(*levels, bytes_of(16 * rows * columns), np.uint8)
    found, blended = np.zeros((2, CHANNELS * rows * columns), np.int8)
    describing.describe(picture, size, sampling.upright(UNIT, UNIT), work, grid, found)
    expected = reference.grid(*planes_of(work.sampled, size))
    assert np.array_equal(found, expected.ravel())
    for shares in ((0, 256), (256, -searching.SHARPENING)):
        describing.blend(found, grid, *shares, blended)
        assert np.array_equal(blended, reference.blended(expected, *shares).ravel())


@given(st.integers(0, 10**6), st.integers(1, 10**6))
def test_a_grade_passes_one_half_at_what_is_needed(value, needed):
    score = describing.grade(value, needed) / FULL_SCORE
    assert score == pytest.approx(value**4 / (value**4 + needed**4), abs=0.005)
    assert (score >= 0.5) == (value >= needed)


@pytest.mark.parametrize("aspect", [64, 65, 100, 192, 256, 341, 455, 777, 1023, 1024])
@pytest.mark.parametrize("finest", [0, 4])
def test_every_level_of_every_aspect_fits_the_scratch(aspect, finest):
    shapes, (rows, columns) = shapes_for(finest), searching.size_at(finest, aspect)
    assert (rows % 8, columns % 8) == (0, 0)
    assert columns / rows == pytest.approx(aspect / 256, rel=0.1)
    assert rows * columns <= 16 * shapes.most_cells
    assert columns <= 4 * shapes.most_columns
    grid = searching.grid_at(finest, 256 * columns // rows)
    assert grid.rows * grid.columns <= shapes.most_cells
    assert grid.columns <= shapes.most_columns
    assert (grid.rows + 1) * (grid.columns + 1) <= shapes.totals


def test_a_search_finds_the_best_correlation_of_any_level():
    model = ImageRecognizer()
    model.enroll("tick", showing("tick", (70, 80)), box=box_at(70, 80))
    job = model.snapshot().job
    row, work, best = job.rows[0], job.new_work(), 0
    template = job.tables.grids[0, : CHANNELS * row["rows"] * row["columns"]]
    view = job.view_of(showing("tick", (200, 130)))
    frame, size = pictures_of(view[None])[0], Size(*view.shape[:2])
    searching.search(job.tables, work, frame, size, NOWHERE)
    found, aspect = work.marks[0] / UNIT, 256 * size.columns // size.rows
    for level in range(row["level"] - 3, row["level"] + 4):
        grid = searching.grid_at(level, aspect)
        while searching.is_too_fine(size, grid):
            size = sampling.halve(frame, size, frame)
        pose = sampling.upright(*(UNIT * each // (each - 2) for each in grid[::-1]))
        searching.sharp_grid(frame, size, pose, work, grid)
        seen = work.cells[0, : CHANNELS * grid.rows * grid.columns].reshape(CHANNELS, *grid)
        shaped = template.reshape(CHANNELS, row["rows"], -1)
        best = max(best, reference.best_correlation(seen, shaped, searching.QUIET_ENERGY))
    assert found == pytest.approx(best, rel=0.01)


def test_each_patch_gets_its_distance_from_the_nearest_good_one():
    model = ImageRecognizer(looks_for="defects")
    model.enroll("good", *map(part, range(3)))
    job, shape = model.snapshot().job, (CHANNELS, patches.CELLS, patches.CELLS)
    grid, work = np.random.default_rng(0).integers(-127, 128, shape, np.int8), job.new_work()
    worst = patches.worst_distance(job.tables, work, grid.ravel(), 1)
    goods = job.tables.grids[[0, 2]].reshape(2, *shape)
    expected = reference.patch_distances(grid, goods, patches.PATCH, patches.REACH)
    assert np.array_equal(work.totals[0, : expected.size], expected.ravel())
    assert worst == int(np.sqrt(expected.max()))


def test_the_discriminants_give_each_example_its_own_class_and_no_other():
    model = ImageRecognizer(looks_for="states")
    model.enroll_many({str(seed): [room(seed)] for seed in range(3)})
    tables = model.snapshot().job.tables
    found = [[discriminant.respond(tables, k, grid) for k in range(3)] for grid in tables.grids]
    offsets = np.c_[tables.grids.astype(int) - tables.centre, np.ones(3)]
    assert np.array_equal(found, offsets @ tables.weights[:3].T)
    assert np.array(found) / 2**discriminant.TARGET_BITS == pytest.approx(np.eye(3), abs=0.35)


def test_a_picture_goes_back_to_its_colours():
    rgb = cv2.GaussianBlur(room()[:64, :64], (0, 0), 3)
    assert np.abs(rgb_of(pictures_of(rgb[None])[0], 64).astype(int) - rgb).max() <= 4
