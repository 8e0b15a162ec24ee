"""The translator: what it refuses, what its C keeps of the Python, and its check for overflow."""

import importlib.util
import re
import subprocess
import sys

import pytest

from edgeshot.firmware.program import PACKAGE
from edgeshot.kernels.integers import divide
from edgeshot.kernels.translator.expressions import Target
from edgeshot.kernels.translator.library import Library
from edgeshot.kernels.translator.values import SubsetError
from tests.firmware.host import CHECKED, STRICT
from tests.support import need_program

IMPORTS = """\
from edgeshot.kernels.annotations import I64
from edgeshot.kernels.integers import divide, wide
from edgeshot.kernels.jit import kernel
from edgeshot.sparse.state import Words
from edgeshot.motion.state import Shift
GAIN = 3  # of the sample
@kernel
def bump(words: Words) -> int:
    words[0] += 1
    return 1
@kernel
def f(a: int, b: int, words: Words) -> I64:
"""
FIRST_LINE = IMPORTS.count("\n") + 1


@pytest.fixture
def translate(tmp_path, monkeypatch):
    def translate(*lines, is_checked=False):
        (path := tmp_path / "sample.py").write_text(IMPORTS + "".join(f"    {e}\n" for e in lines))
        spec = importlib.util.spec_from_file_location("sample", path)
        monkeypatch.setitem(sys.modules, "sample", module := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module)
        return Library(Target({}, is_checked=is_checked)).files([module.f], [module])

    return translate


@pytest.mark.parametrize(
    "line",
    [
        "return a / b",
        "return a**2",
        "return a * 0.5",
        "return a in (1, 2)",
        "return a or b",
        "return sum(words)",
        "return words[::2][0]",
        "return words[-1]",
        "return words[0, 1]",
        "return min(words)",
        "return f(a, b, words)",
        "return missing",
        "return [a, b][0]",
        "a, b = b, a",
        "a, b = divmod(a, b)",
        "for word in words: a += word",
        "for a in range(3): b += 1",
        "words += 1",
        "assert a",
        "return len(words[:-1])",
        "return words[1 - GAIN]",
        "return len(words.reshape(-1, 2))",
        "return a // -GAIN",
        "return ~(a > b)",
        "return -words[0]",
        "return GAIN << 30",
        "return words.shape[a]",
        "return min(a, b, key=abs)",
        "words[0], words[1] = words[1], words[a]",
        "words_length = len(words); words_length -= 1",
        "a = b = bump(words)",
        "return 0 < bump(words) < 3",
        "short = a",
    ],
)
def test_what_is_outside_the_subset_is_refused_with_its_file_and_line(translate, line):
    with pytest.raises(SubsetError, match=rf"sample\.py:{FIRST_LINE + 1}: \S"):
        translate("b += 1", line)


@pytest.mark.parametrize(("a", "b"), [(7, 2), (-7, 2), (7, -2), (-7, -2)])
def test_dividing_rounds_towards_zero_as_c_does(a, b):
    assert divide(a, b) == int(a / b)


def test_a_name_does_not_outlive_its_block(translate):
    with pytest.raises(SubsetError, match="`c` must be"):
        translate("if a:", "    c = 1", "return c")


def test_names_comments_and_constants_are_kept(translate):
    files = translate('"""Amplify."""', "# It never clips.", "louder = GAIN * a", "return louder")
    assert "#define GAIN 3 /* of the sample */" in files["edgeshot_kernels.h"]
    assert "/* Amplify. */" in files["sample.c"]
    assert "const int32_t louder = GAIN * a; /* It never clips. */" in files["sample.c"]


@pytest.mark.parametrize(
    ("line", "a", "b", "expected"),
    [
        ("return a * b", 1 << 15, 1 << 15, 1 << 30),
        ("return a * b", 1 << 16, 1 << 15, None),
        ("return wide(a) * b", 1 << 16, 1 << 15, 1 << 31),
        ("return a << b", 1, 31, None),
        ("return a // b", -7, 2, None),
        ("return a % b", -7, 2, None),
        ("return divide(a, b)", -7, 2, -3),
        ("return a >> b", -7, 1, -4),
        ("return a + b & 6 | 1", 3, 2, 5),
        ("return divide(a, b)", 7, -2, -3),
        ("for i in range(a, 0, 2 - GAIN): b += i\n    return b", 5, 0, 15),
        ("c = Shift(1, 2); d = c; c = Shift(a, b); return d.right + c.down", 5, 3, 4),
        ("return words[a - 1]", 0, 0, None),
        ("if a * b: return 1  # as in */*.py", 2, 3, 1),
        ("words[0] = a", -1, 0, None),
        ("return words[0] - a", 1, 0, None),
    ],
)
def test_arithmetic_that_c_would_get_wrong_stops_a_checked_build(
    translate, tmp_path, line, a, b, expected
):
    files = translate("b += 0", line, "return 0", is_checked=True) | {"edgeshot_state.h": ""}
    files["main.c"] = (
        '#include "edgeshot_kernels.h"\n'
        f'int main(void) {{ uint32_t w = 0; printf("%ld", es_sample_f({a}, {b}, &w)); }}\n'
    )
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    flags = [*STRICT, "-include", CHECKED, f"-I{PACKAGE / 'kernels'}"]
    subprocess.check_call([need_program("gcc"), *flags, "sample.c", "main.c"], cwd=tmp_path)
    done = subprocess.run([tmp_path / "a.out"], capture_output=True, text=True)
    if expected is None:
        assert re.match(r"sample\.c:\d+: C's arithmetic differs", done.stderr)
    else:
        assert int(done.stdout) == expected
