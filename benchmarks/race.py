"""Timing edgeshot against its peers with pytest-benchmark: one thread, the same run."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks.harness import print_table

# A race gives each runner's call, edgeshot's first. Setting up is not timed.
Race = Callable[[], dict[str, Callable[[], object]]]
ONE_THREAD = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)


def pytest_generate_tests(metafunc: Any) -> None:
    races: dict[str, Race] = import_module(os.environ["RACES"]).RACES
    runners = [(title, *runner) for title, race in races.items() for runner in race().items()]
    metafunc.parametrize(("title", "name", "call"), runners, ids=[name for _, name, _ in runners])


def test_runner(benchmark: Any, title: str, name: str, call: Callable[[], object]) -> None:
    benchmark.group, benchmark.extra_info["name"] = title, name
    call()  # compiles, and warms the caches
    benchmark(call)


def run(module: str) -> None:
    """Print the best time of each runner in `module.RACES`, and its ratio to edgeshot's."""
    environment = {name: value for name, value in os.environ.items() if "OPENBLAS" not in name}
    environment |= dict.fromkeys(ONE_THREAD, "1") | {"ORT_DISABLE_TELEMETRY": "1", "RACES": module}
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        options = [
            "-q",
            "--benchmark-quiet",
            "--benchmark-min-rounds=3",
            f"--benchmark-json={report}",
        ]
        command = [sys.executable, "-m", "pytest", __file__, *options]
        subprocess.run(command, env=environment, stdout=sys.stderr, check=True)
        results = json.loads(report.read_text())
    print(results["machine_info"]["cpu"]["brand_raw"], end="\n\n")
    races: dict[str, dict[str, float]] = {}
    for result in results["benchmarks"]:
        races.setdefault(result["group"], {})[result["extra_info"]["name"]] = result["stats"]["min"]
    for title, seconds in races.items():
        ours = next(iter(seconds.values()))
        rows = (
            [name, f"{time * 1e3:,.3f}", f"{time / ours:,.2f}x"] for name, time in seconds.items()
        )
        print_table([title, "ms", "ratio"], rows)
