"""Lists the clips and pictures in a folder."""

from __future__ import annotations

import os
import re
from pathlib import Path

from edgeshot.common.checks import PathLike, as_path
from edgeshot.errors import MediaError

# What operating systems, cameras and NAS boxes leave beside the files that people mean.
CLUTTER_NAMES = {"thumbs.db", "desktop.ini", "@eadir", "__macosx", "$recycle.bin", "icon\r"}
CLUTTER_SUFFIXES = {
    *(".aae", ".xmp", ".thm", ".lrv", ".srt"),
    *(".txt", ".md", ".csv", ".json", ".xml", ".edgeshot", ".onnx"),
}
# A Live Photo is such a still, with its motion beside it in a MOV of the same stem.
IPHONE_STILL = re.compile(r"IMG_E?\d+\.(heic|jpe?g)", re.IGNORECASE)


def files_of(source: PathLike) -> list[PathLike]:
    """Return the files in a folder, or a list of the one file, spelt as it was given."""
    path = as_path(source)
    return [*files_in(path)] if os.path.isdir(path) else [source]  # noqa: PTH112  (never raises)


def files_in(folder: Path) -> list[Path]:
    """Return the files in a folder and its subfolders, sorted by name and without the clutter."""
    files = _walk(folder, frozenset())
    if not files:
        raise MediaError(f"{folder}: no clips or pictures; put some in it, or leave it out")
    return files


def classes_in(folder: Path) -> dict[str, list[Path]]:
    """Return the files in each subfolder, by the subfolder's name, which is a class's label."""
    classes = {entry.name: files_in(entry) for entry in _entries(folder) if entry.is_dir()}
    if not classes:
        raise MediaError(f"{folder}: no subfolders; put each class's files in a folder of its name")
    return classes


def _walk(folder: Path, above: frozenset[Path]) -> list[Path]:
    """Return the files under `folder`. `above` holds its parents, to detect a loop of links."""
    if folder.resolve() in above:  # a link that leads back up
        return []
    above |= {folder.resolve()}
    entries = _entries(folder)
    return [file for path in entries for file in (_walk(path, above) if path.is_dir() else [path])]


def _entries(folder: Path) -> list[Path]:
    """Return a folder's sorted entries, without clutter or the videos of Live Photos."""
    try:
        entries = sorted(entry for entry in folder.iterdir() if not _is_clutter(entry))
    except OSError as error:
        raise MediaError(f"{folder}: {error.strerror}") from None
    stills = {entry.stem for entry in entries if IPHONE_STILL.fullmatch(entry.name)}
    return [path for path in entries if path.suffix.lower() != ".mov" or path.stem not in stills]


def _is_clutter(path: Path) -> bool:
    return (
        path.name.startswith(".")
        or path.name.lower() in CLUTTER_NAMES
        or (path.suffix.lower() in CLUTTER_SUFFIXES and not path.is_dir())
    )
