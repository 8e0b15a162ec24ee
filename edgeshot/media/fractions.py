"""Four fractions of a picture, such as a crop or the ends of a row, as people type them."""

from __future__ import annotations

import re
from collections.abc import Sequence

from edgeshot.common.text import without_secrets
from edgeshot.errors import InputError

FRACTIONS = 4


def four_fractions(value: Sequence[float] | str, form: str) -> tuple[float, float, float, float]:
    """Text may have spaces, brackets and percentages. `form` says what is wanted, for a message."""
    try:
        first, second, third, fourth = map(_number, _parts_of(value))
    except (TypeError, ValueError):
        raise InputError(f"{form}, not {without_secrets(repr(value))}") from None
    return first, second, third, fourth


def _parts_of(value: Sequence[float] | str) -> Sequence[float | str]:
    if not isinstance(value, str):
        return value
    text = re.sub(r"[()\[\]{}]", " ", re.sub(r"\s+%", "%", value))
    parts = re.findall(r"[^\s,;]+", text)
    if len(parts) > FRACTIONS:  # as in "0,25; 0,5; 0,1; 0,1", where commas are decimal points
        return [part.strip(",").replace(",", ".") for part in re.findall(r"[^\s;]+", text)]
    return parts


def _number(part: float | str) -> float:
    return float(f"{part[:-1]}e-2") if isinstance(part, str) and part[-1:] == "%" else float(part)
