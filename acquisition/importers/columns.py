"""Deciding what each column of a table holds."""

import dataclasses
import functools
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...common import units
from ...common.errors import InputError
from ..record import Channel, Kind, default_names
from .clock import read_times
from .headings import HERTZ, SECONDS, meaning
from .options import ImportOptions
from .table import Block, NoSignalError, Table, about

_CONDITIONS = ("temperature", "humidity")
_STAMP = re.compile(r"\d+([-/.])\d+\1\d+|\d+:\d\d:\d\d")
_EARLIEST_SERIAL_DATE = 30000  # Excel and MATLAB count days
_RAMP_ROWS = 8
_SLOWEST_SIGNAL_STEP = 0.1  # s: labelled rows further apart than this are features, not samples


@dataclass(frozen=True, eq=False)
class Roles:
    kind: Kind
    signals: tuple[int, ...]
    channels: tuple[Channel, ...]  # one for each of `signals`
    special: Mapping[str, int]  # by the meanings in headings.py, or "ramp" for an unnamed clock or counter
    conditions: Mapping[str, int]


def assign_roles(table: Table, options: ImportOptions) -> Roles:
    first = table.peek()
    if (
        math.isnan(first.values[0, 0].real)
        and not meaning(table.columns[0].name)
        and _STAMP.match(first[:1].text(0)[0])
    ):
        table.columns = (Channel("time"), *table.columns[1:])
    with about(table):
        meanings = _meanings(table.columns, options)
    kind, ramp = "time", False
    if table.frequency is not None or (not table.rate and _has_frequency(table.columns, options)):
        kind = "frf"
    elif options.features or options.labels_from or _is_labelled_rows(table, first, meanings, options):
        kind = "features"
        ramp = not table.columns[0].name and _is_ramp(first) and first.values[:2, 0].tolist() == [0, 1]
    else:
        ramp = not table.rate and not meanings[0] and _is_ramp(first) and _may_be_clock(table, first, options)
    with about(table):
        return _roles(table.columns, options, kind, ramp)


@functools.lru_cache(maxsize=64)
def _meanings(columns: tuple[Channel, ...], options: ImportOptions) -> tuple[str, ...]:
    """For each column: a meaning from headings.py, "ignored", "condition", or "" for a channel."""
    names = [channel.name.casefold() for channel in columns]
    meanings = [_meaning(columns, column) for column in range(len(columns))]
    if options.force and str(options.force).casefold() in names:
        meanings[names.index(str(options.force).casefold())] = ""
    for choice in options.condition_columns:
        meanings[_find(columns, choice, "--condition")] = "condition"
    for choice in options.ignore:
        meanings[_find(columns, choice, "--ignore")] = "ignored"
    return tuple(meanings)


@functools.lru_cache(maxsize=64)
def _has_frequency(columns: tuple[Channel, ...], options: ImportOptions) -> bool:
    """F is also a force, and frequency a feature, so the name alone does not make a frequency axis."""
    meanings = _meanings(columns, options)
    if "frequency" not in meanings or options.features:
        return False
    if any(re.search(r"phase|imag", channel.name, re.IGNORECASE) for channel in columns):
        return True
    axis = meanings.index("frequency")
    if {"", "time"} & set(meanings[:axis]) or "label" in meanings:
        return False
    return not (options.rate and len(columns[axis].name) == 1 and columns[axis].unit.lower() not in HERTZ)


def _is_ramp(block: Block) -> bool:
    """Whether the first of several columns climbs as a clock does, and no vibration."""
    if len(block) < _RAMP_ROWS or block.values.shape[1] < 2:
        return False
    head = block.values[:_RAMP_ROWS, 0].tolist()
    if head != sorted(head):
        return False
    steps = np.diff(block.values[:, 0])
    return bool(np.mean(steps >= 0) > 0.95 and np.mean(steps > 0) > 0.2)


def _may_be_clock(table: Table, first: Block, options: ImportOptions) -> bool:
    """A column with a name of its own is a channel, unless it counts or keeps the given rate."""
    column = table.columns[0]
    if units.is_known(column.unit) or column.point:
        return False
    step = float(np.median(np.diff(first.values[:, 0])))
    paces = (step * (options.rate or 0) / scale for scale in (1, 1e3, 1e6))
    return not (column.name and options.rate) or step == 1 or any(0.7 < pace < 1.3 for pace in paces)


def _is_labelled_rows(table: Table, first: Block, meanings: Sequence[str], options: ImportOptions) -> bool:
    if table.rate or options.rate or ("label" not in meanings and "specimen" not in meanings):
        return False
    if "time" not in meanings or len(first) < _RAMP_ROWS:
        return True
    clock = {role: meanings.index(role) for role in ("time", "date") if role in meanings}
    times = read_times(table, first, clock)
    in_days = not (times.unit_known or times.dated) and times.seconds[0] > _EARLIEST_SERIAL_DATE
    return in_days or not 0 < np.median(np.diff(times.seconds)) < _SLOWEST_SIGNAL_STEP


@functools.lru_cache(maxsize=64)
def _roles(columns: tuple[Channel, ...], options: ImportOptions, kind: Kind, ramp: bool) -> Roles:
    special, conditions, signals = {"ramp": 0} if ramp else {}, {}, []
    for column, meant in list(enumerate(_meanings(columns, options)))[ramp:]:
        if meant in ("condition", *_CONDITIONS):
            name = columns[column].name or f"column {column + 1}"
            usual = meaning(name) in _CONDITIONS and meaning(name) not in conditions
            conditions[meaning(name) if usual else name] = column
        elif meant in ("ignored", "comment"):
            continue
        elif meant and (meant != "frequency" or kind == "frf"):
            if special.setdefault(meant, column) != column and meant != "counter":
                twice = f"columns {special[meant] + 1} and {column + 1} both hold the {meant}"
                raise InputError(f"{twice}. If they agree, leave one out with --ignore {column + 1}.")
        else:
            signals.append(column)
    if not signals:
        raise NoSignalError(f"holds no usable signal: its columns are {_choices(columns)}.")
    channels = [
        dataclasses.replace(columns[column], name=columns[column].name or default)
        for column, default in zip(signals, default_names(len(signals)), strict=True)
    ]
    if options.force is not None and kind == "time":
        row = _find(channels, options.force, "--force", "channel")
        channels = [
            dataclasses.replace(channel, role="force" if number == row else "response")
            for number, channel in enumerate(channels)
        ]
    if kind != "frf":
        channels = [with_unit(channel, options.unit) for channel in _distinct(channels)]
    return Roles(kind, tuple(signals), tuple(channels), special, conditions)


def _meaning(columns: tuple[Channel, ...], column: int) -> str:
    name, unit = columns[column].name, columns[column].unit
    meant = meaning(name)
    if units.is_known(unit) or columns[column].point:
        return ""
    if meant == "time" and unit.lower() in ("°c", "degc"):
        return "temperature"
    # Further along, one letter is more likely a channel: N for a force, I for a current.
    after_counter = (
        column == 1 and meant == "time" and (not columns[0].name or meaning(columns[0].name) == "counter")
    )
    if len(name) == 1 and meant in ("time", "counter") and column and not after_counter:
        return ""
    if not meant and column == 0 and unit.lower() in SECONDS:
        return "time"
    return meant


def with_unit(channel: Channel, unit: str | None) -> Channel:
    if not unit or channel.role != "response" or units.to_si(channel.unit)[0] == "N":
        return channel
    if channel.unit and units.to_si(channel.unit) != units.to_si(unit):
        raise InputError(
            f"channel {channel.name!r} is in {channel.unit!r}, but --unit says {unit!r}. Values are stored "
            "as they are: drop --unit, or correct the headings with --columns."
        )
    return dataclasses.replace(channel, unit=channel.unit or unit)


def _distinct(channels: list[Channel]) -> list[Channel]:
    """Models find channels by name."""
    seen: Counter[str] = Counter()
    renamed = []
    for channel in channels:
        seen[channel.name] += 1
        repeat = seen[channel.name]
        renamed.append(
            channel if repeat == 1 else dataclasses.replace(channel, name=f"{channel.name} #{repeat}")
        )
    return renamed


def _find(columns: Sequence[Channel], choice: str | int, option: str, noun: str = "column") -> int:
    names, text = [channel.name.casefold() for channel in columns], str(choice).strip().casefold()
    if text and text in names:
        return names.index(text)
    if text.isdecimal() and 1 <= int(text) <= len(columns):
        return int(text) - 1
    raise InputError(f"{option} {choice}: no such {noun}. Give a name or a number: {_choices(columns)}.")


def _choices(columns: Sequence[Channel]) -> str:
    listed = [f"{number} ({channel.name or 'no name'})" for number, channel in enumerate(columns[:40], 1)]
    return ", ".join(listed) + ", ..." * (len(columns) > 40)
