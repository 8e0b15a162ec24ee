"""Fetch public data sets into the folder that the benchmarks and tests read.

    python -m tools.download weizmann

Each set's own terms apply. docs/benchmarks.md has the credits.
"""

from __future__ import annotations

import argparse
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pooch

from benchmarks.data import DATA

WEIZMANN = "https://www.wisdom.weizmann.ac.il/~vision/VideoAnalysis/Demos/SpaceTimeActions/DB"
ACTIONS = ("bend", "jack", "jump", "pjump", "run", "side", "skip", "walk", "wave1", "wave2")
IDX = [
    f"{part}-{kind}-ubyte.gz"
    for part in ("train", "t10k")
    for kind in ("images-idx3", "labels-idx1")
]
ARCHIVES = {
    "mnist": ("https://ossci-datasets.s3.amazonaws.com/mnist", IDX),
    "fashion-mnist": ("http://fashion-mnist.s3-website.eu-central-1.amazonaws.com", IDX),
    "omniglot": (
        "https://raw.githubusercontent.com/brendenlake/omniglot/master/python",
        ["images_background.zip", "images_evaluation.zip", "one-shot-classification/all_runs.zip"],
    ),
}


def weizmann() -> None:
    """Lena did three actions twice. Her second takes are left out, for 90 clips."""
    for action in ACTIONS:
        folder = DATA / "weizmann" / action
        folder.mkdir(parents=True, exist_ok=True)
        for file in map(
            Path, pooch.retrieve(f"{WEIZMANN}/{action}.zip", None, processor=pooch.Unzip())
        ):
            if file.suffix == ".avi" and file.stem != f"lena_{action}2":
                shutil.copy(file, folder)


def as_published(name: str) -> None:
    address, files = ARCHIVES[name]
    for file in files:
        pooch.retrieve(f"{address}/{file}", None, Path(file).name, DATA / name)


SETS: dict[str, Callable[[], None]] = {"weizmann": weizmann}
SETS |= {name: partial(as_published, name) for name in ARCHIVES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", choices=SETS)
    for name in parser.parse_args().sets:
        if (DATA / name).exists():
            raise SystemExit(f"{DATA / name} exists already")
        SETS[name]()
        print(DATA / name)


if __name__ == "__main__":
    main()
