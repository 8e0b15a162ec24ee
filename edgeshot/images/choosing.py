"""Which job a model has, unless the user has named one. docs/pictures.md states this rule."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from edgeshot.images.job import JOBS, MOST_STATES, STATES, THINGS, WHOLE, Job
from edgeshot.images.lessons import Lessons
from edgeshot.images.scene.places import box_of_thing, emptiest, share_a_scene
from edgeshot.media.crop import Crop

SAME_OUTLINE = 0.1  # of a box's side: two boxes that differ by no more are of one thing
MOST_CANDIDATES = 16  # frames of background that are tried at a time as the empty scene


def job_for(lessons: Lessons) -> str:
    if lessons.asked:
        return lessons.asked
    if lessons.scene or not lessons.classes or not lessons.recipe.method.has_jobs:
        return WHOLE
    if lessons.boxes or _stand_in_empty_scene(lessons):
        return THINGS
    return STATES if _show_one_place(lessons) else WHOLE


def _stand_in_empty_scene(lessons: Lessons) -> bool:
    """Two classes with one outline, such as a lamp's colours, are states of one thing."""
    frames, firsts = lessons.frames, lessons.first_ids()[:2]
    if lessons.empty_id is None or not frames.keys() >= set(firsts):
        return False
    found = (box_of_thing(frames[each].pixels, frames[lessons.empty_id].pixels) for each in firsts)
    boxes = list(filter(None, found))
    return len(boxes) == len(firsts) and not (len(boxes) == 2 and _are_alike(*boxes))


def _are_alike(one: Crop, other: Crop) -> bool:
    sides = (one.width, one.height) * 2
    return all(
        abs(a - b) <= SAME_OUTLINE * side for a, b, side in zip(one, other, sides, strict=True)
    )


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
