"""A cache of compiled code saves time, and can never stop the program."""

import pytest

from edgeshot.kernels.fingerprints import fingerprint
from edgeshot.motion import blocks
from tests.support import python

WARNINGS = """
import logging, sys
logging.basicConfig(stream=sys.stdout, format="%(message)s")
"""
RUN = """
from edgeshot.kernels.integers import isqrt
print(isqrt(50), sum(isqrt.stats.cache_hits.values()))
"""
NUMBA_IN_USE = """
import numba
from numba.core import caching, codegen, compiler, cpu
numba.njit(lambda: 0)()  # so that numba's own modules have what they need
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
    printed = python(WARNINGS + READ_ONLY + RUN, NUMBA_CACHE_DIR=tmp_path)
    assert printed.endswith("set NUMBA_CACHE_DIR\n7 0\n")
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


def test_an_edit_recompiles_the_kernels_that_it_can_change_and_no_others(tmp_path):
    modules = {
        "one/caller.py": "from product.two import callee\n@kernel\n"
        "def f(): return callee.g() + kept()\n@kernel\ndef kept(): return 100",
        "two/callee.py": "ONE, OTHER = 1, 5\n@kernel\ndef g(): return ONE + 0",
    }
    for name, code in modules.items():
        path = tmp_path / "product" / name
        path.parent.mkdir(parents=True)
        (path.parent / "__init__.py").touch()
        path.write_text(f"from edgeshot.kernels.jit import kernel\n{code}")
    (tmp_path / "product" / "__init__.py").touch()

    def after(old, new):
        """The answer, and the kernels that were compiled for it."""
        path.write_text(path.read_text().replace(old, new))
        times = {file: file.stat().st_mtime_ns for file in tmp_path.rglob("*.nbc")}
        code = "from product.one.caller import f; print(f())"
        answer = int(python(code, PYTHONPATH=tmp_path, PYTHONDONTWRITEBYTECODE=1))
        new = (
            file for file in tmp_path.rglob("*.nbc") if file.stat().st_mtime_ns != times.get(file)
        )
        return answer, sorted(file.name.split(".")[-3] for file in new)

    assert after("", "") == (101, ["f", "g", "kept"])
    assert after("1, 5", "1, 6  # a comment\n\n") == (101, [])
    assert after("= 1,", "= 2,") == (102, ["f", "g"])
    assert after("+ 0", "+ 20") == (122, ["f", "g"])


@pytest.mark.parametrize(
    "change",
    [
        "del caching.NullCache",
        "del cpu.CPUTargetOptions.__base__._nrt",
        "del compiler.CompileResult._rebuild",
        "del compiler.CompileResult._reduce",
        "compiler.CompileResult._rebuild = lambda: None",
        "del codegen.CPUCodegen.magic_tuple",
    ],
)
def test_a_numba_without_a_private_name_still_works_and_says_so(tmp_path, change):
    python(RUN, NUMBA_CACHE_DIR=tmp_path / "filled")
    lacking = f"{NUMBA_IN_USE}{change}"
    printed = [
        python(WARNINGS + lacking + RUN, NUMBA_CACHE_DIR=tmp_path / each)
        for each in ("filled", "empty")
    ]
    assert all(each.splitlines()[-1].startswith("7 ") for each in printed)
    assert "every start is slow" in "".join(printed)


def test_compiling_is_announced_once_and_only_when_it_happens(tmp_path):
    code = f"""
import logging, sys
logging.basicConfig(stream=sys.stdout, level=logging.INFO)
{RUN}
isqrt(2.0)
"""
    assert python(code, NUMBA_CACHE_DIR=tmp_path).count("compiling for this processor") == 1
    assert "compiling" not in python(code, NUMBA_CACHE_DIR=tmp_path)


def test_a_constant_that_only_an_intrinsic_uses_is_in_the_fingerprint(monkeypatch):
    before = fingerprint.__wrapped__(blocks.match.py_func)
    monkeypatch.setattr(blocks, "_ROW_MASK", 1)
    assert fingerprint.__wrapped__(blocks.match.py_func) != before


def test_a_second_run_compiles_nothing(saved, videos, tmp_path):
    code = """
import sys, edgeshot
from numba.core import event
with event.install_recorder("numba:compile") as compiled:
    model = edgeshot.load(sys.argv[1])
    model.enroll("wave", sys.argv[2])
    model.confusable_with("wave"), model.explain(sys.argv[2]), model.calibrate(sys.argv[2])
    edgeshot.export_c(model, sys.argv[3], board="esp32")
print({each.data["dispatcher"].py_func.__name__ for _, each in compiled.buffer})
"""
    python(code, *(arguments := (saved, videos / "wave" / "1.mkv", tmp_path / "c")))
    assert python(code, *arguments) == "set()\n"
