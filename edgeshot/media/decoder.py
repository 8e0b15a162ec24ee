"""Decodes packets into frames whose timestamps are in the order in which they are shown."""

from __future__ import annotations

from collections import deque

import av

MAX_B_FRAMES = 16  # in a row: the most that x264, x265 and FFmpeg's own encoders write
# Enough for the packets in the decoder and those of the frames that are held back.
MAX_PENDING_TIMESTAMPS = 4 * MAX_B_FRAMES


class Decoder:
    """The decoder of one video stream, which repairs timestamps that are out of order.

    AVI stores no presentation times, so FFmpeg guesses them. With B-frames, above all the packed
    ones of Xvid and DivX, the frames come out in the right order but with each other's times:
    0, 80, 40, 160. A copy into MKV or MP4 keeps the mistake. The times are right as a set, so
    they are sorted and handed out again, which preserves dropped frames and variable rates.

    A frame is held back only while an earlier packet with an earlier time has yet to come out of
    the decoder. That does not happen in a well-formed stream, which is not delayed. If the
    packet never gives a frame, the wait ends after `MAX_B_FRAMES` frames.
    """

    def __init__(self, stream: av.VideoStream) -> None:
        self._stream = stream
        # The timestamps of the packets that have given no frame yet, in decoding order.
        self._pending: deque[int] = deque(maxlen=MAX_PENDING_TIMESTAMPS)
        self._awaited: set[int] = set()  # those of them that belong to the held frames
        self._held: list[av.VideoFrame] = []
        self._last_released: int | None = None  # a timestamp

    def decode(self, packet: av.Packet) -> list[av.VideoFrame]:
        """Return the frames that are ready after `packet`. An empty packet ends the stream."""
        if packet.pts is not None and not packet.is_discard:
            self._pending.append(packet.pts)
        ready = []
        for frame in self._stream.decode(packet):
            ready += self._accept(frame)
        return ready if packet.size else ready + self.flush()

    def flush(self) -> list[av.VideoFrame]:
        """Stop waiting, and return the held frames with their timestamps sorted."""
        frames, self._held = self._held, []
        timestamps = sorted(frame.pts for frame in frames if frame.pts is not None)
        for frame, timestamp in zip(frames, timestamps, strict=True):
            frame.pts = self._last_released = timestamp
        for timestamp in self._awaited.intersection(self._pending):
            self._pending.remove(timestamp)
        self._awaited.clear()
        return frames

    def _accept(self, frame: av.VideoFrame) -> list[av.VideoFrame]:
        """Take one frame from the decoder, and return those that need wait no longer."""
        if frame.pts is None:
            return [*self.flush(), frame]
        # Where the clock really restarts, as in two files joined, the parts are not mixed.
        restarted = self._last_released is not None and frame.pts < self._last_released
        ready = self.flush() if restarted else []
        if frame.pts in self._pending:
            earlier_packets = list(self._pending)[: self._pending.index(frame.pts)]
            self._awaited.update(time for time in earlier_packets if time < frame.pts)
            self._pending.remove(frame.pts)
        self._awaited.discard(frame.pts)
        self._held.append(frame)
        # What preceded the first frame lacked its keyframe, and is not worth waiting for.
        may_reorder = self._last_released is not None and self._stream.codec_context.has_b_frames
        if self._awaited and may_reorder and len(self._held) <= MAX_B_FRAMES:
            return ready
        return ready + self.flush()
