"""Which of a meter's readings to trust, judged by time and by what the meter can do.

The guard follows one track of counts that continue one another. Any other count starts a rival
track, which ends whenever the trusted one is seen again. So a self-test, a second tariff or a
glitch is not trusted, while a rival that lasts takes over in the end. Sparse photos can show one
screen many times running, so the guard also remembers where rivals have ended before.
"""

from __future__ import annotations

from edgeshot.common.durations import DAY_MS, HOUR_MS, MINUTE_MS
from edgeshot.kernels.annotations import I64
from edgeshot.kernels.integers import signed, wide
from edgeshot.kernels.jit import kernel
from edgeshot.meters.kernels.history import Doubts, History, Limits, Track

LONGEST_UNSEEN_MS = 20 * DAY_MS  # which keeps a chip's times within 31 bits

# A usual step continues a track at once. It is at most SMALL_STEP; or STEP_FACTOR times the last
# one, after SUSTAINED_STEPS larger ones with no pause of over FLOWING_MS.
SMALL_STEP, STEP_FACTOR, SUSTAINED_STEPS, FLOWING_MS = 5, 3, 3, 2500
# A meter can run at its fastest for an hour, and beyond that at this fraction of it.
LONG_RUN_DIVISOR = 16
DISPLAY_LAG_MS = 10_000  # a display may stand still for this long, and then catch up
ROLL_OVER_TENTHS = 9  # a fall by over this much of its range is the count passing its last nine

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

# The verdicts. The first two make the count the trusted one.
CONTINUES = 0  # the meter has counted on to it, or stood still
REPLACES = 1  # it is the first reading, a correction or a new meter's
UNCLEAR = 2  # it would continue the count, but was not read clearly enough
SELF_TEST = 3
SETTLING = 4  # it is a rival that the meter could have reached
IMPOSSIBLE = 5  # it is a rival that the meter could not have reached


# What a meter can do


@kernel
def step_of(limits: Limits, before: I64, count: I64) -> I64:
    step = count - before
    has_rolled_over = not limits.may_fall and -10 * step > ROLL_OVER_TENTHS * limits.counts
    return step + limits.counts if has_rolled_over else step


@kernel
def _size_of(limits: Limits, step: I64) -> I64:
    """It is negative for a way that the meter cannot go."""
    return abs(step) if limits.may_fall else step


@kernel
def can_step(limits: Limits, step: I64, time_ms: I64) -> bool:
    seconds = (min(time_ms, HOUR_MS) + time_ms // LONG_RUN_DIVISOR) // 1000
    reach = SMALL_STEP + limits.most_an_hour * seconds // (HOUR_MS // 1000)
    return not limits.most_an_hour or 0 <= _size_of(limits, step) <= reach


@kernel
def _is_possible_for(limits: Limits, track: Track, step: I64) -> bool:
    return can_step(
        limits, step, wide(track.unseen_ms) + min(wide(track.steady_ms), DISPLAY_LAG_MS)
    )


@kernel
def _keeps_pace(limits: Limits, track: Track, step: I64) -> bool:
    pace = abs(track.step) if track.steady_ms <= FLOWING_MS else 0
    return 0 <= _size_of(limits, step) <= max(STEP_FACTOR * pace, SMALL_STEP)


@kernel
def is_usual(limits: Limits, track: Track, step: I64) -> bool:
    is_sustained = track.large_steps >= SUSTAINED_STEPS
    return _keeps_pace(limits, track, step) and (abs(step) <= SMALL_STEP or is_sustained)


# Tracks


@kernel
def _begin(track: Track, count: I64, step: I64, photos: int) -> None:
    track.count, track.step, track.photos, track.large_steps = count, step, photos, 0
    track.seen_ms, track.steady_ms, track.unseen_ms = 0, 0, 0


@kernel
def _follow(track: Track, count: I64, step: I64) -> None:
    track.count = count
    track.photos = min(signed(track.photos) + 1, LONGEST_RUN)
    track.seen_ms = min(wide(track.seen_ms) + track.unseen_ms, DAY_MS)
    track.steady_ms = min(wide(track.steady_ms) + track.unseen_ms, DAY_MS)
    if step:
        track.step, track.steady_ms = step, 0
    large_steps = min(signed(track.large_steps) + (abs(step) > SMALL_STEP), PROVING_STEPS)
    track.large_steps, track.unseen_ms = large_steps if track.steady_ms <= FLOWING_MS else 0, 0


@kernel
def _age(track: Track, time_ms: I64) -> None:
    track.unseen_ms = min(wide(track.unseen_ms) + time_ms, LONGEST_UNSEEN_MS)


@kernel
def _forget_others(history: History, doubts: Doubts) -> None:
    history.has_rival, doubts.former.step, doubts.below.photos, doubts.above.photos = 0, 0, 0, 0


# The guard: tell it how time passes, and give it each count that is read.


@kernel
def trust(history: History, doubts: Doubts, count: I64) -> None:
    """Go on from a reading that the user has typed, whose photo is taken to be an hour old."""
    _begin(history.trusted, count, 0, 0)
    history.has_trusted, history.trusted.unseen_ms = 1, HOUR_MS
    _forget_others(history, doubts)


@kernel
def wait(history: History, doubts: Doubts, time_ms: I64) -> None:
    _age(history.trusted, time_ms)
    _age(history.rival, time_ms)
    _age(doubts.former, time_ms)


@kernel
def _steadied(limits: Limits, track: Track, count: I64) -> I64:
    """A pointer that stands still is read a little differently each time."""
    return track.count if 0 < track.count - count <= limits.play else count


@kernel
def judge(history: History, doubts: Doubts, limits: Limits, count: I64, is_clear: bool) -> int:
    """A count that is not clear can support a track, but cannot become the trusted count."""
    trusted = history.trusted
    if history.has_rival:
        count = _steadied(limits, history.rival, count)
    if history.has_trusted:
        count = _steadied(limits, trusted, count)
    step = step_of(limits, trusted.count, count)
    if history.has_trusted and is_usual(limits, trusted, step):
        _end_rival(history, doubts, limits)
        if is_clear or not step:
            _follow(trusted, count, step)
        return CONTINUES if is_clear else UNCLEAR
    is_possible = history.has_trusted != 0 and _is_possible_for(limits, trusted, step)
    if count == limits.self_test and not (limits.may_fall and is_possible):
        return SELF_TEST
    if not history.has_trusted:
        _begin(trusted, count, 0, 1)
        history.has_trusted = is_clear
        _forget_others(history, doubts)
        return REPLACES if is_clear else UNCLEAR
    if is_clear and _is_back(doubts.former, limits, count):
        _forget_others(history, doubts)
        _begin(doubts.above, trusted.count, 0, SETTLING_PHOTOS)
        seen_ms = trusted.seen_ms
        _begin(trusted, count, 0, MOST_PHOTOS)
        trusted.seen_ms = seen_ms
        return REPLACES

    if _steadies_rival(history, limits, count, step, is_possible):
        is_possible = history.is_rival_possible != 0
        if is_clear and _has_won(history, doubts, limits, step):
            _hand_over(history, doubts, limits, step)
            return CONTINUES if is_possible else REPLACES
    return SETTLING if is_possible else IMPOSSIBLE


@kernel
def _hand_over(history: History, doubts: Doubts, limits: Limits, leap: I64) -> None:
    trusted, rival = history.trusted, history.rival
    if history.is_rival_possible:  # it is the same count, and keeps the weight of all its photos
        rival.photos, rival.seen_ms = MOST_PHOTOS, max(wide(rival.seen_ms), wide(trusted.seen_ms))
        _begin(doubts.former, trusted.count, 0 if limits.may_fall else leap, 0)
        history.has_rival = 0
    else:
        _forget_others(history, doubts)
    _begin(trusted, rival.count, rival.step, rival.photos)
    trusted.seen_ms, trusted.steady_ms = rival.seen_ms, rival.steady_ms
    trusted.large_steps = rival.large_steps


@kernel
def _is_back(former: Track, limits: Limits, count: I64) -> bool:
    """Whether the count from before a large step is still shown, so that the step was false."""
    if not former.step or former.unseen_ms >= DAY_MS:
        return False
    if 0 <= 2 * step_of(limits, former.count, count) < former.step:
        _follow(former, former.count, 0)
    return former.photos >= SETTLING_PHOTOS


@kernel
def _end_rival(history: History, doubts: Doubts, limits: Limits) -> None:
    if history.has_rival and limits.most_an_hour:
        ended = min(_ended_near_rival(history, doubts) + 1, LONGEST_RUN)
        if history.rival.count > history.trusted.count:
            _begin(doubts.above, history.rival.count, 0, ended)
        else:
            _begin(doubts.below, history.rival.count, 0, ended)
    history.has_rival = 0


@kernel
def _ended_near_rival(history: History, doubts: Doubts) -> int:
    """How many rivals have ended at a screen that this one is nearer than the trusted count."""
    count, trusted = history.rival.count, history.trusted.count
    is_above = count > trusted
    screen = doubts.above.count if is_above else doubts.below.count
    if (screen > trusted) != is_above or abs(count - screen) >= abs(count - trusted):
        return 0
    return signed(doubts.above.photos if is_above else doubts.below.photos)


@kernel
def _steadies_rival(
    history: History, limits: Limits, count: I64, leap: I64, is_possible: bool
) -> bool:
    """Offer a count to the rival, and return whether it is a usual step of that.

    `leap` is the step from the trusted count, and `is_possible` is of that.
    """
    rival = history.rival
    step = step_of(limits, rival.count, count) if history.has_rival else leap
    is_near = history.has_rival != 0 and abs(step) <= abs(leap)  # and not nearer the trusted count
    is_steady = is_near and is_usual(limits, rival, step)
    if is_near and _can_follow(limits, rival, step):
        _follow(rival, count, step)
        explained = STEP_FACTOR * abs(rival.step) * (PROVING_STEPS + 1)
        is_proven = rival.large_steps == PROVING_STEPS and 0 <= _size_of(limits, leap) <= explained
        # The time that it waits here does not make a leap possible.
        history.is_rival_possible = is_proven or (history.is_rival_possible != 0 and is_possible)
    elif not history.has_rival or _gives_way(history, limits, step, is_possible):
        _begin(rival, count, step if _size_of(limits, step) > 0 else 0, 1)
        history.has_rival, history.is_rival_possible = 1, is_possible
    return is_steady


@kernel
def _can_follow(limits: Limits, rival: Track, step: I64) -> bool:
    """A display with no limit could make any step, so for it only the pace tells."""
    is_possible = limits.most_an_hour != 0 and _is_possible_for(limits, rival, step)
    return is_possible or _keeps_pace(limits, rival, step)


@kernel
def _gives_way(history: History, limits: Limits, step: I64, is_possible: bool) -> bool:
    """Of numbers that are shown in turn, the rival is the lowest that could be the count."""
    if is_possible and (not history.is_rival_possible or step < 0 or limits.may_fall):
        return True
    is_less_likely = history.is_rival_possible != 0 and not is_possible
    return wide(history.rival.unseen_ms) >= (HOUR_MS if is_less_likely else SCREEN_CYCLE_MS)


@kernel
def _has_won(history: History, doubts: Doubts, limits: Limits, leap: I64) -> bool:
    trusted, rival, is_limited = history.trusted, history.rival, limits.most_an_hour > 0
    photos = SETTLING_PHOTOS if is_limited else UNLIMITED_SETTLING_PHOTOS
    photos = min(photos * (1 + _ended_near_rival(history, doubts)), LONGEST_RUN)
    seen_ms, is_slow = wide(rival.seen_ms), is_limited or rival.count == limits.self_test
    if rival.photos < photos or seen_ms < (SETTLING_MS if is_slow else UNLIMITED_SETTLING_MS):
        return False
    # A rival that only undoes the last step has only the time since that step against it.
    weight_ms = wide(trusted.steady_ms if 0 < -leap <= trusted.step else trusted.seen_ms)
    photos = min(SETTLING_PHOTOS - 1 + signed(trusted.photos), MOST_PHOTOS)
    outweighs = rival.photos >= photos and seen_ms * seen_ms >= weight_ms * HOUR_MS
    return history.is_rival_possible != 0 or outweighs
