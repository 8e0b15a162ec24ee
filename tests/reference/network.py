"""The network and its input, in plain numpy."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def run(tables, first, end, values):
    for layer in tables.layers[first:end]:
        kernel, count = (layer["kernel_rows"], layer["kernel_columns"]), layer["outputs"]
        padding = [(layer["padding_rows"],) * 2, (layer["padding_columns"],) * 2, (0, 0)]
        patches = sliding_window_view(np.pad(values.astype(int), padding), kernel, (0, 1))
        patches = patches[:: layer["stride"], :: layer["stride"]]
        shape = count, *kernel, layer["channels"]
        weights = tables.weights[layer["first_weight"] :][: np.prod(shape)].reshape(shape)
        own = slice(layer["first_output"], layer["first_output"] + count)
        sums = np.einsum("yxcij,oijc->yxo", patches, weights.astype(int)) + tables.biases[own]
        values = np.floor(sums * tables.scales[own] / 2**24 + 0.5).clip(layer["least"], 127)
        values = values.max((0, 1), keepdims=True) if layer["is_pooled"] else values
    return values


def saturated(levels):
    return np.minimum(2 * levels, 12 + levels // 2).clip(0, 31)


def cells(pixels, down=0, right=0):
    inside = pixels[1 + down : 65 + down, 1 + right : 65 + right]
    return inside.reshape(32, 2, 32, 2).sum((1, 3))


def planes(cuts):
    *frames, oldest, newest = cuts.astype(int)
    grain = 2 + int(np.abs(np.diff(frames, axis=0))[:, 1::3, 1::3].clip(0, 8).mean((1, 2)).max())
    found = []
    for old, new in pairwise(frames):
        change = saturated(np.abs(new - old) - grain)
        by_y, by_x = (np.floor(each).clip(-16, 16) for each in np.gradient(old + new))
        pushes = [np.floor(np.sign(old - new) * change * each / 16 + 0.5) for each in (by_x, by_y)]
        arriving = np.where(np.abs(new - oldest) > np.abs(old - oldest), change, -change)
        found += map(cells, (change, *pushes, arriving))
    now = frames[-1]
    for end in (oldest, newest):
        found.append(4 * saturated(np.abs(cells(now) - cells(end)) // 4 - grain))
    for down, right in ((0, 1), (1, 0)):
        edges = np.abs(cells(now, down, right) - cells(now, -down, -right))
        found.append(4 * saturated(edges // 8 - 1))
    return np.dstack(found)
