"""The units of meters: what each measures, and the ways in which people type them."""

from __future__ import annotations

import re
import unicodedata
from decimal import Decimal

from edgeshot.errors import InputError

MAX_UNIT_LENGTH = 20
# What each unit may measure, under Home Assistant's names for both. The number is the most by which
# a meter of a large house changes in an hour: 100 kW, 25 m³ of water or gas, or 10 °C a minute.
MEASURES: dict[str, dict[str, float]] = {
    "energy": {"mWh": 1e8, "Wh": 1e5, "kWh": 100, "MWh": 0.1, "MJ": 360, "GJ": 0.36},
    "water": {"m³": 25, "ft³": 900, "CCF": 9, "L": 25_000, "gal": 6600},
    "gas": {"m³": 25, "ft³": 900, "CCF": 9},
    "temperature": {"°C": 600, "°F": 1080, "K": 600},
}
# The size of each unit of use, in Wh or in litres.
SIZES = (
    {"mWh": 0.001, "Wh": 1, "kWh": 1000, "MWh": 1e6, "MJ": 1e6 / 3600, "GJ": 1e9 / 3600},
    {"L": 1, "m³": 1000, "ft³": 28.316846592, "CCF": 2831.6846592, "gal": 3.785411784},
)
# Where a rate is not simply so much an hour: its unit in Home Assistant, and one an hour in that.
RATES = {unit: (unit[:-1], 1.0) for unit in ("mWh", "Wh", "kWh", "MWh")}
RATES |= {unit: (f"{unit}/min", 1 / 60) for unit in ("L", "gal", "ft³")}
RATES |= {"CCF": ("ft³/min", 100 / 60), "MJ": ("kW", 1 / 3.6), "GJ": ("kW", 1000 / 3.6)}
# Other spellings, as patterns of `_plain` text. Unicode makes an "o" of the º on Spanish keyboards.
DEGREES = r"(°|o|\u030a|deg(ree)?s?\.?)?"
SPELLINGS = {
    "°C": f"{DEGREES}(c|celsius|centigrade)",
    "°F": f"{DEGREES}(f|fahrenheit)",
    "K": f"{DEGREES}(k|kelvin)",
    "L": "l|lit(re|er)s?",
    "gal": "gal(lon)?s?",
    "m³": "m3|cbm|cubicmet(re|er)s?",
}
# Units of a level, which goes both ways: of weight, power, pressure, share or speed, or any rate.
LEVELS = r"[mk]?(g|w|va?|a|hz)|lbs?|oz|m?bar|[hkm]?pa|psi|%.*|ppm|rpm|db|°|.+/(s|min|h)"


def spelt(typed: object) -> str:
    """Return a known unit as Home Assistant needs it, and any other as it was typed."""
    if not isinstance(typed, str) or not 0 < len(typed.strip()) <= MAX_UNIT_LENGTH:
        raise InputError(f"a unit is text of 1 to {MAX_UNIT_LENGTH} characters, not {typed!r}")
    typed, known = typed.strip(), [unit for units in MEASURES.values() for unit in units]
    alike = [u for u in known if re.fullmatch(SPELLINGS.get(u, _plain(u)), _plain(typed))]
    if not (mega := next((unit for unit in alike if unit[0] == "M"), None)):
        return next(iter(alike), typed)
    if typed[0] == "M":
        return mega
    if typed != (milli := f"m{mega[1:]}"):
        raise InputError(f"{typed} could be {mega} (mega) or {milli} (milli); type one of those")
    return milli


def converted(amount: Decimal, old: str | None, new: str | None) -> Decimal:
    """Between units of different things, the number stays as it is."""
    for sizes in SIZES:
        if old in sizes and new in sizes and old != new:
            return amount * Decimal(str(sizes[old])) / Decimal(str(sizes[new]))
    return amount


def rate_of(unit: str) -> tuple[str, float]:
    return RATES.get(unit, (f"{unit}/h", 1.0))


def is_level(unit: str | None) -> bool:
    return bool(unit and re.fullmatch(LEVELS, _plain(unit)))


def _plain(unit: str) -> str:
    """Without what people type in many ways: m³ becomes m3, and kW h becomes kwh."""
    return re.sub(r"[\s^·]", "", unicodedata.normalize("NFKC", unit)).casefold()
