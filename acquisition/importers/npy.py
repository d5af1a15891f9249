"""NumPy arrays: samples, channels and samples either way round, or records x channels x samples."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import NDArray

from ...common.errors import InputError
from .arrays import Array, array_table, with_frequency_column
from .options import ImportOptions
from .table import NoSignalError, Table, check_fits_memory, reading

_FORMAT = "an NPY array of numbers"


def read(file: Path, options: ImportOptions) -> Iterator[Table]:
    with reading(file, _FORMAT), file.open("rb") as stream:
        old = npy_format.read_magic(stream) == (1, 0)
        header = npy_format.read_array_header_1_0 if old else npy_format.read_array_header_2_0
        (shape, fortran, kind), start = header(stream), stream.tell()
        if kind.kind not in "iufc" or len(shape) > 3:
            raise InputError(f"{file}: is not {_FORMAT} as channels x samples, but {kind} of shape {shape}.")
        size = math.prod(shape) * kind.itemsize
        if start + size > file.stat().st_size:
            raise ValueError("it is cut short")
    if not size or not shape:
        raise NoSignalError(f"{file}: holds no usable signal: the array has shape {shape}.")
    count, rows, columns = (1, 1, *shape)[-3:]
    if fortran and count > 1:  # its records are interleaved
        check_fits_memory(file, size)
        arrays = map(Array.of, np.load(file))
    elif fortran:
        arrays = [_on_disk(file, start, kind, columns, rows).transposed()]
    else:
        arrays = (_on_disk(file, start + n * size // count, kind, rows, columns) for n in range(count))
    for number, array in enumerate(arrays, 1):
        array = array if options.features and len(shape) > 1 else array.upright()
        table = array_table(file, [array], [""], f"record {number}" if count > 1 else "")
        yield with_frequency_column(table, array) if array.is_complex else table


def _on_disk(file: Path, start: int, kind: np.dtype[Any], height: int, width: int) -> Array:
    """Read, not mapped: mapped pages would stay in memory."""

    def run(first: int, count: int) -> NDArray[Any]:
        return np.fromfile(file, kind, count, offset=start + first * kind.itemsize)

    def part(rows: slice, columns: slice) -> NDArray[Any]:
        down, across = range(height)[rows], range(width)[columns]
        if len(across) < width > height:
            return np.stack([run(row * width + across.start, len(across)) for row in down])
        return run(down.start * width, len(down) * width).reshape(-1, width)[:, columns]

    return Array((height, width), part, kind.kind == "c")
