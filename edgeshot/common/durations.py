"""Lengths of time, in the milliseconds that streams are stamped with."""

MINUTE_MS, HOUR_MS, DAY_MS = 60_000, 3_600_000, 86_400_000
