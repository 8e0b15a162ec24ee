"""Accuracy against RAM and against CPU: on Weizmann, in the rooms, and for pictures."""

from __future__ import annotations

from contextlib import suppress
from itertools import product
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from benchmarks import chip_stills, pictures, rooms
from benchmarks.firmware import shares
from benchmarks.harness import FIGURES, arguments, percent, print_table, run_draws
from benchmarks.weizmann import split, taught
from edgeshot import ActionRecognizer, NoMotionError
from edgeshot.actions import budget
from edgeshot.actions.recipe import Recipe
from edgeshot.sparse.state import ATOMS, PATCH_VALUES
from firmware_sim import Board, custom_board

CLASSES = 10
RAM_KIB = (48, 64, 96, 128, 256, 512)
MHZ = (24, 48, 100, 200, 400)
AMPLE_KIB, AMPLE_MHZ = 512, 2000
DICTIONARY_A_CLASS_KIB = CLASSES * ATOMS * PATCH_VALUES // 1024  # in int8; four times as floats
PICTURE_SETS = "mnist", "coil-20"


class Point(NamedTuple):
    board: Board
    weizmann: np.ndarray  # draws x (closest, wrong)
    rooms: np.ndarray  # people x (closest, wrong)

    def row(self) -> list[object]:
        plan = budget.fit(Recipe(), CLASSES, self.board)
        return [
            f"{self.board.ram_bytes // 1024} KiB, {self.board.mhz} MHz",
            f"{plan.ram_bytes() / 1024:.0f}",
            f"{plan.instructions(self.board) / 1e6:.0f}",
            plan.recipe.movers,
            plan.recipe.probes,
            *(
                f"{percent(each[:, 0])} ({100 * each[:, 1].mean():.1f})"
                for each in (self.weizmann, self.rooms)
            ),
        ]


def weizmann_draw(seed: int, board: Board) -> tuple[float, float]:
    return shares(taught(split(seed, 1)[0], seed=seed, budget=board, capacity=CLASSES), seed)


def rooms_draw(seed: int, board: Board) -> np.ndarray:
    """`five` of `benchmarks.rooms`, for one person."""
    person, trials = rooms.PEOPLE[seed], []
    for distance in rooms.DISTANCES:
        model = ActionRecognizer(budget=board, capacity=CLASSES)
        for label in rooms.FIVE:
            with suppress(NoMotionError):  # its tests then fail
                model.enroll(label, rooms.gesture(label, person, distance))
        for label, other in product(rooms.FIVE, set(rooms.DISTANCES) - {distance}):
            answer = model.predict(rooms.gesture(label, person, other))
            trials.append((answer.best == label, answer.label not in (None, label)))
    return np.mean(trials, axis=0)


def measure(kib: int, mhz: int, draws: int) -> Point:
    board = custom_board(kib * 1024, mhz)
    on_weizmann = run_draws(weizmann_draw, draws, board)
    return Point(
        board, *map(np.array, (on_weizmann, run_draws(rooms_draw, len(rooms.PEOPLE), board)))
    )


def picture_draw(seed: int, name: str) -> tuple[float, float, float]:
    """Accuracy, and the KiB and the MHz that a picture a second takes. No budget cuts them."""
    examples, shown, classes = chip_stills.set_problem(seed, name)
    model = pictures.taught([[each.rgb] for each in examples], pictures.DEFAULT, 0)
    best = [answer.best for answer in model.predict_many(each.rgb for each in shown)]
    cost = model.simulate([], custom_board(AMPLE_KIB * 1024, AMPLE_MHZ))
    mhz = AMPLE_MHZ * cost.cpu_load / budget.PLANNED_LOAD
    return float(np.mean(best == classes.astype(str))), cost.ram_bytes / 1024, mhz


def draw(by_ram: list[Point], by_cpu: list[Point], draws: int) -> None:
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    ram, cpu = figure.subplots(1, 2, sharey=True)
    stills = {name: np.mean(run_draws(picture_draw, draws, name), axis=0) for name in PICTURE_SETS}
    for axes, points, ticks, label, column in (
        (ram, by_ram, RAM_KIB, "RAM, KiB", 1),
        (cpu, by_cpu, MHZ, "Clock of a Cortex-M4, MHz", 2),
    ):
        for name, results in (
            ("Weizmann, 10 classes", [point.weizmann for point in points]),
            ("Rooms, 5 gestures, other distances", [point.rooms for point in points]),
        ):
            values = 100 * np.array(results)[..., 0]
            spread = values.std(axis=1, ddof=1)
            axes.errorbar(ticks, values.mean(axis=1), spread, fmt="o-", capsize=3, label=name)
        for name, figures in stills.items():
            span, level = [max(figures[column], ticks[0]), ticks[-1]], [100 * figures[0]] * 2
            axes.plot(span, level, "s:", markevery=[0], label=f"Pictures, 10 classes of {name}")
        axes.set(xscale="log", xlabel=label, ylim=(30, 100))
        axes.set_xticks(ticks, map(str, ticks))
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    ram.set_ylabel("Closest label is right, %")
    figure.legend(*ram.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.suptitle("One example a class")
    figure.savefig(FIGURES / "budget.png", dpi=90)


def main() -> None:
    draws = arguments(__doc__, 10).parse_args().draws
    by_ram = [measure(kib, AMPLE_MHZ, draws) for kib in RAM_KIB]
    by_cpu = [measure(AMPLE_KIB, mhz, draws) for mhz in MHZ]
    header = ["Budget", "KiB used", "Million instructions", "Movers", "Probes"]
    rows = (point.row() for point in by_ram + by_cpu)
    print_table([*header, "Weizmann, % (wrong)", "Rooms, % (wrong)"], rows)
    print(f"A dictionary for each of {CLASSES} classes: {DICTIONARY_A_CLASS_KIB} KiB in int8")
    draw(by_ram, by_cpu, draws)


if __name__ == "__main__":
    main()
