"""A real Home Assistant, for `tools/home_assistant.py`. It runs under Home Assistant's own Python.

It answers each line of stdin with a line of JSON. `automate LABEL` makes an automation from that
label's device trigger, picked as the editor would list it. Any line gives what it now knows.
"""

from __future__ import annotations

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.auth import auth_manager_from_config
from homeassistant.components import device_automation
from homeassistant.helpers import device_registry
from homeassistant.setup import async_setup_component


async def started(folder: str, broker_port: int) -> Any:
    Path(folder, "configuration.yaml").touch()
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth_manager_from_config(hass, [], [])
    for name, config in {"homeassistant": {}, "http": {"server_host": ["127.0.0.1"]}}.items():
        await async_setup_component(hass, name, {name: config})
    await hass.async_start()
    flow = await hass.config_entries.flow.async_init("mqtt", context={"source": "user"})
    broker = {"broker": "127.0.0.1", "port": broker_port}
    await hass.config_entries.flow.async_configure(flow["flow_id"], broker)
    return hass


async def triggers_of(hass: Any) -> list[dict[str, Any]]:
    kind = device_automation.DeviceAutomationType.TRIGGER
    devices = list(device_registry.async_get(hass).devices)
    listed = await device_automation.async_get_device_automations(hass, kind, devices)
    return [each for own in listed.values() for each in own if each["domain"] == "mqtt"]


async def main() -> None:
    hass = await started(sys.argv[1], int(sys.argv[2]))
    fired: list[object] = []
    hass.bus.async_listen("acted", fired.append)
    while line := await asyncio.to_thread(sys.stdin.readline):
        triggers = await triggers_of(hass)
        if line.startswith("automate"):
            picked = [each for each in triggers if each["subtype"] == line.split()[1]]
            automation = {"triggers": picked, "actions": [{"event": "acted"}]}
            await async_setup_component(hass, "automation", {"automation": [automation]})
        states = {state.entity_id: state.state for state in hass.states.async_all()}
        listed = sorted(f"{each['type']} {each['subtype']}" for each in triggers)
        print(json.dumps({"fired": len(fired), "triggers": listed, "states": states}), flush=True)
    await hass.async_stop()


asyncio.run(main())
