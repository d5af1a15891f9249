"""Tables of FRFs to records."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...common.errors import InputError
from ...common.limits import MAX_SEGMENT, check_limit
from ..record import Layout, Record, Tags, Window
from .columns import Roles, with_unit
from .destination import Destination, labelled_runs
from .frf_columns import pair_columns, to_complex
from .headings import HERTZ
from .table import Table, about, check_fits_memory


def add_frfs(table: Table, roles: Roles, tags: Tags, to: Destination) -> int:
    """Returns the number of records: one for each run of one label, specimen and record number."""
    if to.options.record_length:
        raise InputError(f"{table}: holds FRFs, which --record-length cannot cut. Drop the option.")
    runs = labelled_runs(table, roles.special, tags, to.options)
    return sum(_add_frf(run, roles, run_tags, to) for run, run_tags in runs)


def _add_frf(table: Table, roles: Roles, tags: Tags, to: Destination) -> int:
    blocks, size = [], 0
    for block in table.blocks:
        blocks.append(block)
        size += block.values.nbytes
        check_fits_memory(table.file, 4 * size)

    def numbers(*columns: int) -> NDArray[Any]:
        return np.concatenate([table.numbers(block, columns) for block in blocks]).T

    lines = np.concatenate([block.lines for block in blocks])
    check_limit(table, "frequency lines", len(lines), MAX_SEGMENT, "Take a band with --rows.")
    if table.frequency is not None:
        frequency = table.frequency[lines - 1]
        channels, values = list(roles.channels), numbers(*roles.signals)
    else:
        axis = roles.special["frequency"]
        frequency = numbers(axis)[0] * HERTZ.get(table.columns[axis].unit.lower(), 1.0)
        pairs = pair_columns(table, roles)
        channels = [channel for channel, _ in pairs]
        values = np.array([to_complex(table, parts, numbers(*parts.values()), to) for _, parts in pairs])
    _check_axis(table, lines, frequency)
    with about(table):
        channels = [with_unit(channel, to.options.unit) for channel in channels]
    window = (
        Window(float(numbers(roles.special["decay"])[0, 0])) if "decay" in roles.special else table.window
    )
    layout = Layout("frf", tuple(channels), frequency=tuple(frequency.tolist()), window=window)
    layout, order = to.agreement.settle(layout, table)

    measured = np.real(numbers(*roles.conditions.values())).mean(axis=1).tolist()
    conditions = {**dict(zip(roles.conditions, measured, strict=True)), **tags.conditions}
    tags = dataclasses.replace(tags, time=table.start, offset=0, conditions=conditions)
    to.writer.add(
        Record(np.ascontiguousarray(values if order is None else values[order], complex), layout, tags)
    )
    return 1


def _check_axis(table: Table, lines: NDArray[np.int64], frequency: NDArray[np.float64]) -> None:
    if len(frequency) < 2:
        raise InputError(f"{table}: one frequency line is not an FRF.")
    wrong = np.append(frequency[0] < 0, ~(np.diff(frequency) > 0))
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f"{table}, {table.row_word} {lines[row]}: the frequency, {frequency[row]:g} Hz, is negative or "
            "does not rise. Save one measurement a file, from low to high."
        )
