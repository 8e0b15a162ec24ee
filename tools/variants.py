"""Check every ordinary form of a picture or a video, through `enroll` and `predict`.

    python -m tools.variants MODEL FOLDER

FOLDER holds forms of one clean file, and a manifest.json: a list of {"file", "expect"}, where
"expect" is "same", "either", "refuse" or "ignore". MODEL has the clean file's class and others.
"""

from __future__ import annotations

import copy
import json
import sys
from pathlib import Path

import edgeshot
from edgeshot.media.folders import files_in


def outcome(model: edgeshot.Recognizer, clean: Path, file: Path) -> str:
    """ "same" if it is recognised as the clean file is, and teaches as the clean file would."""
    label, taught = model.predict(clean).best or "", copy.deepcopy(model)
    taught.forget(label)
    try:
        taught.enroll(label, file)
        return (
            "same" if model.predict(file).best == taught.predict(clean).best == label else "other"
        )
    except edgeshot.MediaError as error:
        return "refuse" if file.name in str(error) else "unclear"


def faults(model: edgeshot.Recognizer, folder: Path) -> list[str]:
    rows = [
        row for row in json.loads((folder / "manifest.json").read_text()) if "skipped" not in row
    ]
    clean, listed, found = folder / rows[0]["file"], files_in(folder), []
    for row in rows:
        file = folder / row["file"]
        result = outcome(model, clean, file) if file in listed else "ignore"
        if result not in (("same", "refuse") if row["expect"] == "either" else (row["expect"],)):
            found.append(f"{row['file']}: {result}, not {row['expect']}")
    print(f"{len(rows)} forms, {len(found)} faults")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(faults(edgeshot.load(sys.argv[1]), Path(sys.argv[2]))) or 0)
