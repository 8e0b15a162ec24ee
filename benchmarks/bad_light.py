"""Pictures that share no scene, taught in good light and tested in bad."""

from __future__ import annotations

import numpy as np

from benchmarks import data, pictures, troubles
from benchmarks.harness import arguments, print_table, run_draws
from benchmarks.scenes import Shares, judged, one_meter_split, parking_splits

SHOTS, CHARACTERS = 3, 20
Split = tuple[list[np.ndarray], np.ndarray, np.ndarray]  # examples, tested pictures, their classes


def one_meter(seed: int) -> list[Split]:
    (photos, classes), (examples, rest) = data.folder_set("meter-digits"), one_meter_split(seed)
    return [(examples, photos[rest], classes[rest])]


def parts(seed: int) -> list[Split]:
    photos, classes = data.folder_set("parts")
    examples, rest = pictures.draw_examples(seed, "parts", SHOTS)
    return [(examples, photos[rest], classes[rest])]


def parking(seed: int) -> list[Split]:
    photos, classes = data.folder_set("parking-spaces")
    return [(examples, photos[rest], classes[rest]) for examples, rest in parking_splits(seed)]


def drawings(seed: int) -> list[Split]:
    chosen = np.random.default_rng(seed).permutation(len(data.omniglot()))[:CHARACTERS]
    rgb = np.repeat(data.omniglot()[chosen][..., None], 3, axis=-1)
    classes = np.repeat(range(CHARACTERS), rgb.shape[1] - 1)
    return [(list(rgb[:, :1]), np.concatenate(rgb[:, 1:]), classes)]


SETS = {
    "One meter, 3": one_meter,
    "`parts`, 3": parts,
    "A parking space, 1": parking,
    "Omniglot, 1": drawings,
}


def draw(seed: int, name: str) -> list[Shares]:
    """For each light, the shares that get the right label, and a wrong one."""
    shares = []
    for examples, tested, classes in SETS[name](seed):
        model = pictures.taught(examples, pictures.DEFAULT, seed)
        lights = troubles.LIGHTS.values()
        shares.append([judged(model.predict_many(map(each, tested)), classes) for each in lights])
    return np.mean(shares, axis=0).tolist()


def main() -> None:
    draws = arguments(__doc__, 3).parse_args().draws
    columns = [100 * np.mean(run_draws(draw, draws, name), axis=0) for name in SETS]
    rows = (
        [light, *(f"{right:.1f} ({wrong:.1f})" for right, wrong in cells)]
        for light, *cells in zip(troubles.LIGHTS, *columns, strict=True)
    )
    print_table(["Right (wrong), %", *SETS], rows)


if __name__ == "__main__":
    main()
