"""Train the network on drawn people.

    python -m tools.gestures.train build/gestures.pt 20000

That takes an hour on two cores that have bfloat16. A tenth as many steps again teach it left from
right. Then run `tools.gestures.export`.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, IterableDataset

from edgeshot.motion import planes as p
from edgeshot.motion.agreement import EVEN_VALUES
from edgeshot.sparse.state import VECTOR_VALUES
from tools.gestures.body import NECK, PALM, SIDE_JOINTS
from tools.gestures.filming import GUESSED, film
from tools.gestures.movements import GAITS, Movement, movement, near_miss
from tools.gestures.network import Network, mirrored
from tools.networks import optimisers_for

GROUPS, FRESH_GROUPS, STORED_GROUPS = 32, 8, 12000  # of two near misses, each done twice
TEMPERATURE, RECENT_CHORES = 0.1, 512
CHORE_WEIGHT, JOINT_WEIGHT, KIND_WEIGHT = 0.3, 4, 14
LEARNING_RATE, WARM_UP_STEPS, COOLING_SHARE = 4e-3, 100, 0.6
BLIND_SHARE = 0.2  # of takes, whose outlines are hidden so that it does not lean on them
# A second, shorter run tells left from right, at this share of the steps and of the learning rate.
SIDED_SHARE, SIDED_RATE, SIDE_WEIGHT, SIDE_SIZE = 0.1, 0.4, 10, 0.3
PALMS = [
    index for index, joint in enumerate(GUESSED) if joint % SIDE_JOINTS == PALM and joint < NECK
]
REPORT_STEPS, SEED = 200, 1000
MIRROR_SIGNS = np.ones(p.PLANES, np.int8)
MIRROR_SIGNS[p.PUSHED_RIGHT : p.UNLIKE_OLDEST : p.TICK_PLANES] = -1


class Batch(NamedTuple):
    """Takes 2n and 2n + 1 are of one movement."""

    planes: Tensor
    joints: Tensor
    kinds: Tensor  # whether it is a chore, and whether it is each gait
    is_one_sided: Tensor
    is_mirrored: Tensor


def _take(plan: Movement, random: np.random.Generator) -> tuple[Any, ...]:
    kinds = [plan.family == "chore", *(plan.gait == name for name in GAITS)]
    return *film(plan, random)[:2], kinds, plan.is_one_sided


def _group(random: np.random.Generator) -> list[tuple[Any, ...]]:
    plan = movement(random)
    return [_take(each, random) for each in [plan] * 2 + [near_miss(plan, random)] * 2]


def _shifted(planes: np.ndarray, right: int, down: int) -> np.ndarray:
    """Planes of zeros come in at the edges, as they do past a frame's edge."""
    result, side = np.zeros_like(planes), p.PLANE_SIDE
    to_rows, from_rows = (slice(max(by, 0), side + by) for by in (down, -down))
    to_columns, from_columns = (slice(max(by, 0), side + by) for by in (right, -right))
    result[:, to_rows, to_columns] = planes[:, from_rows, from_columns]
    return result


def batches(random: np.random.Generator) -> Iterator[Batch]:
    """Drawing is slower than learning, so each take is used a few times, in another place."""
    store = [_group(random) for _ in range(10 * GROUPS)]
    while True:
        store += [_group(random) for _ in range(FRESH_GROUPS)]
        del store[:-STORED_GROUPS]
        takes = [take for at in random.choice(len(store), GROUPS, False) for take in store[at]]
        takes = [(_shifted(own, *random.integers(-1, 2, 2)), *rest) for own, *rest in takes]
        planes, joints, kinds, is_one_sided = map(np.array, zip(*takes, strict=True))
        is_mirrored = random.random(len(takes)) < 0.5
        signs = np.tile(MIRROR_SIGNS, p.PLANE_SIDE)
        for index in np.flatnonzero(is_mirrored):
            rows = cv2.flip(planes[index].reshape(-1, p.PLANE_SIDE, p.PLANES), 1)
            planes[index] = (rows.reshape(len(rows), -1) * signs).reshape(planes.shape[1:])
            joints[index] = joints[index][:, np.arange(len(GUESSED)) ^ 1] * (-1, 1)
        for index in np.flatnonzero(random.random(len(takes)) < BLIND_SHARE):
            planes[index].view(np.int16)[..., p.EDGES_ACROSS // 2] = 0
        yield Batch(*map(torch.from_numpy, (planes, joints, kinds, is_one_sided, is_mirrored)))


class Drawings(IterableDataset[Batch]):
    """The batches, for a second process to draw."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def __iter__(self) -> Iterator[Batch]:
        return batches(np.random.default_rng(self.seed))


def matching_loss(vectors: Tensor, batch: Batch, chores: Tensor) -> Tensor:
    """Each take must pick out its partner from all the others, and from their mirror images.

    A gesture must also beat the `chores` of earlier batches, since a home shows it thousands.
    """
    vectors = torch.where(batch.is_mirrored[:, None], mirrored(vectors), vectors)
    index = torch.arange(len(vectors))
    is_own, gaits = index[:, None] // 2 == index // 2, batch.kinds[:, 1:].float()
    is_no_rival = (gaits @ gaits.T > 0) & ~is_own | (
        index[:, None] == index
    )  # nor is the same gait
    direct = (vectors @ vectors.T).masked_fill(is_no_rival, -9)
    is_no_rival = is_no_rival | is_own & ~batch.is_one_sided[:, None]
    mirror = (vectors @ mirrored(vectors).T).masked_fill(is_no_rival, -9)
    daily = (vectors @ chores.T).masked_fill(batch.kinds.any(dim=1, keepdim=True), -9)
    logits = torch.cat([direct, mirror, daily], dim=1) / TEMPERATURE
    losses = functional.cross_entropy(logits, index ^ 1, reduction="none")
    return (losses * torch.where(batch.kinds[:, 0], CHORE_WEIGHT, 1)).mean()


def side_loss(vectors: Tensor, batch: Batch) -> Tensor:
    """The first odd value must say on which side the hands are.

    Matching alone never finds the odd values: while they are all zero, so is its gradient.
    """
    side = batch.joints[:, :, PALMS, 0].sum(dim=2).mean(dim=1)
    return functional.mse_loss(vectors[:, EVEN_VALUES], SIDE_SIZE * torch.tanh(side / SIDE_SIZE))


def train(network: Network, steps: int, out: str, is_sided: bool) -> None:
    optimisers = optimisers_for(network)
    began, totals = time.monotonic(), torch.zeros(4)
    chores = torch.zeros(0, VECTOR_VALUES)
    drawn = DataLoader(Drawings(SEED + is_sided), batch_size=None, num_workers=1, prefetch_factor=8)
    for step, batch in zip(range(1, steps + 1), drawn, strict=False):
        with torch.autocast("cpu"):
            vectors, joints, kinds = network(batch.planes.bfloat16())
        losses = torch.stack(
            [
                matching_loss(vectors, batch, chores),
                JOINT_WEIGHT * functional.l1_loss(joints, batch.joints),
                KIND_WEIGHT
                * functional.binary_cross_entropy_with_logits(kinds, batch.kinds.float()),
                is_sided * SIDE_WEIGHT * side_loss(vectors, batch),
            ]
        )
        chores = torch.cat([chores, vectors.detach()[batch.kinds[:, 0]]])[-RECENT_CHORES:]
        network.zero_grad()
        losses.sum().backward()
        share = min(step / WARM_UP_STEPS, 1, (steps + 1 - step) / (COOLING_SHARE * steps))
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * share * SIDED_RATE**is_sided
            optimiser.step()
        totals += losses.detach() / REPORT_STEPS
        if step % REPORT_STEPS == 0:
            print(step, totals.numpy().round(3), f"{time.monotonic() - began:.0f} s", flush=True)
            torch.save(network.state_dict(), out)
            totals.zero_()


def teach_sides(network: Network, steps: int, out: str) -> None:
    torch.manual_seed(SEED)
    weights = network.vector.weight.data
    weights[EVEN_VALUES:].normal_(0, float(weights[:EVEN_VALUES].std()) / 2)
    train(network, steps, out, is_sided=True)


def main() -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.manual_seed(SEED)
    network = Network().to(memory_format=torch.channels_last)
    out, steps = sys.argv[1], int(sys.argv[2])
    train(network, steps, out, is_sided=False)
    teach_sides(network, round(SIDED_SHARE * steps), out)


if __name__ == "__main__":
    main()
