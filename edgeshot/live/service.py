"""Watching unattended: one camera or several, each with its model and its device on a broker."""

from __future__ import annotations

import logging
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from edgeshot.errors import EdgeshotError, InputError
from edgeshot.live.sources.address import Address, is_live
from edgeshot.live.watching import Monitor
from edgeshot.media.crop import CropLike, as_crop
from edgeshot.recognizer import Recognizer
from edgeshot.results import Event

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

log = logging.getLogger("edgeshot")
MAX_CAMERAS, MAX_FILE_BYTES = 64, 1 << 20
RETRY_SECONDS = 10.0  # before a live camera whose model could not be used is started again
NUMBER = (int, float)
# Each key that a file of settings may have, with its type.
SHARED_KEYS: dict[str, Any] = {"mqtt": str, "mqtt_ca": str, "cameras": dict}
CAMERA_KEYS: dict[str, Any] = {"model": str, "source": (str, int), "crops": list, "size": list}
CAMERA_KEYS |= {"fps": NUMBER, "every": NUMBER, "ca": str, "password_variable": str}


class Job(NamedTuple):
    """One camera to watch."""

    name: str
    model: Path
    source: Address
    crops: Sequence[CropLike] = ()
    mqtt: str | None = None
    mqtt_ca: str | None = None

    def run(self, stop: threading.Event, report: Callable[[Event], object]) -> None:
        monitor = Monitor(self.model, self.crops)  # first, so a mistyped name leaves no device
        crops = len(self.crops)
        with publishing(self.mqtt, self.name, monitor.model, crops, self.mqtt_ca) as publisher:
            monitor.on_load, monitor.on_doubt = publisher.follow, publisher.doubt
            for event in monitor.events_in(self.source, stop):
                publisher.publish(event)
                report(event)


class _NoBroker:
    def publish(self, event: Event) -> None: ...
    def follow(self, model: Recognizer) -> None: ...
    def doubt(self, is_in_doubt: bool) -> None: ...


@contextmanager
def publishing(
    url: str | None, name: str, model: Recognizer | None, crops: int, ca_file: str | None
) -> Iterator[Any]:
    """Gives a `Publisher`, or without a URL something that takes its calls."""
    if not url:
        yield _NoBroker()
        return
    from edgeshot.live.mqtt import Publisher

    publisher = Publisher(url, name, crops, ca_file)
    if model:
        publisher.follow(model)
    with publisher:
        yield publisher


def run_all(jobs: list[Job], stop: threading.Event, report: Callable[[str, Event], object]) -> bool:
    """Until all have ended or `stop` is set. Returns whether each one ended well."""

    def keep_running(job: Job) -> bool:
        told = None
        while True:
            try:
                job.run(stop, partial(report, job.name))
                return True
            except Exception as error:  # whatever it is, it must not end the other cameras
                if str(error) != told:
                    log.warning("%s: %s", job.name, told := str(error))
            location = job.source.location  # a folder may be mounted later, but a file is over
            if not job.source.can_reopen or (Path(location).suffix and not is_live(location)):
                return False
            if stop.wait(RETRY_SECONDS):
                return True

    with ThreadPoolExecutor(len(jobs)) as pool:
        return all(list(pool.map(keep_running, jobs)))


def jobs_in(path: Path) -> list[Job]:
    """Read a file of settings. Its paths start from its own folder."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise InputError(f"it is over {MAX_FILE_BYTES >> 20} MiB")
        settings = _checked(tomllib.loads(data.decode("utf-8-sig")), SHARED_KEYS, "the file")
        if not 0 < len(cameras := settings.get("cameras", {})) <= MAX_CAMERAS:
            raise InputError(f"it needs from 1 to {MAX_CAMERAS} tables such as [cameras.hall]")
        return [_job_of(name, own, settings, path.parent) for name, own in cameras.items()]
    except UnicodeDecodeError:
        raise InputError(f"{path}: it is not UTF-8; save it in that encoding") from None
    except (EdgeshotError, tomllib.TOMLDecodeError, OSError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def _job_of(name: str, table: Any, shared: dict[str, Any], folder: Path) -> Job:
    def beside(file: str | None) -> str | None:
        return file and str(folder / Path(file).expanduser())

    own = _checked(table, CAMERA_KEYS, f"[cameras.{name}]")
    if not own.get("model") or own.get("source", "") == "":
        raise InputError(f"[cameras.{name}] needs a model and a source")
    location = str(own["source"])
    address = Address(
        location if is_live(location) else str(beside(location)),
        ca_file=beside(own.get("ca")),
        outlasts_writer=True,
        **{key: own[key] for key in ("fps", "size", "every", "password_variable") if key in own},
    )
    crops = [as_crop(each) for each in own.get("crops", [])]
    broker = shared.get("mqtt"), beside(shared.get("mqtt_ca"))
    return Job(name, Path(str(beside(own["model"]))), address, crops, *broker)


def _checked(table: Any, types: dict[str, Any], where: str) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError(f"{where} is not a table")
    for key, value in table.items():
        if key not in types:
            raise InputError(f"{where} has no setting {key!r}; it takes {', '.join(types)}")
        if not isinstance(value, types[key]) or isinstance(value, bool):
            raise InputError(f"in {where}, {key} cannot be this {type(value).__name__}")
    return table
