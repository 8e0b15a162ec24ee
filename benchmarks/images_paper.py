"""MoVAE's tables 1 to 4 with the `paper` recipes. Name the cells to run: some take days."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from benchmarks.harness import arguments, percent, print_table, run_draws
from benchmarks.pictures import Result, idx_draw, omniglot_draw
from edgeshot.images.recipe import RECIPES

DIGITS, FASHION, OMNIGLOT = (RECIPES[f"paper{kind}"] for kind in ("", "-fashion", "-omniglot"))
PLAIN = replace(DIGITS, samples=0)

# cell: the published figure, the protocol, and its settings
CELLS: dict[str, tuple[str, Callable[..., Result], tuple[Any, ...]]] = {
    "1-mnist": ("97.9", idx_draw, ("mnist", None, "", DIGITS)),
    "1-fashion": ("86.9", idx_draw, ("fashion-mnist", None, "", FASHION)),
    "2-mnist-1-plain": ("69.6 ± 6.5", idx_draw, ("mnist", 1, "clean", PLAIN)),
    "2-mnist-5-plain": ("90.4 ± 1.6", idx_draw, ("mnist", 5, "clean", PLAIN)),
    "2-mnist-10-plain": ("93.1 ± 1.1", idx_draw, ("mnist", 10, "clean", PLAIN)),
    "2-mnist-1": ("91.1 ± 4.7", idx_draw, ("mnist", 1, "clean", DIGITS)),
    "2-mnist-5": ("94.5 ± 0.6", idx_draw, ("mnist", 5, "clean", DIGITS)),
    "2-mnist-10": ("94.9 ± 0.4", idx_draw, ("mnist", 10, "clean", DIGITS)),
    "2-fashion-1": ("61.6 ± 2.8", idx_draw, ("fashion-mnist", 1, "clean", FASHION)),
    "2-fashion-5": ("66.5 ± 1.7", idx_draw, ("fashion-mnist", 5, "clean", FASHION)),
    "2-fashion-10": ("70.5 ± 1.9", idx_draw, ("fashion-mnist", 10, "clean", FASHION)),
    "3-omniglot-1": ("90.9 ± 5.4", omniglot_draw, (5, 1, OMNIGLOT)),
    "3-omniglot-5": ("96.7 ± 2.8", omniglot_draw, (5, 5, OMNIGLOT)),
    "4-omniglot-1": ("27.8 ± 0.4", omniglot_draw, (1623, 1, OMNIGLOT)),
    "4-omniglot-5": ("43.2 ± 0.1", omniglot_draw, (1623, 5, OMNIGLOT)),
}


def rows(cells: list[str], draws: int) -> Iterator[list[object]]:
    for cell in cells:
        published, draw, settings = CELLS[cell]
        results = run_draws(draw, draws, *settings)
        ours = [r.generalized if "clean" in settings else r.labelled for r in results]
        yield [f"`{cell}`", draws, percent(r.neighbour for r in results), percent(ours), published]


def main() -> None:
    parser = arguments(__doc__, 1)
    parser.add_argument("cells", nargs="+", choices=CELLS, metavar="CELL", help=", ".join(CELLS))
    chosen = parser.parse_args()
    header = ["Table and cell", "Draws", "Nearest neighbour", "Here", "Published"]
    print_table(header, rows(chosen.cells, chosen.draws))


if __name__ == "__main__":
    main()
