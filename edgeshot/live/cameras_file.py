"""The TOML file that tells `edgeshot run` which cameras to watch."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from edgeshot.common.checks import as_path
from edgeshot.common.text import could_hold_secret, without_secrets
from edgeshot.errors import EdgeshotError, InputError
from edgeshot.live.service import Job
from edgeshot.live.sources.address import Address, is_live
from edgeshot.media.crop import as_crop

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

MAX_CAMERAS, MAX_FILE_BYTES = 64, 1 << 20
TEXT, NUMBER = (str, "text in quotes"), ((int, float), "a number with no quotes")
# Each key that the file may have, with its type, and what that is in words.
SHARED_KEYS: dict[str, Any] = {
    "mqtt": TEXT,
    "mqtt_ca": TEXT,
    "cameras": (dict, "made of tables such as [cameras.hall]"),
}
CAMERA_KEYS: dict[str, Any] = {
    "model": TEXT,
    "source": ((str, int), "text in quotes, or a webcam's number"),
    "crops": (list, "a list of crops, such as [[0, 0, 0.5, 1]]"),
    "size": (list, "a width and a height, such as [640, 480]"),
    "fps": NUMBER,
    "every": NUMBER,
    "ca": TEXT,
    "password_variable": TEXT,
}


def jobs_in(path: Path) -> list[Job]:
    """Read the file. Its paths start from its own folder."""
    path = as_path(path)
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise InputError(f"it is over {MAX_FILE_BYTES >> 20} MiB")
        settings = _checked(tomllib.loads(data.decode("utf-8-sig")), SHARED_KEYS, "the file")
        if not 0 < len(cameras := settings.get("cameras", {})) <= MAX_CAMERAS:
            raise InputError(f"it needs from 1 to {MAX_CAMERAS} tables such as [cameras.hall]")
        with _naming("mqtt_ca"):
            broker = settings.get("mqtt"), _beside(path, settings.get("mqtt_ca"))
        return [_job_of(name, own, broker, path) for name, own in cameras.items()]
    except UnicodeDecodeError:
        raise InputError(f"{path}: it is not UTF-8; save it in that encoding") from None
    except (EdgeshotError, tomllib.TOMLDecodeError, OSError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def _job_of(name: str, table: Any, broker: tuple[str | None, str | None], path: Path) -> Job:
    if could_hold_secret(name):
        raise InputError("a camera's name looks like a URL; give that as its source")
    own = _checked(table, CAMERA_KEYS, where := f"[cameras.{name}]")
    if not own.get("model") or own.get("source", "") == "":
        raise InputError(f"{where} needs a model and a source")
    files = {}
    for key in ("model", "ca"):
        with _naming(f"in {where}, {key}"):
            files[key] = _beside(path, own.get(key))
    with _naming(f"in {where}, crops"):
        crops = [as_crop(each) for each in own.get("crops", [])]
    with _naming(f"in {where}, source"):
        location = str(own["source"]).strip()
        location = location if is_live(location) else str(_beside(path, location))
    with _naming(f"in {where}"):
        given = {
            key: own[key] for key in ("fps", "size", "every", "password_variable") if key in own
        }
        address = Address(location, ca_file=files["ca"], outlasts_writer=True, **given)
    return Job(name, Path(str(files["model"])), address, crops, *broker)


def _beside(path: Path, file: str | None) -> str | None:
    return file and str(as_path(path.parent / Path(file).expanduser()))


def _checked(table: Any, keys: dict[str, Any], where: str) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError(f"{where} is not a table")
    for key, value in table.items():
        if key not in keys:
            shown = without_secrets(key)
            raise InputError(f"{where} has no setting {shown!r}; it takes {', '.join(keys)}")
        kind, words = keys[key]
        if not isinstance(value, kind) or isinstance(value, bool) or _is_misshapen(key, value):
            raise InputError(f"in {where}, {key} must be {words}")
    return table


def _is_misshapen(key: str, value: Any) -> bool:
    if key == "size":
        return len(value) != 2 or not all(type(side) is int for side in value)
    return key == "crops" and not all(isinstance(crop, list | str) for crop in value)


@contextmanager
def _naming(setting: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{setting}: {error}") from None
