"""How the camera has moved since a meter's first photo, from landmarks around its parts."""

from __future__ import annotations

from typing import NamedTuple

from edgeshot.kernels.annotations import I64
from edgeshot.kernels.integers import Q8_ONE, clamp, divide, isqrt, signed, wide
from edgeshot.kernels.jit import kernel
from edgeshot.kernels.pose import Pose
from edgeshot.meters.kernels.sampling import LUMA, Q16_ONE, Photo, Plane, cut, times
from edgeshot.meters.kernels.state import LANDMARK_SIDE, Aligning, Face, Match, Part

LANDMARK_REACH = 16  # how far one is sought, in pixels of the shrunk photo
LEAST_CORRELATION = 154  # Q8
LARGEST_MISS = 192  # a landmark agrees with a move that brings it this near, in Q8 pixels
FEWEST_AGREEING, AGREEING_DIVISOR = 4, 4  # and one landmark in this many must
LARGEST_TURN = 9830  # how far a move's turn may be from 1, Q16: about 8 degrees, or a zoom of 15%


class Move(NamedTuple):
    """As complex numbers in Q16, a point p of the first photo is now at turn * p + shift."""

    turn_x: int  # both are 0 if the move was not found
    turn_y: int
    shift_x: int
    shift_y: int


@kernel
def turned_x(move: Move, x: int, y: int) -> int:
    return times(x, move.turn_x) - times(y, move.turn_y)


@kernel
def turned_y(move: Move, x: int, y: int) -> int:
    return times(x, move.turn_y) + times(y, move.turn_x)


@kernel
def pose_of(part: Part, move: Move) -> Pose:
    return Pose(
        turned_x(move, part.x, part.y) + move.shift_x,
        turned_y(move, part.x, part.y) + move.shift_y,
        turned_x(move, part.across_x, part.across_y),
        turned_y(move, part.across_x, part.across_y),
        turned_x(move, part.down_x, part.down_y),
        turned_y(move, part.down_x, part.down_y),
    )


@kernel
def shrink(photo: Photo, out: Plane) -> None:
    height = signed(wide(len(photo.pixels)) * Q16_ONE // photo.width)
    whole = Pose(Q16_ONE // 2, height // 2, Q16_ONE, 0, 0, height)
    cut(photo, whole, LUMA, out)


@kernel
def find_move(face: Face, work: Aligning) -> Move:
    """In the photo that has been shrunk. Each pair of landmarks proposes a move."""
    layout, found = face.layout[0], 0
    for index in range(layout.landmarks):
        if _find_landmark(face, index, work.shrunk, work.matches[found]):
            found += 1
    best, most = Move(0, 0, 0, 0), 0
    for one in range(found):
        for other in range(one if 4 * most < 3 * found else 0):
            for index in range(found):
                work.matches[index].is_chosen = 0
            work.matches[one].is_chosen = work.matches[other].is_chosen = 1
            move = _fitted(work, found)
            agreeing = _choose_agreeing(work, found, move)
            if agreeing > most:
                best, most = move, agreeing
    if most < FEWEST_AGREEING or most * AGREEING_DIVISOR < layout.landmarks:
        return Move(0, 0, 0, 0)
    _choose_agreeing(work, found, best)
    return _fitted(work, found)


@kernel
def _find_landmark(face: Face, index: int, shrunk: Plane, match: Match) -> bool:
    """It tries the places on one colour of a chessboard, and then the best one's neighbours."""
    corner, best, energy = face.corners[index], 0, 0
    best_x, best_y = signed(corner.x), signed(corner.y)
    for down in range(-LANDMARK_REACH, LANDMARK_REACH + 1):
        for right in range(-LANDMARK_REACH + (down & 1), LANDMARK_REACH + 1, 2):
            likeness = _likeness_at(face, index, shrunk, corner.x + right, corner.y + down)
            if likeness > best:
                best, best_x, best_y = likeness, corner.x + right, corner.y + down
    first_x, first_y = best_x - 1, best_y - 1
    for side in range(1, 9, 2):
        x, y = first_x + side % 3, first_y + side // 3
        likeness = _likeness_at(face, index, shrunk, x, y)
        if likeness > best:
            best, best_x, best_y = likeness, x, y
    for row in range(LANDMARK_SIDE):
        for column in range(LANDMARK_SIDE):
            energy += signed(face.patches[index, row, column]) * face.patches[index, row, column]
    left = _likeness_at(face, index, shrunk, best_x - 1, best_y)
    beyond = _likeness_at(face, index, shrunk, best_x + 1, best_y)
    above = _likeness_at(face, index, shrunk, best_x, best_y - 1)
    below = _likeness_at(face, index, shrunk, best_x, best_y + 1)
    middle, width = LANDMARK_SIDE * Q16_ONE // 2, shrunk.shape[1]
    match.before.x = (corner.x * Q16_ONE + middle) // width
    match.before.y = (corner.y * Q16_ONE + middle) // width
    match.after.x = (best_x * Q16_ONE + middle + _peak_among(left, best, beyond)) // width
    match.after.y = (best_y * Q16_ONE + middle + _peak_among(above, best, below)) // width
    return best >= LEAST_CORRELATION * isqrt(energy)


@kernel
def _likeness_at(face: Face, index: int, shrunk: Plane, x: int, y: int) -> int:
    """A landmark's correlation with the square there, times its own length, Q8; or else 0."""
    if x < 0 or y < 0 or x + LANDMARK_SIDE > shrunk.shape[1] or y + LANDMARK_SIDE > len(shrunk):
        return 0
    shared = total = squares = 0
    for row in range(LANDMARK_SIDE):
        pixels, patch = shrunk[y + row, x:], face.patches[index, row]
        for column in range(LANDMARK_SIDE):
            shared += signed(pixels[column]) * patch[column]
    if shared <= 0:
        return 0
    for row in range(LANDMARK_SIDE):
        line = shrunk[y + row, x:]
        for column in range(LANDMARK_SIDE):
            total += signed(line[column])
            squares += signed(line[column]) * line[column]
    return (
        shared * Q8_ONE // (isqrt(squares - total * total // (LANDMARK_SIDE * LANDMARK_SIDE)) + 1)
    )


@kernel
def _peak_among(before: int, middle: int, after: int) -> int:
    """Where a parabola through three neighbours peaks, from the middle one, Q16."""
    curve = 2 * (2 * middle - before - after)
    if not before or not after or curve <= 0:
        return 0
    return signed(
        clamp(divide(wide(after - before) * Q16_ONE, curve), -(Q16_ONE // 2), Q16_ONE // 2)
    )


@kernel
def _fitted(work: Aligning, found: int) -> Move:
    """The move with the least squared error on the chosen matches."""
    count = x = y = new_x = new_y = 0
    for index in range(found):
        match = work.matches[index]
        if match.is_chosen:
            count, x, y = count + 1, x + match.before.x, y + match.before.y
            new_x, new_y = new_x + match.after.x, new_y + match.after.y
    x, y, new_x, new_y = x // count, y // count, new_x // count, new_y // count
    real: I64 = 0
    imaginary: I64 = 0
    spread: I64 = 1
    for index in range(found):
        match = work.matches[index]
        if match.is_chosen:
            right, down = wide(match.before.x - x), wide(match.before.y - y)
            real += (match.after.x - new_x) * right + (match.after.y - new_y) * down
            imaginary += (match.after.y - new_y) * right - (match.after.x - new_x) * down
            spread += right * right + down * down
    turn = Move(
        signed(divide(real * Q16_ONE, spread)), signed(divide(imaginary * Q16_ONE, spread)), 0, 0
    )
    return Move(
        turn.turn_x, turn.turn_y, new_x - turned_x(turn, x, y), new_y - turned_y(turn, x, y)
    )


@kernel
def _choose_agreeing(work: Aligning, found: int, move: Move) -> int:
    """Returns how many they are. A move that turns too far has none."""
    if not _is_within(move.turn_x - Q16_ONE, move.turn_y, LARGEST_TURN):
        return 0
    count, limit = 0, LARGEST_MISS * Q8_ONE // work.shrunk.shape[1]
    for index in range(found):
        match = work.matches[index]
        miss_x = turned_x(move, match.before.x, match.before.y) + move.shift_x - match.after.x
        miss_y = turned_y(move, match.before.x, match.before.y) + move.shift_y - match.after.y
        match.is_chosen = _is_within(miss_x, miss_y, limit)
        count += match.is_chosen
    return count


@kernel
def _is_within(x: int, y: int, limit: int) -> bool:
    return wide(x) * x + wide(y) * y <= wide(limit) * limit
