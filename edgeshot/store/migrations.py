"""The contents of an older format version, as the present one holds them.

Nothing here may come from the rest of the package, whose names and defaults move on: each step
spells out the version that it reads. A field that an old file lacks takes the value that made it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from edgeshot.store.container import FORMAT_VERSION, Contents


def migrate(version: int, contents: Contents) -> Contents:
    """Raises ValueError, or the like, if `contents` are not those of that version."""
    for step in range(version, FORMAT_VERSION):
        contents = STEPS[step](contents)
    return contents


# Version 1

V1_CHOICES: dict[str, dict[str, Any]] = {
    "default": {
        "views": 3,
        "cells": 720,
        "frame_pixels": 0,
        "reach": 6,
        "matches_per_second": 6000,
        "patches_per_second": 6000,
        "atoms": 1024,
        "probes": 0,
        "sample": 4096,
        "bins": 512,
        "lesson": 405,
        "passes": 10,
    },
    "paper": {
        "frame_pixels": 25920,
        "patches": 405,
        "passes": 10,
        "least_energy": 6400,
        "count_deviation": 400,
    },
}
V1_RENAMED = {
    "lesson": "training_patches",
    "views": "scales",
    "leaders": "centroids",
    "steadiness": "self_similarity",
    "owners": "class_ids",
}
V1_HEADER = [("examples", "<u2"), ("classes", "<u2"), ("random", "<u4")]
V1_CLASS = [(name, "<u2") for name in ("one_way", "twin", "twin_similarity", "runner_up")]
V1_CODE = [("atom", "<u2"), ("coefficient", "<i2")]


def v1_tables(recipe: str, choices: dict[str, Any], capacity: int) -> np.dtype:
    """The tables of a model of actions, in the order of an ESB1 blob. A file had them as bytes."""
    if recipe == "paper":
        return np.dtype(
            [
                ("header", V1_HEADER, (1,)),
                ("atoms", "i1", (1024, 64)),
                ("weights", "<u4", (1024,)),
                ("owners", "<u2", (capacity,)),
                ("counts", "<u2", (capacity,)),
                ("codes", V1_CODE, (capacity, choices["patches"])),
            ]
        )
    return np.dtype(
        [
            ("header", V1_HEADER, (1,)),
            ("atoms", "i1", (choices["atoms"] // 2, 64)),
            ("leaders", "i1", (16, 64)),
            ("weights", "<u4", (choices["atoms"] // 2,)),
            ("histograms", "<u4", (capacity, choices["views"], choices["bins"])),
            ("classes", V1_CLASS, (capacity,)),
            ("owners", "<u2", (capacity,)),
            ("steadiness", "<u2", (capacity,)),
            ("lengths", "<u2", (capacity, choices["views"])),
        ]
    )


def v1_typed_arrays(tables: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The arrays of version 2, from tables of the types that `v1_tables` gives."""
    arrays: dict[str, np.ndarray] = {}
    for name, table in tables.items():
        columns = {f"{name}.{column}": table[column] for column in table.dtype.names or ()}
        arrays |= columns or {V1_RENAMED.get(name, name): table}
    return arrays


def _v1_actions(contents: Contents) -> Contents:
    facts = contents.facts
    choices = V1_CHOICES[facts["recipe"]] | facts["choices"]
    layout = v1_tables(facts["recipe"], choices, facts["capacity"])
    tables = {
        name: contents.array(name, "u1", (None,))
        .view(layout[name].base)
        .reshape(layout[name].shape)
        for name in layout.names or ()
    }
    renamed = {V1_RENAMED.get(name, name): value for name, value in choices.items()}
    return Contents(facts | {"choices": renamed}, v1_typed_arrays(tables))


def _v1_images(contents: Contents) -> Contents:
    return contents


def _from_v1(contents: Contents) -> Contents:
    return {"actions": _v1_actions, "images": _v1_images}[contents.facts["kind"]](contents)


STEPS: dict[int, Callable[[Contents], Contents]] = {1: _from_v1}  # each gives the next version
