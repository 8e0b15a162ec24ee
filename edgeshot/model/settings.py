"""How readily a model gives a label and an event. The user sets these, and nothing learns them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, NamedTuple

from edgeshot.errors import InputError

USUAL_SENSITIVITY = 0.5
MOST_LENIENCY = 1.5  # at a sensitivity of 1. With more, an empty scene could get a label
USUAL_LENIENCY = 256  # 1 in Q8
NO_WAKE = 0xFFFF
LIMITS = {"sensitivity": 1, "hold": 60, "cooldown": 86_400}  # each starts at 0


class Rule(NamedTuple):
    """A label's settings, in the integers that the kernels and the chips use."""

    leniency: int = USUAL_LENIENCY  # Q8: how much further from its examples a match may lie
    hold_ms: int = 0  # 0 leaves it to the kind of model
    cooldown_ms: int = 0
    wake: int = NO_WAKE  # the index of the label that it must follow

    def is_cooling(self, started_ms: int | None, time_ms: int) -> bool:
        return started_ms is not None and time_ms - started_ms < self.cooldown_ms


@dataclass(frozen=True)
class Settings:
    """Those of one label, or of a whole model. Times are in seconds."""

    sensitivity: float = USUAL_SENSITIVITY  # more gives more labels, both right and wrong
    hold: float | None = None  # how long a label must last to start an event
    cooldown: float = 0  # from one start of a label, before it can start again
    closest: bool = False  # whether a picture always gets the closest label
    after: str | None = None  # a wake gesture, just after which alone an action starts an event

    def __post_init__(self) -> None:
        for name, limit in LIMITS.items():
            value: Any = getattr(self, name)
            is_number = isinstance(value, Real) and not isinstance(value, bool)
            if not (is_number and 0 <= float(value) <= limit) and (name, value) != ("hold", None):
                raise InputError(f"{name} must be a number from 0 to {limit:,}, not {value!r}")
        if not isinstance(self.closest, bool):
            raise InputError(f"closest must be True or False, not {self.closest!r}")

    def rule(self, wake: int = NO_WAKE) -> Rule:
        return Rule(
            round(USUAL_LENIENCY * MOST_LENIENCY ** (self.sensitivity / USUAL_SENSITIVITY - 1)),
            0 if self.hold is None else max(round(1000 * self.hold), 1),
            round(1000 * self.cooldown),
            wake,
        )


@dataclass(frozen=True)
class SettingsTable:
    """What a user has set. It is never changed, so copies of a model may share it.

    A key is a label's `label_key`, or None for the whole model.
    """

    given: dict[str | None, dict[str, Any]] = field(default_factory=dict)

    def of(self, key: str | None) -> Settings:
        """A label's own come before the whole model's."""
        own = Settings(**self.given.get(None, {}) | self.given.get(key, {}))
        return replace(own, after=None) if own.after == key else own

    def waits_for_itself(self, key: str) -> bool:
        """Whether its wake gestures lead round in a circle, so that none could ever fire."""
        wake, passed = self.of(key).after, {key}
        while wake is not None and wake not in passed:
            passed.add(wake)
            wake = self.of(wake).after
        return wake is not None

    def changed(self, key: str | None, values: dict[str, Any]) -> SettingsTable:
        Settings(**values)
        plain = {name: float(value) if name in LIMITS else value for name, value in values.items()}
        return SettingsTable(self.given | {key: self.given.get(key, {}) | plain})

    def without(self, key: str | None) -> SettingsTable:
        """None drops all."""
        return SettingsTable({k: own for k, own in self.given.items() if key and k != key})

    def only(self, keys: Iterable[str]) -> SettingsTable:
        kept = {None, *keys}
        return self._relabelled({key: key for key in kept})

    def renamed(self, old: str, new: str) -> SettingsTable:
        wakes = (own.get("after") for own in self.given.values())
        return self._relabelled({key: key for key in (*self.given, *wakes)} | {old: new})

    def merged(self, source: str, target: str) -> SettingsTable:
        """What followed `source` now follows `target`, unless it would then wait for itself."""
        table = self.without(source)
        for key in [key for key, own in table.given.items() if own.get("after") == source]:
            moved = table.changed(key, {"after": target})
            table = table if key == target or moved.waits_for_itself(target) else moved
        return table

    def _relabelled(self, keys: dict[Any, Any]) -> SettingsTable:
        """What names any other key is dropped."""

        def moved(own: dict[str, Any]) -> dict[str, Any]:
            rest = {name: value for name, value in own.items() if name != "after"}
            return rest | ({"after": wake} if (wake := keys.get(own.get("after"))) else {})

        rows = ((keys[key], moved(own)) for key, own in self.given.items() if key in keys)
        return SettingsTable({key: own for key, own in rows if own})

    def as_facts(self) -> dict[str, Any]:
        """For `describe` and the model file; empty if nothing has been set."""
        rows = [{"label": label, **own} for label, own in self.given.items()]
        return {"settings": rows} if rows else {}
