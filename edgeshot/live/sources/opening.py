"""Opens any source, whether live, a file or a clip, as an iterator of `SourceUpdate`."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator

from edgeshot.live.sources.address import Address, is_folder, is_live
from edgeshot.live.sources.camera import Camera, SourceUpdate
from edgeshot.media.clip import Clip
from edgeshot.media.frame import ArrayFrame, Origin
from edgeshot.media.video import Video

log = logging.getLogger("edgeshot")
DROP_REPORT_SECONDS = 60.0  # the shortest time between two warnings of dropped frames
LOOP_GAP_MS = 40  # between the end of a replayed file and its start: one frame at 25 a second
LONGEST_SLEEP_SECONDS = 1.0  # so that a long gap in a replayed file does not delay a shutdown


def open_source(source: Address | Clip) -> Iterator[SourceUpdate]:
    """Return the updates of a source. A clip or a file is read as fast as it is consumed."""
    if isinstance(source, Clip):
        origin, frames = Origin(source.name), source.timed_frames(colour=True)
        return (SourceUpdate(time_ms, ArrayFrame(pixels, origin)) for time_ms, pixels in frames)
    if not is_file(source):
        return _counting_drops(Camera(source))
    video = Video(source.location, source.fps, source.size)
    return (SourceUpdate(*timed) for timed in video.lazy_frames())


def is_file(source: Address) -> bool:
    return not is_live(source.location) and not is_folder(source.location)


def _counting_drops(camera: Camera) -> Iterator[SourceUpdate]:
    """Yield the camera's updates, with its name in each loss, and warn of dropped frames."""
    reported, due = 0, time.monotonic() + DROP_REPORT_SECONDS
    try:
        for update in camera:
            yield update._replace(loss=update.loss and f"{camera.address.name}: {update.loss}")
            if time.monotonic() > due and camera.dropped > reported:
                reported, due = camera.dropped, time.monotonic() + DROP_REPORT_SECONDS
                log.warning("%d frames dropped so far, to keep up", reported)
    finally:
        if camera.dropped > reported:
            log.warning("%d frames dropped in all, to keep up", camera.dropped)


def replay(file: Address) -> Iterator[SourceUpdate]:
    """Return the updates of a file played in a loop in real time, as a stand-in for a camera."""
    next(open_source(file))  # fail now, before the page is up
    every_loop = Origin(file.name)

    def forever() -> Iterator[SourceUpdate]:
        origin = time.monotonic()
        log.info("%s: playing it in a loop", file.name)
        while True:
            offset_ms = round(1000 * (time.monotonic() - origin)) + LOOP_GAP_MS
            for update in open_source(file):
                time_ms = offset_ms + update.time_ms
                early_by = origin + time_ms / 1000 - time.monotonic()
                time.sleep(min(max(early_by, 0), LONGEST_SLEEP_SECONDS))
                if update.frame:
                    update.frame.origin = every_loop  # so that a warning is not repeated
                yield update._replace(time_ms=time_ms)

    return forever()
