"""Footage in memory, and what all footage has in common."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from numbers import Real
from typing import Any, Protocol, TypeVar, runtime_checkable

import cv2
import numpy as np

from edgeshot.checks import whole_number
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
        """Without the frames that come sooner than `gap_ms` after the last one given."""


def drop_close_frames(
    frames: Iterable[tuple[int, Frame]], gap_ms: int
) -> Iterator[tuple[int, Frame]]:
    """Drops frames before they are converted, which can cost more than decoding them."""
    last_ms = None
    for time_ms, frame in frames:
        if last_ms is None or not 0 <= time_ms - last_ms < gap_ms:
            last_ms = time_ms
            yield time_ms, frame


def to_grey(frame: np.ndarray) -> np.ndarray:
    """The one formula (BT.601 luma) by which files and arrays become grey."""
    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) if frame.ndim == 3 else frame
    # A strided or read-only frame would make numba compile the core a second time.
    return grey if grey.flags.c_contiguous and grey.flags.writeable else grey.copy()


def check_fps(fps: object) -> float:
    if not isinstance(fps, Real) or not MIN_FPS <= float(fps) <= MAX_FPS:
        raise InputError(f"fps must be a number from {MIN_FPS} to {MAX_FPS:,}, not {fps!r}")
    return float(fps)


def check_size(size: Any) -> tuple[int, int] | None:
    if size is None:
        return None
    if not isinstance(size, tuple | list) or len(size) != 2:
        raise InputError(f"a size is (width, height), not {size!r}")
    width, height = (whole_number("a side", side, range(1, MAX_SIDE + 1)) for side in size)
    return width, height


def check_pixels(pixels: object, noun: str, most: int) -> None:
    """Of one frame or picture."""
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
        timed = ((round(1000 * index / self.fps), frame) for index, frame in enumerate(self.frames))
        for time_ms, frame in drop_close_frames(timed, gap_ms):
            yield time_ms, frame if colour else to_grey(frame)
