"""The table: what every file reader yields, before its columns are given a meaning."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...common.errors import EdgeshmError, InputError
from ...common.limits import MAX_CHANNELS, MAX_RECORD_SAMPLES, MAX_WHOLE_FILE_BYTES, check_limit
from ..record import Channel, Window

BLOCK_VALUES = 2**20


class NoSignalError(InputError):
    """A sound file with nothing in it to import."""


@dataclass(slots=True)
class Block:
    """Consecutive rows. `values` is rows x columns, with NaN where a cell holds no number."""

    values: NDArray[Any]
    lines: NDArray[np.int64]  # where each row is in the file, from 1
    cells: Callable[[int], Sequence[str]] | None = None  # the text on a line, if the file has text

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice) -> "Block":
        return Block(self.values[rows], self.lines[rows], self.cells)

    def text(self, column: int) -> list[str]:
        if self.cells is None:
            return [f"{value:.15g}" for value in self.values[:, column].tolist()]
        return [self.cells(line)[column].strip() for line in self.lines.tolist()]


@dataclass(slots=True)
class Table:
    file: Path
    columns: tuple[Channel, ...]  # a column that the file does not name has the name ""
    blocks: Iterator[Block]
    part: str = ""  # which sheet, group or variable, in a file of several
    row_word: str = "row"
    rate: float = 0.0  # if the file states one
    start: float | None = None
    frequency: NDArray[Any] | None = None  # set if the columns are complex FRFs
    window: Window = Window()  # noqa: RUF009 (frozen)
    length: int = 0  # rows, if that is known before they are read
    label: str = ""
    specimen: str = ""

    def __post_init__(self) -> None:
        check_width(self, len(self.columns))

    def __str__(self) -> str:
        return f"{self.file}, {self.part}" if self.part else str(self.file)

    def place(self, block: Block, row: int) -> str:
        return f"{self}, {self.row_word} {block.lines[row]}"

    def peek(self) -> Block:
        """The next block, which stays in `blocks`."""
        first = next(self.blocks, None)
        if first is None:
            raise NoSignalError(f"{self}: holds no usable signal: there are no rows of numbers to take.")
        self.blocks = itertools.chain([first], self.blocks)
        return first

    def numbers(self, block: Block, columns: Sequence[int]) -> NDArray[Any]:
        """Those columns of a block, all finite."""
        whole = list(columns) == list(range(len(self.columns)))
        values = block.values if whole else block.values[:, list(columns)]
        if not np.isfinite(values).all():
            row, position = np.argwhere(~np.isfinite(values))[0].tolist()
            column = columns[position]
            cell = block[row : row + 1].text(column)[0]
            name = self.columns[column].name or str(column + 1)
            found = f"holds {cell[:40]!r}, which is not a finite number" if cell else "is empty"
            raise InputError(
                f"{self.place(block, row)}: column {name!r} {found}. "
                "Correct it, or leave the column out with --ignore."
            )
        return values


def check_width(subject: object, count: int) -> None:
    check_limit(subject, "columns", count, MAX_CHANNELS, "Save one column a channel and one row a sample.")


def check_length(subject: object, count: int) -> None:
    check_limit(subject, "samples", count, MAX_RECORD_SAMPLES, "Cut it with --record-length.")


def check_fits_memory(file: Path, size: int) -> None:
    """For formats that are read whole. `size` is what that takes."""
    way_out = "This format is read whole. Split the file, or save it as CSV, TDMS, NPY or MAT 7.3."
    check_limit(file, "bytes of memory", size, MAX_WHOLE_FILE_BYTES, way_out)


def array_blocks(read: Callable[[slice], NDArray[Any]], rows: int, width: int) -> Iterator[Block]:
    """Blocks from a function that reads a range of rows."""
    step = max(1, BLOCK_VALUES // width)
    for start in range(0, rows, step):
        stop = min(rows, start + step)
        values = read(slice(start, stop))
        kind = np.complex128 if np.iscomplexobj(values) else np.float64
        yield Block(np.array(values, dtype=kind), np.arange(start + 1, stop + 1))


def take_rows(blocks: Iterator[Block], start: int, stop: int | None) -> Iterator[Block]:
    seen = 0
    for block in blocks:
        part = block[max(0, start - seen) : None if stop is None else stop - seen]
        seen += len(block)
        if len(part):
            yield part
        if stop is not None and seen >= stop:
            return


def chosen_parts(file: Path, names: Sequence[str], wanted: Sequence[str]) -> Sequence[str]:
    for name in wanted:
        if name not in names:
            raise InputError(f"{file}: has no part {name!r}. --part takes: {', '.join(names)}.")
    return wanted or names


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Names the file in errors from code that does not know it."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{subject}: {error}") from None


@contextmanager
def reading(file: Path, format_name: str) -> Iterator[None]:
    """Turns whatever a format's library raises on a damaged file into one message."""
    try:
        yield
    except (EdgeshmError, PermissionError):
        raise
    except Exception as error:
        raise InputError(
            f"{file}: damaged, or not {format_name} ({error}). Save or copy it again."
        ) from error
