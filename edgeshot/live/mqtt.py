"""Publishes events, state and availability to an MQTT broker, with Home Assistant discovery."""

from __future__ import annotations

import hashlib
import json
import logging
import re
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from edgeshot.errors import InputError, missing_extra
from edgeshot.live.sources.address import with_password
from edgeshot.results import Event
from edgeshot.text import printable

try:
    from paho.mqtt import client as paho
    from paho.mqtt.enums import CallbackAPIVersion
except ImportError:
    raise missing_extra("--mqtt", "mqtt") from None

if TYPE_CHECKING:
    from edgeshot.meters.scale import Scale
    from edgeshot.recognizer import Recognizer

log = logging.getLogger("edgeshot")
PORTS = {"mqtt": 1883, "mqtts": 8883}
DISCOVERY_PREFIX = "homeassistant"
EVENT_TYPES = ["start", "end", "source_lost", "source_back"]
WAIT_SECONDS = 3.0  # for the broker, at the first connection and at the last message
KEEPALIVE_SECONDS = 30
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 1, 10  # pauses before reconnecting
MAX_ID_CHARACTERS = 40  # of a name that are kept in its id
ID_HASH_CHARACTERS = 6
Part = int | str | None  # a crop's index, a region's name, or the whole view


def node_id(name: str) -> str:
    """Return `name` in the characters that a discovery topic allows.

    A name that had to be changed gets a hash as a suffix, so that different names keep different
    ids.
    """
    plain = re.sub(r"[^a-zA-Z0-9_-]", "_", name)[:MAX_ID_CHARACTERS]
    digest = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:ID_HASH_CHARACTERS]
    return plain if plain == name and name else f"{plain}_{digest}"


class Publisher:
    """A connection to the broker at `url`, open for the length of a `with` block.

    It reconnects by itself, and then publishes the state afresh. An event while the broker is down
    is dropped, since a gesture that arrives minutes late should switch nothing. Labels go only into
    payloads, never into a topic or a template.

    `name` identifies the device, `crops` is how many crops are watched, and `ca_file` is the
    authority that TLS trusts.
    """

    def __init__(self, url: str, name: str, crops: int = 0, ca_file: str | None = None) -> None:
        try:
            parts = urlsplit(with_password(url, "EDGESHOT_MQTT_PASSWORD"))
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
        self._name, self._node = printable(name), node_id(name)
        self._base = f"edgeshot/{self._node}"
        self._crops = crops
        self._scale: Scale | None = None
        self._reading: Event | None = None
        self._states = {part: _State() for part in self._parts([])}
        self._source_status = "online"
        self._first_attempt_done, self._lock = threading.Event(), threading.RLock()
        self._last_warning = ""

        self._client = client = paho.Client(CallbackAPIVersion.VERSION2)
        if parts.username:
            client.username_pw_set(
                unquote(parts.username), parts.password and unquote(parts.password)
            )
        if parts.scheme == "mqtts":
            client.tls_set(ca_file)
        client.will_set(f"{self._base}/availability", "offline", qos=1, retain=True)
        client.reconnect_delay_set(FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS)
        client.on_connect, client.on_message = self._on_connect, self._on_status
        client.on_connect_fail = lambda *_: self._warn_once(
            "cannot be reached, or its certificate is not trusted"
        )

    def __enter__(self) -> Publisher:
        self._client.connect_async(self._host, self._port, keepalive=KEEPALIVE_SECONDS)
        self._client.loop_start()
        self._first_attempt_done.wait(WAIT_SECONDS)  # so that the first events are not lost
        return self

    def __exit__(self, *error: object) -> None:
        with suppress(RuntimeError):  # not connected
            self._send("availability", "offline").wait_for_publish(WAIT_SECONDS)
        self._client.disconnect()
        self._client.loop_stop()

    def publish(self, event: Event) -> None:
        """Update the state from `event`, and send both if the broker is connected."""
        with self._lock:
            if event.label is None:
                self._source_status = "offline" if event.event == "source_lost" else "online"
            elif event.event == "reading":
                self._reading = event
            elif state := self._states.get(event.region or event.crop):
                state.update(event)
            if self._client.is_connected():
                payload = json.dumps({"event_type": event.event, **event.as_json()})
                self._client.publish(f"{self._base}/event", payload)  # QoS 0, so never resent
                self._send_states()

    def follow(self, model: Recognizer) -> None:
        """Have the sensors that this model needs: one for each region, or a meter's number."""
        with self._lock:
            scale = getattr(model, "scale", None)
            parts = [] if scale else self._parts(list(model.regions))
            if (scale, parts) == (self._scale, list(self._states)):
                return
            gone = [_state_topic(part) for part in self._states if part not in parts]
            self._scale, self._reading = scale, None
            self._states = {part: self._states.get(part) or _State() for part in parts}
        if self._client.is_connected():
            for topic in gone:
                self._client.publish(self._config_topic("sensor", topic), "", qos=1, retain=True)
                self._send(topic, "")
            self._announce()

    def _parts(self, regions: list[str]) -> list[Part]:
        return [*range(self._crops)] or [*regions] or [None]

    def _config_topic(self, component: str, topic: str) -> str:
        return f"{DISCOVERY_PREFIX}/{component}/edgeshot_{self._node}/{topic}/config"

    def _on_connect(
        self, client: paho.Client, data: Any, flags: Any, reason: Any, rest: Any
    ) -> None:
        if reason.is_failure:
            self._warn_once(f"refused the connection: {reason}")
            return
        client.subscribe(f"{DISCOVERY_PREFIX}/status")
        self._announce()
        self._last_warning = ""
        self._first_attempt_done.set()

    def _on_status(self, client: paho.Client, data: Any, message: paho.MQTTMessage) -> None:
        if message.payload == b"online":  # Home Assistant has started
            self._announce()

    def _warn_once(self, cause: str) -> None:
        """Log why the connection failed, unless the last attempt failed in the same way."""
        if cause != self._last_warning:
            log.warning("the broker at %s:%d %s; still trying", self._host, self._port, cause)
        self._last_warning = cause
        self._first_attempt_done.set()

    def _announce(self) -> None:
        """Publish the entities for Home Assistant to discover, and then their states."""
        label = "{{ 'nothing' if value_json.label is none else value_json.label }}"
        event_types = ["reading", *EVENT_TYPES] if self._scale else EVENT_TYPES
        entities: dict[tuple[str, str], dict[str, Any]] = {
            ("event", "event"): {"name": "Event", "event_types": event_types},
            ("binary_sensor", "source"): {
                "name": "Camera",
                "device_class": "connectivity",
                "payload_on": "online",
                "payload_off": "offline",
            },
        }
        for part in list(self._states):
            entities["sensor", _state_topic(part)] = {
                "name": _sensor_name(part),
                "value_template": label,
            }
        if self._scale:
            entities["sensor", "reading"] = _meter_sensor(self._scale)
        device = {"identifiers": [f"edgeshot_{self._node}"], "name": f"edgeshot {self._name}"}
        for (component, topic), config in entities.items():
            config |= {
                "unique_id": f"edgeshot_{self._node}_{topic}",
                "state_topic": f"{self._base}/{topic}",
                "availability_topic": f"{self._base}/availability",
                "device": device,
            }
            where = self._config_topic(component, topic)
            self._client.publish(where, json.dumps(config), qos=1, retain=True)
        with self._lock:
            self._send_states()
        self._send("availability", "online")

    def _send_states(self) -> None:
        self._send("source", self._source_status)
        for part, state in self._states.items():
            self._send(_state_topic(part), state.payload())
        if self._reading:  # until there is one, the broker keeps the last run's
            self._send("reading", json.dumps(self._reading.value))

    def _send(self, topic: str, payload: str) -> paho.MQTTMessageInfo:
        return self._client.publish(f"{self._base}/{topic}", payload, qos=1, retain=True)


class _State:
    """The labels that are on in one crop. Each stays on until its last open event ends."""

    def __init__(self) -> None:
        # The starts of the open events, by label in the order that they came on, and by mover.
        self._starts: dict[str | None, dict[int | None, Event]] = {}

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


def _state_topic(part: Part) -> str:
    if isinstance(part, str):
        return f"region_{node_id(part)}"
    return "state" if part is None else f"state_{part}"


def _sensor_name(part: Part) -> str:
    if isinstance(part, str):
        return printable(part)
    return "Sees" if part is None else f"Sees in crop {part}"


def _meter_sensor(scale: Scale) -> dict[str, Any]:
    """The energy dashboard takes a total that has a unit and a device class."""
    config = {
        "name": "Reading",
        "state_class": "measurement" if scale.may_fall else "total_increasing",
        "suggested_display_precision": scale.decimals,
        "unit_of_measurement": scale.unit,
        "device_class": scale.measures,
    }
    if scale.may_fall and scale.measures not in (None, "temperature"):
        config["state_class"] = "total"  # such as a power meter that also runs backwards
    return {key: value for key, value in config.items() if value is not None}
