"""From pixels to patches."""

from math import isqrt

import numpy as np


def shrink(frame, rows, columns):
    """Blow the frame up to a common multiple of both sizes, and average whole blocks."""
    height, width = frame.shape
    large = frame.repeat(rows, axis=0).repeat(columns, axis=1)
    sums = large.reshape(rows, height, columns, width).sum(axis=(1, 3), dtype=int)
    return (sums + height * width // 2) // (height * width)


def strengths(before, after):
    rows, columns = before.shape[0] // 3, before.shape[1] // 3
    change = np.abs(after.astype(int) - before).reshape(rows, 3, columns, 3).sum(axis=(1, 3))
    change = np.minimum(change // 2, 255)
    above = np.minimum(change - 4 - 5 * np.sort(change, axis=None)[change.size // 2] // 2, 40)
    return np.where(above >= 5, above, 0)


def _towards_zero(numerator, denominator):
    return int(np.sign(numerator)) * (abs(int(numerator)) // int(denominator))


def _match(before, after, y, x, reach):
    height, width = after.shape
    top, left = np.clip(y - 2, 0, height - 7), np.clip(x - 2, 0, width - 7)

    def cost(move):
        down, right = move
        old = before[top - down : top - down + 7, left - right : left - right + 7]
        return np.abs(after[top : top + 7, left : left + 7] - old).sum() + 7 * np.abs(move).sum()

    moves = [
        (down, right)
        for down in range(-(reach // 2), reach // 2 + 1)
        for right in range(-reach, reach + 1)
        if 0 <= top - down <= height - 7 and 0 <= left - right <= width - 7
    ]
    return min([(0, 0), *moves], key=cost)


def flow(before, after, reach):
    """rows x columns x (rightward, downward, strength), with every moving cell matched."""
    strength = strengths(before, after)
    before, after = before.astype(int), after.astype(int)
    both = np.pad(before + after, 1, mode="edge")
    across, along = both[1:-1, 2:] - both[1:-1, :-2], both[2:, 1:-1] - both[:-2, 1:-1]
    in_time = 4 * (after - before)
    field = np.zeros((*strength.shape, 3), int)
    for row, column in np.argwhere(strength):
        cell = np.s_[3 * row : 3 * row + 3, 3 * column : 3 * column + 3]
        energy = 3600 + (across**2 + along**2 + in_time**2)[cell].sum()
        down, right = _match(before, after, 3 * row, 3 * column, reach)
        right = 16 * right + _towards_zero(-64 * (in_time * across)[cell].sum(), energy)
        down = 16 * down + _towards_zero(-64 * (in_time * along)[cell].sum(), energy)
        field[row, column] = np.clip(right, -127, 127), down, strength[row, column]
    drift = _towards_zero((strength**2 * field[..., 0]).sum(), max(2 * (strength**2).sum(), 1))
    for row, column in np.argwhere(strength):
        right, down, power = field[row, column] - (drift, 0, 0)
        root = max(isqrt(256 * isqrt(right**2 + down**2)), 1)
        field[row, column, :2] = [_towards_zero(128 * power * v, 40 * root) for v in (right, down)]
    return field


def patch(earlier, later, row, column):
    fields = np.pad(np.stack([earlier, later])[..., :2], ((0, 0), (2, 2), (2, 2), (0, 0)))
    return fields[:, row : row + 4, column : column + 4].ravel()


def is_patch(earlier, later, row, column):
    centre = np.stack([earlier, later])[:, row - 1 : row + 1, column - 1 : column + 1, 2]
    return centre.sum() >= 48 and patch(earlier, later, row, column).reshape(2, -1).any(1).all()


def mirror(values):
    return (values.reshape(2, 4, 4, 2)[:, :, ::-1] * (-1, 1)).ravel()
