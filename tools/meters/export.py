"""Round the trained networks to int8, and write them into the package.

python -m tools.meters.export build/meters
"""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch

from edgeshot.meters.networks import READER_FILE, SPOTTER_FILE
from tools.meters.networks import COURSES, INPUT_UNIT, OUTPUT_UNIT, as_batch
from tools.meters.train import drawn
from tools.networks import Rounding, folded

SAMPLES, SEED = 2000, 1001  # that set each layer's range
SAMPLE_FACES = 200


def _add(rounding: Rounding, name: str, folder: Path, samples: int) -> np.ndarray:
    """Returns the samples as its last layer sees them."""
    network = COURSES[name].network().eval()
    network.load_state_dict(torch.load(folder / f"{name}.pt"))
    values = as_batch(torch.from_numpy(drawn(COURSES[name], samples, SEED)[0]))
    *blocks, head = network.children()
    rounding.unit = INPUT_UNIT
    for block in blocks:
        values = rounding.add(folded(block), values)
    features = (values.flatten(1) / rounding.unit).round().clamp(max=127).numpy().astype("i1")
    assert isinstance(head, torch.nn.Conv2d)
    rounding.add(head, values, is_head=True, unit=OUTPUT_UNIT)
    return features


def main() -> None:
    folder, reader, spotter = Path(sys.argv[1]), Rounding(), Rounding()
    with torch.no_grad():
        features = [_add(reader, name, folder, SAMPLES) for name in ("digits", "changes", "dials")]
        _add(spotter, "spots", folder, SAMPLE_FACES)
    tables: list[dict[str, Any]] = [reader.tables() | {"drawn": features[0]}, spotter.tables()]
    for file, own in zip((READER_FILE, SPOTTER_FILE), tables, strict=True):
        np.savez_compressed(file, **own)


if __name__ == "__main__":
    main()
