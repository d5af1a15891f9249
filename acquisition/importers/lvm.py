"""LabVIEW measurement files, a block at a time.

Read here, not by lvm_read, which holds the file as lists and unpickles any .pkl file that lies beside it.
"""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TextIO

from ...common.errors import InputError
from ..record import Channel
from .clock import simplest_rate
from .dialect import Dialect
from .headings import repair_square
from .options import ImportOptions
from .table import BLOCK_VALUES, Block, NoSignalError, Table, check_width, reading
from .text import parse

_FORMAT = "a LabVIEW measurement file"


@dataclass(frozen=True)
class _Segment:
    fields: list[int]  # those of a row that hold values
    dialect: Dialect
    step: float
    start: float | None  # of the first sample
    timed: bool  # the first column is the time


def read(file: Path, options: ImportOptions) -> Iterator[Table]:
    # LabVIEW writes in the PC's code page, which shows only in names and comments.
    with file.open(encoding=options.encoding, errors="replace") as stream:
        number = 0
        for number, run in itertools.groupby(_blocks(file, stream), key=lambda item: item[0]):
            _, segment, first = next(run)
            blocks = itertools.chain([first], (block for _, _, block in run))  # noqa: B031
            rate = 0.0 if segment.timed else simplest_rate(segment.step)
            part = f"segment {number}" if number > 1 else ""
            yield Table(file, segment.dialect.columns, blocks, part, "line", rate, segment.start)
        if not number:
            raise NoSignalError(f"{file}: holds no usable signal: it has no rows of data.")


def _blocks(file: Path, stream: TextIO) -> Iterator[tuple[int, _Segment, Block]]:
    """Each with the number of its recording: a segment that carries on from the last is part of the same."""
    opening = stream.readline(100)
    if not opening.startswith("LabVIEW Measurement"):
        raise InputError(f"{file}: is not {_FORMAT}, or has no header. Without one, rename it to .txt.")
    separator = "," if "," in opening else "\t"
    header: dict[str, list[str]] = {}
    lines = enumerate(stream, 2)
    recording, segment, samples, stray = 0, None, 0, None
    for is_data, group in itertools.groupby(lines, key=lambda item: _is_row(item[1], separator)):
        if not is_data:
            for number, line in group:
                key, *cells = line.rstrip("\n").split(separator)
                header[key.strip()] = [repair_square(cell.strip()) for cell in cells]
                if line.strip():
                    stray = None if key == "X_Value" else number
                if key == "X_Value":
                    with reading(file, _FORMAT):
                        previous, segment = segment, _segment(file, header, separator)
                    recording += not (previous and _carries_on(previous, samples, segment))
                    samples = 0
        elif segment is not None:
            if stray and samples:
                raise InputError(
                    f"{file}, line {stray}: is not a row of numbers. Correct or delete the line."
                )
            while batch := list(itertools.islice(group, BLOCK_VALUES // 16 // len(segment.fields) + 1)):
                text = "".join(_wanted_cells(line, separator, segment.fields) for _, line in batch)
                block, _ = parse(text, batch[0][0], segment.dialect, file)
                samples += len(block)
                if len(block):
                    yield recording, segment, block


def _is_row(line: str, separator: str) -> bool:
    return line.lstrip(separator)[:1] in tuple("0123456789+-.,") or line.lstrip(separator)[:3] in (
        "NaN",
        "Inf",
    )


def _wanted_cells(line: str, separator: str, fields: list[int]) -> str:
    cells = line.rstrip("\n").split(separator)
    return separator.join(cells[field] for field in fields if field < len(cells)) + "\n"


def _segment(file: Path, header: dict[str, list[str]], separator: str) -> _Segment:
    def cell(key: str, position: int) -> str:
        cells = header.get(key, [])
        return cells[position] if position < len(cells) else ""

    def number(key: str, position: int) -> float:
        return float(cell(key, position).replace(",", ".") or 0)

    names = header["X_Value"]
    check_width(file, len(names) // 2)
    used = [
        n
        for n, name in enumerate(names)
        if name not in ("X_Value", "Comment", "") and cell("Samples", n) != "0"
    ]
    if not used:
        raise NoSignalError(f"{file}: holds no usable signal: no channel has samples.")
    if (axis := cell("X_Dimension", used[0])) not in ("Time", ""):
        raise NoSignalError(f"{file}: holds no usable signal: its X axis is {axis}, not time.")
    steps = {number("Delta_X", position) for position in used}
    if len(steps - {0.0}) > 1:
        rates = " and ".join(f"{1 / step:g}" for step in sorted(steps) if step)
        raise InputError(
            f"{file}: its channels have mixed rates ({rates} S/s). Save each rate to its own file."
        )
    step, timed = max(steps), cell("X_Columns", 0) != "No"
    if not timed and not step > 0:
        raise ValueError("it has neither a time column nor a Delta_X")
    columns = (Channel("time", "s"),) * timed + tuple(
        Channel(names[n], cell("Y_Unit_Label", n)) for n in used
    )
    decimal = cell("Decimal_Separator", 0) or ("," if "," in cell("Delta_X", used[0]) else ".")
    start = None
    with suppress(ValueError):
        clock, _, fraction = cell("Time", used[0]).replace(",", ".").partition(".")
        whole = datetime.strptime(f"{cell('Date', used[0])} {clock}", "%Y/%m/%d %H:%M:%S").replace(tzinfo=UTC)
        start = whole.timestamp() + float(f"0.{fraction}")
    return _Segment(
        [0] * timed + [n + 1 for n in used], Dialect(separator, decimal, "", columns), step, start, timed
    )


def _carries_on(previous: _Segment, samples: int, segment: _Segment) -> bool:
    if previous.start is None or segment.start is None:
        return False
    alike = (previous.dialect, previous.step) == (segment.dialect, segment.step)
    return alike and abs(segment.start - previous.start - samples * segment.step) < segment.step / 2
