"""edgeshot in ESPHome: its options, and the entities that it makes for the model in model.json.

An export has this file as the component's `__init__.py`.
"""

from __future__ import annotations

import json
from itertools import product
from pathlib import Path
from typing import Any

import esphome.codegen as cg
import esphome.config_validation as cv
import esphome.final_validate as fv
from esphome import automation
from esphome.components import binary_sensor, button, event, sensor, text, text_sensor
from esphome.core import CORE
from esphome.helpers import sanitize, snake_case

Config = dict[str, Any]
MODEL = json.loads(Path(__file__).with_name("model.json").read_bytes())
KIND = MODEL["kind"]
AUTO_LOAD = ["binary_sensor", "button", "camera", "event", "sensor", "text", "text_sensor"]
LONGEST_NAME = 100  # in bytes, which leaves room under ESPHome's limit for a number

namespace = cg.esphome_ns.namespace("edgeshot_camera")
Recognizer = namespace.class_("Recognizer", cg.Component)
OrderButton = namespace.class_("OrderButton", button.Button)
LabelBox = namespace.class_("LabelBox", text.Text)
Order = namespace.namespace("Order")

# By their key, which is also their `Order` in lower case.
BUTTONS = {
    "teach": {"name": "Teach", "icon": "mdi:school"},
    "calibrate": {"name": "Calibrate", "icon": "mdi:eye-off"},
    "undo": {"name": "Undo", "icon": "mdi:undo"},
    "reset": {"name": "Reset", "icon": "mdi:delete", "entity_category": "config"},
}
if KIND == "meter":
    del BUTTONS["calibrate"]
if not MODEL["learns"]:
    BUTTONS = {}


def entity(key: str, schema: cv.Schema, defaults: Config) -> dict[Any, Any]:
    """One that is there unless the user changes it, with any option of its platform."""
    return {cv.Optional(key, default={}): lambda own: schema(defaults | cv.Schema(dict)(own or {}))}


def options() -> dict[Any, Any]:
    own = entity("status", text_sensor.text_sensor_schema(), {"name": "Status"})
    for key, defaults in BUTTONS.items():
        own |= entity(key, button.button_schema(OrderButton), defaults)
    if "teach" in BUTTONS:
        name = "True reading" if KIND == "meter" else "Label"
        own |= entity("label", text.text_schema(LabelBox, mode="text"), {"name": name})
    if KIND == "meter":
        return own | entity(
            "reading", sensor.sensor_schema(), {"name": "Reading"} | MODEL["sensor"]
        )
    own[cv.Optional("on_label")] = automation.validate_automation({})
    if KIND == "pictures":
        return own | {cv.Optional("more_labels", default=[]): cv.ensure_list(cv.string)}
    own[cv.Optional("countdown", default="3s")] = cv.positive_time_period_milliseconds
    own[cv.Optional("recording", default="5s")] = cv.positive_time_period_milliseconds
    return own | entity("gesture", event.event_schema(event.Event), {"name": "Gesture"})


def distinct(names: list[str]) -> list[str]:
    """ESPHome knows an entity by the ASCII of its name, and gives "/" and "none" meanings."""
    found: dict[str, str] = {}
    for number, whole in enumerate(names, 1):
        name = whole.replace("/", "\u2044").encode()[:LONGEST_NAME].decode(errors="ignore")
        while sanitize(snake_case(name)) in {"none", *found}:
            name += f" {number}"
        found[sanitize(snake_case(name))] = name
    return list(found.values())


def add_states(config: Config) -> Config:
    """For each region, a sensor of its label and a binary sensor for each label."""
    if KIND != "pictures":
        return config
    labels = list(dict.fromkeys(MODEL["labels"] + config["more_labels"]))
    places = [f" in {name}" for name in MODEL["regions"]] or [""]
    pairs = list(product(enumerate(places), labels))
    names = distinct([label + place for (_, place), label in pairs])
    schema = binary_sensor.binary_sensor_schema()
    states = [
        {"region": region, "label": label, "sensor": schema({"name": name})}
        for ((region, _), label), name in zip(pairs, names, strict=True)
    ]
    sees = distinct([f"Sees{place}" for place in places])
    regions = [text_sensor.text_sensor_schema()({"name": name}) for name in sees]
    return config | {"states": states, "regions": regions}


CONFIG_SCHEMA = cv.All(
    cv.Schema({cv.GenerateID(): cv.declare_id(Recognizer), **options()}).extend(
        cv.COMPONENT_SCHEMA
    ),
    add_states,
)


def require_plan(config: Config) -> None:
    """The firmware checks what it can as it starts, but an error is cheaper here."""
    if CORE.is_host:
        return
    whole = fv.full_config.get()
    for section, wanted in MODEL["requires"].items():
        for key, value in wanted.items():
            if str(whole.get(section, {}).get(key)).upper() != value.upper():
                problem = f"edgeshot's model was planned for `{key}: {value}` in `{section}:`"
                if key == "variant":
                    problem += ". For another board, move this file away and export again"
                raise cv.Invalid(problem)


FINAL_VALIDATE_SCHEMA = require_plan


async def to_code(config: Config) -> None:
    own = cg.new_Pvariable(config["id"])
    await cg.register_component(own, config)
    if CORE.is_esp32:
        from esphome.components import esp32

        esp32.add_partition("edgeshot", "data", "undefined", MODEL["partition_bytes"])
    cg.add(own.set_status(await text_sensor.new_text_sensor(config["status"])))
    for key in BUTTONS:
        await button.new_button(config[key], own, getattr(Order, key.upper()))
    if "label" in config:
        cg.add(own.set_label(await text.new_text(config["label"])))
    if "reading" in config:
        cg.add(own.set_reading(await sensor.new_sensor(config["reading"])))
    if "gesture" in config:
        types = ["none"]  # until it has read its labels from the flash
        cg.add(own.set_gesture(await event.new_event(config["gesture"], event_types=types)))
        cg.add(own.set_countdown(config["countdown"]))
        cg.add(own.set_recording(config["recording"]))
    for region in config.get("regions", []):
        cg.add(own.add_region(await text_sensor.new_text_sensor(region)))
    for state in config.get("states", []):
        made = await binary_sensor.new_binary_sensor(state["sensor"])
        cg.add(own.add_state(state["region"], state["label"], made))
    arguments = [(cg.std_string, "label")]
    on_label = automation.CallbackAutomation("on_label", "add_on_label_callback", arguments)
    await automation.build_callback_automations(own, config, (on_label,))
