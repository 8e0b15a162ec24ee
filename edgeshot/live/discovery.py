"""What Home Assistant is told that a device has: its entities, its triggers, and their topics.

Labels and names go only into plain values, never into a topic or a template.
"""

from __future__ import annotations

import hashlib
import re
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

from edgeshot.common.text import printable

if TYPE_CHECKING:
    from edgeshot.meters.scale import Scale

PREFIX = "homeassistant"
EVENT_TYPES = ["start", "end", "source_lost", "source_back"]
MAX_ID_CHARACTERS = 40  # of a name that are kept in its id
ID_HASH_CHARACTERS = 6
MAX_LABELS = 100  # that get a trigger and a sensor of their own
LABEL_TEMPLATE = "{{ 'nothing' if value_json.label is none else value_json.label }}"
RATE_CLASSES = {"energy": "power", "water": "volume_flow_rate", "gas": "volume_flow_rate"}
Part = int | str | None  # a crop's index, a region's name, or the whole view
Config = dict[str, Any]


def node_id(name: str) -> str:
    """Return `name` in the characters that a discovery topic allows.

    A name that had to be changed gets a hash as a suffix, so that different names keep different
    ids.
    """
    plain = re.sub(r"[^a-zA-Z0-9_-]", "_", name)[:MAX_ID_CHARACTERS]
    return plain if plain == name and name else f"{plain}_{_digest(name)}"


def state_topic(part: Part) -> str:
    if isinstance(part, str):
        return f"region_{node_id(part)}"
    return "state" if part is None else f"state_{part}"


def sighting_id(part: Part, label: str) -> str:
    """Stands for one label in one part: as a trigger's payload, and as a binary sensor's topic."""
    if part is None:
        return f"sees_{node_id(label)}"
    return f"in_{_digest(repr(part))}_sees_{node_id(label)}"


class Device(NamedTuple):
    name: str
    parts: list[Part]
    labels: list[str]
    has_states: bool = False  # whether a label is a state that lasts, as a picture's is
    scale: Scale | None = None  # a meter's

    @property
    def base(self) -> str:
        """What its own topics start with."""
        return f"edgeshot/{node_id(self.name)}"

    @property
    def sightings(self) -> list[tuple[Part, str]]:
        return list(product(self.parts, self.labels[:MAX_LABELS]))

    def config_topic(self, component: str, name: str) -> str:
        return f"{PREFIX}/{component}/edgeshot_{node_id(self.name)}/{name}/config"

    def configs(self) -> dict[str, Config]:
        """Each discovery message, by its topic."""
        node = f"edgeshot_{node_id(self.name)}"
        device = {"identifiers": [node], "name": f"edgeshot {printable(self.name)}"}
        configs = {}
        for (component, topic), own in self._entities().items():
            configs[self.config_topic(component, topic)] = own | {
                "unique_id": f"{node}_{topic}",
                "state_topic": f"{self.base}/{own.get('state_topic', topic)}",
                "availability_topic": f"{self.base}/availability",
                "device": device,
            }
        for part, label in self.sightings:
            configs[self.config_topic("device_automation", sighting_id(part, label))] = {
                "automation_type": "trigger",
                "type": f"sees{_place(part)}",
                "subtype": printable(label),
                "topic": f"{self.base}/trigger",
                "payload": sighting_id(part, label),
                "device": device,
            }
        return configs

    def _entities(self) -> dict[tuple[str, str], Config]:
        """By their component and their id, which is also their topic unless they name another."""
        event_types = ["reading", *EVENT_TYPES] if self.scale else EVENT_TYPES
        entities: dict[tuple[str, str], Config] = {
            ("event", "event"): {"name": "Event", "event_types": event_types},
            ("binary_sensor", "source"): {
                "name": "Camera",
                "device_class": "connectivity",
                "payload_on": "online",
                "payload_off": "offline",
            },
        }
        for part in self.parts:
            name = printable(part) if isinstance(part, str) else f"Sees{_place(part)}"
            entities["sensor", state_topic(part)] = {"name": name, "value_template": LABEL_TEMPLATE}
        for part, label in self.sightings if self.has_states else ():
            entities["binary_sensor", sighting_id(part, label)] = {
                "name": printable(label) + _place(part)
            }
        if self.scale:
            entities |= _meter_sensors(self.scale)
        return entities


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:ID_HASH_CHARACTERS]


def _place(part: Part) -> str:
    if isinstance(part, str):
        return f" in {printable(part)}"
    return "" if part is None else f" in crop {part}"


def _meter_sensors(scale: Scale) -> dict[tuple[str, str], Config]:
    """Home Assistant keeps statistics of a sensor with a `state_class`, under its id, `reading`.

    It books every change of a total as use. So for a meter of use that sensor shows the ledger's
    total, and a second one shows the face.
    """
    known = {"unit_of_measurement": scale.unit, "device_class": scale.measures}
    shared = {key: value for key, value in known.items() if value is not None}
    face = shared | {"name": "Reading", "suggested_display_precision": scale.fraction}
    if not scale.is_total:
        return {("sensor", "reading"): face | {"state_class": "measurement"}}
    total = face | {"name": "Total", "state_class": "total", "state_topic": "total"}
    rate = {"name": "Rate", "state_class": "measurement", "unit_of_measurement": scale.rate_unit}
    rate["device_class"] = RATE_CLASSES.get(str(scale.measures))
    sensors: dict[tuple[str, str], Config] = {
        ("sensor", "reading"): total,
        ("sensor", "face"): face | {"state_topic": "reading"},
        ("sensor", "rate"): {key: value for key, value in rate.items() if value is not None},
    }
    if scale.measures == "water":
        sensors["binary_sensor", "leak"] = {"name": "Leak", "device_class": "moisture"}
    return sensors
