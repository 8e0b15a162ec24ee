"""Accuracy against RAM and against CPU, beside what a dictionary for each class would need."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from benchmarks.harness import FIGURES, arguments, percent, print_table, run_draws
from benchmarks.weizmann import mean, random_draw
from edgeshot.actions import budget
from edgeshot.actions.recipe import Recipe
from edgeshot.sparse.state import ATOMS, PATCH_VALUES
from firmware_sim import custom_board

CLASSES = 10
RAM_KIB = (48, 64, 80, 96, 128, 256, 512)
MHZ = (24, 32, 48, 64, 100, 200, 400)
AMPLE_KIB, AMPLE_MHZ = 512, 2000
DICTIONARY_A_CLASS_KIB = CLASSES * ATOMS * PATCH_VALUES // 1024  # in int8; four times as floats


class Point(NamedTuple):
    kib: int
    mhz: int
    plan: budget.Plan
    accuracies: list[float]

    def row(self) -> list[object]:
        instructions = self.plan.instructions(custom_board(self.kib * 1024, self.mhz))
        recipe = self.plan.recipe
        return [
            f"{self.kib} KiB, {self.mhz} MHz",
            f"{self.plan.ram_bytes() / 1024:.0f}",
            f"{instructions / 1e6:.0f}",
            recipe.movers,
            recipe.atoms,
            f"{recipe.patches_per_second:,}",
            percent(self.accuracies),
        ]


def measure(kib: int, mhz: int, draws: int) -> Point:
    board = custom_board(kib * 1024, mhz)
    results = run_draws(random_draw, draws, 1, (), {"budget": board, "capacity": CLASSES})
    return Point(kib, mhz, budget.fit(Recipe(), CLASSES, board), [mean(r) for r in results])


def draw(by_ram: list[Point], by_cpu: list[Point]) -> None:
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    ram, cpu = figure.subplots(1, 2, sharey=True)
    for axes, points, ticks, label in (
        (ram, by_ram, RAM_KIB, "RAM, KiB"),
        (cpu, by_cpu, MHZ, "Clock of a Cortex-M4, MHz"),
    ):
        values = 100 * np.array([point.accuracies for point in points])
        axes.errorbar(ticks, values.mean(axis=1), values.std(axis=1, ddof=1), fmt="o-", capsize=3)
        axes.set(xscale="log", xlabel=label, ylim=(60, 100))
        axes.set_xticks(ticks, map(str, ticks))
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    ram.set_ylabel("Accuracy, %")
    ram.axvline(DICTIONARY_A_CLASS_KIB, color="firebrick", linestyle="--")
    note = f"ten int8 dictionaries alone,\none a class: {DICTIONARY_A_CLASS_KIB} KiB "
    ram.text(DICTIONARY_A_CLASS_KIB * 0.97, 63, note, color="firebrick", ha="right")
    figure.suptitle("Weizmann, 10 classes, one clip each")
    figure.savefig(FIGURES / "budget.png", dpi=90)


def main() -> None:
    draws = arguments(__doc__, 10).parse_args().draws
    by_ram = [measure(kib, AMPLE_MHZ, draws) for kib in RAM_KIB]
    by_cpu = [measure(AMPLE_KIB, mhz, draws) for mhz in MHZ]
    header = ["Budget", "KiB used", "Million instructions", "Movers", "Atoms", "Patches a second"]
    print_table([*header, f"%, {draws} draws"], (point.row() for point in by_ram + by_cpu))
    print(f"A dictionary for each of {CLASSES} classes: {DICTIONARY_A_CLASS_KIB} KiB in int8")
    draw(by_ram, by_cpu)


if __name__ == "__main__":
    main()
