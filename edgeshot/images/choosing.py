"""Which job a model has, unless the user has named one. docs/pictures.md states this rule."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np

from edgeshot.images.job import JOBS, MOST_FRAMED, MOST_STATES, STATES, THINGS, WHOLE, Job
from edgeshot.images.lessons import Lessons
from edgeshot.images.scene.places import emptiest, share_a_scene
from edgeshot.media.crop import Crop
from edgeshot.media.picture import stretched

SAME_OUTLINE = 0.1  # of a box's side: two boxes that differ by no more are of one thing
APART = 0.4  # the same, for two that stand in different places
SKETCH_SIDE, SAME_LOOK = 16, 0.8  # things whose sketches correlate by more are one thing
MOST_CANDIDATES = 16  # frames of background that are tried at a time as the empty scene


def job_for(lessons: Lessons) -> str:
    if lessons.asked:
        return lessons.asked
    if lessons.scene or not lessons.classes or not lessons.recipe.method.has_jobs:
        return WHOLE
    if lessons.boxes or _show_things(lessons):
        return THINGS
    return STATES if _show_one_place(lessons) else WHOLE


def _show_things(lessons: Lessons) -> bool:
    """Whether its first examples stand out from the empty scene, and are not one thing's states."""
    is_shown, is_lone = lessons.empty_id is not None, len(lessons.classes) == 1
    if not is_shown and (lessons.is_aimed or len(lessons.example_ids()) > MOST_FRAMED):
        return False
    boxes = {each: box for each in lessons.leading_ids() if (box := lessons.found_box(each))}
    pairs = combinations(boxes, 2)
    if is_shown:  # a lamp's colours have one outline
        outlines = (_offsets(boxes[a], boxes[b]).max() > SAME_OUTLINE for a, b in pairs)
        return bool(boxes) if is_lone else any(outlines)
    parts = {each: box.of(lessons.frames[each].pixels) for each, box in boxes.items()}
    apart = [(a, b) for a, b in pairs if _offsets(boxes[a], boxes[b])[:2].max() > APART]
    return any(is_lone or not _look_alike(parts[a], parts[b]) for a, b in apart)


def _offsets(one: Crop, other: Crop) -> np.ndarray:
    """Of their left, top, width and height, in sides of the first."""
    offsets: np.ndarray = np.abs(np.subtract(one, other)) / ((one.width, one.height) * 2)
    return offsets


def _look_alike(one: np.ndarray, other: np.ndarray) -> bool:
    """As a lever does in two positions."""
    one, other = stretched(one, SKETCH_SIDE), stretched(other, SKETCH_SIDE)
    return float(cv2.matchTemplate(one, other, cv2.TM_CCOEFF_NORMED)[0, 0]) > SAME_LOOK


def _show_one_place(lessons: Lessons) -> bool:
    """A lone class has only the background to be told from."""
    if len(lessons.classes) == 1:
        return lessons.empty_id is not None
    first, second = map(lessons.frames.get, lessons.first_ids()[:2])
    return len(lessons.classes) <= MOST_STATES and (
        lessons.is_aimed or bool(first and second and share_a_scene(first.pixels, second.pixels))
    )


def news_of(old: Job, new: Job, shown: Lessons, labels: Sequence[str]) -> Iterator[str]:
    """What the user must hear of a change. The new job was learnt from `shown`."""
    before, after = old.lessons, new.lessons
    if new.name != old.name and before.classes and after.classes:
        yield f"the model now looks for {JOBS[new.name]}"
        if any(each.adopted for each in getattr(old, "classes", ())):
            yield "what generalize added is gone"
        if len(after.background) < len(shown.background):
            yield f"it keeps only the closest {len(after.background)} pictures of its background"
    if after.scene and before.empty_id is not None and after.empty_id is None:
        yield "it still holds a picture of its scene, until you choose its job (--looks-for)"
    for index, label in enumerate(labels if len(labels) == len(after.classes) else ()):
        lack = new.lacks(index)
        if lack and not (index < len(before.classes) and lack == old.lacks(index)):
            yield f"{label}: {lack}"


def with_empty_scene(lessons: Lessons, first_new_id: int) -> Lessons:
    """Note which background shows the first example's place at its emptiest.

    If there was one before, only the background from `first_new_id` on can take its place.
    """
    frames, known = lessons.frames, lessons.empty_id
    if lessons.scene or not lessons.classes:
        return lessons
    example = frames.get(lessons.first_ids()[0])
    if not example:
        return replace(lessons, empty_id=None)
    ids = [each for each in lessons.background.ids.tolist() if each in frames]
    ids = [each for each in ids if known is None or each == known or each >= first_new_id]
    ids = [each for each in ids if share_a_scene(frames[each].pixels, example.pixels)]
    ids = ids[:: len(ids) // (MOST_CANDIDATES + 1) + 1]
    best = ids[emptiest([frames[each].pixels for each in ids])] if ids else None
    return replace(lessons, empty_id=best)
