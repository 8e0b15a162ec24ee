"""Reading meters, with no example unless a row says so."""

from __future__ import annotations

import csv
import logging
import timeit
import tracemalloc
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks import data, scenes, troubles
from benchmarks.harness import arguments, print_table
from edgeshot import InputError, MeterReader
from edgeshot.meters import networks
from edgeshot.meters.boxes import Box
from edgeshot.meters.face import grey_of, photo_of
from edgeshot.meters.kernels import settling
from edgeshot.meters.kernels.sampling import Q16_ONE
from edgeshot.meters.networks import Viewer
from edgeshot.synthetic import meters as drawn
from edgeshot.synthetic.meters import positions_of

FACES_ROW, FACES_TOLERANCE = (0.5, 0.137, 0.812, 0.41), 0.0003
FACES_DIALS = [
    (0.728, 0.76, 0.773, 0.671),
    (0.517, 0.842, 0.562, 0.748),
    (0.311, 0.715, 0.358, 0.627),
    (0.214, 0.423, 0.262, 0.335),
]
LITRES_ROW, LITRES_TOLERANCE, CUBIC_METRES = (0.251, 0.362, 0.432, 0.358), 0.0005, 678
LITRES_DIALS = [
    (0.502, 0.49, 0.501, 0.464),
    (0.45, 0.544, 0.447, 0.517),
    (0.359, 0.566, 0.357, 0.534),
    (0.245, 0.532, 0.244, 0.504),
]
# The pointers of these photos plainly show other values than their names. These are model-labelled.
FACES_AS_SHOWN = {"530.07325": 530.07429, "530.12067": 530.12246, "530.48435": 530.48879}
FACES_AS_SHOWN |= {"530.70265": 530.70404, "531.10877": 531.11087}
NEEDLE_MARKS, NEEDLE_SIDE = (0.5, 0.5, 0.5, 0.1), 128
# The photos of `meter-photos` that were looked at while tuning, by the start of their names.
TUNING = (
    "display-394d",
    "display-2203",
    "display-b47d",
    "gas-4861",
    "power-b",
    "power-38c8",
    "water-6e06",
)
HEADER = ["Readings", "Right", "Early", "Otherwise wrong", "Unknown"]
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


def single_digits(crops: Sequence[np.ndarray] | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Read each crop in one view, as a drum at rest. Returns the digits, and which are sure."""
    viewers = [Viewer(grey_of(crop), networks.shipped()) for crop in crops]
    boxes = (Box(v.point(0.5, 0.5), 1, v.point(0, 1)) for v in viewers)
    play = settling.DRUM_PLAY / settling.WHOLE
    chances = np.concatenate(
        [v.cells([box]).digits(play) for v, box in zip(viewers, boxes, strict=True)]
    )
    return chances.argmax(axis=1), chances.max(axis=1) >= settling.LEAST_SCORE / Q16_ONE


def digit_rows() -> Iterator[list[str]]:
    crops, digits = data.folder_set("meter-digits")
    best, is_sure = single_digits(crops)
    for name, half in (("Tuning half", slice(0, None, 2)), ("Other half", slice(1, None, 2))):
        is_right = best == digits
        shares = is_right, is_right & is_sure, ~is_right & is_sure
        yield [name, *(f"{100 * each[half].mean():.1f}" for each in shares)]


def needle_errors(paths: Sequence[Path]) -> np.ndarray:
    """Each crop is marked, and then read, as a meter of one dial. Unknown is NaN."""
    errors = []
    for path in paths:
        crop = cv2.resize(photo_of(path), (NEEDLE_SIDE,) * 2, interpolation=cv2.INTER_AREA)
        position = MeterReader(crop, dials=[NEEDLE_MARKS]).predict(crop).dials[0].position
        errors.append(
            np.nan if position is None else abs((position - float(path.name[:3]) + 5) % 10 - 5)
        )
    return np.round(errors, 2)


def needle_rows() -> Iterator[list[str]]:
    paths = sorted(data.folder("needles").glob("*.jpg"))
    for name, half in (("Tuning half", paths[::2]), ("Other half", paths[1::2])):
        errors = needle_errors(half)
        yield [
            name,
            *(
                f"{100 * each.mean():.1f}"
                for each in (errors <= 0.3, errors > 0.5, np.isnan(errors))
            ),
        ]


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


def outcome(value: float | None, truth: float, tolerance: float | None = None) -> str:
    """Early is the next count, when the last drum has nearly turned to it. That is wrong too."""
    if value is None:
        return "unknown"
    if tolerance:
        return "right" if abs(value - truth) <= tolerance else "wrong"
    return "right" if value == int(truth) else "early" if 0 < value - truth < NEARLY else "wrong"


def tally(name: str, outcomes: list[str]) -> list[object]:
    return [name, *(Counter(outcomes)[each] for each in ("right", "early", "wrong", "unknown"))]


def _truths(name: str) -> list[list[str]]:
    with (data.folder(name) / "truth.csv").open() as file:
        return list(csv.reader(file))[1:]


def face_paths() -> list[Path]:
    return sorted(data.folder("meter-faces").glob("*.jpg"))


def shown_by(path: Path) -> float:
    return FACES_AS_SHOWN.get(path.stem, float(path.stem))


def faces(truth_of: Callable[[Path], float] = shown_by, **marks: Any) -> list[str]:
    reader = MeterReader(face_paths()[0], **marks)
    tolerance = FACES_TOLERANCE if reader.scale.dials else None
    return [outcome(reader.predict(path).value, truth_of(path), tolerance) for path in face_paths()]


def litres(has_row: bool) -> list[str]:
    """Of `meter-dials`."""
    truths = {
        data.folder("meter-dials") / name: float(own) / 1000 for name, own in _truths("meter-dials")
    }
    row: Any = {"row": LITRES_ROW, "digits": 5} if has_row else {}
    reader = MeterReader(next(iter(truths)), dials=LITRES_DIALS, **row)
    return [
        outcome(reader.predict(path).value, CUBIC_METRES * has_row + truth, LITRES_TOLERANCE)
        for path, truth in truths.items()
    ]


def photos(is_tuning: bool, is_marked: bool = True) -> list[str]:
    """Each is marked or searched, and then read, as the first photo of a new meter.

    Some truths leave out a last drum or two, so a row that is found is judged without those.
    """
    outcomes = []
    for name, reading, *ends, _ in _truths("meter-photos"):
        if name.startswith(TUNING) == is_tuning:
            path, label = data.folder("meter-photos") / name, None
            with suppress(InputError):
                marks = (",".join(ends), len(reading)) if is_marked else ()
                label = MeterReader(path, *marks).predict(path).label
            outcomes.append(
                "unknown" if label is None else "right" if label.startswith(reading) else "wrong"
            )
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


def real_rows() -> Iterator[list[object]]:
    for is_marked, is_tuning in product((True, False), repeat=2):
        how, half = "marked" if is_marked else "no marks", "tuning" if is_tuning else "others"
        name = f"`meter-photos`, {how}: {half}"
        yield tally(name, photos(is_tuning, is_marked))
    yield tally("`meter-faces`, its row", faces(row=FACES_ROW, digits=5))
    marks = {"row": FACES_ROW, "digits": 5, "dials": FACES_DIALS}
    yield tally("... with its dials, by the files' names", faces(lambda p: float(p.stem), **marks))
    yield tally("... with five names corrected", faces(shown_by, **marks))
    yield tally("... with no marks", faces())
    yield tally("`meter-dials`, its dials", litres(has_row=False))
    yield tally("... with its row", litres(has_row=True))


def composed_rows() -> Iterator[list[object]]:
    for name, teaching in (
        ("Rows", ""),
        ("... one reading typed", "typed"),
        ("... generalized", "generalized"),
    ):
        yield tally(name, [each for seed in range(READERS) for each in rows_draw(seed, teaching)])
    yield tally("Two weeks through `watch`", week(0) + week(1))


def costs() -> Iterator[list[str]]:
    """Of six drums and four dials."""
    for size in ((320, 240), (640, 480), (1600, 1200)):
        first = cv2.resize(drawn.with_dials(204_171.2345, 6), size, interpolation=cv2.INTER_AREA)
        mark = partial(MeterReader, first, drawn.marks(6), 6, dials=drawn.dial_marks())
        read = partial(mark().predict, first)
        jobs = (read, 30), (mark, 3), (partial(MeterReader, first), 3)
        seconds = [min(timeit.repeat(job, number=1, repeat=times)) for job, times in jobs]
        tracemalloc.start()
        read()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield [
            f"{size[0]}x{size[1]}",
            *(f"{1000 * each:.1f}" for each in seconds),
            f"{peak >> 10:,}",
        ]


def main() -> None:
    parser = arguments(__doc__, 1)
    parser.add_argument(
        "tables", nargs="*", default=["digits", "needles", "real", "composed", "costs"]
    )
    tables: dict[str, Any] = {
        "digits": (["`meter-digits`, %", "Closest", "Right", "Wrong"], digit_rows),
        "needles": (["`needles`, %", "Within 0.3", "Off by over 0.5", "Unknown"], needle_rows),
        "real": (HEADER, real_rows),
        "composed": (HEADER, composed_rows),
        "costs": (["ms", "To read", "To mark", "To find", "KiB of arrays, to read"], costs),
    }
    cv2.setNumThreads(1)
    logging.disable(logging.WARNING)  # of each reading that is held back
    for header, rows in map(tables.__getitem__, parser.parse_args().tables):
        print_table(header, rows())


if __name__ == "__main__":
    main()
