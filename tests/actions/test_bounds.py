"""Kernels check no index, so their tests run once more with numba checking every one."""

import os
import subprocess
import sys

from benchmarks.data import ROOT
from tests.support import python

KERNEL_TESTS = [
    "tests/actions/test_coder.py",
    "tests/actions/test_histogram.py",
    "tests/actions/test_motion.py",
    "tests/actions/test_scene.py",
    "tests/actions/test_memory.py::test_the_core_writes_only_inside_its_buffers",
    "tests/actions/test_unknown.py",
    "tests/test_pins.py",
]
OVERRUN = """
import numpy as np
from edgeshot.sparse.coder import dot
try:
    dot(np.zeros(64, np.int8), np.zeros(64, np.int8)[:63])
except IndexError:
    print("caught")
"""


def test_the_checks_catch_an_overrun_even_when_unchecked_code_is_cached():
    assert python(OVERRUN, NUMBA_BOUNDSCHECK=0) == ""
    assert python(OVERRUN, NUMBA_BOUNDSCHECK=1) == "caught\n"


def test_no_kernel_leaves_its_buffers():
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *KERNEL_TESTS],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-5000:]
