"""The public data sets, read in place. docs/benchmarks.md says how to get them."""

from __future__ import annotations

import gzip
import os
from functools import cache
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from PIL import Image

import edgeshot

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("EDGESHOT_DATA", ROOT.parent / "shared" / "data"))


def folder(name: str) -> Path:
    if not (DATA / name).is_dir():
        raise SystemExit(f"{DATA / name} is missing; see 'Data' in docs/benchmarks.md")
    return DATA / name


def decoded(path: Path) -> edgeshot.Clip:
    return edgeshot.Clip([frame for _, frame in edgeshot.Video(path).timed_frames()], fps=25)


@cache
def weizmann() -> dict[str, list[edgeshot.Clip]]:
    """For each of 10 actions, 9 people's clips, always in the same order of people."""
    actions = sorted(path for path in folder("weizmann").iterdir() if path.is_dir())
    return {
        action.name: [decoded(path) for path in sorted(action.glob("*.avi"))] for action in actions
    }


def heads_right(clip: edgeshot.Clip) -> bool:
    """Whether the change between frames drifts to the right over the clip."""
    change = (np.abs(np.diff(clip.frames.astype(int), axis=0)) > 20).sum(axis=1)
    centres = change @ np.arange(change.shape[1]) / np.maximum(change.sum(axis=1), 1)
    first, second = np.array_split(centres, 2)
    return bool(np.median(second) > np.median(first))


FOLDER_SETS = ("coil-20", "meter-digits", "parts", "parking-spaces")
Labelled = tuple[np.ndarray, np.ndarray]  # pictures, and their classes as numbers


@cache
def idx_set(name: str, part: str) -> Labelled:
    """Of "mnist" or "fashion-mnist", the part "train" or "t10k"."""

    def read(kind: str, header: int) -> np.ndarray:
        packed = (folder(name) / f"{part}-{kind}-ubyte.gz").read_bytes()
        return np.frombuffer(gzip.decompress(packed), np.uint8, offset=header)

    return read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8)


@cache
def folder_set(name: str) -> Labelled:
    """A folder a class. The pictures differ in size, so the array holds objects."""
    files = _files(name)
    pictures = np.empty(len(files), object)
    for index, (file, _) in enumerate(files):
        pictures[index] = np.asarray(Image.open(file).convert("RGB"))
    return pictures, np.array([label for _, label in files])


def file_names(name: str) -> list[str]:
    """Of each picture of a `folder_set`."""
    return [file.name for file, _ in _files(name)]


def _files(name: str) -> list[tuple[Path, int]]:
    classes = sorted(path for path in folder(name).iterdir() if path.is_dir())
    return [(file, index) for index, path in enumerate(classes) for file in sorted(path.iterdir())]


def _drawings(archive: ZipFile, names: list[str]) -> np.ndarray:
    return np.array([np.asarray(Image.open(archive.open(name)).convert("L")) for name in names])


@cache
def omniglot() -> np.ndarray:
    """1,623 characters x 20 drawings x 105 x 105."""
    parts = []
    for part in ("background", "evaluation"):
        with ZipFile(folder("omniglot") / f"images_{part}.zip") as archive:
            parts.append(
                _drawings(archive, sorted(n for n in archive.namelist() if n[-4:] == ".png"))
            )
    return np.concatenate(parts).reshape(-1, 20, 105, 105)


def omniglot_run(number: int) -> tuple[np.ndarray, np.ndarray]:
    """Of an official run, from 1 to 20: the drawings to enroll, and a test drawing for each."""
    with ZipFile(folder("omniglot") / "all_runs.zip") as archive:
        names = archive.read(f"run{number:02}/class_labels.txt").decode().split()
        return _drawings(archive, names[1::2]), _drawings(archive, names[::2])
