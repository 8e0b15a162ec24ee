"""A real Home Assistant, for `tools/home_assistant.py`. It runs under Home Assistant's own Python.

It answers each line of stdin with a line of JSON. `automate LABEL` makes an automation from each of
that label's device triggers, as the editor would list them. `book` gives what its recorder books
for each sensor so far. Any line gives what it now knows.
"""

from __future__ import annotations

import asyncio
import json
import sys
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.auth import auth_manager_from_config
from homeassistant.components import device_automation, recorder
from homeassistant.components.sensor.recorder import compile_statistics
from homeassistant.helpers import device_registry
from homeassistant.helpers.recorder import async_initialize_recorder, session_scope
from homeassistant.setup import async_setup_component


async def started(folder: str, broker_port: int) -> Any:
    Path(folder, "configuration.yaml").touch()
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth_manager_from_config(hass, [], [])
    async_initialize_recorder(hass)
    parts = {"homeassistant": {}, "http": {"server_host": ["127.0.0.1"]}, "recorder": {}}
    for name, config in parts.items():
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


async def booked_since(hass: Any, start: datetime) -> dict[str, float]:
    """The use that the energy dashboard would show for each sensor."""

    def compiled() -> Any:
        with session_scope(hass=hass, read_only=True) as session:
            return compile_statistics(hass, session, start, datetime.now(timezone.utc))

    await recorder.get_instance(hass).async_block_till_done()
    rows = (await recorder.get_instance(hass).async_add_executor_job(compiled)).platform_stats
    return {row["meta"]["statistic_id"]: row["stat"].get("sum") for row in rows}


async def main() -> None:
    hass = await started(sys.argv[1], int(sys.argv[2]))
    fired: list[object] = []
    automations, start = [], datetime.now(timezone.utc)
    hass.bus.async_listen("acted", fired.append)
    while line := await asyncio.to_thread(sys.stdin.readline):
        triggers = await triggers_of(hass)
        if line.startswith("automate"):
            picked = [each for each in triggers if each["subtype"] == line.split()[1]]
            automations += [{"triggers": one, "actions": [{"event": "acted"}]} for one in picked]
            Path(sys.argv[1], "configuration.yaml").write_text(
                json.dumps({"automation": automations})
            )
            await async_setup_component(hass, "automation", {})
            await hass.services.async_call("automation", "reload", blocking=True)
        states = {state.entity_id: state.state for state in hass.states.async_all()}
        listed = sorted(f"{each['type']} {each['subtype']}" for each in triggers)
        facts = {"fired": len(fired), "triggers": listed, "states": states}
        if line.startswith("book"):
            facts["booked"] = await booked_since(hass, start)
        print(json.dumps(facts), flush=True)
    await hass.async_stop()


asyncio.run(main())
