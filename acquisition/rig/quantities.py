"""Numbers with units, as they are typed into a rig file."""

import re
from dataclasses import dataclass

from ...common import units
from ...common.errors import InputError

_QUANTITY = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([^\d\s.,].*?)\s*")


@dataclass(frozen=True)
class Quantity:
    value: float
    unit: str  # SI, if it is a unit that we know


def parse_quantity(text: object) -> Quantity:
    """Such as "50 g"."""
    value, unit = _split(text, '"50 g"')
    si_unit, size = units.to_si(unit)
    return Quantity(value * size, si_unit)


def parse_sensitivity(text: object) -> Quantity:
    """Such as "100 mV/g" or "10.2 mV/(m/s²)", as volts for each `unit`."""
    examples = '"100 mV/g", "10.2 mV/(m/s^2)" or "2.25 mV/N"'
    value, unit = _split(text, examples)
    above, _, below = unit.partition("/")
    volts, size = units.to_si(above)
    if volts != "V" or not below.strip("() "):
        raise InputError(f"{text!r} is not a voltage for each unit, such as {examples}")
    si_unit, si_size = units.to_si(below.strip("() "))
    return Quantity(value * size / si_size, si_unit)


def _split(text: object, examples: str) -> tuple[float, str]:
    match = _QUANTITY.fullmatch(text) if isinstance(text, str) else None
    if not match or not 1e-30 < float(match[1]) < 1e30:
        raise InputError(f"{text!r} is not a positive number and a unit in quotes, such as {examples}")
    return float(match[1]), match[2]
