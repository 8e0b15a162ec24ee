"""A photo -> where the meter's parts are -> what each shows -> a reading, or why there is none."""

from __future__ import annotations

from edgeshot.kernels.annotations import I64
from edgeshot.kernels.integers import Q8_ONE, clamp, divide, signed, wide
from edgeshot.kernels.jit import kernel
from edgeshot.kernels.pose import Pose
from edgeshot.meters.kernels import alignment, sampling, seeing, settling
from edgeshot.meters.kernels import state as s
from edgeshot.meters.kernels.alignment import Move, pose_of
from edgeshot.meters.kernels.outputs import CHANGE_LAYERS, FIT, FIT_STEPS, MINUS
from edgeshot.meters.kernels.sampling import LUMA, Q16_ONE, Photo, Plane
from edgeshot.meters.kernels.settling import LEAST_SCORE, MINUS_SIGN, ZERO_SIGN, Digits
from edgeshot.meters.kernels.state import Aligning, Answer, Face, Seeing
from edgeshot.nets.state import Network

ASPECT_PERCENT = 3  # by which a photo's shape may differ from the first one's
LEAST_DETAIL = 2 * Q8_ONE  # the contrast of a photo that is neither dark nor misted
# A part is read until it is this probably hidden: 0.3, 0.9 and 0.97. One spot changes a display's
# digit, while a drum has many strokes, and dials check each other.
HIDDEN_SEGMENTS, HIDDEN_DRUM, HIDDEN_DIAL = 19661, 58982, 63570
HIDDEN_IF_UNSURE = 32768  # 0.5: a digit that is unread anyway is given the likelier cause
CENTRING_ROUNDS = 2  # on a plain face
DIGIT_BESIDE = 39322  # a digit beside the row is there if it is this probable: 0.6
FAINT_POINT = 3277  # a display that had a point still may, if one is this probable: 0.05
LARGEST_POWER = 15  # of ten, which no count passes


@kernel
def read(
    face: Face,
    net: Network,
    photo: Photo,
    gearing: int,
    aligning: Aligning,
    work: Seeing,
    digits: Digits,
    answer: Answer,
) -> Move:
    """`aligning` and `work` may share their memory."""
    layout, move = face.layout[0], Move(Q16_ONE, 0, 0, 0)
    clear(face, digits, answer)
    own_rows = wide(len(photo.pixels)) * layout.columns * 100 // photo.width
    if abs(own_rows - 100 * layout.rows) > ASPECT_PERCENT * layout.rows + 100:
        answer.problem = s.RESHAPED
        return move
    if layout.landmarks:
        alignment.shrink(photo, aligning.shrunk)
        found = alignment.find_move(face, aligning)
        if not found.turn_x:
            is_dark = sampling.contrast_of(aligning.shrunk) < LEAST_DETAIL
            answer.problem = s.DARK if is_dark else s.MOVED
            return move
        move = found
    else:
        for _ in range(CENTRING_ROUNDS):
            move = _centred(face, net, photo, move, work)
    for part in range(layout.parts):
        pose = pose_of(face.parts[part], move)
        if not _is_inside(photo, pose):
            answer.problem = s.MOVED
            return move
    read_in_place(face, net, photo, gearing, move, work, digits, answer)
    return move


@kernel
def clear(face: Face, digits: Digits, answer: Answer) -> None:
    for part in range(len(digits)):
        digit = digits[part]
        digit.offset, digit.position, digit.score = 0, s.NO_POSITION, 0
        digit.best, digit.is_sure, digit.doubt = 0, 0, s.READ
    answer.number, answer.count, answer.decimals = 0, 0, face.layout[0].decimals
    answer.score, answer.blanks, answer.has_hole, answer.points = 0, 0, 0, 0
    answer.problem, answer.last_offset, answer.gearing = s.DARK, 0, s.GEARING_UNKNOWN
    answer.lead = 0


@kernel
def read_in_place(
    face: Face,
    net: Network,
    photo: Photo,
    gearing: int,
    move: Move,
    work: Seeing,
    digits: Digits,
    answer: Answer,
) -> None:
    layout = face.layout[0]
    strongest = strongest_in(face, photo, move, work)
    for part in range(layout.parts):
        pose = pose_of(face.parts[part], move)
        if part < layout.places:
            seeing.see_cell(net, photo, pose, strongest, work, work.outcomes[part])
        else:
            seeing.see_dial(net, photo, pose, work, work.outcomes[part])
    first = settling.settle(face, work, gearing, digits, answer)
    answer.problem, answer.score, is_negative = s.READ, s.FULL_SCORE, False
    for part in range(layout.parts):
        digit, pose = digits[part], pose_of(face.parts[part], move)
        around = seeing.surroundings(pose, part >= layout.places)
        hidden = seeing.hiddenness(net, photo, around, face.looks[part], work)
        most = HIDDEN_SEGMENTS if layout.is_display else HIDDEN_DRUM
        if part >= layout.places:
            most = HIDDEN_DIAL
        elif digit.doubt:
            most = min(most, HIDDEN_IF_UNSURE)
        if hidden > most:
            digit.doubt, digit.score, digit.position = s.HIDDEN, 0, s.NO_POSITION
        digit.is_sure = digit.doubt == s.READ
        if not answer.problem or digit.doubt == s.HIDDEN:
            answer.problem = digit.doubt
        answer.score = min(answer.score, signed(digit.score))
        answer.number = 10 * answer.number + max(digit.best - ZERO_SIGN, 0)
        is_negative = is_negative or digit.best == MINUS_SIGN
    if layout.is_display and layout.points != s.POINTS_IGNORED:
        _read_point(face, net, photo, move, strongest, first, work, answer)
    has_sign = _read_beside(face, net, photo, move, strongest, work, answer)
    if is_negative or has_sign:
        answer.number = -answer.number
    answer.count = count_of(answer.number, answer.decimals, layout.decimals)


@kernel
def count_of(number: I64, decimals: int, wanted: int) -> I64:
    """A number that has so many decimals, in units of the last of those that are `wanted`."""
    largest: I64 = 1
    for _ in range(LARGEST_POWER):
        largest *= 10
    for _ in range(wanted - decimals):
        number = clamp(10 * number, -largest, largest)
    for _ in range(decimals - wanted):
        number = divide(number, 10)
    return number


@kernel
def strongest_in(face: Face, photo: Photo, move: Move, work: Seeing) -> int:
    """The row's contrast. A display that is switched off still has some of the first photo's."""
    strongest = face.layout[0].contrast // 2
    for place in range(face.layout[0].places):
        pose = pose_of(face.parts[place], move)
        sampling.cut(photo, pose, LUMA, seeing.cell_in(work))
        strongest = max(strongest, sampling.contrast_of(seeing.cell_in(work)))
    return strongest


@kernel
def cut_cell(face: Face, photo: Photo, move: Move, place: int, cell: Plane) -> None:
    """To learn from."""
    pose = pose_of(face.parts[place], move)
    sampling.cut(photo, pose, LUMA, cell)


@kernel
def _is_inside(photo: Photo, pose: Pose) -> bool:
    return (
        0 <= pose.x <= Q16_ONE
        and 0 <= wide(pose.y) * photo.width <= wide(len(photo.pixels)) * Q16_ONE
    )


@kernel
def _along(face: Face, move: Move, halves: int) -> Pose:
    """A cell that lies so many half pitches from the first."""
    layout, pose = face.layout[0], pose_of(face.parts[0], move)
    x = pose.x + (halves * alignment.turned_x(move, layout.pitch_x, layout.pitch_y) >> 1)
    y = pose.y + (halves * alignment.turned_y(move, layout.pitch_x, layout.pitch_y) >> 1)
    return Pose(x, y, pose.across_x, pose.across_y, pose.down_x, pose.down_y)


@kernel
def _centred(face: Face, net: Network, photo: Photo, move: Move, work: Seeing) -> Move:
    """With no landmarks, the digits that are at rest say how far the row has slipped."""
    layout, outcomes = face.layout[0], work.outcomes[0]
    right = down = weights = 0
    for place in range(layout.places - (layout.places > 2 and not layout.is_display)):
        pose = pose_of(face.parts[place], move)
        start = seeing.run_on_cell(net, photo, pose, layout.contrast // 2, CHANGE_LAYERS, work)
        outcomes.fill(0)
        seeing.add_outcomes(work.memory[start:], 1, 0, outcomes)
        weight = (
            settling.turned_within(outcomes, -settling.DRUM_PLAY, settling.DRUM_PLAY).score >> 8
        )
        right += weight * work.memory[start + FIT]
        down, weights = down + weight * work.memory[start + FIT + 1], weights + weight
    if weights < Q8_ONE * 3 // 2:
        return Move(move.turn_x, move.turn_y, move.shift_x, move.shift_y)
    cell, scale = pose_of(face.parts[0], move), Q16_ONE // FIT_STEPS
    slipped = sampling.shifted(cell, divide(right * scale, weights), divide(down * scale, weights))
    return Move(Q16_ONE, 0, move.shift_x + slipped.x - cell.x, move.shift_y + slipped.y - cell.y)


@kernel
def _is_lit(probability: int, answer: Answer) -> bool:
    """Of a point or a sign. If it could be either, the reading is in doubt."""
    certainty = max(probability, Q16_ONE - probability)
    answer.score = min(answer.score, certainty)
    if certainty < LEAST_SCORE and not answer.problem:
        answer.problem = s.UNSURE_MARK
    return 2 * probability > Q16_ONE


@kernel
def _read_point(
    face: Face,
    net: Network,
    photo: Photo,
    move: Move,
    strongest: int,
    first: int,
    work: Seeing,
    answer: Answer,
) -> None:
    """`first` is the first place that has a digit."""
    layout, likeliest, decimals = face.layout[0], 0, 0
    for place in range(max(first, 1), layout.places):
        gap = _along(face, move, 2 * place - 1)
        point = seeing.see_cell(net, photo, gap, strongest, work, work.outcomes[layout.parts])
        answer.points += 2 * point > Q16_ONE
        if point > likeliest:
            likeliest, decimals = point, layout.places - place
    if _is_lit(likeliest, answer):
        answer.decimals = decimals
    elif layout.points == s.POINT_LIT:
        answer.decimals = 0
    is_missed = layout.points == s.POINT_LIT and not answer.points and likeliest > FAINT_POINT
    if (answer.points > 1 or is_missed) and not answer.problem:
        answer.problem = s.UNSURE_MARK


@kernel
def has_digit_beside(
    face: Face, net: Network, photo: Photo, move: Move, strongest: int, side: int, work: Seeing
) -> bool:
    """Side 0 is before the row, and 1 after it. The outcomes there are left in the spare row."""
    layout = face.layout[0]
    pose, spare = _along(face, move, 2 * layout.places if side else -2), work.outcomes[layout.parts]
    spare.fill(0)
    if _is_inside(photo, pose):
        seeing.see_cell(net, photo, pose, strongest, work, spare)
    return (
        settling.turned_within(spare, -settling.DRUM_PLAY, settling.DRUM_PLAY).score > DIGIT_BESIDE
    )


@kernel
def _read_beside(
    face: Face, net: Network, photo: Photo, move: Move, strongest: int, work: Seeing, answer: Answer
) -> bool:
    """Returns whether there is a minus sign. A new digit there spoils the reading."""
    layout = face.layout[0]
    sides = 2 if layout.places and (layout.is_display or not layout.landmarks) else 0
    for side in range(sides - 1, -1, -1):
        is_there = has_digit_beside(face, net, photo, move, strongest, side, work)
        if is_there and not layout.beside >> side & 1:
            answer.problem = s.OUTGROWN if layout.landmarks and not side else s.MOVED
    return layout.is_display != 0 and _is_lit(work.outcomes[layout.parts, MINUS], answer)
