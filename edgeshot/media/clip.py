"""The `Footage` protocol, its checks, and `Clip`, which is footage in memory."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from numbers import Real
from typing import Any, Protocol, TypeVar, runtime_checkable

import cv2
import numpy as np

from edgeshot.common.checks import whole_number
from edgeshot.errors import InputError

MAX_SIDE = 8192  # of a size that the user gives, in pixels
MAX_FRAME_PIXELS = MAX_SIDE * MAX_SIDE
MIN_FPS, MAX_FPS = 0.001, 10_000

TimedFrame = tuple[int, np.ndarray]  # milliseconds into the footage; uint8, H x W
Frame = TypeVar("Frame")


@runtime_checkable
class Footage(Protocol):
    """Anything that an action can be learnt from or recognised in."""

    name: str

    def timed_frames(self, gap_ms: int = 0) -> Iterator[TimedFrame]:
        """Yield grey frames with their times, skipping any within `gap_ms` of the last yielded."""


def drop_close_frames(
    frames: Iterable[tuple[int, Frame]], gap_ms: int
) -> Iterator[tuple[int, Frame]]:
    """Yield the timed frames, skipping any that follows the last yielded by under `gap_ms`.

    Call it before converting the frames, which can cost more than decoding them.
    """
    last_ms = None
    for time_ms, frame in frames:
        if last_ms is None or not 0 <= time_ms - last_ms < gap_ms:
            last_ms = time_ms
            yield time_ms, frame


def to_grey(frame: np.ndarray) -> np.ndarray:
    """Return an RGB or grey frame as contiguous grey, by BT.601 luma for every source alike."""
    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) if frame.ndim == 3 else frame
    # A strided or read-only frame would make numba compile the core a second time.
    return grey if grey.flags.c_contiguous and grey.flags.writeable else grey.copy()


def check_fps(fps: object) -> float:
    """Return a frame rate as a float, or raise `InputError` if it is out of range."""
    if not isinstance(fps, Real) or not MIN_FPS <= float(fps) <= MAX_FPS:
        raise InputError(f"fps must be a number from {MIN_FPS} to {MAX_FPS:,}, not {fps!r}")
    return float(fps)


def check_size(size: Any) -> tuple[int, int] | None:
    """Return a size as (width, height), or None for None. Raise `InputError` if it is not one."""
    if size is None:
        return None
    if not isinstance(size, tuple | list) or len(size) != 2:
        raise InputError(f"a size is (width, height), not {size!r}")
    width, height = (
        whole_number("each side of a size", side, range(1, MAX_SIDE + 1)) for side in size
    )
    return width, height


def check_pixels(pixels: object, noun: str, most: int) -> None:
    """Raise `InputError` unless `pixels` is a grey or RGB uint8 array of at most `most` pixels.

    `noun` is what the message calls it: "frame" or "picture".
    """
    if not isinstance(pixels, np.ndarray):
        raise InputError(f"a {noun} cannot be this {type(pixels).__name__}; give an array")
    if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)):
        raise InputError(
            f"a {noun} is uint8, H x W grey or H x W x 3 RGB, not {pixels.dtype} {pixels.shape}"
        )
    if not 0 < pixels.shape[0] * pixels.shape[1] <= most:
        raise InputError(f"a {noun} must have from 1 to {most:,} pixels")


class Clip:
    """Frames at a steady rate: uint8, T x H x W grey or T x H x W x 3 RGB."""

    name = "the clip"

    def __init__(self, frames: np.ndarray | list[np.ndarray], fps: float = 25.0) -> None:
        self.fps = check_fps(fps)
        try:
            self.frames = np.asarray(frames)
        except ValueError:
            raise InputError("a clip's frames must all be of one size") from None
        dtype, shape = self.frames.dtype, self.frames.shape
        if dtype != np.uint8 or len(shape) < 3 or shape[3:] not in ((), (3,)):
            raise InputError(
                f"a clip is uint8, T x H x W grey or T x H x W x 3 RGB, not {dtype} {shape}"
            )
        if shape[0] < 2:
            raise InputError("a clip needs at least two frames")
        check_pixels(self.frames[0], "frame", MAX_FRAME_PIXELS)

    def timed_frames(self, gap_ms: int = 0, *, colour: bool = False) -> Iterator[TimedFrame]:
        """Yield frames at least `gap_ms` apart with their times, in grey unless `colour`."""
        timed = ((round(1000 * index / self.fps), frame) for index, frame in enumerate(self.frames))
        for time_ms, frame in drop_close_frames(timed, gap_ms):
            yield time_ms, frame if colour else to_grey(frame)
