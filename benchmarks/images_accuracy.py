"""Accuracy of the default recipe on pictures, beside the nearest neighbour on its features."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product

import numpy as np
from matplotlib.figure import Figure

from benchmarks.harness import FIGURES, arguments, percent, print_table, run_draws
from benchmarks.pictures import DEFAULT, Result, folder_draw, idx_draw, official_run, omniglot_draw

NAMES = {
    "mnist": "MNIST",
    "fashion-mnist": "Fashion-MNIST",
    "coil-20": "COIL-20",
    "meter-digits": "Meter digits",
}
IDX, FOLDERS = list(NAMES)[:2], list(NAMES)[2:]
Rows = Iterator[tuple[str, list[Result]]]


def labelled(draws: int | None) -> Rows:
    for name, shots in product(NAMES, (1, 5)):
        draw = idx_draw if name in IDX else folder_draw
        yield f"{NAMES[name]}, {shots}", run_draws(draw, draws or 10, name, shots)
    yield "`parts`, 1", run_draws(folder_draw, draws or 10, "parts", 1)
    for name in IDX:
        yield f"{NAMES[name]}, all labels", run_draws(idx_draw, 1, name, None)


def omniglot(draws: int | None) -> Rows:
    yield "The official 20-way runs", run_draws(official_run, min(draws or 20, 20))
    for (ways, usual), shots in product(((5, 100), (1623, 3)), (1, 5)):
        yield f"{ways:,}-way, {shots}", run_draws(omniglot_draw, draws or usual, ways, shots)


def generalized(draws: int | None) -> Rows:
    for name, shots in product(IDX, (1, 5, 10)):
        yield f"{NAMES[name]}, {shots}", run_draws(idx_draw, draws or 10, name, shots, "clean")


def pools(draws: int | None) -> Rows:
    for name, pool, shots in product(IDX, ("unbalanced", "half foreign"), (1, 5)):
        yield f"{NAMES[name]}, {shots}, {pool}", run_draws(idx_draw, draws or 10, name, shots, pool)
    for name, shots in product(FOLDERS, (1, 5)):
        yield (
            f"{NAMES[name]}, {shots}, small",
            run_draws(folder_draw, draws or 10, name, shots, "small"),
        )


TABLES: dict[str, Callable[[int | None], Rows]] = {
    table.__name__: table for table in (labelled, omniglot, generalized, pools)
}


def print_results(rows: Rows, with_pool: bool) -> None:
    header = ["Set, examples a class", "Draws", "Nearest neighbour", "VAEs", "Generalized"]
    columns = ("neighbour", "labelled", "generalized")[: 2 + with_pool]
    print_table(
        header[: 4 + with_pool],
        (
            [
                name,
                len(results),
                *(percent(getattr(r, column) for r in results) for column in columns),
            ]
            for name, results in rows
        ),
    )


def plot_rounds(draws: int) -> None:
    """As the paper's figure 1: the mean, and a band of one standard deviation."""
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    stops = (5, 10, 15, DEFAULT.rounds)
    for axes, name in zip(figure.subplots(1, 2), IDX, strict=True):
        for shots in (1, 5):
            recipes = [[replace(DEFAULT, rounds=stop)] for stop in stops[:-1]] + [[]]
            runs = [run_draws(idx_draw, draws, name, shots, "clean", *recipe) for recipe in recipes]
            curve = [[r.labelled for r in runs[0]]] + [[r.generalized for r in run] for run in runs]
            mean, spread = 100 * np.mean(curve, axis=1), 100 * np.std(curve, axis=1)
            axes.plot((0, *stops), mean, "o-", label=f"{shots} a class")
            axes.fill_between((0, *stops), mean - spread, mean + spread, alpha=0.2)
        axes.set(title=f"{NAMES[name]}, {draws} draws", xticks=(0, *stops))
        axes.set(xlabel="Rounds of generalization", ylabel="Accuracy, %")
        axes.legend(loc="lower right")
    figure.savefig(FIGURES / "rounds.png", dpi=90)


def main() -> None:
    parser = arguments(__doc__, None)
    parser.add_argument("table", choices=[*TABLES, "rounds"])
    chosen = parser.parse_args()
    if chosen.table == "rounds":
        plot_rounds(chosen.draws or 2)
    else:
        print_results(TABLES[chosen.table](chosen.draws), chosen.table in ("generalized", "pools"))


if __name__ == "__main__":
    main()
