"""The units that vibration channels come in, and the factors between them."""

import re

from .errors import InputError

STANDARD_GRAVITY = 9.80665

# Spelling, after `_normalised` -> (SI unit, size in that unit).
_UNITS = {
    "m/s^2": ("m/s^2", 1.0),
    "cm/s^2": ("m/s^2", 1e-2),
    "gal": ("m/s^2", 1e-2),
    "mm/s^2": ("m/s^2", 1e-3),
    "in/s^2": ("m/s^2", 0.0254),
    "ft/s^2": ("m/s^2", 0.3048),
    "g": ("m/s^2", STANDARD_GRAVITY),
    "mg": ("m/s^2", STANDARD_GRAVITY * 1e-3),
    "m/s": ("m/s", 1.0),
    "mm/s": ("m/s", 1e-3),
    "in/s": ("m/s", 0.0254),
    "m": ("m", 1.0),
    "mm": ("m", 1e-3),
    "um": ("m", 1e-6),
    "in": ("m", 0.0254),
    "n": ("N", 1.0),
    "newton": ("N", 1.0),
    "newtons": ("N", 1.0),
    "kn": ("N", 1e3),
    "lbf": ("N", 4.4482216152605),
    "v": ("V", 1.0),
    "volts": ("V", 1.0),
    "mv": ("V", 1e-3),
}


def _normalised(unit: str) -> str:
    compact = re.sub(r"\s", "", unit).lower().replace("µ", "u").replace("sec", "s")
    return re.sub(r"/s(²|2|\*\*2|/s)$|[.*·]?s(\^?-2|⁻²)$", "/s^2", compact)


def is_known(unit: str) -> bool:
    return _normalised(unit) in _UNITS


def to_si(unit: str) -> tuple[str, float]:
    """The SI unit and the factor that takes values to it. A unit we do not know stands for itself."""
    return _UNITS.get(_normalised(unit), (unit, 1.0))


def factor(source: str, target: str) -> float:
    """What values in `source` are multiplied by to be in `target`."""
    (source_si, source_size), (target_si, target_size) = to_si(source), to_si(target)
    if source_si != target_si:
        raise InputError(f"{describe(source)} cannot be converted to {describe(target)}")
    return source_size / target_size


def describe(unit: str) -> str:
    return repr(unit) if unit else "no stated unit"
