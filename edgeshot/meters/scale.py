"""What a meter's digits mean: its decimals, its unit, and whether it may go down."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from math import ceil

from edgeshot.common.checks import one_of, whole_number
from edgeshot.errors import InputError
from edgeshot.meters.units import MEASURES, is_level, spelt

PLACES = range(1, 13)
FEWEST_HOURS_TO_ROLL_OVER = 1000  # a counter is given digits enough for this long at full flow


@dataclass(frozen=True)
class Scale:
    digits: int
    decimals: int  # how many of the digits come after the point
    unit: str | None
    measures: str | None  # a key of MEASURES
    may_fall: bool

    @classmethod
    def checked(
        cls,
        digits: int,
        decimals: int,
        unit: str | None,
        measures: str | None,
        may_fall: bool | None,
    ) -> Scale:
        """The unit stands in for a `measures` or a `may_fall` that is None, if it can."""
        digits = whole_number("digits", digits, PLACES)
        decimals = whole_number("decimals", decimals, range(digits + 1))
        unit = None if unit is None else spelt(unit)
        possible = [name for name, units in MEASURES.items() if unit in units]
        if measures is not None and unit not in one_of("what it measures", measures, MEASURES):
            raise InputError(f"the unit of {measures} is one of {', '.join(MEASURES[measures])}")
        if measures is None and len(possible) > 1:
            raise InputError(f"{unit} may be of {' or '.join(possible)}; say which it measures")
        measures = measures or next(iter(possible), None)
        may_fall = is_level(unit) if may_fall is None else bool(may_fall)
        return cls(digits, decimals, unit, measures, may_fall or measures == "temperature")

    @property
    def is_total(self) -> bool:
        """Whether it counts use, as a power meter does even if it also runs backwards."""
        return not self.may_fall or self.measures not in (None, "temperature")

    @property
    def most_an_hour(self) -> int | None:
        """The counts of its last digit by which it can change in an hour. None is any number."""
        if self.measures:
            return ceil(MEASURES[self.measures][str(self.unit)] * 10**self.decimals)
        return None if self.may_fall else ceil(10**self.digits / FEWEST_HOURS_TO_ROLL_OVER)

    def shown(self, label: str) -> str:
        """Return a reading as people write it, with its point and its unit."""
        point = len(label) - self.decimals
        number = f"{label[:point]}.{label[point:]}" if self.decimals else label
        return f"{number} {self.unit}" if self.unit else number

    def label_of(self, typed: object) -> str:
        """Return a reading that a user typed as the meter gives it: every digit, and no point."""
        text = unicodedata.normalize("NFKC", typed).strip() if isinstance(typed, str) else ""
        sign, whole, fraction = _parts(text.replace("\N{MINUS SIGN}", "-"))
        has_point = fraction is not None
        if has_point:
            is_clear = len(fraction or "") == self.decimals
        else:  # with decimals, "530" could be 530.00 or 5.30
            is_clear = not self.decimals or len(sign + whole) == self.digits
        figures = (whole + (fraction or "")).lstrip("0")
        if not whole or not is_clear or len(sign + figures) > self.digits:
            point = f", or a number with {self.decimals} decimals" if self.decimals else ""
            raise InputError(f"a reading here is {self.digits} digits{point}, not {typed!r}")
        return sign + figures.rjust(self.digits - len(sign), "0")


def _parts(text: str) -> tuple[str, str, str | None]:
    """Split a number into its sign, and its digits before and after any point or comma."""
    match = re.fullmatch(r"(-?)([0-9]+)(?:[.,]([0-9]+))?", text)
    return (match[1], match[2], match[3]) if match else ("", "", None)
