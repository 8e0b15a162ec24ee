"""The commands that run unattended."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

import edgeshot
from edgeshot.cli import options
from edgeshot.cli.options import option
from edgeshot.cli.output import place_of, say, say_json, tell

if TYPE_CHECKING:
    from edgeshot.live.watching import OnLoad
    from edgeshot.recognizer import Recognizer
    from edgeshot.results import Event

Source = Annotated[
    str, typer.Argument(metavar="SOURCE", help="A webcam's number, a URL, - for stdin, or a file.")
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
    json: options.Json = False,
) -> None:
    """Print a line when something that it knows starts, and when it ends; or a meter's readings."""
    model = edgeshot.load(path) if mqtt else None  # so a mistyped name leaves no device on a broker
    with (
        _until_signalled() as stop,
        _reporter(name or path.stem, mqtt, mqtt_ca, model, len(crops or ()), json) as (
            report,
            follow,
        ),
    ):
        for event in edgeshot.watch(
            path, source, crops=crops or (), fps=fps, size=size, stop=stop, on_load=follow
        ):
            report(event)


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
    json: options.Json = False,
) -> None:
    """Watch, and serve a web page from which to teach. MODEL need not exist yet."""
    from edgeshot.live.web.controller import PageController
    from edgeshot.live.web.server import serving

    asked = {"crop": crop, "capacity": capacity, "budget": board}
    asked = {key: value for key, value in asked.items() if value is not None}
    if asked and path.exists():
        tell(f"{path} exists, so it keeps its own crop, capacity and budget")
    with _until_signalled() as stop:
        controller = PageController(path, source, fps, size, asked)
        if kind:
            controller.create(kind)
        with (
            _reporter(name or path.stem, mqtt, mqtt_ca, controller.model, 0, json) as (
                report,
                follow,
            ),
            serving(controller, host, port) as link,
        ):
            tell(f"Open {link}")
            controller.run(stop, report, follow)


@contextmanager
def _until_signalled() -> Iterator[threading.Event]:
    stop = threading.Event()
    numbers = signal.SIGTERM, signal.SIGINT
    before = [signal.signal(number, lambda *_: stop.set()) for number in numbers]
    try:
        yield stop
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


@contextmanager
def _reporter(
    name: str,
    mqtt: str | None,
    ca_file: str | None,
    model: Recognizer | None,
    crops: int,
    json: bool,
) -> Iterator[tuple[Callable[[Event], None], OnLoad]]:
    """Gives what to call with each event, and with each model that is loaded."""

    def report(event: Event) -> None:
        if publisher:
            publisher.publish(event)
        if json:
            say_json(event.as_json())
            return
        where = place_of(event.as_json())
        who = "" if event.mover is None else f" [mover {event.mover}]"
        what = "" if event.label is None else f" {event.label} ({event.score:.2f})"
        say(f"{event.time:9.2f} s  {event.event}{what}{where}{who}")

    with ExitStack() as stack:
        publisher = None
        if mqtt:
            from edgeshot.live.mqtt import Publisher

            publisher = Publisher(mqtt, name, crops, ca_file)
            if model:
                publisher.follow(model)
            stack.enter_context(publisher)
        try:
            yield report, publisher.follow if publisher else lambda model: None
        except BrokenPipeError:  # the reader has seen enough
            raise typer.Exit from None
