"""Which of a meter's readings to trust, judged by time and by what the meter can do.

A count is a reading in units of its last digit. The guard follows one track of counts that continue
one another. Any other count starts a rival track, which ends whenever the trusted one is seen
again. So a self-test, a second tariff or a glitch is never trusted, while a rival that lasts takes
over in the end. `guard.c` does the same on a chip.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

from edgeshot.meters.scale import Scale

MINUTE_MS, HOUR_MS, DAY_MS = 60_000, 3_600_000, 86_400_000
LONGEST_UNSEEN_MS = 20 * DAY_MS  # which keeps a chip's times within 31 bits

# A usual step continues a track at once. It is at most SMALL_STEP; or STEP_FACTOR times the last
# one, after SUSTAINED_STEPS larger ones with no pause of over FLOWING_MS.
SMALL_STEP, STEP_FACTOR, SUSTAINED_STEPS, FLOWING_MS = 5, 3, 3, 2500
# A meter can run at its fastest for an hour, and beyond that at this fraction of it.
LONG_RUN_DIVISOR = 16
DISPLAY_LAG_MS = 10_000  # a display may stand still for this long, and then catch up
ROLL_OVER_TENTHS = 9  # a fall by over this much of its range is the count passing its last nine
SHORTEST_SELF_TEST = 3  # digits that all show 8

# A rival that the meter could have reached takes over after this many photos and this long. A
# display with no known limit, such as a scale's, needs only the shorter time.
SETTLING_PHOTOS, SETTLING_MS, UNLIMITED_SETTLING_MS = 4, 30_000, 3000
# Any other rival must also outweigh the trusted track. It needs one more photo for each of that
# track's, up to MOST_PHOTOS; and the geometric mean of an hour and the time for which that track
# was seen, up to a day. So it waits 2 minutes against 4 seconds, and 5 hours at the most.
MOST_PHOTOS = 12
# After this many such large steps, a rival shows that the meter is faster than was thought.
PROVING_STEPS = 8
SCREEN_CYCLE_MS = MINUTE_MS  # a display that shows several numbers in turn repeats within this


class Verdict(Enum):
    CONTINUES = auto()  # the meter has counted on to it, or stood still
    REPLACES = auto()  # it is the first reading, a correction or a new meter's
    UNCLEAR = auto()  # it would continue the count, but was not read clearly enough
    SELF_TEST = auto()
    SETTLING = auto()  # it is a rival that the meter could have reached
    IMPOSSIBLE = auto()  # it is a rival that the meter could not have reached


@dataclass
class Track:
    """Counts that continue one another."""

    count: int  # the latest
    step: int = 0  # the last change; at first, the leap from the count before it
    photos: int = 0
    large_steps: int = 0  # since it last paused
    seen_ms: int = 0  # from its first photo to its last
    steady_ms: int = 0  # how much of that is since the last change
    unseen_ms: int = 0  # since its last photo

    def follow(self, count: int, step: int) -> None:
        self.count, self.step = count, step or self.step
        self.photos = min(self.photos + 1, MOST_PHOTOS)
        self.seen_ms = min(self.seen_ms + self.unseen_ms, DAY_MS)
        self.steady_ms = 0 if step else min(self.steady_ms + self.unseen_ms, DAY_MS)
        large_steps = min(self.large_steps + (abs(step) > SMALL_STEP), PROVING_STEPS)
        self.large_steps, self.unseen_ms = large_steps * (self.steady_ms <= FLOWING_MS), 0


class Limits:
    """What one meter can do."""

    def __init__(self, scale: Scale) -> None:
        self.may_fall, self.counts = scale.may_fall, 10**scale.digits
        self.most_an_hour = min(scale.most_an_hour or 0, self.counts)  # 0 is no limit
        is_telling = scale.digits >= SHORTEST_SELF_TEST
        self.self_test = int("8" * scale.digits) if is_telling else self.counts  # or never shown

    def step(self, before: int, count: int) -> int:
        step = count - before
        has_rolled_over = not self.may_fall and -10 * step > ROLL_OVER_TENTHS * self.counts
        return step + self.counts * has_rolled_over

    def size(self, step: int) -> int:
        """It is negative for a way that the meter cannot go."""
        return abs(step) if self.may_fall else step

    def can_step(self, step: int, time_ms: int) -> bool:
        seconds = (min(time_ms, HOUR_MS) + time_ms // LONG_RUN_DIVISOR) // 1000
        reach = SMALL_STEP + self.most_an_hour * seconds // (HOUR_MS // 1000)
        return not self.most_an_hour or 0 <= self.size(step) <= reach

    def is_possible(self, track: Track, step: int) -> bool:
        return self.can_step(step, track.unseen_ms + min(track.steady_ms, DISPLAY_LAG_MS))

    def keeps_pace(self, track: Track, step: int) -> bool:
        pace = abs(track.step) if track.steady_ms <= FLOWING_MS else 0
        return 0 <= self.size(step) <= max(SMALL_STEP, STEP_FACTOR * pace)

    def is_usual(self, track: Track, step: int) -> bool:
        is_sustained = track.large_steps >= SUSTAINED_STEPS
        return self.keeps_pace(track, step) and (abs(step) <= SMALL_STEP or is_sustained)


class Guard:
    """Tell it how time passes, and give it each count that is read."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.trusted: Track | None = None
        self._rival: Track | None = None
        self._is_rival_possible = False

    def trust(self, count: int) -> None:
        """Go on from a reading that the user has typed, whose photo is taken to be an hour old."""
        self.trusted, self._rival = Track(count, unseen_ms=HOUR_MS), None

    def wait(self, time_ms: int) -> None:
        for track in filter(None, (self.trusted, self._rival)):
            track.unseen_ms = min(track.unseen_ms + time_ms, LONGEST_UNSEEN_MS)

    def judge(self, count: int, is_clear: bool) -> Verdict:
        """A count that is not clear can support a track, but cannot become the trusted count."""
        limits, trusted = self._limits, self.trusted
        if trusted and limits.is_usual(trusted, step := limits.step(trusted.count, count)):
            self._rival = None
            if is_clear or not step:
                trusted.follow(count, step)
            return Verdict.CONTINUES if is_clear else Verdict.UNCLEAR
        if count == limits.self_test:
            return Verdict.SELF_TEST
        if not trusted:
            self.trusted = Track(count, photos=1) if is_clear else None
            return Verdict.REPLACES if is_clear else Verdict.UNCLEAR

        is_possible = limits.is_possible(trusted, step)
        if rival := self._steady_rival(count, step, is_possible):
            is_possible = self._is_rival_possible
            if is_clear and self._has_won(rival, trusted, step):
                self.trusted, self._rival = rival, None
                if is_possible:  # it is the same count, and keeps the weight of all its photos
                    rival.photos, rival.seen_ms = MOST_PHOTOS, max(rival.seen_ms, trusted.seen_ms)
                return Verdict.CONTINUES if is_possible else Verdict.REPLACES
        return Verdict.SETTLING if is_possible else Verdict.IMPOSSIBLE

    def _steady_rival(self, count: int, leap: int, is_possible: bool) -> Track | None:
        """Offer a count to the rival, and return that if the count is a usual step of it.

        `leap` is the step from the trusted count, and `is_possible` is of that.
        """
        limits, rival = self._limits, self._rival
        step = limits.step(rival.count, count) if rival else leap
        near = rival if abs(step) <= abs(leap) else None  # or else it is nearer the trusted count
        is_usual = near and limits.is_usual(near, step)
        if near and self._can_follow(near, step):
            near.follow(count, step)
            explained = STEP_FACTOR * abs(near.step) * (PROVING_STEPS + 1)
            is_proven = near.large_steps == PROVING_STEPS and 0 <= limits.size(leap) <= explained
            # The time that it waits here does not make a leap possible.
            self._is_rival_possible = is_proven or (self._is_rival_possible and is_possible)
        elif not rival or self._gives_way(rival, step, is_possible):
            self._rival = Track(count, step * (limits.size(step) > 0), photos=1)
            self._is_rival_possible = is_possible
        return near if is_usual else None

    def _can_follow(self, rival: Track, step: int) -> bool:
        """A display with no limit could make any step, so for it only the pace tells."""
        limits = self._limits
        is_possible = bool(limits.most_an_hour) and limits.is_possible(rival, step)
        return is_possible or limits.keeps_pace(rival, step)

    def _gives_way(self, rival: Track, step: int, is_possible: bool) -> bool:
        """Of numbers that are shown in turn, the rival is the lowest that could be the count."""
        if is_possible and (not self._is_rival_possible or step < 0 or self._limits.may_fall):
            return True
        is_less_likely = self._is_rival_possible and not is_possible
        return rival.unseen_ms >= (HOUR_MS if is_less_likely else SCREEN_CYCLE_MS)

    def _has_won(self, rival: Track, trusted: Track, leap: int) -> bool:
        settling_ms = SETTLING_MS if self._limits.most_an_hour else UNLIMITED_SETTLING_MS
        if rival.photos < SETTLING_PHOTOS or rival.seen_ms < settling_ms:
            return False
        # A rival that only undoes the last step has only the time since that step against it.
        weight_ms = trusted.steady_ms if 0 < -leap <= trusted.step else trusted.seen_ms
        photos = min(SETTLING_PHOTOS - 1 + trusted.photos, MOST_PHOTOS)
        outweighs = rival.photos >= photos and rival.seen_ms**2 >= weight_ms * HOUR_MS
        return self._is_rival_possible or outweighs
