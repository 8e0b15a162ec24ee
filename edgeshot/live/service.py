"""Watching unattended: one camera or several, each with its model and its device on a broker."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from edgeshot.live.last_reading import Camera
from edgeshot.live.sources.address import Address, is_folder, is_live
from edgeshot.live.watching import Monitor
from edgeshot.media.crop import CropLike
from edgeshot.model.results import Event

log = logging.getLogger("edgeshot")
RETRY_SECONDS = 10.0  # before a live camera whose model could not be used is started again
VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".h264", ".mjpeg", ".y4m"}


class Job(NamedTuple):
    """One camera to watch."""

    name: str | None  # if the user gave it one
    model: Path
    source: Address
    crops: Sequence[CropLike] = ()
    mqtt: str | None = None
    mqtt_ca: str | None = None

    def run(self, stop: threading.Event, report: Callable[[Event], object]) -> None:
        name = self.name or self.model.stem
        camera = Camera.of(name if self.mqtt else self.name, self.source)
        # The model is opened first, so that a mistyped name leaves no device on the broker.
        monitor = Monitor(self.model, self.crops, camera=camera)
        with publishing(self.mqtt, name, monitor, len(self.crops), self.mqtt_ca) as publish:
            for event in monitor.events_in(self.source, stop):
                publish(event)
                report(event)


@contextmanager
def publishing(
    url: str | None, name: str, monitor: Monitor, crops: int, ca_file: str | None
) -> Iterator[Callable[[Event], object]]:
    """Keeps a device on the broker in step with `monitor`. Gives what to call with each event."""
    if not url:
        yield lambda event: None
        return
    from edgeshot.live.mqtt import Publisher

    publisher = Publisher(url, name, crops, ca_file)
    monitor.on_load, monitor.on_doubt = publisher.follow, publisher.doubt
    monitor.on_flow, monitor.broker_state = publisher.note_flow, publisher.state
    if monitor.model:
        publisher.follow(monitor.model)
    with publisher:
        monitor.last_reading.carry_on(publisher.retained_reading())
        yield publisher.publish


def run_all(jobs: list[Job], stop: threading.Event, report: Callable[[str, Event], object]) -> bool:
    """Until all have ended or `stop` is set. Returns whether each one ended well."""

    def keep_running(job: Job) -> bool:
        told = None
        while True:
            try:
                job.run(stop, partial(report, str(job.name)))
                return True
            except Exception as error:  # whatever it is, it must not end the other cameras
                if str(error) != told:
                    log.warning("%s: %s", job.name, told := str(error))
            if not job.source.can_reopen or _names_a_file(job.source.location):
                return False
            if stop.wait(RETRY_SECONDS):
                return True

    with ThreadPoolExecutor(len(jobs)) as pool:
        return all(list(pool.map(keep_running, jobs)))


def _names_a_file(location: str) -> bool:
    """A file is over once it has failed. Anything else that is missing may be mounted later."""
    if is_live(location) or is_folder(location):
        return False
    return Path(location).exists() or Path(location).suffix.lower() in VIDEO_SUFFIXES
