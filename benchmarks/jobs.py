"""States, things and defects on real photos, tested on other days than were taught.

A model has default settings. It is told its job only where nothing could show it: for the small
crops of `parking-spaces`, for defects, and for a gate that is drawn into crops of `street`.
"""

from __future__ import annotations

import csv
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from benchmarks import data
from benchmarks.harness import arguments, print_table
from edgeshot import ImageRecognizer, Prediction
from edgeshot.media.crop import Crop

POT_CROP, POT_DAYS = (0.25, 0.2, 0.4, 0.5), ("2016-10-11", "2016-10-13")
ANSWERS, STREET_BACKGROUND, GOOD_PICTURES = 10, 5, 5
GATE_SIDE = 96
Figure = tuple[str, float, float | None]  # a measure, its share, and the share of wrong labels
Photo = tuple[Path, str]  # with its true label


def photos_of(name: str) -> list[Photo]:
    return [(path, path.parent.name) for path in sorted(data.folder(name).glob("*/*.jpg"))]


@cache
def pixels(path: Path) -> np.ndarray:
    return np.ascontiguousarray(np.asarray(cv2.imread(str(path)))[..., ::-1])


def table(name: str, file: str) -> list[list[str]]:
    with (data.folder(name) / file).open() as lines:
        return list(csv.reader(lines))[1:]


def picked(photos: Sequence[Photo], label: str, random: np.random.Generator) -> list[Path]:
    """Those of one label, shuffled."""
    own = [path for path, each in photos if each == label]
    return [own[index] for index in random.permutation(len(own))]


def judged(measure: str, answers: Sequence[Prediction], truths: Sequence[str]) -> Figure:
    pairs = [(each.label, truth) for each, truth in zip(answers, truths, strict=True)]
    right = np.mean([given == truth for given, truth in pairs])
    return measure, float(right), float(np.mean([each is not None for each, _ in pairs]) - right)


def tested(measure: str, model: ImageRecognizer, photos: Sequence[Photo]) -> Figure:
    answers = model.predict_many(pixels(path) for path, _ in photos)
    return judged(measure, answers, [label for _, label in photos])


def labelled(measure: str, model: ImageRecognizer, pictures: Sequence[np.ndarray]) -> Figure:
    return (
        measure,
        float(np.mean([each.label is not None for each in model.predict_many(pictures)])),
        None,
    )


def answered(model: ImageRecognizer, pool: Sequence[Photo], at_once: int = 1) -> list[Photo]:
    """Answer its questions about the pool, and return the photos that it did not ask about."""
    left = list(pool)
    for _ in range(ANSWERS // at_once):
        asked = [left[at] for at in model.questions([pixels(path) for path, _ in left], at_once)]
        for path, label in asked:
            model.enroll(label, pixels(path))
        left = [each for each in left if each not in asked]
    return left


def taught_lot(random: np.random.Generator, recipe: str = "default") -> ImageRecognizer:
    model = ImageRecognizer(recipe=recipe)
    for name, *crop in table("parking-lot", "spaces.csv"):
        model.set_region(name, list(map(float, crop)))
    for label, folder in (("0", "all-free"), ("1", "all-full")):
        photo = picked(photos_of("parking-lot"), folder, random)[0]
        model.enroll(label, pixels(photo), regions=list(model.regions))
    return model


def parking_lot(random: np.random.Generator, recipe: str = "default") -> Iterator[Figure]:
    model, mixed = taught_lot(random, recipe), data.folder("parking-lot") / "mixed"
    for light in ("day", "night"):
        rows = [row for row in table("parking-lot", "truth.csv") if row[1] == light]
        answers = [
            each for row in rows for each in model.predict_regions(pixels(mixed / row[0])).values()
        ]
        yield judged(f"`parking-lot`, {light}", answers, "".join(row[2] for row in rows))


def coffee_pot(random: np.random.Generator) -> Iterator[Figure]:
    """The questions are about the other days, and what was asked about is not tested."""
    photos = photos_of("coffee-pot")
    teaching = [each for each in photos if each[0].name.startswith(POT_DAYS)]
    others = [each for each in photos if each not in teaching and each[1] != "no-pot"]
    no_pot = [pixels(path) for path, label in photos if label == "no-pot"]
    examples = {
        label: [pixels(picked(teaching, label, random)[0])] for label in ("coffee", "empty")
    }
    for at_once, how in ((1, "one by one"), (ANSWERS, "asked all at once")):
        model = ImageRecognizer(crop=POT_CROP)
        model.enroll_many(examples)
        if at_once == 1:
            yield tested("`coffee-pot`", model, others)
            yield labelled("`coffee-pot/no-pot`, untaught, gets a label", model, no_pot)
        yield tested(f"`coffee-pot`, ten answers, {how}", model, answered(model, others, at_once))


def parking_spaces(random: np.random.Generator) -> Iterator[Figure]:
    """One model for all 40 spaces. It is taught and asks on three days, and tested on three."""
    photos = photos_of("parking-spaces")
    days = sorted({path.name.split("_")[1] for path, _ in photos})
    taught_days = random.permutation(days)[: len(days) // 2]
    teaching = [each for each in photos if each[0].name.split("_")[1] in taught_days]
    others = [each for each in photos if each[0].name.split("_")[1] not in taught_days]
    model = ImageRecognizer(looks_for="states")
    model.enroll_many({each: [picked(teaching, each, random)[0]] for each in ("empty", "occupied")})
    yield tested("`parking-spaces`", model, others)
    answered(model, teaching)
    yield tested("`parking-spaces`, ten answers", model, others)


def one_space(random: np.random.Generator) -> Iterator[Figure]:
    """A model for each space, tested on the days that gave it no example."""
    photos, answers, truths = photos_of("parking-spaces"), [], []
    for space in sorted({path.name.split("_")[0] for path, _ in photos}):
        own = [each for each in photos if each[0].name.startswith(space)]
        examples = {label: picked(own, label, random)[:1] for label in ("empty", "occupied")}
        days = [paths[0].name.split("_")[1] for paths in examples.values()]
        others = [each for each in own if each[0].name.split("_")[1] not in days]
        model = ImageRecognizer(looks_for="states")
        model.enroll_many(examples)
        answers += model.predict_many(pixels(path) for path, _ in others)
        truths += [label for _, label in others]
    yield judged("`parking-spaces`, a model for each", answers, truths)


@cache
def street_boxes() -> dict[Path, Crop]:
    rows = table("street", "boxes.csv")
    return {data.folder("street") / name: Crop(*map(float, box)) for name, *box in rows}


def gate(random: np.random.Generator) -> Iterator[Figure]:
    """Bars are drawn before real houses, through one day's light. A real van then hides them."""
    day = random.choice(["2018-03-16", "2018-03-19", "2018-04-14"])
    place = Crop(random.uniform(0.2, 0.75), random.uniform(0, 0.08), 0.22, 0.36)
    paths = sorted(
        (path for path, _ in photos_of("street") if day in path.name), key=lambda p: p.name
    )
    views = [cv2.resize(place.of(pixels(path)), (GATE_SIDE,) * 2) for path in paths]
    vans = [box.of(pixels(path)) for path, box in street_boxes().items()]
    shade, pitch = random.uniform(0.2, 1.8), int(random.integers(5, 12))

    def shown(view: np.ndarray, state: str) -> np.ndarray:
        view, colour = view.copy(), (min(shade * view.mean(), 255),) * 3
        for x in range(20, 77, pitch) if state == "shut" else ():
            cv2.rectangle(view, (20, 35), (x, 85), colour, 2)
        return view

    def hidden(view: np.ndarray) -> np.ndarray:
        width, height = random.integers((70, 60), (GATE_SIDE, 80))
        van, left = vans[random.integers(len(vans))], random.integers(GATE_SIDE - width)
        view[-height:, left : left + width] = cv2.resize(
            van, (width, height), None, 0, 0, cv2.INTER_AREA
        )
        return view

    states, first = ("open", "shut"), views.pop(random.integers(len(views)))
    model = ImageRecognizer(looks_for="states")
    model.enroll_many({state: [shown(first, state)] for state in states})
    pictures = [shown(view, state) for view in views for state in states]
    yield judged("A drawn gate", model.predict_many(pictures), states * len(views))
    yield labelled("The same, hidden by a van, gets a label", model, list(map(hidden, pictures)))


def street(random: np.random.Generator) -> Iterator[Figure]:
    """Its background is five of `other`, from the days that have boxes. The rest are tested."""
    photos, boxes = photos_of("street"), street_boxes()
    days = tuple({path.name[:10] for path in boxes})
    teaching = [each for each in photos if each[0].name.startswith(days)]
    tests = [each for each in photos if each not in teaching and each[1] != "other"]
    for shots, shown in ((1, 0), (1, STREET_BACKGROUND), (5, 0), (5, STREET_BACKGROUND)):
        model, background = ImageRecognizer(), picked(teaching, "other", random)[:shown]
        for label in ("bus", "fedex"):
            for path in picked(teaching, label, random)[:shots]:
                model.enroll(label, pixels(path), box=boxes[path])
        if background:
            model.calibrate(*map(pixels, background))
        others = [
            pixels(path) for path, label in photos if label == "other" and path not in background
        ]
        name = f"`street`, {shots}" + ", calibrated" * bool(shown)
        yield tested(name, model, tests)
        yield labelled(f"{name}: `other` gets a label", model, others)


def defects(random: np.random.Generator) -> Iterator[Figure]:
    for name in ("toys", "beans"):
        good, bad = (picked(photos_of(name), label, random) for label in ("good", "bad"))
        model = ImageRecognizer(looks_for="defects")
        model.enroll("good", *map(pixels, good[:GOOD_PICTURES]))
        yield labelled(f"`{name}`: good passed", model, list(map(pixels, good[GOOD_PICTURES:])))
        yield f"`{name}`: bad caught", 1 - labelled("", model, list(map(pixels, bad)))[1], None


SETS: dict[str, Callable[[np.random.Generator], Iterator[Figure]]] = {
    each.__name__: each
    for each in (parking_lot, coffee_pot, parking_spaces, one_space, gate, street, defects)
}


def rows_of(draws: Sequence[Sequence[Figure]]) -> Iterator[list[str]]:
    for figures in zip(*draws, strict=True):
        measures, shares, wrong = zip(*figures, strict=True)
        spread = f"{100 * np.mean(shares):.1f} ± {100 * np.std(shares):.1f}"
        yield [measures[0], spread, "" if wrong[0] is None else f"{100 * np.mean(wrong):.1f}"]


def main() -> None:
    parser = arguments(__doc__, 20)
    parser.add_argument("sets", nargs="*", default=list(SETS), help=", ".join(SETS))
    parser.add_argument("--tuning", action="store_true", help="take the seeds from 1,000")
    options = parser.parse_args()
    seeds = range(first := 1000 * options.tuning, first + options.draws)
    draws = ([list(SETS[name](np.random.default_rng(s))) for s in seeds] for name in options.sets)
    print_table(["Measure", "%", "Wrong, %"], (row for each in draws for row in rows_of(each)))


if __name__ == "__main__":
    main()
