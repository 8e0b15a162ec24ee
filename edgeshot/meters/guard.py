"""Which of a meter's readings to trust, judged by time and by what the meter can do.

A count is a reading in units of its last digit. The guard follows one track of counts that continue
one another. Any other count starts a rival track, which ends whenever the trusted one is seen
again. So a self-test, a second tariff or a glitch is not trusted, while a rival that lasts takes
over in the end. Sparse photos can show one screen many times running, so the guard also remembers
where rivals have ended before. `guard.c` does the same on a chip.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

from edgeshot.common.durations import DAY_MS, HOUR_MS, MINUTE_MS
from edgeshot.meters.scale import Scale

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
# display with no known limit, such as a scale's, needs less of both.
SETTLING_PHOTOS, SETTLING_MS = 4, 30_000
UNLIMITED_SETTLING_PHOTOS, UNLIMITED_SETTLING_MS = 2, 3000
# Each rival that has ended near it adds SETTLING_PHOTOS, up to a run that chance never gives.
LONGEST_RUN = 32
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
        self.photos = min(self.photos + 1, LONGEST_RUN)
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
        self._former: Track | None = None  # which the count left by a large step
        # By whether it is above the count: the nearest other screen. Its photos are ended rivals.
        self._screens: dict[bool, Track] = {}

    def trust(self, count: int) -> None:
        """Go on from a reading that the user has typed, whose photo is taken to be an hour old."""
        self._start_from(Track(count, unseen_ms=HOUR_MS))

    def wait(self, time_ms: int) -> None:
        for track in filter(None, (self.trusted, self._rival, self._former)):
            track.unseen_ms = min(track.unseen_ms + time_ms, LONGEST_UNSEEN_MS)

    def judge(self, count: int, is_clear: bool) -> Verdict:
        """A count that is not clear can support a track, but cannot become the trusted count."""
        limits, trusted = self._limits, self.trusted
        if trusted and limits.is_usual(trusted, step := limits.step(trusted.count, count)):
            self._end_rival(trusted)
            if is_clear or not step:
                trusted.follow(count, step)
            return Verdict.CONTINUES if is_clear else Verdict.UNCLEAR
        is_possible = bool(trusted and limits.is_possible(trusted, step))
        if count == limits.self_test and not (limits.may_fall and is_possible):
            return Verdict.SELF_TEST
        if not trusted:
            self._start_from(Track(count, photos=1) if is_clear else None)
            return Verdict.REPLACES if is_clear else Verdict.UNCLEAR
        if is_clear and self._is_back(count):
            self._start_from(Track(count, photos=MOST_PHOTOS, seen_ms=trusted.seen_ms))
            self._screens[True] = Track(trusted.count, photos=SETTLING_PHOTOS)
            return Verdict.REPLACES

        if rival := self._steady_rival(count, step, is_possible):
            is_possible = self._is_rival_possible
            if is_clear and self._has_won(rival, trusted, step):
                self._hand_over(rival, trusted, step)
                return Verdict.CONTINUES if is_possible else Verdict.REPLACES
        return Verdict.SETTLING if is_possible else Verdict.IMPOSSIBLE

    def _start_from(self, track: Track | None) -> None:
        self.trusted, self._rival, self._former, self._screens = track, None, None, {}

    def _hand_over(self, rival: Track, trusted: Track, leap: int) -> None:
        if not self._is_rival_possible:
            self._start_from(rival)
            return
        # It is the same count, and keeps the weight of all its photos.
        rival.photos, rival.seen_ms = MOST_PHOTOS, max(rival.seen_ms, trusted.seen_ms)
        self.trusted, self._rival = rival, None
        self._former = None if self._limits.may_fall else Track(trusted.count, leap)

    def _is_back(self, count: int) -> bool:
        """Whether the count from before a large step is still shown, so that the step was false."""
        former = self._former
        if not former or former.unseen_ms >= DAY_MS:
            return False
        if 0 <= 2 * self._limits.step(former.count, count) < former.step:
            former.follow(former.count, 0)
        return former.photos >= SETTLING_PHOTOS

    def _end_rival(self, trusted: Track) -> None:
        if self._rival and self._limits.most_an_hour:
            count = self._rival.count
            ended = min(self._ended_near(count, trusted) + 1, LONGEST_RUN)
            self._screens[count > trusted.count] = Track(count, photos=ended)
        self._rival = None

    def _ended_near(self, count: int, trusted: Track) -> int:
        """How many rivals have ended at a screen that `count` is nearer than the trusted count."""
        is_above = count > trusted.count
        screen = self._screens.get(is_above)
        if not screen or (screen.count > trusted.count) != is_above:
            return 0
        return screen.photos * (abs(count - screen.count) < abs(count - trusted.count))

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
        is_limited = self._limits.most_an_hour > 0
        photos = SETTLING_PHOTOS if is_limited else UNLIMITED_SETTLING_PHOTOS
        photos = min(photos * (1 + self._ended_near(rival.count, trusted)), LONGEST_RUN)
        is_slow = is_limited or rival.count == self._limits.self_test
        if rival.photos < photos or rival.seen_ms < (
            SETTLING_MS if is_slow else UNLIMITED_SETTLING_MS
        ):
            return False
        # A rival that only undoes the last step has only the time since that step against it.
        weight_ms = trusted.steady_ms if 0 < -leap <= trusted.step else trusted.seen_ms
        photos = min(SETTLING_PHOTOS - 1 + trusted.photos, MOST_PHOTOS)
        outweighs = rival.photos >= photos and rival.seen_ms**2 >= weight_ms * HOUR_MS
        return self._is_rival_possible or outweighs
