"""Check every ordinary form of a picture or a video, through `enroll` and `predict`.

    python -m tools.variants MODEL FOLDER [OPTION...]

FOLDER holds forms of one clean file, and a manifest.json: a list of {"file", "expect"}, the clean
file first, where "expect" is "same", "either", "refuse" or "ignore". MODEL has the clean file's
class and others. The options, such as --fps 25, go to both commands.
"""

from __future__ import annotations

import io
import json
import os
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from edgeshot.cli.app import main


def run(*arguments: object) -> tuple[list[Any], str]:
    """A command's JSON records, and its messages."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8") for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err), suppress(SystemExit):
        main([*map(str, arguments), "--json"])
    out.seek(0), err.seek(0)
    return [json.loads(line) for line in out], err.read()


def outcome(model: Path, clean: str, file: str, options: list[str]) -> str:
    """Gives "same" if it is recognised as the clean file is, and teaches as that one would."""
    (wanted, found), refusal = run("predict", model, clean, file, *options)
    with tempfile.TemporaryDirectory() as folder:
        taught = Path(shutil.copy(model, folder))
        run("forget", taught, wanted["best"])
        before = taught.read_bytes()
        enrolled, message = run("enroll", taught, wanted["best"], file, *options)
        if not enrolled:
            clear = file in message and message == refusal and taught.read_bytes() == before
            return "refuse" if clear else "unclear"
        labels = {wanted["best"], found.get("best"), run("predict", taught, clean)[0][0]["best"]}
    return "same" if len(labels) == 1 else "other"


def faults(model: Path, options: list[str]) -> list[str]:
    """Of the current folder, so that each name is tried as a relative path."""
    rows = [row for row in json.loads(Path("manifest.json").read_text()) if "skipped" not in row]
    listed = {record["source"] for record in run("predict", model, ".", *options)[0]}
    found, tally = [], Counter[str]()
    for row in rows:
        file, expected = row["file"], row["expect"]
        result = outcome(model, rows[0]["file"], file, options) if file in listed else "ignore"
        tally[result] += 1
        if result not in (("same", "refuse") if expected == "either" else (expected,)):
            found.append(f"{file}: {result}, not {expected}")
    print(f"{len(rows)} forms, {len(found)} faults: {dict(tally)}")
    return found


if __name__ == "__main__":
    path = Path(sys.argv[1]).resolve()
    os.chdir(sys.argv[2])
    sys.exit("\n".join(faults(path, sys.argv[3:])) or 0)
