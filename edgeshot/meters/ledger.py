"""A meter's total: a number that moves only with use, for a dashboard to take differences of.

It starts at the first reading. A correction or a new meter leaves it where it is, and a roll-over
adds only the counts that were used.
"""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal

from edgeshot.meters.kernels.guard import step_of
from edgeshot.meters.kernels.history import Limits


@dataclass
class Ledger:
    total: Decimal | None = None  # in the meter's unit
    count: int | None = None  # the reading that it was last brought up to
    largest_step: int = 0  # that was booked since the last correction

    def book(self, count: int, is_use: bool, limits: Limits, decimals: int) -> int:
        """Bring it up to a trusted count. Returns the counts that it booked."""
        step = 0 if self.count is None else step_of(limits, self.count, count)
        if is_use:
            self.largest_step = max(self.largest_step, step)
        else:  # only a fall that undoes one misread step is booked, to cancel that step
            step, self.largest_step = step * (0 < -step <= self.largest_step), 0
        if self.total is None:
            self.total = Decimal(count).scaleb(-decimals)
        self.total += Decimal(step).scaleb(-decimals)
        self.count = count
        return step
