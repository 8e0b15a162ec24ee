"""A model as an ESPHome configuration: a YAML file, and an external component."""

from __future__ import annotations

import json
import re
import unicodedata
from dataclasses import replace
from pathlib import Path
from typing import Any

from edgeshot.common.checks import PathLike, as_path
from edgeshot.common.text import printable
from edgeshot.errors import BudgetError, InputError
from edgeshot.firmware import export
from edgeshot.firmware.esphome import configuration
from edgeshot.firmware.esphome.configuration import CAMERA_BOARDS, CameraBoard
from edgeshot.firmware.export import Exported
from edgeshot.firmware.program import ExportOptions
from edgeshot.model import boards
from edgeshot.store.atomic import reporting
from firmware_sim import Board

COMPONENT = Path(__file__).with_name("component")
# ESPHome includes each header of a component in its C++. All but these are for C alone.
PUBLIC_HEADER = re.compile(r"edgeshot(_(button|config|esp|frame|problem|state))?\.h")
LONGEST_NAME = 24  # of a device
MOST_STATES = 200  # binary sensors: one for each label in each region
NO_TEACHING = "A model with regions has no buttons to teach it. Enroll here, and export again."


def export_esphome(
    model: Any,
    folder: PathLike,
    *,
    board: str | Board,
    name: str = "edgeshot",
    capacity: int | None = None,
    recognise_only: bool = False,
) -> Exported:
    """Write `NAME.yaml`, `secrets.yaml` and `components/NAME/`. Only the last is ever replaced.

    `board` is "esp32", for an AI-Thinker ESP32-CAM, or "esp32s3", for a XIAO ESP32-S3 Sense.
    With `recognise_only`, or with regions, the board has no buttons and more room for examples.
    """
    folder, chip, name = as_path(folder), boards.find(board), device_name(name)
    if not (camera := CAMERA_BOARDS.get(chip.name)):
        known = " or ".join(f"{key} ({each.title})" for key, each in CAMERA_BOARDS.items())
        raise InputError(f"with ESPHome the board is {known}, and not {chip.name}")
    yaml = folder / f"{name}.yaml"
    _require_own(yaml, name)
    options = ExportOptions.checked(chip, capacity)._replace(slot_bytes=camera.slot_bytes)
    if recognise_only or getattr(model, "regions", None):  # a button cannot name a region
        board = replace(chip, flash_bytes=camera.flash_bytes)
        options = options._replace(board=board, recognise_only=True)
    program = export.program_of(model, options)
    exported = Exported.of(program, options)
    _require_room(exported, camera)
    regions = [region for region in program.crops if region is not None]
    if program.kind == "pictures" and len(program.labels) * max(len(regions), 1) > MOST_STATES:
        raise BudgetError(
            f"a board has at most {MOST_STATES} sensors: its labels times its regions"
        )
    facts = {
        "kind": program.kind,
        "learns": not options.recognise_only,
        "labels": program.labels,
        "regions": [printable(region) for region in regions],
        "sensor": _sensor_of(model.scale) if program.kind == "meter" else None,
        "requires": configuration.requirements(program, camera, chip.mhz),
        "partition_bytes": camera.partition_bytes,
    }
    files = {key: _for_cpp(key, text) for key, text in export.sources_of(program, options).items()}
    files |= {path.name: path.read_text() for path in COMPONENT.iterdir() if path.is_file()}
    files |= {"__init__.py": files.pop("codegen.py"), "model.json": json.dumps(facts, indent=2)}
    component = folder / "components" / name / "edgeshot"
    export.write_files(
        {component / key: text for key, text in files.items()},
        unless_there={
            yaml: configuration.yaml_of(name, program, camera, chip.mhz, options),
            folder / "secrets.yaml": configuration.SECRETS,
        },
    )
    return exported._replace(costs=exported.costs + [NO_TEACHING] * bool(regions))


def device_name(text: str) -> str:
    """As a host name, and never that of the file of secrets."""
    letters = unicodedata.normalize("NFKD", str(text).casefold())
    plain = "".join(each for each in letters if not unicodedata.combining(each))
    name = "-".join(re.findall("[a-z0-9]+", plain))[:LONGEST_NAME].strip("-")
    return name if name not in ("", "secrets") else "edgeshot"


def _require_own(yaml: Path, name: str) -> None:
    """It is never replaced, so one that is there must already use the component."""
    with reporting(yaml, "read"):
        if yaml.exists() and f"components/{name}".encode() not in yaml.read_bytes():
            raise InputError(
                f"{yaml} is another device's, since it does not use components/{name}; give the"
                " model another name, or export to another folder"
            )


def _require_room(exported: Exported, camera: CameraBoard) -> None:
    for what, needed, limit in (
        ("itself", exported.flash_bytes, camera.flash_bytes),
        ("what it is taught", exported.blob_bytes, camera.slot_bytes),
    ):
        if needed > limit:
            raise BudgetError(
                f"the model needs {needed // 1024}K of flash for {what}, and beside ESPHome"
                f" {camera.title} has {limit // 1024}K"
            )


def _for_cpp(name: str, text: str) -> str:
    if not name.endswith(".h") or PUBLIC_HEADER.fullmatch(name):
        return text
    notice, rest = text.split("\n", 1)
    return f"{notice}\n#ifndef __cplusplus\n{rest}#endif\n"


def _sensor_of(scale: Any) -> dict[str, Any]:
    """A total that is corrected downwards has not been reset, so it is not `total_increasing`."""
    options = {
        "unit_of_measurement": scale.unit,
        "device_class": scale.measures,
        "accuracy_decimals": scale.fraction,
        "state_class": "total" if scale.is_total else "measurement",
    }
    return {key: value for key, value in options.items() if value is not None}
