"""Complex FRFs from pairs of columns: real and imaginary parts, or magnitude or dB with phase."""

import re

import numpy as np
from numpy.typing import NDArray

from ...common.errors import InputError
from ..record import Channel
from .columns import Roles
from .destination import Destination
from .table import Table

_PARTS = {
    "real": r"re(al)?( part)?",
    "imag": r"im(ag(inary)?)?( part)?",
    "phase": r"phase|pha|phi|angle|arg|deg(rees)?",
    "magnitude": r"mag(nitude)?|amp(l|litude)?|abs|modulus|gain|db",
    "coherence": r"coh(erence)?",
}
_DECIBELS = re.compile(r"(?<![a-z])db(?![a-z])", re.IGNORECASE)


def _part(channel: Channel) -> tuple[str, str]:
    """Which part of an FRF a column holds, and the name that is left without that word."""
    # The last such word counts: a sensor may be called "amp 2".
    words = [
        (match.end(), part, match)
        for part, pattern in _PARTS.items()
        for match in re.finditer(
            rf"(?<![a-z])({pattern})([ _](db|deg|rad))?(?![a-z])", channel.name, re.IGNORECASE
        )
    ]
    if words:
        _, part, match = max(words, key=lambda word: (word[0], -word[2].start()))
        name = (channel.name[: match.start()] + channel.name[match.end() :]).strip(" _.:")
        return part, re.sub(r"^[(\[](.*)[)\]]$", r"\1", name)
    if channel.unit.lower().startswith(("deg", "rad", "°")):
        return "phase", channel.name
    return "magnitude" if _DECIBELS.search(channel.unit) else "", channel.name


def pair_columns(table: Table, roles: Roles) -> list[tuple[Channel, dict[str, int]]]:
    found: dict[str, list[tuple[int, str]]] = {part: [] for part in [*_PARTS, ""]}
    for column in roles.signals:
        part, name = _part(table.columns[column])
        found[part].append((column, name))
    first, second = ("real", "imag") if found["real"] else ("magnitude", "phase")
    if found[""] or not found[first] or len(found[first]) != len(found[second]):
        names = ", ".join(table.columns[column].name or "no name" for column in roles.signals[:12])
        raise InputError(
            f"{table}: has a frequency column, but its other columns ({names}) are not pairs of magnitude "
            "and phase, or of real and imaginary parts. Name them with --columns, or --ignore some."
        )
    partners = {name: column for column, name in found[second]}
    by_name = len(partners) == len(found[first]) and partners.keys() == {name for _, name in found[first]}
    pairs = []
    for number, ((column, name), (beside, _)) in enumerate(zip(found[first], found[second], strict=True), 1):
        unit = table.columns[column].unit
        if _DECIBELS.search(unit):
            unit = re.sub(r"(?i)^db\s*(re\.?\s*1\s+)?", "", unit)
        channel = Channel(name if name and (by_name or len(found[first]) == 1) else f"ch{number}", unit)
        pairs.append((channel, {first: column, second: partners[name] if by_name else beside}))
    return pairs


def to_complex(
    table: Table, parts: dict[str, int], values: NDArray[np.float64], to: Destination
) -> NDArray[np.complex128]:
    first, second = values
    if "real" in parts:
        return first + 1j * second
    magnitude, phase = (table.columns[column] for column in parts.values())
    way_out = 'Say which in the header or with --columns, as in "frequency,magnitude (dB),phase (deg)".'

    def assume(what: str, reading: str, reason: str) -> None:
        if to.assumed.setdefault(what, reading) != reading:
            raise InputError(
                f"{table}: the {what} looks {reading}, but in earlier files {to.assumed[what]}. {way_out}"
            )
        to.notes.add(what, f"{table}: the {what} states no unit and is taken as {reading}, since {reason}.")

    decibels = bool(_DECIBELS.search(f"{magnitude.name} {magnitude.unit}"))
    negative = bool(first.min() < 0)
    if not decibels and not magnitude.unit:
        decibels = negative
        assume(
            "magnitude", *(("dB", "it goes below zero") if negative else ("linear", "it is never negative"))
        )
    if (negative and not decibels) or (decibels and first.max() > 1000):
        raise InputError(
            f"{table}: {magnitude.name!r} runs from {first.min():g} to {first.max():g}, which fits "
            f"neither dB nor a linear magnitude in its unit. {way_out}"
        )

    stated = re.search(r"(?<![a-z])(deg|rad)|°", f"{phase.unit} {phase.name}".lower())
    degrees = stated[0] != "rad" if stated else bool(np.abs(second).max() > 2 * np.pi + 0.01)
    if not stated:
        if degrees and np.abs(second).max() < 90 and np.abs(np.diff(second)).max() <= np.pi:
            raise InputError(f"{table}: the phase could be in degrees or in unwrapped radians. {way_out}")
        assume(
            "phase", *(("degrees", "it goes past 2 pi") if degrees else ("radians", "it stays within 2 pi"))
        )
    return (10 ** (first / 20) if decibels else first) * np.exp(
        1j * (np.deg2rad(second) if degrees else second)
    )
