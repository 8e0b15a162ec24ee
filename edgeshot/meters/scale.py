"""What a meter's digits mean: its decimals, its unit, and whether it may go down."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from math import ceil
from numbers import Real
from typing import Any

import numpy as np

from edgeshot.common.checks import one_of, whole_number
from edgeshot.errors import InputError
from edgeshot.kernels.layout import dtype_of
from edgeshot.meters.kernels.history import Limits
from edgeshot.meters.reading import with_point
from edgeshot.meters.units import MEASURES, is_level, rate_of, spelt

PLACES = range(1, 13)
FEWEST_HOURS_TO_ROLL_OVER = 1000  # a counter is given digits enough for this long at full flow
SHORTEST_SELF_TEST = 3  # digits that all show 8
NEVER_SHOWN = 10**16
POINTER_PLAY = 2  # counts
LEAK_HOURS, SHORTEST_LEAK_HOURS, LONGEST_LEAK_HOURS = 3.0, 0.1, 168


@dataclass(frozen=True)
class Scale:
    digits: int  # in its row
    decimals: int  # how many of them come after the point; with no row, how many of the dials do
    unit: str | None
    measures: str | None  # a key of MEASURES
    may_fall: bool
    dials: int = 0
    leak_hours: float = LEAK_HOURS  # water that runs for this long with no pause is leaking

    @classmethod
    def checked(
        cls,
        digits: int,
        decimals: int | None,
        unit: str | None,
        measures: str | None,
        may_fall: bool | None,
        dials: int = 0,
        leak_hours: float = LEAK_HOURS,
    ) -> Scale:
        """The unit stands in for a `measures` or a `may_fall` that is None, if it can."""
        dials = whole_number("the number of dials", dials, range(PLACES.stop))
        digits = whole_number("digits", digits, range(0 if dials else 1, PLACES.stop))
        whole_number("the number of digits and dials", digits + dials, PLACES)
        decimals = (0 if digits else dials) if decimals is None else decimals
        decimals = whole_number("decimals", decimals, range((digits or dials) + 1))
        if not (
            isinstance(leak_hours, Real) and SHORTEST_LEAK_HOURS <= leak_hours <= LONGEST_LEAK_HOURS
        ):
            raise InputError(
                f"a leak takes from {SHORTEST_LEAK_HOURS} to {LONGEST_LEAK_HOURS} hours,"
                f" not {leak_hours!r}"
            )
        unit = None if unit is None else spelt(unit)
        possible = [name for name, units in MEASURES.items() if unit in units]
        if measures is not None and unit not in one_of("what it measures", measures, MEASURES):
            raise InputError(f"the unit of {measures} is one of {', '.join(MEASURES[measures])}")
        if measures is None and len(possible) > 1:
            raise InputError(f"{unit} may be of {' or '.join(possible)}; say which it measures")
        measures = measures or next(iter(possible), None)
        may_fall = is_level(unit) if may_fall is None else bool(may_fall)
        may_fall = may_fall or measures == "temperature"
        return cls(digits, decimals, unit, measures, may_fall, dials, float(leak_hours))

    @property
    def parts(self) -> int:
        """The digits of a reading."""
        return self.digits + self.dials

    @property
    def fraction(self) -> int:
        """How many of those follow the point."""
        return self.decimals + self.dials if self.digits else self.decimals

    @property
    def is_total(self) -> bool:
        """Whether it counts use, as a power meter does even if it also runs backwards."""
        return not self.may_fall or self.measures not in (None, "temperature")

    def limits(self) -> Any:
        """What it can do, as a `history.Limits`."""
        counts = 10**self.parts
        if self.measures:
            most_an_hour = ceil(MEASURES[self.measures][str(self.unit)] * 10**self.fraction)
        else:
            most_an_hour = 0 if self.may_fall else ceil(counts / FEWEST_HOURS_TO_ROLL_OVER)
        is_telling = self.digits >= SHORTEST_SELF_TEST and not self.dials
        self_test = int("8" * self.digits) if is_telling else NEVER_SHOWN
        values = (
            counts,
            min(most_an_hour, counts),
            self_test,
            self.may_fall,
            POINTER_PLAY * bool(self.dials),
        )
        return np.array([values], dtype_of(Limits))[0]

    @property
    def rate_unit(self) -> str | None:
        return self.unit and rate_of(self.unit)[0]

    def rate_of(self, counts_an_hour: float) -> float:
        """In `rate_unit`; or with no unit, an hour."""
        return counts_an_hour * rate_of(self.unit or "")[1] / 10**self.fraction

    def shown(self, label: str, decimals: int | None = None) -> str:
        """Return a reading as people write it, with its point and its unit."""
        number = with_point(label, self.fraction if decimals is None else decimals)
        return f"{number} {self.unit}" if self.unit else number

    def label_of(self, typed: object, has_moving_point: bool = False) -> str:
        """Return a reading that a user typed as the meter gives it: every digit, and no point.

        It may leave out all the dials, if there is a row.
        """
        text = unicodedata.normalize("NFKC", typed).strip() if isinstance(typed, str) else ""
        sign, whole, fraction = _parts(text.replace("\N{MINUS SIGN}", "-"))
        for length, decimals in ((self.digits, self.decimals), (self.parts, self.fraction)):
            if fraction is not None:
                is_clear = len(fraction) == decimals or has_moving_point
            else:  # with decimals, "530" could be 530.00 or 5.30
                is_clear = not decimals or length in (len(whole), len(sign + whole))
            if (
                whole
                and length
                and is_clear
                and abs(number := int(sign + whole + (fraction or ""))) < 10**length
            ):
                return f"{number:0{length}}"
        point = f", or a number with {self.fraction} decimals" if self.fraction else ""
        raise InputError(f"a reading here is {self.parts} digits{point}, not {typed!r}")

    def has_dials_in(self, label: str) -> bool:
        return len(label.lstrip("-")) > self.digits


def _parts(text: str) -> tuple[str, str, str | None]:
    """Split a number into its sign, and its digits before and after any point or comma."""
    match = re.fullmatch(r"(-?)([0-9]{1,99})(?:[.,]([0-9]{1,99}))?", text)
    return (match[1], match[2], match[3]) if match else ("", "", None)
