"""The two things that a simulated board does: lend RAM, and count instructions."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Mapping


class OutOfRamError(MemoryError):
    """More bytes were asked for than the board has left."""


class Ram:
    """Lends a board's bytes, and no more. Nothing is ever given back."""

    def __init__(self, size: int) -> None:
        self.free = size

    def lend(self, size: int) -> bytearray:
        if size > self.free:
            raise OutOfRamError(f"{size:,} bytes asked for, {self.free:,} free")
        self.free -= size
        return bytearray(size)


class LoadCounter:
    """Finds the busiest second of one or more recordings, and its instructions by stage."""

    def __init__(self) -> None:
        self.busiest: Counter[str] = Counter()
        self._charges: deque[tuple[int, Mapping[str, int]]] = deque()
        self._last_second: Counter[str] = Counter()

    def restart(self) -> None:
        """Begin another recording, with a clock of its own."""
        self._charges.clear()
        self._last_second.clear()

    def charge(self, time_ms: int, instructions: Mapping[str, int]) -> None:
        self._charges.append((time_ms, instructions))
        self._last_second.update(instructions)
        while self._charges[0][0] <= time_ms - 1000:
            self._last_second.subtract(self._charges.popleft()[1])
        if self._last_second.total() > self.busiest.total():
            self.busiest = self._last_second.copy()
