"""A meter's answer, from the records that the kernels fill."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from edgeshot.meters.kernels import state as s
from edgeshot.meters.kernels.sampling import Q16_ONE
from edgeshot.model.results import Prediction

MOVED = "the camera has moved too far, or the meter is hidden"
DARK = "the photo is too dark or too blurred"
RESHAPED = "the photo has another shape than the first"
MIRRORED = "the photo is a mirror image of the first"
LOST = {s.MOVED: MOVED, s.DARK: DARK, s.RESHAPED: RESHAPED}  # no part was looked at
OF_THE_ROW = {
    s.UNSURE_MARK: "unsure of the decimal point or the sign",
    s.OUTGROWN: "there is a digit before the marked row; mark it again with more digits",
}
OF_PARTS = {
    s.UNSURE: "unsure of {}",
    s.HIDDEN: "something hides {}",
    s.DISAGREES: "the next dial disagrees with {}",
}
MENDED_BY_MARKING = MOVED, RESHAPED, MIRRORED


@dataclass(frozen=True)
class Digit:
    """One place of a reading."""

    label: str | None  # "0" to "9", or "-"; None if it is unsure
    best: str  # the likeliest, even then
    score: float  # the probability of that
    offset: float = 0.0  # how far it has turned past it, in digits


@dataclass(frozen=True)
class Pointer(Digit):
    """One dial of a reading. Its digit has been settled by the next dial."""

    position: float | None = None  # from 0 to 10, clockwise from its zero; None if it is unsure


@dataclass(frozen=True)
class Reading(Prediction):
    """A meter's answer. `label` is the digits with leading zeros, and `score` their lowest."""

    value: float | None  # the number, or None with the label
    digits: list[Digit]  # the row's, from the left
    problem: str | None  # why there is no label
    dials: list[Pointer]  # from the most significant
    decimals: int  # how many of the label's digits follow the point

    @classmethod
    def of_records(cls, answer: Any, parts: np.ndarray, places: int) -> Reading:
        """From a `state.Answer`, and a `state.Digit` for each part."""
        problem, number, decimals = (
            int(answer[name]) for name in ("problem", "number", "decimals")
        )
        pointers = [_pointer(each, problem in LOST) for each in parts]
        digits = [Digit(e.label, e.best, e.score, e.offset) for e in pointers[:places]]
        if problem in LOST:
            return cls(
                None, None, 0.0, {}, None, digits, LOST[problem], pointers[places:], decimals
            )
        best, score = f"{number:0{len(parts)}}", int(answer["score"]) / s.FULL_SCORE
        why = OF_THE_ROW.get(problem)
        if problem in OF_PARTS:
            why = OF_PARTS[problem].format(_named(parts["doubt"] == problem, places))
        value = None if why else number / 10**decimals if decimals else number
        return cls(
            None if why else best,
            best,
            score,
            {best: score},
            value,
            digits,
            why,
            pointers[places:],
            decimals,
        )

    @property
    def shown(self) -> str | None:
        """The label with its point."""
        return self.label and with_point(self.label, self.decimals)

    def in_words(self) -> str:
        closest = f"; closest is {self.best}" if self.best else ""
        if self.problem:
            return f"unknown ({self.problem}{closest})"
        return super().in_words() + f", which is {self.shown}" * bool(self.decimals)


def with_point(label: str, decimals: int) -> str:
    sign, figures = ("-", label[1:]) if label.startswith("-") else ("", label)
    figures = figures.rjust(decimals + 1, "0")
    return f"{sign}{figures[:-decimals]}.{figures[-decimals:]}" if decimals else label


def _pointer(part: Any, is_lost: bool) -> Pointer:
    if is_lost:
        return Pointer(None, "0", 0.0)
    best, position = chr(part["best"]), int(part["position"])
    return Pointer(
        best if part["is_sure"] else None,
        best,
        int(part["score"]) / s.FULL_SCORE,
        round(int(part["offset"]) / Q16_ONE, 2),
        None if position == s.NO_POSITION else round(position / Q16_ONE, 2),
    )


def _named(is_meant: np.ndarray, places: int) -> str:
    """Such as "digits 2, 3 and dial 1"."""
    groups = (("digit", is_meant[:places]), ("dial", is_meant[places:]))
    return " and ".join(
        f"{noun}{'s' * (int(own.sum()) > 1)} {', '.join(map(str, np.flatnonzero(own) + 1))}"
        for noun, own in groups
        if own.any()
    )
