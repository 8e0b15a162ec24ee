"""The reader's networks as PyTorch trains them, and what each is trained to do."""

from __future__ import annotations

from collections.abc import Callable
from math import log
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from edgeshot.meters import spotting
from edgeshot.meters.kernels import outputs as o
from edgeshot.nets.state import OUTPUTS_AT_ONCE
from tools.meters import faces, lessons
from tools.meters.typefaces import Random
from tools.networks import block

INPUT_UNIT, OUTPUT_UNIT = 1 / 32, log(2) / o.LOGIT_STEPS  # what one step of an int8 is worth
FIT_UNIT = OUTPUT_UNIT * o.FIT_STEPS
TOP_LOGIT, TOP_WEIGHT = 7, 0.01  # the outcomes' logits are held near this, where int8 has room
DRUM_SPREAD, POINTER_SPREAD = 0.6, 0.8  # in positions: a true one's neighbours are partly right
FIT_WEIGHT, SPOT_WEIGHT = 3, 3
Shape = tuple[int, int, int]  # a layer's outputs, its kernel's side, and its stride


def _network(
    channels: int, shapes: list[Shape], last: tuple[int, int] | None, outputs: int
) -> nn.Sequential:
    """`last` is the rows and columns that the last shape gives, if that is to be a dense layer."""
    layers: list[nn.Module] = []
    for index, (width, side, stride) in enumerate(shapes):
        if last and index == len(shapes) - 1:
            layers.append(block(channels, width, last, 1, (0, 0)))
        else:
            layers.append(block(channels, width, (side, side), stride, (1, 1)))
        channels = width
    return nn.Sequential(*layers, nn.Conv2d(channels, outputs, 1))


def _where_known(loss: Callable[..., Tensor], guesses: Tensor, answers: Tensor) -> Tensor:
    is_known = ~answers.isnan()
    losses = loss(guesses, answers.nan_to_num(), reduction="none")
    return (losses * is_known).sum() / is_known.sum().clamp(min=1)


def _outcome_loss(outputs: Tensor, outcomes: Tensor, spread: float) -> Tensor:
    apart = (torch.arange(o.POSITIONS) - outcomes[:, None] + o.POSITIONS / 2) % o.POSITIONS
    near = torch.softmax(-torch.square((apart - o.POSITIONS / 2) / spread) / 2, 1).nan_to_num()
    others = torch.arange(o.POSITIONS, o.OUTCOMES) == outcomes[:, None]
    targets = torch.cat([near * (outcomes[:, None] < o.POSITIONS), others], 1)
    logits = outputs[:, : o.OUTCOMES]
    level = torch.square(logits.logsumexp(1) - TOP_LOGIT).mean()
    return functional.cross_entropy(logits, targets) + TOP_WEIGHT * level


def _part_losses(outputs: Tensor, answers: Tensor, spread: float) -> list[Tensor]:
    outputs, logit = outputs.flatten(1), functional.binary_cross_entropy_with_logits
    fit = outputs[:, o.FIT : o.FIT + 4] / FIT_UNIT
    return [
        _outcome_loss(outputs, answers[:, lessons.OUTCOME], spread),
        _where_known(logit, outputs[:, o.HAS_POINT], answers[:, lessons.POINT]) / 2,
        _where_known(logit, outputs[:, o.HAS_SEGMENTS], answers[:, lessons.SEGMENTS]) / 5,
        FIT_WEIGHT * _where_known(functional.l1_loss, fit, answers[:, lessons.FIT :]),
    ]


def _change_losses(outputs: Tensor, answers: Tensor) -> list[Tensor]:
    logits = outputs.flatten(1)[:, o.IS_HIDDEN]
    return [functional.binary_cross_entropy_with_logits(logits, answers[:, 0])]


def _spot_losses(outputs: Tensor, answers: Tensor) -> list[Tensor]:
    outputs, heats = outputs.permute(0, 2, 3, 1), [spotting.DIGIT, spotting.DIAL]
    others = [each for each in range(spotting.CHANNELS) if each not in heats]
    logit = functional.binary_cross_entropy_with_logits
    return [
        faces.GRID**2 / SPOT_WEIGHT * _where_known(logit, outputs[..., heats], answers[..., heats]),
        _where_known(functional.l1_loss, outputs[..., others] / FIT_UNIT, answers[..., others]),
    ]


def _turned_dials(inputs: Tensor, answers: Tensor, random: Random) -> tuple[Tensor, Tensor]:
    """By quarter turns clockwise, and perhaps mirrored first."""
    quarters, way = int(random.integers(4)), int(random.choice([-1, 1]))
    inputs = torch.rot90(inputs if way > 0 else inputs.flip(2), -quarters, (1, 2))
    outcomes = answers[:, lessons.OUTCOME]
    turned = (way * outcomes + quarters * o.POSITIONS / 4) % o.POSITIONS % o.POSITIONS
    answers[:, lessons.OUTCOME] = torch.where(outcomes < o.POSITIONS, turned, outcomes)
    answers[:, lessons.FIT + 1 : lessons.FIT + 3] *= (-1) ** quarters * torch.tensor([1, way])
    return inputs, answers


def _mirrored_changes(inputs: Tensor, answers: Tensor, random: Random) -> tuple[Tensor, Tensor]:
    return inputs.flip([axis for axis in (1, 2) if random.random() < 0.3]), answers


def _mirrored_faces(inputs: Tensor, answers: Tensor, random: Random) -> tuple[Tensor, Tensor]:
    for axis, offset in ((2, 1), (1, 2)):
        if random.random() < 0.3:
            inputs, answers = inputs.flip(axis), answers.flip(axis)
            answers[..., [spotting.DIGIT + offset, spotting.DIAL + offset, spotting.AXIS + 1]] *= -1
    return inputs, answers


class Course(NamedTuple):
    """How one network is made."""

    network: Callable[[], nn.Sequential]
    draw: Callable[[Random], lessons.Lessons]
    losses: Callable[[Tensor, Tensor], list[Tensor]]
    examples: int  # that are drawn
    epochs: float
    batch: int
    vary: Callable[[Tensor, Tensor, Random], tuple[Tensor, Tensor]] = lambda *given: given[:2]


_DIGITS = [(32, 4, 2), (32, 3, 1), (48, 3, 2), (48, 3, 1), (64, 3, 2), (128, 0, 0)]
_CHANGES = [(32, 4, 2), (48, 3, 2), (48, 3, 1), (48, 3, 2), (48, 0, 0)]
_DIALS = [(16, 4, 2), (32, 3, 2), (48, 3, 1), (48, 3, 2), (48, 3, 1), (96, 0, 0)]
_SPOTS = [(16, 4, 2), (32, 3, 2), (32, 3, 1), (48, 3, 2), *[(48, 3, 1)] * 4]
COURSES = {
    "digits": Course(
        lambda: _network(1, _DIGITS, (4, 3), o.OUTPUTS),
        lessons.of_digits,
        lambda outputs, answers: _part_losses(outputs, answers, DRUM_SPREAD),
        *(1_500_000, 5, 512),
    ),
    "changes": Course(
        lambda: _network(2, _CHANGES, (4, 4), OUTPUTS_AT_ONCE),
        lessons.of_changes,
        _change_losses,
        *(450_000, 8, 512, _mirrored_changes),
    ),
    "dials": Course(
        lambda: _network(2, _DIALS, (4, 4), o.OUTPUTS),
        lessons.of_dials,
        lambda outputs, answers: _part_losses(outputs, answers, POINTER_SPREAD),
        *(500_000, 10, 512, _turned_dials),
    ),
    "spots": Course(
        lambda: _network(1, _SPOTS, None, spotting.CHANNELS),
        faces.of_faces,
        _spot_losses,
        *(160_000, 4, 48, _mirrored_faces),
    ),
}


def as_batch(inputs: Tensor) -> Tensor:
    """From int8 (examples, rows, columns, channels)."""
    return inputs.permute(0, 3, 1, 2).float() * INPUT_UNIT
