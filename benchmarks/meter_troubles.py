"""Meters behind bubbles, reflections and tears; fault codes and points; and a month of `watch`."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import cv2
import numpy as np

from benchmarks import meters
from benchmarks.displays import TROUBLES, lcd, row_of
from benchmarks.harness import arguments, print_table
from benchmarks.meters import outcome
from edgeshot import MeterReader
from edgeshot.meters.face import photo_of
from edgeshot.synthetic import meters as drawn

Random = np.random.Generator
CODES = (  # with _ for a blank, and 1 and 5 for I and S
    "E_01 E-05 Err_ Err1 E__4 F_12 F-03 H_20 H1__ __Lo _oFF __on CAL_ P_01 P100 A_15 b_02 C_33"
    " d_12 L_10 U_04 n_05 r_01 ---- E100 1E05 12_C 23_F 20_H 8P88 1A23 bAd_ dEF_ HELP FULL"
    " b123 PA55 25_L"
)
MONTH, PHOTO_MS, TROUBLED_SHARE = 30 * 96, 900_000, 0.05  # a photo every quarter of an hour
IDLE_SHARE, MEAN_USE = 0.6, 0.012  # in cubic metres


def _near_a_part(reader: MeterReader, photo: np.ndarray, random: Random) -> complex:
    boxes = reader.explain(photo).boxes
    return complex(
        boxes[random.integers(len(boxes))].centre * photo.shape[1]
        + complex(*random.normal(0, 18, 2))
    )


def _problems(seed: int, count: int) -> Iterator[tuple[str, MeterReader, np.ndarray, float]]:
    """Clean photos of each kind of meter, with their true values."""
    random, paths = np.random.default_rng(seed), meters.face_paths()
    for name, dials in (("`meter-faces`", ()), ("... with dials", meters.FACES_DIALS)):
        reader = MeterReader(paths[0], meters.FACES_ROW, 5, dials=dials)
        for path in random.choice(np.array(paths), count):
            yield name, reader, photo_of(path), meters.shown_by(path)
    for name, is_led in (("LCD", False), ("LED", True)):
        reader = MeterReader(lcd("20417", random, is_led=is_led), row_of(5), 5)
        for number in random.integers(10 ** random.integers(3, 6, count)):
            yield name, reader, lcd(f"{number:5}", random, is_led=is_led), number
    reader, _ = meters.reader_of(seed, 204_171, random)
    for number in random.integers(10**meters.PLACES, size=count):
        yield "Rows", reader, meters.photo(number, seed, random)[0], number


def trouble_tallies(seed: int, count: int) -> dict[tuple[str, str], Counter[str]]:
    random, tallies = np.random.default_rng([seed, 1]), dict[tuple[str, str], Counter[str]]()
    for name, reader, photo, value in _problems(seed, count):
        shown = {
            kind: draw(photo, _near_a_part(reader, photo, random), random)
            for kind, draw in TROUBLES.items()
        }
        for kind, each in {"None": photo, **shown}.items():
            tolerance = meters.FACES_TOLERANCE if reader.scale.dials else None
            tallies.setdefault((name, kind), Counter())[
                outcome(reader.predict(each).value, value, tolerance)
            ] += 1
    return tallies


def codes_and_points(seed: int) -> dict[str, list[str]]:
    random, outcomes = np.random.default_rng(seed), dict[str, list[str]]()
    for is_led, first in product((False, True), ("99.99", "100.1")):
        shown = partial(lcd, random=random, is_led=is_led)
        reader = MeterReader(shown(first), row_of(4), 4)
        values = (reader.predict(shown(code.replace("_", " "))).value for code in CODES.split())
        outcomes.setdefault("Codes and words", []).extend(
            "unknown" if v is None else "wrong" for v in values
        )
        for decimals, sign, _ in product(range(4), (1, -1), range(6)):
            value = int(random.integers(10 ** random.integers(2, 5))) / 10**decimals
            text = f"{value:{4 + bool(decimals)}.{decimals}f}"
            read = reader.predict(shown(text, has_sign=sign < 0)).value
            outcomes.setdefault("Points and signs", []).append(outcome(read, sign * value, 1e-9))
    return outcomes


def mirrored() -> list[str]:
    photos = {meters.shown_by(path): cv2.flip(photo_of(path), 1) for path in meters.face_paths()}
    row, *dials = ((1 - a, b, 1 - c, d) for a, b, c, d in (meters.FACES_ROW, *meters.FACES_DIALS))
    reader = MeterReader(next(iter(photos.values())), row, 5, dials=dials)
    return [outcome(reader.predict(p).value, v, meters.FACES_TOLERANCE) for v, p in photos.items()]


def month(seed: int, kind: str, photos: int = MONTH) -> list[str]:
    """Of the readings that `watch` gives."""
    random = np.random.default_rng(seed)
    values = random.uniform(1000, 9000) + np.cumsum(
        random.exponential(MEAN_USE, photos) * (random.random(photos) > IDLE_SHARE)
    )
    is_lcd, tolerance = kind == "LCD", meters.FACES_TOLERANCE
    values = values.round(2) if is_lcd else values
    marks: Any = {"row": drawn.marks(5), "digits": 5, "dials": drawn.dial_marks()}
    marks = {"row": row_of(6), "digits": 6} if is_lcd else marks

    def shown(value: float) -> np.ndarray:
        if is_lcd:
            return lcd(f"{value:7.2f}", random)
        shift = complex(*random.uniform(-4, 4, 2))
        return drawn.with_dials(value, shift=shift, snaps="snapping" in kind)

    reader = MeterReader(shown(values[0]), unit="m3", measures="water", **marks)
    watcher, outcomes = reader.watcher(), []
    for index, value in enumerate(values):
        photo = shown(value)
        if random.random() < TROUBLED_SHARE:
            draw = list(TROUBLES.values())[random.integers(len(TROUBLES))]
            photo = draw(photo, _near_a_part(reader, photo, random), random)
        outcomes += [
            outcome(e.value, value, tolerance) for e in watcher.push(photo, index * PHOTO_MS)
        ]
    return outcomes


def main() -> None:
    parser = arguments(__doc__, 200)
    parser.add_argument("tables", nargs="*", default=["troubles", "displays", "month"])
    parser.add_argument("--seed", type=int, default=0)
    chosen = parser.parse_args()
    cv2.setNumThreads(1)
    logging.disable(logging.WARNING)  # of each reading that is held back
    if "troubles" in chosen.tables:
        tallies, kinds = trouble_tallies(chosen.seed, chosen.draws), ["None", *TROUBLES]
        rows = (
            [
                name,
                *(
                    f"{(t := tallies[name, kind])['right']}; {t['wrong'] + t['early']}"
                    for kind in kinds
                ),
            ]
            for name in dict.fromkeys(name for name, _ in tallies)
        )
        print_table([f"Right; wrong, of {chosen.draws}", *kinds], rows)
    outcomes: dict[str, list[str]] = {}
    if "displays" in chosen.tables:
        outcomes |= codes_and_points(chosen.seed) | {"`meter-faces`, mirrored": mirrored()}
    if "month" in chosen.tables:
        for offset, kind in enumerate(("Dials, even drum", "Dials, snapping drum", "LCD")):
            outcomes[f"A month of `watch`: {kind}"] = month(chosen.seed + offset, kind)
    if outcomes:
        print_table(meters.HEADER, (meters.tally(*each) for each in outcomes.items()))


if __name__ == "__main__":
    main()
