"""Things before a fixed camera, and how often pictures of anything else get a label.

Objects of COIL-20 are set into frames of the videos. A scene's model has three objects, from one
picture each, and is tested on them elsewhere in the scene, turned by up to 15 degrees and in
another light; on ten other objects; and on the empty scene.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks import data, pictures, troubles
from benchmarks.harness import arguments, percent, print_table, run_draws
from edgeshot import Prediction, Video
from edgeshot.images.recipe import Recipe

SCENES = {
    "Tuning": ("campus", "office", "tree", "s01_4m", "s03_6m", "s06_1m"),
    "Others": ("bottles", "cars", "clouds", "highway", "s02_1m", "s04_4m", "s09_6m"),
}
OBJECTS, POSES, POSES_AWAY = 20, 72, 3  # a pose is 5 degrees
ENROLLED, REPEATS, STRANGERS = 3, 4, 10


class Condition(NamedTuple):
    is_shown: bool = True  # whether the model is calibrated on the empty scene
    side: int = 80  # of a thing, in pixels
    trouble: Callable[[np.ndarray, np.random.Generator], np.ndarray] = lambda frame, _: frame


CONDITIONS = {
    "shown the empty scene": Condition(),
    "never shown it": Condition(is_shown=False),
    "shown it, with a box left in a corner": Condition(trouble=troubles.with_a_box),
    "shown it, and nudged": Condition(trouble=troubles.nudged),
    "shown it, a sixth of the height": Condition(side=40),
    "shown it, and `shadowed`": Condition(
        trouble=lambda frame, _: troubles.shadowed(np.dstack([frame] * 3))
    ),
}
Shares = tuple[float, ...]


@cache
def scene(name: str) -> np.ndarray:
    path = data.folder("ordinary") / f"{name}.mp4"
    path = path if path.exists() else data.folder("room-gestures") / "static" / f"{name}.mp4"
    _, frame = next(Video(path).timed_frames())
    return cv2.resize(frame, (320, 240), interpolation=cv2.INTER_AREA)


def thing(number: int, pose: int) -> np.ndarray:
    (path,) = data.folder("coil-20").glob(f"*/obj{number + 1}__{pose % POSES}.png")
    return np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE))


def judged(answers: Sequence[Prediction], classes: Sequence[int] | np.ndarray) -> Shares:
    """The shares that get the right label, and a wrong one."""
    pairs = [(each.label, str(own)) for each, own in zip(answers, classes, strict=True)]
    right = np.mean([given == own for given, own in pairs])
    return float(right), labelled(answers) - float(right)


def labelled(answers: Sequence[Prediction]) -> float:
    return float(np.mean([each.label is not None for each in answers]))


def scene_draw(seed: int, group: str, condition: str) -> Shares:
    is_shown, side, trouble = CONDITIONS[condition]
    random, ground = np.random.default_rng(seed), scene(SCENES[group][seed % len(SCENES[group])])
    things = list(
        zip(random.permutation(OBJECTS), random.integers(POSES, size=OBJECTS), strict=True)
    )
    known, others = things[:ENROLLED], things[ENROLLED : ENROLLED + STRANGERS]
    examples = [[troubles.placed(ground, thing(*each), random, side)] for each in known]
    model = pictures.taught(examples, pictures.DEFAULT, seed)
    if is_shown:
        model.calibrate(troubles.placed(ground, None, random))

    def answers(shown: Sequence[np.ndarray | None]) -> list[Prediction]:
        frames = [troubles.placed(ground, each, random, side) for each in shown]
        return model.predict_many([trouble(frame, random) for frame in frames])

    turns = random.integers(-POSES_AWAY, POSES_AWAY + 1, (ENROLLED, REPEATS))
    turned = [thing(n, pose + t) for (n, pose), row in zip(known, turns, strict=True) for t in row]
    return (
        *judged(answers(turned), np.repeat(range(ENROLLED), REPEATS)),
        labelled(answers([thing(*each) for each in others])),
        labelled(answers([None] * REPEATS)),
    )


def half_draw(seed: int, shots: int, recipe: Recipe = pictures.DEFAULT) -> Shares:
    """With half of COIL-20 enrolled: right answers that keep their label, wrong, and strangers."""
    examples, rest = pictures.draw_examples(seed, "coil-20", shots)
    chosen = np.random.default_rng(seed).permutation(OBJECTS)[: OBJECTS // 2].tolist()
    model = pictures.taught([examples[each] for each in chosen], recipe, seed)
    photos, classes = (each[rest] for each in data.folder_set("coil-20"))
    is_known = np.isin(classes, chosen)
    own = [chosen.index(each) for each in classes[is_known]]
    answers = model.predict_many(list(photos[is_known]))
    closest = [each for each, index in zip(answers, own, strict=True) if each.best == str(index)]
    strangers = model.predict_many(list(photos[~is_known]))
    return labelled(closest), judged(answers, own)[1], labelled(strangers)


def nothing_draw(seed: int, name: str) -> Shares:
    model = pictures.taught(
        pictures.draw_examples(seed, name, 1 + seed % 5)[0], pictures.DEFAULT, seed
    )
    random = np.random.default_rng(seed)
    return (labelled(model.predict_many(p for _ in range(30) for p in troubles.nothing(random))),)


def _picked(seed: int, name: str, among: np.ndarray, shots: int) -> list[np.ndarray]:
    """Return the indices of each class's examples, drawn from those that the mask `among` picks."""
    random, (_, classes) = np.random.default_rng(seed), data.folder_set(name)
    of_classes = (np.flatnonzero(among & (classes == each)) for each in np.unique(classes))
    return [random.permutation(indices)[:shots] for indices in of_classes]


def one_meter_split(seed: int) -> tuple[list[np.ndarray], np.ndarray]:
    """Three examples of each digit of one meter, and the indices of its other pictures."""
    photos, _ = data.folder_set("meter-digits")
    one_meter = np.array(["_ht" in n or "_nt" in n for n in data.file_names("meter-digits")])
    picks = _picked(seed, "meter-digits", one_meter, 3)
    rest = np.setdiff1d(np.flatnonzero(one_meter), np.concatenate(picks))
    return [photos[each] for each in picks], rest


def parking_splits(seed: int) -> Iterator[tuple[list[np.ndarray], np.ndarray]]:
    """For each space, yield one example of each state, and the mask of its other days' pictures."""
    photos, _ = data.folder_set("parking-spaces")
    spaces, days = np.array([name.split("_")[:2] for name in data.file_names("parking-spaces")]).T
    for space in np.unique(spaces):
        picks = _picked(seed, "parking-spaces", spaces == space, 1)
        other_days = ~np.isin(days, days[np.concatenate(picks)])
        yield [photos[each] for each in picks], (spaces == space) & other_days


def parking_draw(seed: int, recipe: Recipe = pictures.DEFAULT) -> Shares:
    (photos, classes), shares = data.folder_set("parking-spaces"), []
    for examples, rest in parking_splits(seed):
        answers = pictures.taught(examples, recipe, seed).predict_many(list(photos[rest]))
        shares.append(judged(answers, classes[rest]))
    return tuple(np.mean(shares, axis=0))


def columns(results: Sequence[Shares]) -> list[str]:
    return [percent(column) for column in np.transpose(results)]


def scene_rows(draws: int) -> Iterator[list[str]]:
    for condition, (group, names) in product(CONDITIONS, SCENES.items()):
        results = run_draws(scene_draw, draws * len(names), group, condition)
        yield [condition, group, *(f"{100 * share:.1f}" for share in np.mean(results, axis=0))]


def other_rows(draws: int) -> Iterator[list[str]]:
    for shots in (1, 5):
        kept, wrong, strangers = columns(run_draws(half_draw, 2 * draws, shots))
        yield [f"Half of COIL-20, {shots}: right answers that keep their label", kept, wrong]
        yield ["... and the other half get a label", strangers, ""]
    yield [
        "A parking space, 1, on other days: right label",
        *columns(run_draws(parking_draw, draws)),
    ]
    for name in ("mnist", *data.FOLDER_SETS):
        yield [
            f"`nothing` gets a label from {name}",
            *columns(run_draws(nothing_draw, draws, name)),
            "",
        ]


def main() -> None:
    draws = arguments(__doc__, 4).parse_args().draws
    header = ["Three objects, %", "Scenes", "Right", "Wrong", "Others labelled", "Empty labelled"]
    print_table(header, scene_rows(draws))
    print_table(["Measure, examples a class", "%", "Wrong labels, %"], other_rows(draws))


if __name__ == "__main__":
    main()
