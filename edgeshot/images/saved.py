"""A model of pictures as a file holds it, and as a chip is given it. See docs/format.md."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from edgeshot.common.checks import label_key
from edgeshot.images.job import JOBS, WHOLE, Job, job_named
from edgeshot.images.lessons import Frame, Lessons
from edgeshot.images.recipe import Recipe
from edgeshot.images.scene.cutting import Scene
from edgeshot.images.scene.planes import FRAME_SIDE, GRID
from edgeshot.images.scene.view import Window
from edgeshot.media.crop import Crop, as_crop
from edgeshot.model.album import Album
from edgeshot.model.lineage import State
from edgeshot.store import Contents
from firmware_sim import Board

FRAME_SHAPE = FRAME_SIDE, FRAME_SIDE, 3
WIDEST_ASPECT = 1e9  # no picture has more pixels


class Snapshot(NamedTuple):
    """A model at one moment. Later changes to the model do not reach it."""

    labels: list[str]
    job: Job
    crop: Crop | None
    regions: dict[str, Crop]
    board: Board | None
    states: list[State]  # oldest first; the last is the present

    def forgotten(self, kept: set[str], parted: State) -> list[str]:
        """The labels that a chip had at that state and has not `kept`, unless they have grown."""
        return [
            label
            for label, album in zip(self.labels, self.job.lessons.classes, strict=True)
            if label_key(label) not in kept and album.ids.max() < parted.next_id
        ]


def contents_of(job: Job) -> Contents:
    lessons, own = job.lessons, job.contents()
    scene, frames = lessons.scene, lessons.frames
    arrays = lessons.background.arrays("background") | {
        "seeds": np.array(lessons.seeds, "<u8"),
        "frames": _stack_of(each.pixels for each in frames.values()),
        "frame_ids": np.array(list(frames), "<i8"),
        "ground": _stack_of([scene.ground] if scene else []),
    }
    for index, album in enumerate(lessons.classes):
        arrays |= album.arrays(f"{index}.examples")
    facts = {
        "choices": asdict(lessons.recipe),
        "job": job.name,
        "asked": lessons.asked,
        "is_aimed": lessons.is_aimed,
        "aspects": [each.aspect for each in frames.values()],
        "boxes": list(lessons.boxes.items()),
        "window": scene and scene.window,
        "empty_id": lessons.empty_id,
    }
    return Contents(facts | own.facts, {**arrays, **own.arrays})


def job_in(contents: Contents, recipe: Recipe, seed: int) -> Job:
    """Raises ValueError, or the like, unless it is sound."""
    facts = contents.facts
    seeds = contents.array("seeds", "<u8", (len(facts["labels"]),)).tolist()
    classes = [Album.saved_in(contents, f"{i}.examples", recipe.side) for i in range(len(seeds))]
    background, frames = Album.saved_in(contents, "background", recipe.side), _frames_in(contents)
    boxes = {int(each): Crop(*as_crop(box) or ()) for each, box in facts["boxes"]}
    asked, empty_id, scene = facts["asked"], facts["empty_id"], _scene_in(contents)
    if not all(map(len, classes)) or (empty_id is not None and empty_id not in frames):
        raise ValueError("a class has no example, or its empty scene has no frame")
    can_be_any = recipe.method.has_jobs and not scene
    if asked not in (None, facts["job"]) or facts["job"] not in (JOBS if can_be_any else [WHOLE]):
        raise ValueError("its job does not suit it")
    shown = background, classes, seeds, frames, boxes, asked, bool(facts["is_aimed"])
    lessons = Lessons(recipe, seed, *shown, empty_id, scene)
    return job_named(facts["job"]).saved_in(contents, lessons)


def _frames_in(contents: Contents) -> dict[int, Frame]:
    pixels = contents.array("frames", "u1", (None, *FRAME_SHAPE)).copy()
    ids = contents.array("frame_ids", "<i8", (len(pixels),)).tolist()
    aspects = list(map(float, contents.facts["aspects"]))
    if not all(each == 0 or 1 / WIDEST_ASPECT < each < WIDEST_ASPECT for each in aspects):
        raise ValueError("a frame's aspect is out of range")
    return {i: Frame(each, aspect) for i, each, aspect in zip(ids, pixels, aspects, strict=True)}


def _scene_in(contents: Contents) -> Scene | None:
    grounds = contents.array("ground", "u1", (None, *FRAME_SHAPE))
    window = contents.facts["window"] and Window(*map(float, contents.facts["window"]))
    if window and not all(1 <= value <= GRID for value in window):
        raise ValueError("its window is not in the frame")
    return Scene(grounds[0].copy(), window) if len(grounds) else None


def _stack_of(frames: Iterable[np.ndarray]) -> np.ndarray:
    return np.array(list(frames), np.uint8).reshape(-1, *FRAME_SHAPE)
