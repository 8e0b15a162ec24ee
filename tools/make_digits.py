"""Draw cells of meters, and train the network that every new `MeterReader` starts with.

It reads no data, and takes about five minutes: python -m tools.make_digits
"""

from __future__ import annotations

import numpy as np
from joblib import Parallel, delayed

from edgeshot.common.blas import one_thread
from edgeshot.meters import network, training_data

PARTS, CELLS_A_PART = 30, 5000
EPOCHS, LEARNING_RATE = 14, 0.003


def part(number: int) -> tuple[np.ndarray, np.ndarray]:
    with one_thread():
        features, targets = training_data.drawn(CELLS_A_PART, np.random.default_rng([0, number]))
    return features.astype(np.float16), targets


def main() -> None:
    parts = Parallel(n_jobs=-1)(delayed(part)(number) for number in range(PARTS))
    features, targets = map(np.concatenate, zip(*parts, strict=True))
    random = np.random.default_rng(0)
    start = network.initial_weights(random)
    weights = network.trained(start, features, targets, EPOCHS, LEARNING_RATE, random)
    np.save(network.PRIOR, weights.astype(np.float16))


if __name__ == "__main__":
    main()
