"""The commands that run unattended."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from json import dumps
from pathlib import Path
from typing import Annotated, Any

import typer

import edgeshot
from edgeshot.cli import options
from edgeshot.cli.options import option
from edgeshot.cli.output import place_of, say, tell
from edgeshot.cli.printer import Line, Printer, messages_in_background
from edgeshot.errors import ModelFileError
from edgeshot.model.kind import has
from edgeshot.model.results import Event

STOPPING_SECONDS = 8.0  # after a signal, the process ends this soon even if its output is stuck
Source = Annotated[
    str,
    typer.Argument(
        metavar="SOURCE", help="A webcam's number, a URL, - for stdin, a folder or a file."
    ),
]
Mqtt = Annotated[str | None, option("--mqtt", "URL", "Publish to mqtt[s]://USER@HOST:PORT.")]
MqttCa = Annotated[str | None, option("--mqtt-ca", "FILE", "The authority that TLS trusts.")]
Name = Annotated[str | None, option("--name", "NAME", "In MQTT topics; by default, MODEL's.")]


def watch(
    path: options.Model,
    source: Source,
    crops: options.Crops = None,
    mqtt: Mqtt = None,
    mqtt_ca: MqttCa = None,
    name: Name = None,
    fps: options.Fps = None,
    size: options.Size = None,
    every: options.Every = None,
    ca_file: options.Certificate = None,
    json: options.Json = False,
) -> None:
    """Print a line when something that it knows starts, and when it ends; or a meter's readings."""
    from edgeshot.live.service import Job
    from edgeshot.live.sources.address import Address

    address = Address(source, fps, size, every, ca_file)
    job = Job(name, path, address, crops or [], mqtt, mqtt_ca)
    with _until_stopped() as (stop, printer):
        job.run(stop, lambda event: printer.add(_line_of(event, json)))


def run(
    settings: Annotated[Path, typer.Argument(metavar="FILE.toml", help="The cameras.")],
    json: options.Json = False,
) -> None:
    """Watch several cameras, each with its model. One that fails leaves the others running."""
    from edgeshot.live import cameras_file, service

    jobs = cameras_file.jobs_in(settings)
    with _until_stopped() as (stop, printer):
        is_well = service.run_all(
            jobs, stop, lambda name, event: printer.add(_line_of(event, json, camera=name))
        )
    raise typer.Exit(0 if is_well else 1)


def serve(
    path: options.Model,
    source: Source,
    host: Annotated[str, option("--host", "HOST", "Any but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, option("--port", "N", "0 picks a free one.")] = 8000,
    kind: options.Kind = None,
    crop: options.OneCrop = None,
    capacity: options.Capacity = None,
    board: options.BoardName = None,
    mqtt: Mqtt = None,
    mqtt_ca: MqttCa = None,
    name: Name = None,
    fps: options.Fps = None,
    size: options.Size = None,
    every: options.Every = None,
    ca_file: options.Certificate = None,
    json: options.Json = False,
) -> None:
    """Watch, and serve a web page from which to teach. MODEL need not exist yet."""
    from edgeshot.live.last_reading import Camera
    from edgeshot.live.service import publishing
    from edgeshot.live.sources.address import Address
    from edgeshot.live.web.controller import PageController
    from edgeshot.live.web.server import draw_qr_code, serving

    asked = {"crop": crop, "capacity": capacity, "budget": board}
    asked = {key: value for key, value in asked.items() if value is not None}
    if capacity and path.exists():
        model: Any
        with suppress(ModelFileError), edgeshot.editing(path) as model:  # the page tells of damage
            if has(model, "capacity"):  # it is never lowered, since the page may have made room
                model.capacity = max(capacity, model.capacity)
    if (crop or board) and path.exists():
        tell(f"{path} exists, so it keeps its own crop and budget")
    address = Address(source, fps, size, every, ca_file, outlasts_writer=True)
    with _until_stopped() as (stop, printer):
        camera = Camera.of(name or (path.stem if mqtt else None), address)
        controller = PageController(path, address, asked, camera)
        if kind and not controller.monitor.trouble:
            controller.editor.create_kind(kind)
        with (
            publishing(mqtt, name or path.stem, controller.monitor, 0, mqtt_ca) as publish,
            serving(controller, host, port) as links,
        ):

            def report(event: Event) -> None:
                publish(event)
                printer.add(_line_of(event, json))

            tell(f"Open {' or '.join(links)}")
            if "token=" in links[0] and sys.stderr.isatty():
                draw_qr_code(links[0])
            controller.run(stop, report)


@contextmanager
def _until_stopped() -> Iterator[tuple[threading.Event, Printer]]:
    """Gives the event that a signal or a closed stdout sets, and what to print with."""
    stop = threading.Event()
    last_resort = threading.Timer(STOPPING_SECONDS, os._exit, [0])
    last_resort.daemon = True

    def on_signal(*_: object) -> None:
        stop.set()
        with suppress(RuntimeError):  # it was started by an earlier signal
            last_resort.start()

    numbers = signal.SIGTERM, signal.SIGINT
    before = [signal.signal(number, on_signal) for number in numbers]
    try:
        with Printer(say, stop.set) as printer, messages_in_background():
            yield stop, printer
    finally:
        last_resort.cancel()
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


def _line_of(event: Event, as_json: bool, **tags: str) -> Line:
    record = tags | event.as_json()
    if as_json:
        return Line(dumps(record), is_live=event.at is not None)
    camera = f"{tags['camera']}: " if tags else ""
    who = "" if event.mover is None else f" [mover {event.mover}]"
    what = "" if event.label is None else f" {event.label} ({event.score:.2f})"
    text = f"{event.time:9.2f} s  {camera}{event.event}{what}{place_of(record)}{who}"
    return Line(text, is_live=event.at is not None)
