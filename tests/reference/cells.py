"""A picture's grid, and what is done with grids, with no thought for speed."""

import numpy as np

from edgeshot.images.cells import describing as d

WEIGHTS = np.array([1, 3, 5, 7, 7, 5, 3, 1])


def root(values):
    return np.sqrt(values).astype(int)


def sampled(plane, pose, shape):
    """In floats."""
    x, y, across_x, across_y, down_x, down_y = np.array(pose) / 2**14
    down, across = ((np.indices(shape)[i] + 0.5) / shape[i] - 0.5 for i in range(2))
    height, width = plane.shape
    u = ((x + across * across_x + down * down_x) * width - 0.5).clip(0, width - 1.001)
    v = ((y + across * across_y + down * down_y) * height - 0.5).clip(0, height - 1.001)
    i, j, plane = v.astype(int), u.astype(int), plane.astype(float)
    upper, lower = ((1 - u + j) * plane[k, j] + (u - j) * plane[k, j + 1] for k in (i, i + 1))
    return (1 - v + i) * upper + (v - i) * lower


def pooled(plane):
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(plane, 2, "edge"), (8, 8))
    return (windows[::4, ::4] * np.outer(WEIGHTS, WEIGHTS)).sum(axis=(2, 3))


def grid(luma, red, blue):
    luma, (by_x, by_y) = luma.astype(int), np.zeros((2, *luma.shape), int)
    tall = np.pad(luma, ((1, 1), (0, 0)), "edge")
    by_x[:, 1:-1], by_y[:, 1:-1] = luma[:, 2:] - luma[:, :-2], (tall[2:] - tall[:-2])[:, 1:-1]
    lead, shared = np.abs(by_x) - np.abs(by_y), 2 * np.minimum(np.abs(by_x), np.abs(by_y)) ** 2
    parts = (
        lead.clip(0) ** 2,
        lead.clip(None, 0) ** 2,
        shared * (by_x * by_y > 0),
        shared * (by_x * by_y < 0),
    )
    energies, light = np.array([pooled(each) for each in parts]), pooled(luma) // 1024
    total = energies.sum(axis=0) + (d.HALF_CONTRAST * (light + d.DARK_LEVELS) // 8) ** 2
    edges = (127 << 16) // root(total) * root(energies) >> 16
    gain = (d.CHROMA_GAIN << 10) // (light + 2 * d.DARK_LEVELS)
    sums = (
        (each.astype(int) - 128).reshape(len(light), 2, -1, 2).sum(axis=(1, 3))
        for each in (red, blue)
    )
    colours = [(gain * each + 2048 >> 12).clip(-127, 127) for each in sums]
    return np.array([*edges, root(d.BRIGHTNESS_GAIN**2 * light), *colours])


def blended(cells, own, around):
    padded = np.pad(cells.astype(int), ((0, 0), (1, 1), (1, 1)), "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))
    blur = (windows * np.outer([1, 2, 1], [1, 2, 1])).sum(axis=(3, 4))
    return (16 * own * cells.astype(int) + around * blur + 2048 >> 12).clip(-127, 127)


def best_correlation(cells, template, quiet):
    rows, columns = template.shape[1:]
    windows = (
        cells[:, y : y + rows, x : x + columns].astype(float)
        for y, x in np.ndindex(cells.shape[1] - rows + 1, cells.shape[2] - columns + 1)
    )
    norm, count = np.linalg.norm(template.astype(float)), rows * columns
    return max(
        (w * template).sum() / norm / np.sqrt((w * w).sum() + quiet * count) for w in windows
    )


def patch_distances(cells, goods, side, reach):
    own, *others = (
        np.lib.stride_tricks.sliding_window_view(each.astype(int), (side, side), (1, 2))
        for each in (cells, *goods)
    )
    result = np.zeros(own.shape[1:3], int)
    for y, x in np.ndindex(result.shape):
        near = np.s_[:, max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1]
        squares = (np.square(each[near] - own[:, y, x, None, None]) for each in others)
        result[y, x] = min(each.sum(axis=(0, 3, 4)).min() for each in squares)
    return result
