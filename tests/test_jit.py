"""A cache of compiled code saves time, and can never stop the program."""

import pytest

from tests.support import python

RUN = """
from edgeshot.actions.integers import isqrt
print(isqrt(50), sum(isqrt.stats.cache_hits.values()))
"""
READ_ONLY = """
import pathlib
def refuse(*arguments, **options):
    raise PermissionError(30, "Read-only file system")
pathlib.Path.write_bytes = pathlib.Path.mkdir = refuse
"""


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-99], lambda data: data[:999] + b"?" + data[1000:]],
    ids=["empty", "cut", "flipped"],
)
def test_a_damaged_cache_is_rebuilt(tmp_path, damage):
    assert python(RUN, NUMBA_CACHE_DIR=tmp_path) == "7 0\n"
    for file in tmp_path.rglob("*.nb?"):
        file.write_bytes(damage(file.read_bytes()))
    assert python(RUN, NUMBA_CACHE_DIR=tmp_path) == "7 0\n"
    assert python(RUN, NUMBA_CACHE_DIR=tmp_path) == "7 1\n"


def test_a_read_only_cache_is_used_if_it_is_filled(tmp_path):
    """File modes do not bind root, so the calls that would fail are made to."""
    assert python(READ_ONLY + RUN, NUMBA_CACHE_DIR=tmp_path) == "7 0\n"
    assert not list(tmp_path.rglob("*.nbc"))
    python(RUN, NUMBA_CACHE_DIR=tmp_path)
    assert python(READ_ONLY + RUN, NUMBA_CACHE_DIR=tmp_path) == "7 1\n"


def test_a_cached_prediction_does_not_load_the_compiler(saved, videos):
    code = """
import sys, edgeshot
print(edgeshot.load(sys.argv[1]).predict(sys.argv[2]).label, "numba.np.arraymath" in sys.modules)
"""
    python(code, saved, videos / "wave" / "1.mkv")
    assert python(code, saved, videos / "wave" / "1.mkv") == "wave False\n"
