"""From two frames of the scene to movers' windows, and from places to zones."""

import cv2
import numpy as np


def _tiles(frame):
    """The sums of each tile's four quarters."""
    rows, columns = frame.shape[0] // 4, frame.shape[1] // 4
    quarters = frame.astype(int).reshape(rows, 2, 2, columns, 2, 2).sum(axis=(2, 5))
    return quarters.swapaxes(1, 2).reshape(rows, columns, 4)


def strengths(before, after):
    """Each tile's difference, after allowing for a tenth more or less light, above the noise."""
    old, new = _tiles(before), _tiles(after)
    gain = np.clip(256 * (new.sum(2) + 1) // (old.sum(2) + 1), 256 - 26, 256 + 26)
    change = np.minimum(np.abs(256 * new - gain[..., None] * old).sum(2) // 1024, 255)
    noise = 2 + 270 * np.sort(change, axis=None)[change.size // 2] // 256
    above = np.minimum(change - noise, 96)
    return np.where(above >= 6, above, 0)


def confirmed(now, two_ago):
    """The tiles that have a change of two frames ago within one tile."""
    return now * cv2.dilate((two_ago > 0).astype(np.uint8), np.ones((3, 3), np.uint8))


def blobs(heat):
    """(left, top, right, bottom, heat) of each, heaviest first."""
    count, labels = cv2.connectedComponents((heat >= 12).astype(np.uint8), connectivity=8)
    found = []
    for label in range(1, count):
        rows, columns = np.nonzero(labels == label)
        box = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        found.append((*box, heat[labels == label].sum(dtype=int)))
    return sorted((blob for blob in found if blob[-1] >= 40), key=lambda blob: -blob[-1])


def window(frame, left, top, side, count):
    """Blow the frame up to subpixels, and average a square of them for each pixel."""
    blur = max(side // count, 16)

    def shares(edge, length):
        starts = edge + (2 * np.arange(count) + 1) * side // (2 * count) - blur // 2
        pixels = np.clip((starts[:, None] + np.arange(blur)) // 16, 0, length - 1)
        return np.array([np.bincount(row, minlength=length) for row in pixels])

    sums = shares(top, len(frame)) @ frame.astype(int) @ shares(left, frame.shape[1]).T
    return (sums + blur * blur // 2) // (blur * blur)


def bands(points, weights):
    """For each (x, y), how many half deviations it lies from the weighted centre."""
    offsets = points - np.average(points, axis=0, weights=weights)
    deviation = np.sqrt(np.average((offsets**2).mean(axis=1), weights=weights))
    return 2 * offsets / deviation


def net_vertical(atoms, signed_masses):
    """The share of all flow that is left when upward and downward have cancelled."""
    flows = signed_masses[:, None, None] * atoms.astype(float).reshape(len(atoms), -1, 2)
    return abs(flows[..., 1].sum()) / np.abs(flows).sum()
