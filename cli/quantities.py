"""Option values as people type them: 16k, 64MHz, 2%."""

import json
import re
from typing import Any

import typer


def count(text: str) -> float:
    """Bytes. As on data sheets, k is 1024."""
    return _scaled(text, r"i?b?", 1024, "a size, such as 16k or 1M")


def frequency(text: str) -> float:
    return _scaled(text, r"(?:hz)?", 1000, "a clock, such as 16M")


def fraction(text: str | float) -> float:
    text = str(text).strip()
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise typer.BadParameter(f"{text!r} is not a share, such as 2% or 0.02")
    return value


def setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise typer.BadParameter(f"{text!r} is not NAME=VALUE", param_hint="--set")
    try:
        return name, json.loads("Infinity" if value == "inf" else value)
    except ValueError:
        return name, value


def _scaled(text: str, unit: str, base: int, expected: str) -> float:
    found = re.fullmatch(rf"(\d+\.?\d*)\s*([kmg]?){unit}", text.strip().lower())
    if not found or not float(found[1]):
        raise typer.BadParameter(f"{text!r} is not {expected}")
    return float(found[1]) * base ** ["", "k", "m", "g"].index(found[2])
