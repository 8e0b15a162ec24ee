"""A whole `edgeshot predict`, its kernels cached, against only importing numba."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import data, race
from benchmarks.weizmann import split, taught

FOLDER = tempfile.TemporaryDirectory()


def starting() -> dict[str, Callable[[], object]]:
    taught(split(0, 1)[0]).save(model := Path(FOLDER.name, "model"))
    clip = min((data.folder("weizmann") / "walk").glob("*.avi"))
    commands: dict[str, list[str | Path]] = {
        '`python -c "import numba"`': [sys.executable, "-c", "import numba"],
        "`edgeshot predict`": [sys.executable, "-m", "edgeshot", "predict", model, clip],
    }
    return {
        name: partial(subprocess.run, command, check=True, capture_output=True)
        for name, command in commands.items()
    }


RACES: dict[str, race.Race] = {"One Weizmann clip, ten classes": starting}

if __name__ == "__main__":
    race.run("benchmarks.startup")
