"""Cutting a part of a meter out of a photo, and turning it into a network's input.

A Pose is in Q16 widths of the photo, so that it holds at any resolution.
"""

from __future__ import annotations

from typing import Annotated, NamedTuple

import numpy as np

from edgeshot.kernels.annotations import Shape, tuned
from edgeshot.kernels.integers import LARGEST_INT8, Q8_ONE, clamp, divide, isqrt, signed, wide
from edgeshot.kernels.jit import kernel
from edgeshot.kernels.pose import Pose
from edgeshot.nets.state import Values

Q16_BITS = 16
Q16_ONE = 1 << Q16_BITS
GREY_FORMAT, RGB_FORMAT = 0, 4  # as `edgeshot_format` numbers them
LUMA, REDNESS = 0, 1  # the channels that can be cut
NO_REDNESS = 128
NOT_NEGATIVE = 0xFFFFFF  # an index with this mask spares numba a check
MOST_SAMPLES = 6  # along the side of one pixel of a cut, in a photo that has more detail
POSITION_BITS = 12  # of a position's fraction of a pixel
LEAST_CONTRAST = Q8_ONE // 2  # keeps the noise of a plain patch small
TYPICAL_STEP = 18  # a plane's contrast becomes this much in a network's input

Plane = Annotated[np.ndarray, Shape("u1", "rows", "columns")]


class Photo(NamedTuple):
    """A camera's frame."""

    pixels: Annotated[np.ndarray, Shape("u1", "height", "stride")]
    width: int
    format: int


@kernel
def times(value: int, share: int) -> int:
    """`share` is Q16."""
    return signed(wide(value) * share + Q16_ONE // 2 >> Q16_BITS)


@kernel
def resized(pose: Pose, width: int, height: int) -> Pose:
    """By Q16 factors, about its centre."""
    across_x, across_y = times(pose.across_x, width), times(pose.across_y, width)
    return Pose(
        pose.x, pose.y, across_x, across_y, times(pose.down_x, height), times(pose.down_y, height)
    )


@kernel
def shifted(pose: Pose, right: int, down: int) -> Pose:
    """By Q16 shares of its own sides."""
    x = pose.x + times(pose.across_x, right) + times(pose.down_x, down)
    y = pose.y + times(pose.across_y, right) + times(pose.down_y, down)
    return Pose(x, y, pose.across_x, pose.across_y, pose.down_x, pose.down_y)


@kernel
def level_at(photo: Photo, x: int, y: int, channel: int) -> int:
    """One pixel's LUMA or REDNESS."""
    if photo.format != GREY_FORMAT:
        return level_in_colour(photo, x, y, channel)
    return (
        signed(photo.pixels[y & NOT_NEGATIVE, x & NOT_NEGATIVE]) if channel == LUMA else NO_REDNESS
    )


@tuned()
@kernel
def level_in_colour(photo: Photo, x: int, y: int, channel: int) -> int:
    """In C it also reads the formats that only cameras give."""
    row, at = photo.pixels[y & NOT_NEGATIVE], 3 * (x & NOT_NEGATIVE)
    red, green, blue = signed(row[at]), signed(row[at + 1]), signed(row[at + 2])
    if channel == LUMA:
        return 9798 * red + 19235 * green + 3735 * blue + 16384 >> 15
    return NO_REDNESS + (2 * red - green - blue >> 2)


@kernel
def cut(photo: Photo, pose: Pose, channel: int, out: Plane) -> None:
    """Past the photo's edge, its outermost pixels repeat."""
    rows, columns = out.shape
    down_squared = wide(pose.down_x) * pose.down_x + wide(pose.down_y) * pose.down_y
    step = signed(wide(isqrt(down_squared)) * photo.width // rows >> Q16_BITS - 8)
    samples = clamp(step + Q8_ONE // 8 >> 8, 1, MOST_SAMPLES)
    x_across = _in_pixels(photo, pose.across_x, columns * samples)
    y_across = _in_pixels(photo, pose.across_y, columns * samples)
    x_down = _in_pixels(photo, pose.down_x, rows * samples)
    y_down = _in_pixels(photo, pose.down_y, rows * samples)
    to_right, to_bottom = columns * samples - 1, rows * samples - 1
    left = _in_pixels(photo, pose.x, 1) - (x_across * to_right + x_down * to_bottom >> 1)
    top = _in_pixels(photo, pose.y, 1) - (y_across * to_right + y_down * to_bottom >> 1)
    last_x, last_y, share = photo.width - 1, len(photo.pixels) - 1, Q16_ONE // (samples * samples)
    for row in range(rows):
        for column in range(columns):
            x = left + samples * (row * x_down + column * x_across)
            y = top + samples * (row * y_down + column * y_across)
            if samples == 1:
                out[row, column] = _interpolated(photo, x, y, channel)
                continue
            total = 0
            for line in range(samples):
                for each in range(samples):
                    own_x = clamp(x + line * x_down + each * x_across >> POSITION_BITS, 0, last_x)
                    own_y = clamp(y + line * y_down + each * y_across >> POSITION_BITS, 0, last_y)
                    total += level_at(photo, own_x, own_y, channel)
            out[row, column] = total * share + Q16_ONE // 2 >> Q16_BITS


@kernel
def _in_pixels(photo: Photo, length: int, parts: int) -> int:
    return divide(signed(wide(length) * photo.width >> Q16_BITS - POSITION_BITS), parts)


@kernel
def _interpolated(photo: Photo, x: int, y: int, channel: int) -> int:
    last_x, last_y = photo.width - 1, len(photo.pixels) - 1
    u = clamp((x >> POSITION_BITS - 8) - Q8_ONE // 2, 0, last_x * Q8_ONE)
    v = clamp((y >> POSITION_BITS - 8) - Q8_ONE // 2, 0, last_y * Q8_ONE)
    left, top, right, bottom = u >> 8, v >> 8, u + 255 >> 8, v + 255 >> 8
    above = (Q8_ONE - (u & 255)) * level_at(photo, left, top, channel)
    above += (u & 255) * level_at(photo, right, top, channel)
    below = (Q8_ONE - (u & 255)) * level_at(photo, left, bottom, channel)
    below += (u & 255) * level_at(photo, right, bottom, channel)
    return Q8_ONE * above + (v & 255) * (below - above) + Q16_ONE // 2 >> Q16_BITS


@kernel
def contrast_of(plane: Plane) -> int:
    """The mean step between pixels two apart, Q8. The rim is left out, as frames lie there."""
    rows, columns = plane.shape
    total = count = 0
    for y in range(rows // 5, rows - rows // 5 - 2):
        for x in range(columns // 6, columns - columns // 6 - 2):
            own = signed(plane[y, x])
            total += abs(own - plane[y, x + 2]) + abs(own - plane[y + 2, x])
            count += 2
    return total * Q8_ONE // count + LEAST_CONTRAST


@kernel
def gain_of(plane: Plane, strongest: int) -> int:
    """Q8. A plane that is fainter than the `strongest` of its kind stays somewhat fainter.

    That is how an unlit segment's ghost is told from a digit.
    """
    own = contrast_of(plane)
    return TYPICAL_STEP * Q16_ONE // isqrt(wide(own) * max(own, strongest))


@kernel
def standardise(plane: Plane, gain: int, values: Values, channels: int) -> None:
    """Write the plane, less the mean of its middle, as the first of `channels` in `values`."""
    rows, columns = plane.shape
    total = count = 0
    for y in range(rows // 5, rows - rows // 5):
        for x in range(columns // 6, columns - columns // 6):
            total, count = total + signed(plane[y, x]), count + 1
    mean = total // count
    for y in range(rows):
        for x in range(columns):
            value = (signed(plane[y, x]) - mean) * gain + Q8_ONE // 2 >> 8
            values[(y * columns + x) * channels] = clamp(value, -LARGEST_INT8, LARGEST_INT8)


@kernel
def show_dial(luma: Plane, redness: Plane, values: Values) -> None:
    gain = gain_of(luma, 0)
    standardise(luma, gain, values, 2)
    standardise(redness, gain, values[1:], 2)


@kernel
def show_change(now: Plane, first: Plane, values: Values) -> None:
    standardise(now, gain_of(now, contrast_of(first)), values, 2)
    standardise(first, gain_of(first, contrast_of(now)), values[1:], 2)
