"""The recipe `pretrained`, from one example, beside the nearest neighbour on the same features.

That neighbour is what Teachable Machine and Coral's imprinting give. It cannot say "unknown".
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

import numpy as np

from benchmarks import data, pictures, scenes
from benchmarks.harness import arguments, percent, print_table, run_draws
from edgeshot.images.recipe import RECIPES

PRETRAINED = RECIPES["pretrained"]


@cache
def seen(name: str) -> pictures.Seen:
    return pictures.seen(*data.folder_set(name), PRETRAINED)


def closest_draw(seed: int, name: str) -> list[float]:
    """The accuracies of the neighbour and of the VAEs. Each parking space has its own model."""
    is_parking = name == "parking-spaces"
    splits = scenes.parking_splits(seed) if is_parking else [pictures.draw_examples(seed, name, 1)]
    results = [
        pictures.trial(examples, pictures.Seen(*(p[rest] for p in seen(name))), PRETRAINED, seed)
        for examples, rest in splits
    ]
    return np.mean([(each.neighbour, each.labelled) for each in results], axis=0).tolist()


def label_rows(draws: int) -> Iterator[list[str]]:
    kept, wrong, strangers = scenes.columns(run_draws(scenes.half_draw, draws, 1, PRETRAINED))
    yield ["Half of COIL-20: right answers that keep their label", kept, wrong]
    yield ["... and the other half get a label", strangers, ""]
    parking = scenes.columns(run_draws(scenes.parking_draw, draws, PRETRAINED))
    yield ["A parking space, on other days: right label", *parking]


def main() -> None:
    draws = arguments(__doc__, 4).parse_args().draws
    rows = (
        [f"`{name}`", *map(percent, np.transpose(run_draws(closest_draw, draws, name)))]
        for name in data.FOLDER_SETS
    )
    print_table([f"Closest label, {draws} draws", "Nearest neighbour", "VAEs"], rows)
    print_table(["Measure", "%", "Wrong labels, %"], label_rows(draws))


if __name__ == "__main__":
    main()
