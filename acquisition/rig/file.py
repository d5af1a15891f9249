"""Reading a rig file."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ...common.errors import InputError
from ...common.files import StrPath
from ...common.limits import check_limit
from .settings import Rig

_MAX_BYTES = 16 * 2**20
_REQUIRED = {
    "device": '"simulated", "ni" or "serial"',
    "shaker.band": "[lowest, highest] in Hz",
    "shaker.volts": "the rms level of the output",
    "shaker.limit": "the most volts that the amplifier may ever get",
    "hammer.points": 'a list of the points to hit, such as ["1", "2"]',
    "hammer.band": "the highest frequency, in Hz, that a hit must reach",
}
_SHAPES = {
    "model_type": "should be a table of keys",
    "list_type": "should be a list in [ ], or tables under [[double brackets]]",
    "tuple_type": "should be a list, [lowest, highest]",
}


def load_rig(path: StrPath) -> Rig:
    path = Path(path)
    try:
        check_limit(path, "bytes", path.stat().st_size, _MAX_BYTES, "Is this the rig file?")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. `edgeshm devices -o RIG.toml` writes a rig file."
        ) from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text, which a rig file must be. Save it as UTF-8.") from error
    return parse_rig(text, str(path))


def parse_rig(text: str, name: str = "rig") -> Rig:
    """A rig from TOML text. Messages call it `name`."""
    try:
        return Rig.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{name}: not valid TOML: {error}. Text goes in "quotes"; decimals use a point.'
        ) from error
    except ValidationError as error:
        raise InputError("\n".join(f"{name}: {_explained(fault)}" for fault in error.errors()[:5])) from error


def open_rig(rig: Rig | StrPath) -> Rig:
    return rig if isinstance(rig, Rig) else load_rig(rig)


def _explained(fault: Mapping[str, Any]) -> str:
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])[1:]
    if fault["type"] == "value_error":
        return f"{key}: {fault['ctx']['error']}".removeprefix(": ")
    if fault["type"] == "missing":
        return f"{key} is missing" + (f"; it is {_REQUIRED[key]}" if key in _REQUIRED else "")
    wanted = _SHAPES.get(fault["type"]) or fault["msg"].removeprefix("Input ").split(", unable")[0]
    return f"{key} = {fault['input']!r:.60}: {wanted}"
