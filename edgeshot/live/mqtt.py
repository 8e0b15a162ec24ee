"""Publishes events, state and availability to an MQTT broker."""

from __future__ import annotations

import json
import logging
import queue
import ssl
import sys
import threading
import time
import uuid
from contextlib import suppress
from math import inf, isfinite
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from edgeshot.errors import InputError, missing_extra
from edgeshot.live.discovery import MAX_LABELS, PREFIX, Device, Part, sighting_id, state_topic
from edgeshot.live.sources.address import with_password
from edgeshot.meters.flow import Flow
from edgeshot.model.kind import has
from edgeshot.model.results import Event

try:
    from paho.mqtt import client as paho
    from paho.mqtt.enums import CallbackAPIVersion
except ImportError:
    raise missing_extra("--mqtt", "mqtt") from None


log = logging.getLogger("edgeshot")
PORTS = {"mqtt": 1883, "mqtts": 8883}
WAIT_SECONDS = 3.0  # for the broker, at the first connection and at the last message
FRESH_SECONDS = 2.0  # an event that cannot be sent this soon is dropped
POLL_SECONDS = 0.01  # while the broker's answer is awaited
KEEPALIVE_SECONDS = 30
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 1, 10  # pauses before reconnecting
CLIENT_ID_CHARACTERS = 23  # the most that every broker takes
SILENT = "does not answer as a broker; if that is its port for TLS, use mqtts://"
METER_TOPICS = "reading", "total"


class _Mail(NamedTuple):
    event: Event
    deadline: float  # on the monotonic clock


class Publisher:
    """A connection to the broker at `url`, open for the length of a `with` block.

    It reconnects by itself, and then publishes the state afresh. A gesture that arrives late should
    switch nothing, so an event is sent only once the broker has just been heard from.

    `name` identifies the device, `crops` is how many crops are watched, and `ca_file` is the
    authority that TLS trusts.
    """

    def __init__(self, url: str, name: str, crops: int = 0, ca_file: str | None = None) -> None:
        try:
            parts = urlsplit(with_password(url.strip(), "EDGESHOT_MQTT_PASSWORD"))
            self._host, self._port = parts.hostname or "", parts.port or PORTS[parts.scheme]
            if parts.scheme not in PORTS or not self._host or (ca_file and parts.scheme != "mqtts"):
                raise ValueError
            if "@" in parts.path + parts.query + parts.fragment:  # an unescaped password
                raise ValueError
        except (ValueError, KeyError):
            raise InputError(
                "a broker's URL is mqtt://[USER[:PASSWORD]@]HOST[:PORT], or mqtts:// for TLS and"
                " --mqtt-ca; percent-encode any of @ : / ? # in a password"
            ) from None
        self._crops = crops
        self._device = Device(name, self._parts([]), [])
        self._states = {part: _State() for part in self._device.parts}
        self._reading: Event | None = None
        self._flow = Flow()
        self._last_sent: dict[str, Any] | None = None  # an event
        self._source_status, self._is_in_doubt = "online", True
        self._announced: set[str] = set()  # the discovery topics that the broker holds
        self._sent: dict[str, str] = {}  # the states that it holds, by their topics
        self._changed: set[Part] = set()  # since the states were last sent
        self._retained: dict[str, float] = {}  # a meter's, from an earlier run
        self._outbox: queue.SimpleQueue[_Mail | Flow | bool | None] = queue.SimpleQueue()
        self._sender = threading.Thread(target=self._send_events, daemon=True)
        self._question: paho.MQTTMessageInfo | None = None  # that the broker has yet to answer
        self._first_attempt_done, self._lock = threading.Event(), threading.RLock()
        self._last_warning, self._is_accepted, self._is_closing = "", False, False

        # With an id, a reconnection replaces the dropped connection and so comes after its will.
        client_id = f"edgeshot{uuid.uuid4().hex}"[:CLIENT_ID_CHARACTERS]
        self._client = client = paho.Client(CallbackAPIVersion.VERSION2, client_id)
        if parts.username:
            client.username_pw_set(
                unquote(parts.username), parts.password and unquote(parts.password)
            )
        if parts.scheme == "mqtts":
            client.tls_set(ca_file)
        self._availability = f"{self._device.base}/availability"
        client.will_set(self._availability, "offline", qos=1, retain=True)
        client.reconnect_delay_set(FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS)
        client.on_connect, client.on_message = self._on_connect, self._on_message
        client.on_connect_fail, client.on_disconnect = self._on_failure, self._on_disconnect

    def __enter__(self) -> Publisher:
        self._client.connect_async(self._host, self._port, keepalive=KEEPALIVE_SECONDS)
        self._client.loop_start()
        self._sender.start()
        if not self._first_attempt_done.wait(WAIT_SECONDS):  # so that the first events are not lost
            self._warn_once(SILENT)
        return self

    def __exit__(self, *error: object) -> None:
        self._outbox.put(None)
        self._sender.join()
        self._is_closing = True
        with suppress(RuntimeError):  # not connected
            self._say_available("offline").wait_for_publish(WAIT_SECONDS)
        self._client.disconnect()
        self._client.loop_stop()

    def publish(self, event: Event) -> None:
        """Send an event and the state that follows from it, without waiting for the broker."""
        self._outbox.put(_Mail(event, time.monotonic() + FRESH_SECONDS))

    def doubt(self, is_in_doubt: bool) -> None:
        """In doubt, a label that is not on is unknown. A door is not shut because it is unseen."""
        self._outbox.put(is_in_doubt)

    def state(self) -> dict[str, Any]:
        """For the web page. It has no login."""
        is_connected = self._client.is_connected()
        trouble = None if is_connected else self._last_warning or "cannot be reached"
        return {
            "broker": f"{self._host}:{self._port}",
            "device": self._device.name,
            "trouble": trouble,
            "last": self._last_sent,
        }

    def note_flow(self, flow: Flow | None) -> None:
        self._outbox.put(flow or Flow())

    def follow(self, model: Any) -> None:
        """Have the sensors and the triggers that this model needs, and no others."""
        scale = model.scale if has(model, "readings") else None
        parts, labels = ([], []) if scale else (self._parts(list(model.regions)), model.labels)
        device = Device(self._device.name, parts, labels, has(model, "states"), scale)
        with self._lock:
            if device == self._device:
                return
            if len(labels) > MAX_LABELS:
                log.warning("only the first %d labels get a trigger in Home Assistant", MAX_LABELS)
            self._reading = self._reading if scale == self._device.scale else None
            self._states = {part: self._states.get(part) or _State() for part in parts}
            self._device = device
        if self._client.is_connected():
            self._announce()

    def retained_reading(self) -> tuple[float, float] | None:
        """A meter's reading and total, as an earlier run left them on the broker."""
        with suppress(RuntimeError):  # not connected
            self._say_available("online").wait_for_publish(FRESH_SECONDS)  # they come before that
        if (reading := self._retained.get("reading")) is None:
            return None
        return reading, self._retained.get("total", reading)

    def _parts(self, regions: list[str]) -> list[Part]:
        return [*range(self._crops)] or [*regions] or [None]

    # The sender's thread

    def _send_events(self) -> None:
        """Send all that is waiting at once, so that one answer of the broker serves a whole frame.

        After an event that was dropped, the state is sent as soon as the broker answers.
        """
        is_behind = False
        while True:
            items = self._waiting(FRESH_SECONDS if is_behind else None)
            deadlines = [item.deadline for item in items if isinstance(item, _Mail)]
            if deadlines or is_behind:
                deadline = max(deadlines, default=time.monotonic() + FRESH_SECONDS)
                is_behind = not self._broker_answers(deadline)
            answered = inf if is_behind else time.monotonic()
            for item in items:
                if isinstance(item, _Mail):
                    self._send_event(item.event, is_fresh=answered <= item.deadline)
                elif isinstance(item, Flow):
                    self._flow = item
                elif item is not None:
                    self._is_in_doubt = item
            if not is_behind:
                self._send_states()
            if None in items:
                return

    def _waiting(self, timeout: float | None) -> list[_Mail | Flow | bool | None]:
        items = []
        with suppress(queue.Empty):
            items.append(self._outbox.get(timeout=timeout))
            items += [self._outbox.get() for _ in range(self._outbox.qsize())]
        return items

    def _send_event(self, event: Event, is_fresh: bool) -> None:
        """One that is not fresh only changes the state."""
        part = event.region or event.crop
        with self._lock:
            if event.label is None:
                self._source_status = "offline" if event.event == "source_lost" else "online"
            elif event.event == "reading":
                self._reading = event
            elif state := self._states.get(part):
                if is_fresh and part in self._changed and event.event == "end":
                    self._send_states()  # so that a brief state is not skipped
                state.update(event)
                self._changed.add(part)
        if is_fresh:
            self._send("event", json.dumps({"event_type": event.event, **event.as_json()}), False)
            self._last_sent = event.as_json() | {"clock": time.time()}
        if event.event == "start" and is_fresh:
            self._send("trigger", sighting_id(part, str(event.label)), False)
        elif event.event == "start":
            log.warning("the broker does not answer, so it was not told of %s", event.label)
        elif event.event == "reading" and is_fresh:
            self._send_states()

    def _broker_answers(self, deadline: float) -> bool:
        """A frozen broker keeps its connection, and would pass on an event whenever it woke."""
        while self._client.is_connected() and time.monotonic() < deadline:
            self._question = self._question or self._say_available("online")
            if self._question.rc or self._question.is_published():
                is_answered, self._question = not self._question.rc, None
                return is_answered
            time.sleep(POLL_SECONDS)
        return False

    # The client's thread

    def _on_connect(
        self, client: paho.Client, data: Any, flags: Any, reason: Any, rest: Any
    ) -> None:
        self._is_accepted = True
        if reason.is_failure:
            self._warn_once(f"refused the connection: {reason}")
            return
        topics = [f"{PREFIX}/status", self._device.config_topic("+", "+"), self._availability]
        for topic in topics + [f"{self._device.base}/{each}" for each in METER_TOPICS]:
            client.subscribe(topic)
        self._announce()
        self._last_warning = ""
        self._first_attempt_done.set()

    def _on_message(self, client: paho.Client, data: Any, message: paho.MQTTMessage) -> None:
        if self._is_closing or not message.payload:
            return
        if message.topic == self._availability:
            if message.payload == b"offline":  # the will of an earlier run, come late
                self._say_available("online")
        elif message.topic.endswith("/config"):
            if message.retain:  # it was there before this connection
                self._withdraw({message.topic})
        elif message.topic.startswith(self._device.base):
            with suppress(ValueError):
                if message.retain and isfinite(number := float(message.payload)):
                    self._retained[message.topic.rpartition("/")[2]] = number
        elif message.payload == b"online":  # Home Assistant has started
            self._announce()

    def _on_failure(self, *_: object) -> None:
        error = sys.exc_info()[1]  # which paho is handling, and does not pass on
        if isinstance(error, ssl.SSLCertVerificationError):
            self._warn_once("has a certificate that is not trusted; give it with --mqtt-ca FILE")
        elif isinstance(error, ssl.SSLError | ConnectionResetError):
            self._warn_once("does not speak TLS on that port")
        else:
            self._warn_once("cannot be reached")

    def _on_disconnect(self, *_: object) -> None:
        if not self._is_accepted and not self._is_closing:
            self._warn_once(SILENT)
        self._is_accepted = False

    def _warn_once(self, cause: str) -> None:
        """Log why the connection failed, unless the last attempt failed in the same way."""
        if cause != self._last_warning:
            log.warning("the broker at %s:%d %s; still trying", self._host, self._port, cause)
        self._last_warning = cause
        self._first_attempt_done.set()

    # Any thread

    def _announce(self) -> None:
        """Publish the entities for Home Assistant to discover, and then their states."""
        with self._lock:
            configs = self._device.configs()
            before, self._announced = self._announced, set(configs)
            self._sent.clear()
        self._withdraw(before)
        for topic, config in configs.items():
            self._client.publish(topic, json.dumps(config), retain=True)
        self._send_states()
        self._say_available("online")

    def _withdraw(self, config_topics: set[str]) -> None:
        """Remove those that the device no longer has, with their states."""
        for topic in config_topics - self._announced:
            self._client.publish(topic, "", retain=True)
            if "/device_automation/" not in topic:
                self._send(topic.split("/")[-2], "")

    def _send_states(self) -> None:
        """Only those that have changed, or a car park's would fill the broker's queues."""
        with self._lock:
            states = self._payloads()
            for topic, payload in states.items():
                if self._sent.get(topic) != payload:
                    self._send(topic, payload)
            self._sent, self._changed = states, set()

    def _payloads(self) -> dict[str, str]:
        off = "None" if self._is_in_doubt else "OFF"
        states = {state_topic(part): state.payload() for part, state in self._states.items()}
        for part, label in self._device.sightings if self._device.has_states else ():
            states[sighting_id(part, label)] = "ON" if label in self._states[part] else off
        if self._reading:  # until there is one, the broker keeps the last run's
            numbers = zip(METER_TOPICS, (self._reading.value, self._reading.total), strict=True)
            states |= {topic: json.dumps(each) for topic, each in numbers if each is not None}
        if (scale := self._device.scale) and scale.is_total:
            rate, is_leaking = Flow() if self._source_status == "offline" else self._flow
            states["rate"] = "None" if rate is None else json.dumps(rate)
            if scale.measures == "water":
                states["leak"] = {None: "None", False: "OFF", True: "ON"}[is_leaking]
        return states | {"source": self._source_status}

    def _send(self, topic: str, payload: str, retain: bool = True) -> None:
        """At QoS 0, so that nothing stale is sent again after a reconnection."""
        self._client.publish(f"{self._device.base}/{topic}", payload, retain=retain)

    def _say_available(self, status: str) -> paho.MQTTMessageInfo:
        return self._client.publish(self._availability, status, qos=1, retain=True)


class _State:
    """The labels that are on in one crop. Each stays on until its last open event ends."""

    def __init__(self) -> None:
        # The starts of the open events, by label in the order that they came on, and by mover.
        self._starts: dict[str | None, dict[int | None, Event]] = {}

    def __contains__(self, label: str) -> bool:
        return label in self._starts

    def update(self, event: Event) -> None:
        """Take a start or an end."""
        by_mover = self._starts.setdefault(event.label, {})
        if event.event == "start":
            by_mover[event.mover] = event
        else:
            by_mover.pop(event.mover, None)
        if not by_mover:
            del self._starts[event.label]

    def payload(self) -> str:
        """Return as JSON the label that has been on for longest, its score, and all that are on."""
        starts = (start for by_mover in self._starts.values() for start in by_mover.values())
        first = next(starts, None)
        state = {"label": first and first.label, "score": first and first.score}
        return json.dumps(state | {"labels": list(self._starts)})
