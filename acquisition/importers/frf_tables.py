"""Tables of FRFs to records: complex columns, magnitude or dB with phase, or real and imaginary parts."""

import dataclasses
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...common.errors import InputError
from ...common.limits import MAX_SEGMENT, check_limit
from ..record import Channel, Layout, Record, Tags
from .columns import Roles, with_unit
from .destination import Destination, row_names
from .headings import HERTZ
from .table import Block, Table, check_fits_memory

_PARTS = {
    "real": r"re(al)?( part)?",
    "imag": r"im(ag(inary)?)?( part)?",
    "phase": r"phase|pha|phi|angle|arg|deg(rees)?",
    "magnitude": r"mag(nitude)?|amp(l|litude)?|abs|modulus|gain|db",
    "coherence": r"coh(erence)?",
}
_DECIBELS = re.compile(r"(?<![a-z])db(?![a-z])", re.IGNORECASE)


def add_frfs(table: Table, roles: Roles, tags: Tags, to: Destination) -> int:
    if to.options.record_length:
        raise InputError(f"{table}: holds FRFs, which --record-length cannot cut. Drop the option.")
    blocks, size = [], 0
    for block in table.blocks:
        blocks.append(block)
        size += block.values.nbytes
        check_fits_memory(table.file, 4 * size)

    def numbers(columns: list[int]) -> NDArray[Any]:
        return np.concatenate([table.numbers(block, columns) for block in blocks]).T

    if table.frequency is not None:
        frequency = table.frequency[np.concatenate([block.lines for block in blocks]) - 1]
        channels, values = list(roles.channels), numbers(list(roles.signals))
    else:
        axis = roles.special["frequency"]
        frequency = numbers([axis])[0] * HERTZ.get(table.columns[axis].unit.lower(), 1.0)
        pairs = _pairs(table, roles)
        channels = [channel for channel, _ in pairs]
        values = np.array([_complex(table, parts, *numbers(list(parts.values())), to) for _, parts in pairs])
    check_limit(table, "frequency lines", len(frequency), MAX_SEGMENT, "Take a band with --rows.")
    _check_axis(table, blocks, frequency)
    try:
        channels = [with_unit(channel, to.options.unit) for channel in channels]
    except InputError as error:
        raise InputError(f"{table}: {error}") from None
    layout = Layout("frf", tuple(channels), frequency=tuple(frequency.tolist()), window=table.window)
    layout, order = to.agreement.settle(layout, table)

    measured = numbers(list(roles.conditions.values())).real.mean(axis=1).tolist()
    described = {
        role: row_names(table, blocks[0][:1], roles.special[role])[0]
        for role in ("label", "specimen")
        if role in roles.special and getattr(to.options, role) is None
    }
    conditions = {**dict(zip(roles.conditions, measured, strict=True)), **tags.conditions}
    tags = dataclasses.replace(tags, time=table.start, offset=0, conditions=conditions, **described)
    to.writer.add(
        Record(np.ascontiguousarray(values if order is None else values[order], complex), layout, tags)
    )
    return 1


def _check_axis(table: Table, blocks: list[Block], frequency: NDArray[np.float64]) -> None:
    if len(frequency) < 2:
        raise InputError(f"{table}: one frequency line is not an FRF.")
    wrong = np.append(frequency[0] < 0, ~(np.diff(frequency) > 0))
    if wrong.any():
        row = int(wrong.argmax())
        line = np.concatenate([block.lines for block in blocks])[row]
        raise InputError(
            f"{table}, {table.row_word} {line}: the frequency, {frequency[row]:g} Hz, is negative or does not "
            "rise. Save one measurement a file, from low to high."
        )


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
        return part, (channel.name[: match.start()] + channel.name[match.end() :]).strip(" _.:()[]")
    if channel.unit.lower().startswith(("deg", "rad", "°")):
        return "phase", channel.name
    return "magnitude" if _DECIBELS.search(channel.unit) else "", channel.name


def _pairs(table: Table, roles: Roles) -> list[tuple[Channel, dict[str, int]]]:
    found: dict[str, list[tuple[int, str]]] = {part: [] for part in [*_PARTS, ""]}
    for column in roles.signals:
        part, name = _part(table.columns[column])
        found[part].append((column, name))
    first, second = ("real", "imag") if found["real"] else ("magnitude", "phase")
    if found[""] or not found[first] or len(found[first]) != len(found[second]):
        names = ", ".join(table.columns[column].name or "no name" for column in roles.signals[:12])
        raise InputError(
            f"{table}: has a frequency column, but its other columns ({names}) are not pairs of magnitude and "
            "phase, or of real and imaginary parts. Name them with --columns, or leave some out with --ignore."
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


def _complex(
    table: Table,
    parts: dict[str, int],
    first: NDArray[np.float64],
    second: NDArray[np.float64],
    to: Destination,
) -> NDArray[np.complex128]:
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
