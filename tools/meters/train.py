"""Draw meters, and train one of the reader's networks: digits, changes, dials or spots.

    python -m tools.meters.train digits build/meters

Each takes 10 to 25 minutes on one core that has bfloat16. Then run `tools.meters.export`. It reads
no photo. Half of its typefaces are the fonts under $FONTS, or else /usr/share/fonts. The shipped
networks saw these of Debian's packages: fonts-b612, -cabin, -dejavu-core, -dosis, -league-spartan,
-liberation, -ocr-b, -open-sans, -opendin, -play, -roboto-unhinted, -routed-gothic and -urw-base35.
"""

from __future__ import annotations

import sys
import time
from itertools import chain, islice, repeat
from pathlib import Path

import cv2
import numpy as np
import torch

from tools.meters.networks import COURSES, Course, as_batch
from tools.networks import optimisers_for

LEARNING_RATE, WARM_UP_STEPS, COOLING_SHARE = 4e-3, 100, 0.7
REPORTS, SEED = 20, 1000


def drawn(course: Course, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    meters = map(course.draw, repeat(np.random.default_rng(seed)))
    inputs, answers = zip(*islice(chain.from_iterable(meters), count), strict=True)
    return np.stack(inputs), np.stack(answers)


def trained(course: Course, inputs: np.ndarray, answers: np.ndarray) -> torch.nn.Module:
    network, random = (
        course.network().to(memory_format=torch.channels_last),
        np.random.default_rng(SEED),
    )
    optimisers, steps = optimisers_for(network), round(course.epochs * len(inputs) / course.batch)
    began, recent = time.monotonic(), []
    for step in range(1, steps + 1):
        picks = random.integers(len(inputs), size=course.batch)
        batch = torch.from_numpy(inputs[picks]), torch.from_numpy(answers[picks]).float()
        shown, right = course.vary(*batch, random)
        with torch.autocast("cpu"):
            features = network[:-1](as_batch(shown))
        losses = torch.stack(course.losses(network[-1](features.float()), right))
        network.zero_grad()
        losses.sum().backward()
        share = min(step / WARM_UP_STEPS, 1, (steps + 1 - step) / (COOLING_SHARE * steps))
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * share
            optimiser.step()
        recent.append(losses.detach().numpy())
        if step % (steps // REPORTS) == 0:
            print(
                step, np.mean(recent, 0).round(3), f"{time.monotonic() - began:.0f} s", flush=True
            )
            recent.clear()
    return network


def main() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    torch.manual_seed(SEED)
    name, folder = sys.argv[1], Path(sys.argv[2])
    course, drawings = COURSES[name], folder / f"{name}.npz"
    folder.mkdir(parents=True, exist_ok=True)
    if not drawings.exists():
        np.savez(drawings, *drawn(course, course.examples, SEED))
    torch.save(trained(course, *np.load(drawings).values()).state_dict(), folder / f"{name}.pt")


if __name__ == "__main__":
    main()
