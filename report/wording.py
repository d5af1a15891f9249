"""Numbers and lists as a report says them."""

from collections.abc import Iterable
from typing import Any

from .style import NO_LABEL


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def of(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,}"


def percent(share: float) -> str:
    """Rounding never makes a perfect score."""
    return "100%" if share >= 1 else f"{min(share, 0.999):.1%}"


def kilobytes(size: float) -> str:
    return f"{size / 1024:,.1f} kB"


def span(ends: Iterable[Any], form: str = "") -> str:
    return " to ".join(dict.fromkeys(format(end, form) for end in ends))


def listed(names: Iterable[str], most: int = 16) -> str:
    shown = [name or NO_LABEL for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")
