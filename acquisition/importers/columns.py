"""Deciding what each column of a table holds."""

import dataclasses
import functools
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
from .table import Block, NoSignalError, Table

_RAMP_ROWS = 8
_SLOWEST_SIGNAL_STEP = 0.1  # s: labelled rows further apart than this are features, not samples


@dataclass(frozen=True, eq=False)
class Roles:
    kind: Kind
    signals: tuple[int, ...]
    channels: tuple[Channel, ...]  # one for each of `signals`
    special: Mapping[
        str, int
    ]  # time, date, counter, frequency, label, specimen; "ramp" if only its values tell
    conditions: Mapping[str, int]


def assign_roles(table: Table, options: ImportOptions) -> Roles:
    def read_as(kind: Kind, ramp: bool = False) -> Roles:
        try:
            return _roles(table.columns, options, kind, ramp)
        except InputError as error:
            raise type(error)(f"{table}: {error}") from None

    first = table.peek()
    if table.frequency is not None or any(
        _meaning(table.columns, column, options) == "frequency" for column in _frequency_names(table.columns)
    ):
        return read_as("frf")
    roles = read_as("time")
    described = "label" in roles.special or "specimen" in roles.special
    stated = table.rate or options.rate
    if options.features or (described and not stated and not _is_sampled(table, first, roles)):
        counted = not table.columns[0].name and _is_ramp(first) and first.values[:2, 0].tolist() == [0, 1]
        return read_as("features", counted)
    if not table.rate and roles.signals[0] == 0 and _is_ramp(first):
        return read_as("time", ramp=True)
    return roles


@functools.lru_cache(maxsize=64)
def _frequency_names(columns: tuple[Channel, ...]) -> list[int]:
    return [column for column, channel in enumerate(columns) if meaning(channel.name) == "frequency"]


def _is_ramp(block: Block) -> bool:
    """Whether the first of several columns climbs as a clock does, and no vibration."""
    if len(block) < _RAMP_ROWS or block.values.shape[1] < 2:
        return False
    head = block.values[:_RAMP_ROWS, 0].tolist()
    if head != sorted(head):
        return False
    steps = np.diff(block.values[:, 0])
    return bool(np.mean(steps >= 0) > 0.95 and np.mean(steps > 0) > 0.2)


def _is_sampled(table: Table, block: Block, roles: Roles) -> bool:
    if "time" not in roles.special or len(block) < _RAMP_ROWS:
        return False
    return 0 < np.median(np.diff(read_times(table, block, roles.special).seconds)) < _SLOWEST_SIGNAL_STEP


@functools.lru_cache(maxsize=64)
def _roles(columns: tuple[Channel, ...], options: ImportOptions, kind: Kind, ramp: bool) -> Roles:
    ignored = {_find(columns, choice, "--ignore") for choice in options.ignore}
    chosen = [_find(columns, choice, "--condition") for choice in options.condition_columns]
    conditions = {_condition_name(columns, column): column for column in chosen}
    force = None if options.force is None else _find(columns, options.force, "--force")
    special, signals = {"ramp": 0} if ramp else {}, []
    for column, channel in enumerate(columns):
        if column in ignored or column in chosen or (ramp and column == 0):
            continue
        meant = "" if column == force else _meaning(columns, column, options)
        if meant in ("temperature", "humidity"):
            conditions[channel.name if meant in conditions else meant] = column
        elif meant:
            special.setdefault(meant, column)
        else:
            signals.append(column)
    if not signals:
        raise NoSignalError(f"holds no usable signal: its columns are {_choices(columns)}.")
    if force is not None and (force not in signals or kind != "time"):
        raise InputError(f"--force {options.force} is not a sampled channel. Columns: {_choices(columns)}.")
    channels = [
        dataclasses.replace(columns[column], name=columns[column].name or default)
        for column, default in zip(signals, default_names(len(signals)), strict=True)
    ]
    if force is not None:
        channels = [dataclasses.replace(c, role="response") if c.role == "force" else c for c in channels]
        channels[signals.index(force)] = dataclasses.replace(channels[signals.index(force)], role="force")
    if kind != "frf":
        channels = [with_unit(channel, options.unit) for channel in _distinct(channels)]
    return Roles(kind, tuple(signals), tuple(channels), special, conditions)


def _meaning(columns: tuple[Channel, ...], column: int, options: ImportOptions) -> str:
    name, unit = columns[column].name, columns[column].unit
    meant = meaning(name)
    if units.is_known(unit) or columns[column].point:
        return ""
    if meant == "frequency":
        # F is also a force, and frequency a feature.
        leads = not any(meaning(earlier.name) in ("", "time") for earlier in columns[:column])
        labelled = any(meaning(other.name) == "label" for other in columns)
        sampled = len(name) == 1 and unit.lower() not in HERTZ and options.rate
        paired = any(re.search(r"phase|imag", other.name, re.IGNORECASE) for other in columns)
        return meant if leads and not (options.features or sampled or (labelled and not paired)) else ""
    if meant == "time" and unit.lower() in ("°c", "degc"):
        return "temperature"
    if len(name) == 1 and meant in ("time", "counter") and column > 1:
        return ""
    if not meant and column == 0 and unit.lower() in SECONDS:
        return "time"
    return meant


def with_unit(channel: Channel, unit: str | None) -> Channel:
    if not unit or channel.role != "response" or units.to_si(channel.unit)[0] == "N":
        return channel
    if channel.unit and units.to_si(channel.unit) != units.to_si(unit):
        raise InputError(
            f"channel {channel.name!r} is in {channel.unit!r}, but --unit says {unit!r}. Values are stored as "
            "they are: drop --unit, or correct the headings with --columns."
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


def _condition_name(columns: Sequence[Channel], column: int) -> str:
    name = columns[column].name
    return meaning(name) if meaning(name) in ("temperature", "humidity") else name or f"column {column + 1}"


def _find(columns: Sequence[Channel], choice: str | int, option: str) -> int:
    names, text = [channel.name.casefold() for channel in columns], str(choice).strip().casefold()
    if text and text in names:
        return names.index(text)
    if text.isdecimal() and 1 <= int(text) <= len(columns):
        return int(text) - 1
    raise InputError(f"{option} {choice}: no such column. Give a name or a number: {_choices(columns)}.")


def _choices(columns: Sequence[Channel]) -> str:
    listed = [f"{number} ({channel.name or 'no name'})" for number, channel in enumerate(columns[:40], 1)]
    return ", ".join(listed) + ", ..." * (len(columns) > 40)
