"""Fail each write of a save in turn, and kill the process at each. It needs strace.

    python -m tools.faults

A command that succeeds must leave the new model. One that fails must say so in one line, and
leave the old model. One that is killed may leave either.
"""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from tools.kills import Change, changes

WRITES = "/^(open|p?write|ftrunc|fchmod|fchown|fsync|close|rename|unlink)"
FAULTS = ("error=ENOSPC", "error=EROFS", "signal=KILL")


def traced(change: Change, *options: str) -> tuple[subprocess.CompletedProcess[str], list[str]]:
    """Also gives its calls on the model, the temporary file, the lock and the folder."""
    model, folder = change.model, change.model.parent
    paths = model, change.temporary, model.with_name(f".{model.name}.lock"), folder
    strace = ["strace", "-o", "trace", "-e", f"trace={WRITES}", *(f"-P{path}" for path in paths)]
    done = subprocess.run(
        [*strace, *options, sys.executable, "-I", *change.command[1:]],  # -I: no imports from there
        cwd=folder,
        capture_output=True,
        text=True,
    )
    return done, re.findall(r"^(\w+)\(", (folder / "trace").read_text(), re.MULTILINE)


def verdicts(change: Change, faults: Sequence[str] = FAULTS) -> Iterator[str]:
    calls = traced(change)[1]
    assert change.outcome() == "new"
    for index, call in enumerate(calls):
        for fault in faults:
            injection = f"inject={call}:{fault}:when={calls[: index + 1].count(call)}"
            done, _ = traced(change, "-e", injection)
            status, outcome = done.returncode, change.outcome()
            if status < 0 and outcome in ("old", "new"):
                yield f"killed, {outcome}"
            elif (status, outcome) == (0, "new"):
                yield "saved"
            elif (status, outcome, len(done.stderr.splitlines())) == (1, "old", 1):
                yield "refused"
            else:
                yield f"WRONG: {injection} gave status {status}, {outcome}: {done.stderr[-200:]}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        found = Counter(verdict for change in changes(folder) for verdict in verdicts(change))
    for verdict, count in found.most_common():
        print(count, verdict)
    sys.exit(any(verdict.startswith("WRONG") for verdict in found))
