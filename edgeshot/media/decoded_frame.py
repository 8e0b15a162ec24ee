"""A frame as the decoder gave it, and its conversions to RGB, grey and luma."""

from __future__ import annotations

import threading
from typing import Any

import av
import cv2
import numpy as np
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import ColorRange

from edgeshot.errors import MediaError
from edgeshot.media.clip import to_grey
from edgeshot.media.crop import Crop
from edgeshot.media.frame import Frame, Origin, halved

MAX_PIXEL_ASPECT = 4  # either way; a header that claims more would blow the frame up
# The pixel formats with 8 bits of luma in their first plane, and which bytes of a row those are.
LUMA_BYTES = {
    **{
        f"{family}{chroma}p": slice(None)
        for family in ("yuv", "yuvj")
        for chroma in (410, 411, 420, 422, 440, 444)
    },
    "nv12": slice(None),
    "nv21": slice(None),
    "yuyv422": slice(0, None, 2),
    "uyvy422": slice(1, None, 2),
}
VIDEO_BLACK, VIDEO_WHITE = 16, 235  # the luma of video, unless it says that it has the full range
TO_FULL_RANGE = np.rint(np.interp(range(256), (VIDEO_BLACK, VIDEO_WHITE), (0, 255))).astype("u1")


class DecodedFrame(Frame):
    """Every conversion gives the frame upright and with square pixels. Threads may share it."""

    def __init__(self, frame: av.VideoFrame, pixel_aspect: Any, origin: Origin) -> None:
        self._frame, self._pixel_aspect, self.origin = frame, pixel_aspect, origin
        self._rgb: np.ndarray | None = None  # as stored, once it has been asked for
        self._converting = threading.Lock()  # PyAV's converter is not safe for two threads

    def shown(self) -> np.ndarray:
        return np.ascontiguousarray(self._as_shown(self._stored_rgb()))

    def grey(self) -> np.ndarray:
        return np.ascontiguousarray(self._as_shown(to_grey(self._stored_rgb())))

    def luma(self, crop: Crop | None) -> np.ndarray:
        frame, plane = self._frame, self._frame.planes[0]
        name = frame.format.name
        if name not in LUMA_BYTES or plane.line_size <= 0:  # the latter is stored bottom up
            return super().luma(crop)
        rows = np.ndarray((frame.height, plane.line_size), np.uint8, memoryview(plane))
        luma = self._as_shown(halved(rows[:, LUMA_BYTES[name]][:, : frame.width], crop))
        luma = crop.of(luma) if crop else luma
        if frame.color_range == ColorRange.JPEG or name.startswith("yuvj"):
            return luma.copy()  # the decoder predicts later frames from its own plane
        return cv2.LUT(luma, TO_FULL_RANGE)

    def _stored_rgb(self) -> np.ndarray:
        with self._converting:
            if self._rgb is None:
                try:
                    self._rgb = self._frame.to_ndarray(format="rgb24")
                except (av.FFmpegError, ValueError):
                    raise MediaError(
                        f"{self.origin.name}: FFmpeg cannot convert its pixels; save it as H.264"
                    ) from None
            return self._rgb

    def _as_shown(self, pixels: np.ndarray) -> np.ndarray:
        """Make the stored pixels square and upright. The result may be a view."""
        aspect = min(max(self._pixel_aspect or 1, 1 / MAX_PIXEL_ASPECT), MAX_PIXEL_ASPECT)
        if aspect != 1:
            size = max(round(pixels.shape[1] * aspect), 1), pixels.shape[0]
            pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        return _oriented(pixels, self._frame)


def _oriented(pixels: np.ndarray, frame: av.VideoFrame) -> np.ndarray:
    """Apply the frame's display matrix, as the nearest of the eight turns and mirror images."""
    try:
        # `frame.side_data` would make a reference cycle, and leave every frame to the collector.
        matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    except ValueError:  # PyAV before 18 lists no side data if one kind, such as EXIF, is new to it
        return np.rot90(pixels, round(frame.rotation / 90))
    if matrix is None:
        return pixels
    # The stored pixel (x, y) is shown at (a x + c y, b x + d y).
    (a, b, _), (c, d, _), _ = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3).tolist()
    if abs(b) + abs(c) > abs(a) + abs(d):
        pixels, x_scale, y_scale = pixels.swapaxes(0, 1), c, b
    else:
        x_scale, y_scale = a, d
    return pixels[:: -1 if y_scale < 0 else 1, :: -1 if x_scale < 0 else 1]
