"""Reading meters, with no example unless a row says so."""

from __future__ import annotations

import csv
import timeit
import tracemalloc
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial

import cv2
import numpy as np

from benchmarks import data, scenes, troubles
from benchmarks.harness import print_table
from edgeshot import MeterReader
from edgeshot.meters import learning
from edgeshot.meters.face import classified, grey_of, views_of_cell
from edgeshot.meters.reading import Digit, combined, digits_of
from edgeshot.synthetic.meters import positions_of

FACES_ROW = 0.5, 0.137, 0.812, 0.41
PLACES, DEGREES, NUDGE_PIXELS, NUDGE_DEGREES = 6, 12, 14, 1.5
READERS, ROWS_A_READER, DAY = 6, 40, 96
WEEK = 7 * DAY  # a photo every quarter of an hour
DARK_SHARE, GLARE_SHARE, IDLE_SHARE, MEAN_FLOW = 0.1, 0.15, 0.4, 2.5
NEARLY = 0.3
Random = np.random.Generator


@cache
def one_meter() -> tuple[np.ndarray, np.ndarray]:
    crops, digits = data.folder_set("meter-digits")
    is_own = ["_ht" in name or "_nt" in name for name in data.file_names("meter-digits")]
    return crops[is_own], digits[is_own]


def single_digits(crops: Sequence[np.ndarray] | np.ndarray, weights: np.ndarray) -> list[Digit]:
    """Each crop is read as a drum whose right neighbour rests at 0."""
    at_rest = np.eye(1, classified(views_of_cell(grey_of(crops[0])), weights).shape[-1])
    answers = []
    for views in map(views_of_cell, map(grey_of, crops)):
        probabilities = np.concatenate([combined(classified(views, weights)), at_rest])
        answers.append(digits_of(probabilities, views[:2, 0])[0])
    return answers


def digit_shares(crops: np.ndarray, digits: np.ndarray, weights: np.ndarray) -> list[str]:
    answers = single_digits(crops, weights)
    is_right = np.array([each.best for each in answers]) == digits.astype(str)
    is_sure = np.array([each.label is not None for each in answers])
    surest_first = is_right[np.argsort([-each.score for each in answers])]
    allowed = surest_first & (np.cumsum(~surest_first) <= 0.01 * len(answers))
    return [
        f"{100 * x.mean():.1f}"
        for x in (is_right, is_right & is_sure, ~is_right & is_sure, allowed)
    ]


def digit_rows() -> Iterator[list[str]]:
    (crops, digits), prior = data.folder_set("meter-digits"), learning.prior()
    yield ["All", *digit_shares(crops, digits, prior)]
    for name, half in (("Tuning half", slice(0, None, 2)), ("Other half", slice(1, None, 2))):
        yield [name, *digit_shares(crops[half], digits[half], prior)]
    yield ["One meter", *digit_shares(*one_meter(), prior)]
    cells = np.stack([views_of_cell(grey_of(crop))[0, 0] for crop in one_meter()[0]])
    weights, _ = learning.learnt(learning.LabelledCells.joined([]), cells, 0)
    yield ["One meter, generalized", *digit_shares(*one_meter(), weights)]


def drum(position: float, random: Random) -> np.ndarray:
    """A real crop; or, between two digits, the foot of one above the top of the next."""
    crops, digits = one_meter()
    pair = (
        crops[random.choice(np.flatnonzero(digits == int(position + step) % 10))] for step in (0, 1)
    )
    upper, lower = (cv2.resize(each, (40, 64), interpolation=cv2.INTER_AREA) for each in pair)
    top = round(position % 1 * 54)  # the drum's pitch is 54 pixels
    return np.concatenate([upper[:59], lower[5:]])[top : top + 64] if top else upper


def photo(
    count: float, seed: int, random: Random, *, is_first: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """A row of one meter's crops in a real scene, and its ends. All but the first are nudged."""
    names = [name for group in scenes.SCENES.values() for name in group]
    scene = cv2.cvtColor(
        cv2.resize(scenes.scene(names[2 * seed % len(names)]), (640, 480)), cv2.COLOR_GRAY2RGB
    )
    turn, right, down = (0, 0, 0) if is_first else random.uniform(-1, 1, 3)
    crops = [drum(position, random) for position in positions_of(count, PLACES)]
    shift = NUDGE_PIXELS * right, NUDGE_PIXELS * down
    return troubles.in_a_row(scene, crops, DEGREES + NUDGE_DEGREES * turn, shift)


def reader_of(seed: int, count: int, random: Random) -> tuple[MeterReader, np.ndarray]:
    first, ends = photo(count, seed, random, is_first=True)
    return MeterReader(first, ends.ravel().tolist(), PLACES), first


def rows_draw(seed: int, teaching: str) -> list[str]:
    random = np.random.default_rng(seed)
    first_count, *counts = random.integers(10**PLACES, size=1 + ROWS_A_READER).tolist()
    reader, first = reader_of(seed, first_count, random)
    photos = [photo(count, seed, random)[0] for count in counts]
    if teaching == "typed":
        reader.enroll(str(first_count), first)
    elif teaching == "generalized":
        reader.generalize(photo(c, seed, random)[0] for c in random.integers(10**PLACES, size=DAY))
    return [
        outcome(reader.predict(p).value, count) for p, count in zip(photos, counts, strict=True)
    ]


def outcome(value: float | None, count: float) -> str:
    """Early is the next count, when the last drum has nearly turned to it. That is wrong too."""
    if value is None:
        return "unknown"
    return "right" if value == int(count) else "early" if 0 < value - count < NEARLY else "wrong"


def faces() -> list[str]:
    paths = sorted(data.folder("meter-faces").glob("*.jpg"))
    reader = MeterReader(paths[0], FACES_ROW, 5)
    return [outcome(reader.predict(path).value, float(path.stem)) for path in paths]


def photos() -> list[str]:
    """Each is marked, and then read, as the first photo of a new meter."""
    with (data.folder("meter-photos") / "truth.csv").open() as file:
        rows = list(csv.reader(file))[1:]
    outcomes = []
    for name, reading, *ends, _ in rows:
        path = data.folder("meter-photos") / name
        value = MeterReader(path, ",".join(ends), len(reading)).predict(path).value
        outcomes.append(outcome(value, int(reading)))
    return outcomes


def week(seed: int) -> list[str]:
    """Of the readings that `watch` gives. The last drum turns evenly, and may stop anywhere."""
    random = np.random.default_rng(seed)
    flows = random.exponential(MEAN_FLOW, WEEK) * (random.random(WEEK) > IDLE_SHARE)
    counts = int(random.integers(10**5, 9 * 10**5)) + np.cumsum(flows)
    watcher, outcomes = reader_of(seed, int(counts[0]), random)[0].watcher(), []
    for index, count in enumerate(counts):
        shot, ends = photo(count, seed, random)
        if random.random() < GLARE_SHARE:
            shot = troubles.glared(shot, ends[0] + random.random() * (ends[1] - ends[0]), random)
        if random.random() < DARK_SHARE:
            shot = troubles.as_bytes(0.03 * shot + random.normal(0, 2, shot.shape[:2])[..., None])
        outcomes += [outcome(event.value, count) for event in watcher.push(shot, index * 900_000)]
    return outcomes


def reading_rows() -> Iterator[list[object]]:
    def row(name: str, outcomes: list[str]) -> list[object]:
        return [name, *(Counter(outcomes)[each] for each in ("right", "early", "wrong", "unknown"))]

    yield row("`meter-faces`", faces())
    yield row("`meter-photos`", photos())
    for name, teaching in (
        ("Rows", ""),
        ("... one reading typed", "typed"),
        ("... generalized", "generalized"),
    ):
        yield row(name, [each for seed in range(READERS) for each in rows_draw(seed, teaching)])
    yield row("Two weeks through `watch`", week(0) + week(1))


def between() -> str:
    paths = sorted(data.folder("meter-digits-between").glob("*.jpg"))
    crops = [grey_of(path) for path in paths]
    beside_0 = np.mean([each.label is not None for each in single_digits(crops, learning.prior())])
    alone = [
        digits_of(combined(classified(v, learning.prior())), v[0])[0]
        for v in map(views_of_cell, crops)
    ]
    last = np.mean([each.label is not None for each in alone])
    return f"`meter-digits-between` gets a digit: {beside_0:.1%} beside a 0, {last:.1%} as the last"


def cost() -> str:
    random = np.random.default_rng(0)
    reader, first = reader_of(0, 123456, random)
    read = partial(reader.predict, first)
    seconds = min(timeit.repeat(read, number=1, repeat=30))
    tracemalloc.start()
    read()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"One reading of 640x480: {1000 * seconds:.0f} ms, and {peak >> 10:,} KiB of arrays"


def main() -> None:
    cv2.setNumThreads(1)
    print_table(
        ["Single digits, %", "Closest", "Right", "Wrong", "Right, at 1% wrong"], digit_rows()
    )
    print_table(["Readings", "Right", "Early", "Otherwise wrong", "Unknown"], reading_rows())
    print(between(), cost(), sep="\n")


if __name__ == "__main__":
    main()
