"""NumPy arrays: samples, channels and samples either way round, or records x channels x samples."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.format import open_memmap
from numpy.typing import NDArray

from ...common.errors import InputError
from .arrays import Array, array_table, with_frequency_column
from .options import ImportOptions
from .table import NoSignalError, Table, reading


def read(file: Path, options: ImportOptions) -> Iterator[Table]:
    with reading(file, "an NPY array of numbers"):
        stored = open_memmap(file, "r")  # which never unpickles
    if not stored.size or not stored.ndim:
        raise NoSignalError(f"{file}: holds no usable signal: the array has shape {stored.shape}.")
    if stored.ndim > 3 or stored.dtype.kind not in "iufc":
        raise InputError(
            f"{file}: holds {stored.dtype} of shape {stored.shape}. Save numbers, as channels x samples."
        )
    for index in range(len(stored)) if stored.ndim == 3 else [...]:
        array = _mapped(file, index)
        array = array if options.features and stored.ndim > 1 else array.upright()
        table = array_table(file, [array], [""], "" if index is ... else f"record {index + 1}")
        yield with_frequency_column(table, array) if array.is_complex else table


def _mapped(file: Path, index: Any) -> Array:
    # Mapped anew for each block, so that the pages already read leave memory.
    def values() -> NDArray[Any]:
        return np.atleast_2d(open_memmap(file, "r")[index])

    return Array(values().shape, lambda rows, columns: values()[rows, columns], np.iscomplexobj(values()))
