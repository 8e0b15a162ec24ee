"""The network's kernels equal slow, obvious versions, and it tells drawn movements apart."""

from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import troubles
from edgeshot import ActionRecognizer, Clip
from edgeshot.actions import network
from edgeshot.actions.recipe import Recipe
from edgeshot.kernels.layout import dtype_of
from edgeshot.motion import agreement, lookback, looking, planes, trail, verdicts
from edgeshot.nets import layers
from edgeshot.nets.state import INPUTS_AT_ONCE, MOST_OUTPUTS, OUTPUTS_AT_ONCE
from edgeshot.sparse.examples import TYPICAL_SIMILARITY
from tests.reference import network as reference
from tests.support import figure, mirrored, stream_of

seeds = st.integers(0, 2**32 - 1)


def test_its_layers_fit_the_room_that_the_arena_has_for_them():
    table = network.tables().layers
    kernels = table["kernel_rows"] * table["kernel_columns"] * table["channels"]
    assert kernels.max() <= lookback.LONGEST_KERNEL
    assert not (kernels % INPUTS_AT_ONCE).any()
    assert not (table["outputs"] % OUTPUTS_AT_ONCE).any()
    assert table["outputs"].max() <= MOST_OUTPUTS
    assert table["outputs"][looking.STEP_LAYERS - 1] == lookback.STEP_FEATURES


@settings(max_examples=5)
@given(seeds, st.sampled_from([(0, looking.STEP_LAYERS), (looking.STEP_LAYERS, 10)]))
def test_layers_equal_the_reference(seed, span):
    tables = network.tables()
    shape = tables.layers[span[0]].item()[:3]
    values = np.random.default_rng(seed).integers(-127, 128, shape, np.int8)
    memory, patch = np.zeros(lookback.NETWORK_BYTES, np.int8), np.zeros(1024, np.int8)
    memory[: values.size] = values.ravel()
    at, _ = layers.run(tables, *span, memory, patch, np.zeros(MOST_OUTPUTS, np.int32))
    expected = reference.run(tables, *span, values).ravel()
    assert expected.any()
    assert np.array_equal(memory[at : at + len(expected)], expected)


@settings(max_examples=20)
@given(seeds, st.sampled_from([3, 30, 256]))
def test_planes_equal_the_reference(seed, levels):
    shape = planes.CUTS, planes.CUT_SIDE, planes.CUT_SIDE
    cuts = np.random.default_rng(seed).integers(0, levels, shape, np.uint8)
    found = np.ones((planes.PLANE_SIDE, planes.PLANE_SIDE, planes.PLANES), np.int8)
    planes.fill_planes(cuts, found)
    assert np.array_equal(found, reference.planes(cuts))


def test_a_change_of_exposure_is_undone_around_what_moved():
    model = np.random.default_rng(0).integers(20, 200, (planes.CUT_SIDE,) * 2, np.uint8)
    cut = np.rint(0.94 * model).astype(np.uint8)
    cut[:20] = 240
    planes.match_exposure(cut, model)
    assert np.abs(cut[20:].astype(int) - model[20:]).max() <= 1


@pytest.mark.parametrize("speed", [0, 80, -200])
def test_the_window_keeps_up_only_with_someone_who_travels(speed):
    ticks, ring = np.arange(trail.TICKS), np.zeros(trail.TICKS, dtype_of(trail.Footprint))
    ring["mass"], ring["y"], ring["variance_x"], ring["variance_y"] = 100, 900, 60**2, 200**2
    ring["x"] = 6000 + speed * ticks + 100 * (-1) ** ticks
    shot = trail.shot_of(np.roll(ring, 7), 7)
    assert shot.speed / 256 == pytest.approx(speed, rel=0.1)
    assert 900 < shot.side < 1100
    middles = [trail.left_at(shot, step) + shot.side / 2 for step in range(planes.LOOK_STEPS)]
    assert np.abs(middles - (6000 + speed * (1.5 + 3 * np.arange(8)))).max() < shot.side / 8


def test_a_mirror_image_negates_the_odd_part_of_an_embedding():
    model = ActionRecognizer()
    model.enroll("a", figure("wave"), mirrored(figure("wave")), figure("jack"))
    wave, other_hand, jack = model.snapshot("be tested").core.learnt.embeddings[:3]
    assert np.linalg.norm(wave) == pytest.approx(127, abs=2)
    both = np.array(agreement.cosines_of(wave, other_hand)) / TYPICAL_SIMILARITY
    assert both[1] > 0.85 > 0.75 > both[0]
    assert max(agreement.cosines_of(wave, jack)) < TYPICAL_SIMILARITY / 2


def test_a_shaking_camera_hardly_changes_an_embedding():
    clip = figure("wave")
    tiles = cv2.resize(np.random.default_rng(0).random((12, 15)), (180, 144))
    frames = (0.8 * clip.frames + 50 * tiles).astype(np.uint8)
    model = ActionRecognizer()
    model.enroll("a", Clip(frames), Clip(troubles.shaken(frames)))
    embeddings = model.snapshot("be tested").core.learnt.embeddings
    assert agreement.cosines_of(*embeddings[:2]).direct > 0.8 * TYPICAL_SIMILARITY


def test_a_class_that_is_like_daily_life_needs_a_closer_match():
    model = ActionRecognizer()
    model.enroll_many({move: [figure(move)] for move in ("wave", "walk")})
    assert model.thresholds()["walk"] > model.thresholds()["wave"]
    assert (model.is_noisy("walk"), model.is_noisy("wave")) == (True, False)
    without = ActionRecognizer(recipe=Recipe(lookback=0))
    without.enroll("walk", figure("walk"))
    assert (without.thresholds(), without.is_noisy("walk")) == ({"walk": 0.329}, False)


def footprints(masses, x, y=900):
    ring = np.zeros(trail.TICKS, dtype_of(trail.Footprint))
    ring["mass"][-len(masses) :] = masses
    ring["x"], ring["y"], ring["variance_x"], ring["variance_y"] = x, y, 100**2, 100**2
    return ring


def test_two_people_who_start_together_do_not_keep_time():
    one, other = 1000 + np.random.default_rng(0).integers(-600, 600, (2, 16))
    for oldest in (0, 7):
        a, b, c = (np.roll(footprints(each, 0), oldest) for each in (one, one // 3, other))
        assert trail.keep_time(a, b, oldest)
        assert not trail.keep_time(a, c, oldest)


def test_two_arms_get_the_window_that_one_mover_would_have():
    left, right, far, low = (
        trail.shot_of(footprints([100] * 24, *at), 0)
        for at in ((2000, 900), (2500, 900), (2700, 900), (2300, 1200))
    )
    as_one = footprints([100] * 24, 2250)
    as_one["variance_x"] += 250**2
    for shot, other in ((left, right), (right, left)):
        assert trail.with_other_arm(shot, other) == pytest.approx(trail.shot_of(as_one, 0), abs=6)
    assert trail.with_other_arm(left, far) == trail.with_other_arm(left, low) == left


def test_a_chips_first_look_waits_for_enough_motion_and_joins_the_cores_best_scoring():
    model = ActionRecognizer(budget="esp32s3")
    model.enroll("wave", figure("wave"))
    core, clip = model.snapshot("").core, stream_of(figure("wave", 1, seconds=5))
    core.begin_watching()
    tables, first_code_ms, first_look_ms, held = core.view.lookback, None, None, []
    for index, frame in enumerate(clip.frames):
        core.watch(frame, now_ms := round(1000 * index / clip.fps))
        if first_code_ms is None and core.patch_count():
            first_code_ms = now_ms
        if first_look_ms is None and tables.current["mover_id"][0]:
            first_look_ms = now_ms
        held.append((int(tables.peaks["scored_ms"][0]), int(tables.peaks["similarity"][0, 0])))
    assert first_look_ms - first_code_ms >= verdicts.FIRST_LOOK_MS
    falls = [new_ms - old_ms for (old_ms, old), (new_ms, new) in pairwise(held) if 0 < new < old]
    assert falls
    assert min(falls) >= verdicts.PEAK_MS
