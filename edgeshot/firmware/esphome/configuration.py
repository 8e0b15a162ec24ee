"""The YAML file for each camera board. It holds no label, since ESPHome expands what is in it."""

from __future__ import annotations

import base64
import secrets
from textwrap import indent
from typing import NamedTuple

from edgeshot.firmware.program import ExportOptions, Program

KIB = 1024
SECTOR_BYTES = 4 * KIB
OLDEST_ESPHOME = "2026.10.0"
FRAMES_A_SECOND = 14  # ESPHome's loop then gives a frame every 80 ms or so
SECRETS = 'wifi_ssid: "your network"\nwifi_password: "its password"\n'


class CameraBoard(NamedTuple):
    """A board as it is sold."""

    title: str
    variant: str  # of its chip
    chip: str  # YAML, under `esp32:`
    psram_mode: str
    i2c: str  # YAML, under `i2c:`
    pins: str  # YAML, under `esp32_camera:`
    lamp: str  # YAML, at the top level
    # An update over Wi-Fi cannot move partitions, so this must never change.
    partition_bytes: int
    flash_bytes: int  # of an app's partition, those that ESPHome's own code should leave

    @property
    def slot_bytes(self) -> int:
        """The most that a blob may take, in its half of the partition."""
        return self.partition_bytes // 2 - SECTOR_BYTES


CAMERA_BOARDS = {
    "esp32": CameraBoard(
        title="an AI-Thinker ESP32-CAM",
        variant="esp32",
        chip="board: esp32cam\nflash_size: 4MB\nframework:\n  type: esp-idf",
        psram_mode="quad",
        i2c="sda: GPIO26\nscl: GPIO27",
        pins="""\
external_clock: {pin: GPIO0, frequency: 20MHz}
data_pins: [GPIO5, GPIO18, GPIO19, GPIO21, GPIO36, GPIO39, GPIO34, GPIO35]
vsync_pin: GPIO25
href_pin: GPIO23
pixel_clock_pin: GPIO22
power_down_pin: GPIO32""",
        lamp="""
switch:
  - platform: gpio
    name: Lamp
    pin: GPIO4
    restore_mode: RESTORE_DEFAULT_OFF
""",
        partition_bytes=256 * KIB,
        flash_bytes=640 * KIB,
    ),
    "esp32s3": CameraBoard(
        title="a Seeed XIAO ESP32-S3 Sense",
        variant="esp32s3",
        chip="""\
board: seeed_xiao_esp32s3
flash_size: 8MB
framework:
  type: esp-idf
  advanced:
    execute_from_psram: true  # so that nothing stops while the flash is written""",
        psram_mode="octal",
        i2c="sda: GPIO40\nscl: GPIO39",
        pins="""\
external_clock: {pin: GPIO10, frequency: 20MHz}
data_pins: [GPIO15, GPIO17, GPIO18, GPIO16, GPIO14, GPIO12, GPIO11, GPIO48]
vsync_pin: GPIO38
href_pin: GPIO47
pixel_clock_pin: GPIO13""",
        lamp="",
        partition_bytes=1024 * KIB,
        flash_bytes=2048 * KIB,
    ),
}

ON_LABEL = """
  on_label:  # anything that ESPHome can do, with no need of Home Assistant
    - logger.log: {format: "Saw %s", args: [label.c_str()]}"""
TEACHING_OPTIONS = {
    "actions": """
  countdown: 3s  # after a press of Teach or Calibrate
  recording: 5s""",
    "pictures": """
  # List here any labels that you will teach on the board, so that each has a binary sensor.
  more_labels: []""",
    "meter": "",
}


def requirements(program: Program, camera: CameraBoard, mhz: float) -> dict[str, dict[str, str]]:
    """What the plan assumed, by section."""
    return {
        "esp32": {
            "variant": camera.variant,
            "cpu_frequency": f"{mhz:g}MHz",
            "flash_mode": "qio",
            "flash_frequency": "80MHz",
        },
        "psram": {"mode": camera.psram_mode, "speed": "80MHz"},
        "esp32_camera": {"resolution": "{}x{}".format(*program.frame_size), "pixel_format": "JPEG"},
    }


def yaml_of(
    name: str, program: Program, camera: CameraBoard, mhz: float, options: ExportOptions
) -> str:
    """Each one has a new key."""
    planned = {
        section: "\n".join(f"  {key}: {value}" for key, value in values.items())
        for section, values in requirements(program, camera, mhz).items()
    }
    teaching = "" if options.recognise_only else TEACHING_OPTIONS[program.kind]
    return f"""\
# edgeshot on {camera.title}. Exporting again leaves this file as it is.
esphome:
  name: "{name}"
  min_version: {OLDEST_ESPHOME}

esp32:
{planned["esp32"]}
{indent(camera.chip, "  ")}

psram:
{planned["psram"]}

wifi:
  ssid: !secret wifi_ssid
  password: !secret wifi_password
  power_save_mode: none

api:
  encryption:
    key: "{base64.b64encode(secrets.token_bytes(32)).decode()}"  # Home Assistant asks for this
  reboot_timeout: 0s

ota:
  - platform: esphome
    encryption:

logger:

i2c:
  id: camera_bus
{indent(camera.i2c, "  ")}

esp32_camera:
  name: Camera
  i2c_id: camera_bus
{indent(camera.pins, "  ")}
{planned["esp32_camera"]}
  jpeg_quality: 10
  max_framerate: {FRAMES_A_SECOND} fps
  idle_framerate: 0 fps
  frame_buffer_count: 2
  # Set these so that the picture is upright, and writing in it reads as usual.
  vertical_flip: false
  horizontal_mirror: false
{camera.lamp}
external_components:
  - source: components/{name}

edgeshot:{teaching}{"" if program.kind == "meter" else ON_LABEL}
"""
