"""A cache of compiled code saves time, and can never stop the program."""

import pytest

from tests.support import python

RUN = """
from edgeshot.actions.integers import isqrt
print(isqrt(50), sum(isqrt.stats.cache_hits.values()))
"""
UNWRITABLE = """
import pathlib, tempfile
def refuse(*arguments, **options):
    raise PermissionError(13, "Read-only file system")
{} = refuse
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


@pytest.mark.parametrize("call", ["tempfile.TemporaryFile", "pathlib.Path.write_bytes"])
def test_it_runs_where_no_cache_can_be_written(tmp_path, call):
    """File modes do not bind root, so the calls that would fail are made to."""
    assert python(UNWRITABLE.format(call) + RUN, NUMBA_CACHE_DIR=tmp_path) == "7 0\n"
    assert not list(tmp_path.rglob("*.nb?"))
