"""Whether a photo of a stream was read clearly enough to trust."""

from __future__ import annotations

from edgeshot.kernels.integers import UINT32_MASK, signed, unsigned, wide
from edgeshot.kernels.jit import kernel
from edgeshot.meters.kernels import state as s
from edgeshot.meters.kernels.history import History
from edgeshot.meters.kernels.state import Answer

# Scores are Q16, and offsets are in hundredths of a digit.
CERTAIN = 61604  # a reading with a score under this, 0.94, must be read twice running
CERTAIN_MID_TURN = 63570  # 0.97: two half digits are easier to mistake, and the same way twice

# A last drum that turns evenly can stop just short of a digit, which looks like just past it. So
# its readings wait until it is WELL_PAST. It turns evenly once it has been MID_TURN for
# EVEN_PERCENT of the last REMEMBERED_COUNTS different readings, until that is SNAPPING_PERCENT.
WELL_PAST, MID_TURN = 25, 30
EVEN_PERCENT, SNAPPING_PERCENT, REMEMBERED_COUNTS = 30, 10, 32

# A display that lights its places in turn can be caught with one dark. So a new leading blank must
# last this many photos; or the second many, once a place in the middle has been seen dark.
DARK_PHOTOS, FLICKERING_DARK_PHOTOS = 3, 16


@kernel
def is_whole(history: History, first_blanks: int, answer: Answer) -> bool:
    """Take note of any photo. Returns whether it has a reading that no dark place has cut short."""
    if answer.problem > s.UNSURE:
        return False
    if not history.counts and not history.dark_photos:
        history.blanks, history.dark_photos = first_blanks, DARK_PHOTOS
    if answer.has_hole:
        history.dark_photos = FLICKERING_DARK_PHOTOS
    elif answer.blanks > history.blanks and history.dark_photos > 1:
        history.dark_photos -= 1
        return False
    if answer.blanks <= history.blanks or not answer.has_hole:
        history.blanks = answer.blanks
    history.dark_photos = max(signed(history.dark_photos), DARK_PHOTOS)
    return answer.problem == s.READ


@kernel
def is_clear(history: History, answer: Answer) -> bool:
    """Take note of a whole reading."""
    is_repeat = history.counts > 0 and answer.count == history.latest
    history.latest, is_mid_turn = answer.count, answer.last_offset > MID_TURN
    if answer.gearing != s.GEARING_UNKNOWN:
        history.gearing = answer.gearing
    if not is_repeat:
        history.mid_turn = unsigned((wide(history.mid_turn) << 1 | is_mid_turn) & UINT32_MASK)
        history.counts = min(signed(history.counts) + 1, REMEMBERED_COUNTS)
    mid_turns = 0
    for bit in range(REMEMBERED_COUNTS):
        mid_turns += signed(wide(history.mid_turn) >> bit & 1)
    percent = SNAPPING_PERCENT if history.turns_evenly else EVEN_PERCENT
    history.turns_evenly = mid_turns > 1 and 100 * mid_turns > percent * history.counts
    if history.turns_evenly and answer.last_offset < WELL_PAST:
        return False
    if is_mid_turn:
        return answer.score >= CERTAIN_MID_TURN
    return answer.score >= CERTAIN or is_repeat
