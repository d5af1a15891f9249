"""Arrays, which name no axes, to tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...common.errors import InputError
from ..record import Channel
from .table import Table, array_blocks, check_width


@dataclass(frozen=True)
class Array:
    """Two-dimensional, and read only when asked."""

    shape: tuple[int, int]
    read: Callable[[slice, slice], NDArray[Any]]
    is_complex: bool = False

    @classmethod
    def of(cls, values: NDArray[Any]) -> "Array":
        return cls(values.shape, lambda rows, columns: values[rows, columns], np.iscomplexobj(values))

    def transposed(self) -> "Array":
        return Array(
            (self.shape[1], self.shape[0]), lambda rows, columns: self.read(columns, rows).T, self.is_complex
        )

    def upright(self) -> "Array":
        """A recording has more samples than channels."""
        return self if self.shape[0] >= self.shape[1] else self.transposed()


def array_table(file: Path, arrays: Sequence[Array], names: Sequence[str], part: str = "") -> Table:
    """Arrays of one height side by side. `names` has one for each array."""
    check_width(file, sum(array.shape[1] for array in arrays))
    columns = tuple(
        Channel(name if array.shape[1] == 1 or not name else f"{name} {number}")
        for array, name in zip(arrays, names, strict=True)
        for number in range(1, array.shape[1] + 1)
    )

    def rows(span: slice) -> NDArray[Any]:
        parts = [array.read(span, slice(None)) for array in arrays]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    return Table(
        file, columns, array_blocks(rows, arrays[0].shape[0], len(columns)), part, length=arrays[0].shape[0]
    )


def with_frequency_column(table: Table, array: Array) -> Table:
    """Complex FRFs whose first column, the first of `array`, is their frequency."""
    axis = array.read(slice(None), slice(0, 1))[:, 0]
    if np.imag(axis).any() or len(table.columns) < 2:
        raise InputError(
            f"{table}: holds complex values but no frequencies. Save the frequencies in Hz as the first "
            "column or, in a MAT file, as a variable named frequency."
        )
    table.frequency, table.columns = np.real(axis).astype(np.float64), table.columns[1:]
    table.blocks = (type(block)(block.values[:, 1:], block.lines) for block in table.blocks)
    return table
