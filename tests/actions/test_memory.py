"""The arena is all the memory there is."""

import gc
import tracemalloc

import numba
import numpy as np
import pytest

import edgeshot
from edgeshot.actions import arena
from edgeshot.actions.core import Core
from edgeshot.actions.recipe import Recipe
from edgeshot.kernels.jit import kernel
from edgeshot.media.containers import AV_VERSION
from tests.support import figure, python, write_video

COUNT_ALLOCATIONS = """
from numba.core.runtime import rtsys
from numba import njit
import numpy, edgeshot
from edgeshot.synthetic.figures import render

njit(lambda: numpy.zeros(3))()
before = rtsys.get_allocation_stats().alloc
model = edgeshot.ActionRecognizer()
model.enroll("wave", render("wave"))
model.predict(render("wave", 1))
model.forget("wave")
print(before > 0, rtsys.get_allocation_stats().alloc - before)
"""


def test_the_kernels_allocate_nothing():
    assert python(COUNT_ALLOCATIONS, NUMBA_NRT_STATS=1).split() == ["True", "0"]


def test_a_kernel_that_allocates_does_not_compile():
    @kernel
    def greedy():
        return np.zeros(3).sum()

    with pytest.raises(numba.TypingError):
        greedy()


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_a_clip_ten_times_as_long_needs_no_more_memory(recipe, tmp_path):
    frames = figure("jack").frames
    short = write_video(tmp_path / "short.mkv", frames)
    long = write_video(tmp_path / "long.mkv", np.tile(frames, (10, 1, 1)))

    def peaks(path):
        model = edgeshot.ActionRecognizer(recipe=recipe)
        for call in (lambda: model.enroll("jack", path), lambda: model.predict(path)):
            gc.collect()
            tracemalloc.start()
            call()
            yield tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()

    # Small objects wait for the collector, and an older PyAV leaves whole frames in cycles.
    spare_frames = 16 if AV_VERSION >= 18 else 50
    list(peaks(short))  # loads the kernels
    for usual, tenfold in zip(list(peaks(short)), list(peaks(long)), strict=True):
        assert tenfold < usual + spare_frames * frames[0].nbytes


@pytest.mark.parametrize("size", [(180, 144), (1, 1), (2000, 3), (3, 900)])
@pytest.mark.parametrize("view", [{"movers": 0, "scales": 3}, {"movers": 3, "window": 13}], ids=str)
def test_the_core_writes_only_inside_its_buffers(size, view):
    """Odd sizes leave padding between the buffers, and noise makes every cell move."""
    recipe = Recipe(cells=301, sample=51, bins=17, training_patches=51, **view)
    total = arena.arena_dtype(recipe, 3).itemsize
    memory = bytearray(total + 64)
    core = Core(recipe, 3, 0, memory)
    random = np.random.default_rng(0)
    for class_id in range(3):
        core.begin(training=True)
        for tick in range(20):
            frame = random.integers(0, 256, size[::-1], np.uint8)
            frame[: size[1] * 3 // 5] = 0
            core.push(frame, 80 * tick)
        if core.saw_motion():
            core.learn(class_id)

    frames = (
        core.view.scales
        if not recipe.movers
        else (core.view.scale, core.view.scene, core.view.lookback)
    )
    for part in (core.learnt, core.scratch, *core.view.bags, *frames):
        for buffer in filter(np.ndim, part):
            buffer.ravel().view(np.uint8)[:] = 0
    assert not any(memory)
