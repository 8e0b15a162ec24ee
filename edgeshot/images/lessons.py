"""All that a model of pictures has been shown. Whatever its job, it learns from this alone."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from edgeshot.errors import InputError
from edgeshot.images.recipe import Recipe
from edgeshot.images.scene.cutting import Scene
from edgeshot.images.scene.places import box_of_thing, pieced_scene, share_a_scene
from edgeshot.media.crop import Crop
from edgeshot.media.picture import stretched
from edgeshot.model.album import Album, stack_of

LEADING = 5  # examples, from which an empty scene may be pieced together


class Frame(NamedTuple):
    """A larger copy of an example."""

    pixels: np.ndarray  # uint8, (FRAME_SIDE, FRAME_SIDE, 3)
    aspect: float  # the example's width over its height, or 0 if that is not known


@dataclass(frozen=True)
class Lessons:
    """It is never changed, so copies of a model may share it. Dictionaries are by example id."""

    recipe: Recipe
    seed: int
    background: Album
    classes: list[Album] = field(default_factory=list)
    seeds: list[int] = field(default_factory=list)  # each class's, from its first label
    frames: dict[int, Frame] = field(default_factory=dict)
    boxes: dict[int, Crop] = field(default_factory=dict)  # that the user gave, within the crop
    asked: str | None = None  # the job, if the user named one
    is_aimed: bool = False  # whether a crop or regions pick out a part of a busy photo
    empty_id: int | None = None  # of the background that shows the examples' place at its emptiest
    # A model from 0.2.0, or from a chip, may cut its subjects out. Its albums then hold those.
    scene: Scene | None = None

    def example_ids(self) -> list[int]:
        return [each for album in self.classes for each in album.ids.tolist()]

    def first_ids(self) -> list[int]:
        """Of each class's first example."""
        return [int(album.ids[0]) for album in self.classes]

    def leading_ids(self) -> list[int]:
        """Of the first classes' first examples, or of a lone class's first few."""
        return (self.first_ids() if len(self.classes) > 1 else self.example_ids())[:LEADING]

    @cached_property
    def empty_scene(self) -> np.ndarray | None:
        """As it was shown, or else as the leading examples show it between them."""
        if self.empty_id is not None:
            return self.frames[self.empty_id].pixels
        frames = [self.frames[each].pixels for each in self.leading_ids() if each in self.frames]
        others = [each for each in frames[1:] if share_a_scene(each, frames[0])]
        return pieced_scene([frames[0], *others]) if others else None

    def found_box(self, example_id: int) -> Crop | None:
        """Where an example differs from the empty scene. Choosing a job and learning both ask."""
        if example_id not in self.frames or self.empty_scene is None:
            return None
        if example_id not in self._found:
            self._found[example_id] = box_of_thing(self.frames[example_id].pixels, self.empty_scene)
        return self._found[example_id]

    @cached_property
    def _found(self) -> dict[int, Crop | None]:
        return {}

    def framed(self, album: Album) -> Iterator[Frame]:
        """Each example's frame, or else its small picture in place of one."""
        for example_id, picture in zip(album.ids.tolist(), album.pictures, strict=True):
            yield self.frames.get(example_id) or Frame(picture, 0)

    def with_frames(self, ids: Iterable[int | None]) -> Lessons:
        """Without any other frame."""
        frames = {each: self.frames[each] for each in ids if each in self.frames}
        return replace(
            self, frames=frames, empty_id=self.empty_id if self.empty_id in frames else None
        )

    def without(self, ids: np.ndarray) -> Lessons:
        """A class goes with its last example, and the scene with the last class."""

        def rest_of(album: Album) -> Album:
            is_gone = np.isin(album.ids, ids)
            return album[~is_gone] if is_gone.any() else album

        pairs = [
            (rest_of(album), seed) for album, seed in zip(self.classes, self.seeds, strict=True)
        ]
        gone = set(ids.tolist())
        rest = replace(
            self.with_frames(each for each in self.frames if each not in gone),
            background=rest_of(self.background),
            classes=[album for album, _ in pairs if len(album)],
            seeds=[seed for album, seed in pairs if len(album)],
            boxes={each: box for each, box in self.boxes.items() if each not in gone},
        )
        return rest if rest.classes else replace(rest.without_scene(), is_aimed=False)

    def merged(self, source: int, target: int) -> Lessons:
        classes, seeds = list(self.classes), list(self.seeds)
        classes[target] = (classes[target] + classes[source]).in_order()
        del classes[source], seeds[source]
        return replace(self, classes=classes, seeds=seeds)

    def without_scene(self) -> Lessons:
        """With whole pictures in its albums again. Background that has no frame is lost."""
        if not self.scene:
            return self
        if not self.frames.keys() >= set(self.example_ids()):
            raise InputError(
                "this model holds some of its examples only as they were cut out of their scene;"
                " enroll them into a new model"
            )

        def whole(album: Album) -> Album:
            album = album[np.isin(album.ids, list(self.frames))]
            pictures = [stretched(each.pixels, self.recipe.side) for each in self.framed(album)]
            return replace(album, pictures=stack_of(pictures, self.recipe.side))

        background, *classes = map(whole, chain([self.background], self.classes))
        return replace(self, scene=None, classes=classes, background=background)
