"""Running the `edgeshot` command in a process of its own, to learn its time and peak memory."""

from __future__ import annotations

import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

# The child reports its own high-water mark: getrusage's would start from its parent's.
CHILD = """
import atexit, pathlib, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[1]),) * 2)
atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text()))
from edgeshot.cli.app import main
main(sys.argv[2:])
"""


class Run(NamedTuple):
    status: int
    messages: str
    seconds: float
    peak_mib: int  # resident

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak_mib} MiB"


def run(folder: Path, call: str, cap_mib: int = 1 << 20, cap_seconds: float | None = None) -> Run:
    """Past `cap_mib` its allocations fail, and past `cap_seconds` this raises."""
    began = time.monotonic()
    command = [sys.executable, "-c", CHILD, str(cap_mib << 20), *call.split()]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=cap_seconds)
    if done.returncode < 0:
        raise ChildProcessError(f"{call}: ended by signal {-done.returncode}: {done.stderr}")
    kib = int(done.stdout.rpartition("VmHWM:")[2].split()[0])
    return Run(done.returncode, done.stderr, time.monotonic() - began, kib // 1024)
