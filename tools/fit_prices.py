"""Fit the prices in edgeshot/actions/work.py to the emulator's counts, and print them.

    python -m tools.fit_prices

Run it after a change to the C runtime. It uses rendered clips, so that Weizmann stays a test.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from sklearn.linear_model import LinearRegression

from edgeshot import ActionRecognizer, Clip
from edgeshot.actions import work
from edgeshot.actions.feed import conclude, feed
from edgeshot.actions.recipe import WHOLE_FRAME, Recipe
from edgeshot.firmware.actions.emulation import ActionChip
from edgeshot.firmware.program import ExportOptions
from edgeshot.synthetic.figures import render
from firmware_sim import BOARDS, Board

RECIPES = [
    *(
        replace(WHOLE_FRAME, scales=1, probes=probes, patches_per_second=900)
        for probes in (0, 1, 3)
    ),
    Recipe(movers=2, sample=1024, bins=512, probes=2, patches_per_second=900),
]
FILMINGS = [("run", (180, 144)), ("wave", (96, 72)), ("jack", (320, 240)), ("bend", (200, 130))]


def measure(
    board: Board, recipe: Recipe, clips: list[Clip]
) -> list[tuple[dict[str, int], dict[str, int]]]:
    """For each clip, the Python core's counters and the chip's instructions by stage."""
    model = ActionRecognizer(recipe=recipe, capacity=2 * len(clips))
    model.enroll_many({str(index): [clip] for index, clip in enumerate(clips * 2)})
    chip, core = (
        ActionChip(model, board, ExportOptions(), 320 * 240),
        model.snapshot("be measured").core,
    )
    rows = []
    for clip in clips:
        core.take_work()
        chip.device.call("begin_clip")
        chip.emulator.take_counts()
        for time_ms, frame in feed(core, clip, None):
            chip.device.push(frame, time_ms)
        conclude(core, model.labels)
        chip.device.end_clip(model.labels)
        rows.append((core.take_work(), dict(chip.emulator.take_counts())))
    return rows


def shaken(clip: Clip, pixels: int) -> Clip:
    return Clip([np.roll(frame, i % 3 * pixels, axis=1) for i, frame in enumerate(clip.frames)])


def main() -> None:
    clips = [render(move, size=size, seconds=1.2) for move, size in FILMINGS]
    clips += [shaken(clips[0], 1), shaken(clips[2], 3)]
    prices: dict[tuple[str, str], list[float]] = {key: [] for key in work.PRICES}
    for name in work.CORES:
        board = next(board for board in BOARDS.values() if board.core.name == name)
        rows = [row for recipe in RECIPES for row in measure(board, recipe, clips)]
        for stage in work.STAGES:
            counters = [counter for each, counter in prices if each == stage]
            shares = np.array(
                [
                    [counts[name] / spent[stage] for name in counters]
                    for counts, spent in rows
                    if any(counts[name] for name in counters)
                ]
            )
            line = LinearRegression(fit_intercept=False, positive=True)
            fitted = line.fit(shares, np.ones(len(shares))).coef_
            for counter, price in zip(counters, fitted, strict=True):
                prices[stage, counter].append(float(f"{price:.3g}"))
    for (stage, counter), row in prices.items():
        print(f'    ("{stage}", "{counter}"): {tuple(row)},')


if __name__ == "__main__":
    main()
