"""MATLAB files: variables of one length become the columns of one table."""

import dataclasses
import math
import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy.io
from numpy.typing import NDArray

from ...common.errors import InputError
from .arrays import Array, array_table, with_frequency_column
from .clock import simplest_rate
from .headings import meaning
from .options import ImportOptions
from .table import Block, NoSignalError, Table, check_fits_memory, chosen_parts, reading

Variable = Array | list[str]

_FORMAT = "a MAT file"
_RATE = re.compile(r"fs|sr|rate|sampl(e|ing)_?(rate|freq(uency)?)|freq", re.IGNORECASE)
_AXES = ("time", "date", "frequency")


def read(file: Path, options: ImportOptions) -> Iterator[Table]:
    with ExitStack() as stack:
        with reading(file, _FORMAT):
            if h5py.is_hdf5(file):
                variables = dict(
                    _hdf5_variables(file, "", stack.enter_context(h5py.File(file, "r", locking=False)))
                )
            else:
                check_fits_memory(file, sum(16 * math.prod(shape) for _, shape, _ in scipy.io.whosmat(file)))
                stored = scipy.io.loadmat(file)
                variables = dict(
                    item for name in stored if name[0] != "_" for item in _variables(name, stored[name])
                )
        yield _table(file, variables, options)


def _table(file: Path, variables: dict[str, Variable], options: ImportOptions) -> Table:
    scalars = {
        _last(name).lower(): complex(variable.read(slice(None), slice(None)).item()).real
        for name, variable in variables.items()
        if _shape(variable) == (1, 1) and isinstance(variable, Array)
    }
    series = {name: variable for name, variable in variables.items() if max(_shape(variable)) > 1}
    if not any(isinstance(variable, Array) for variable in series.values()):
        raise NoSignalError(
            f"{file}: holds no usable signal: it has no arrays of numbers. Save a table with writetable."
        )
    chosen = {name: series[name] for name in chosen_parts(file, list(series), options.parts)}
    length = _length(file, chosen, options)
    names = [
        name for name in series if length in _shape(series[name]) and (name in chosen or _describes(name))
    ]
    names = [name for name in names if isinstance(series[name], Array) or meaning(_last(name))]
    names.sort(key=lambda name: meaning(_last(name)) not in _AXES)
    arrays = [_with_height(series[name], length) for name in names]
    if not arrays:
        raise NoSignalError(f"{file}: holds no usable signal in {', '.join(chosen)}.")
    # A lone matrix has no names to give, so that files which call it differently still agree.
    signals = [name for name in names if not _describes(name)]
    lone = signals if len(signals) == 1 and (len(names) == 1 or min(_shape(series[signals[0]])) > 1) else []
    table = array_table(file, arrays, ["" if name in lone else _last(name) for name in names])
    if any(isinstance(series[name], list) for name in names):
        table.blocks = _with_text(table.blocks, [series[name] for name in names], arrays)

    rate = next((value for name, value in scalars.items() if _RATE.fullmatch(name)), 0.0)
    if not rate and 0 < scalars.get("dt", 0) < math.inf:
        rate = simplest_rate(scalars["dt"])
    if not any(array.is_complex for array in arrays):
        table.rate = rate if 0 < rate < math.inf else 0.0
    elif arrays[0].is_complex and rate and scalars.get("npts"):  # the lines of an FFT of npts samples
        table.frequency = np.arange(length) * rate / scalars["npts"]
    else:
        table = with_frequency_column(table, arrays[0])
    return table


def _length(file: Path, chosen: dict[str, Variable], options: ImportOptions) -> int:
    """The number of rows, which all but small variables, such as a list of sensitivities, must share."""
    shapes = {name: _shape(variable) for name, variable in chosen.items()}
    guides = [max(shape) for name, shape in shapes.items() if _describes(name)]
    largest = max(shapes.values(), key=math.prod)
    by_rows = (options.features or options.labels_from) and largest[1] > 1
    length = max(guides) if guides else largest[0] if by_rows else max(largest)
    if any(length not in shape and (options.parts or math.prod(shape) > 64) for shape in shapes.values()):
        listed = ", ".join(f"{name} ({rows} x {columns})" for name, (rows, columns) in shapes.items())
        raise InputError(f"{file}: its arrays differ in length. Choose with --part: {listed}.")
    return length


def _describes(name: str) -> bool:
    return meaning(_last(name)) in (*_AXES, "label", "specimen", "temperature", "humidity")


def _last(name: str) -> str:
    return name.rpartition(".")[2]


def _shape(variable: Variable) -> tuple[int, int]:
    return variable.shape if isinstance(variable, Array) else (len(variable), 1)


def _with_height(variable: Variable, length: int) -> Array:
    if isinstance(variable, list):
        return Array.of(np.full((length, 1), np.nan))
    return variable if variable.shape[0] == length else variable.transposed()


def _with_text(blocks: Iterator[Block], variables: list[Variable], arrays: list[Array]) -> Iterator[Block]:
    by_column = [
        variable for variable, array in zip(variables, arrays, strict=True) for _ in range(array.shape[1])
    ]
    for block in blocks:

        def cells(row: int, block: Block = block) -> list[str]:
            numbers = block.values[row - block.lines[0]].tolist()
            return [
                v[row - 1] if isinstance(v, list) else f"{n:.15g}"
                for v, n in zip(by_column, numbers, strict=True)
            ]

        yield dataclasses.replace(block, cells=cells)


def _variables(name: str, value: Any) -> Iterator[tuple[str, Variable]]:
    """Structs and cells are opened, and their members named as in MATLAB."""
    if type(value) is not np.ndarray or not value.size:
        return
    if value.dtype.names:
        for number, element in enumerate(value.ravel("F"), 1):
            for field in value.dtype.names:
                yield from _variables(
                    f"{name}({number}).{field}" if value.size > 1 else f"{name}.{field}", element[field]
                )
    elif value.dtype.kind == "U":
        yield name, [text.strip() for text in value.ravel().tolist()]
    elif value.dtype.kind == "O":
        yield from _cells(name, [dict(_variables("", cell)) for cell in value.ravel("F")])
    elif value.ndim == 2:
        yield name, Array.of(value)


def _cells(name: str, cells: list[dict[str, Variable]]) -> Iterator[tuple[str, Variable]]:
    texts = [text[0] for cell in cells if isinstance(text := cell.get(""), list)]
    if len(texts) == len(cells):
        yield name, texts
        return
    for number, cell in enumerate(cells, 1):
        yield from ((f"{name}{{{number}}}{inner}", variable) for inner, variable in cell.items())


def _hdf5_variables(file: Path, name: str, node: Any) -> Iterator[tuple[str, Variable]]:
    """Version 7.3, which stores every array transposed."""
    if isinstance(node, h5py.Group):
        for key in map(str, node):
            if not key.startswith("#") and isinstance(node.get(key, getlink=True), h5py.HardLink):
                yield from _hdf5_variables(file, f"{name}.{key}" if node.name != "/" else key, node[key])
    elif node.ndim != 2 or node.external or {"MATLAB_empty", "MATLAB_object_decode"} & set(node.attrs):
        return
    elif node.dtype.kind == "O":
        yield from _cells(
            name, [dict(_hdf5_variables(file, "", node.file[cell])) for cell in node[()].ravel()]
        )
    elif node.attrs.get("MATLAB_class") == b"char":
        yield name, ["".join(map(chr, row)).strip() for row in node[()].T]
    else:

        def part(rows: slice, columns: slice) -> NDArray[Any]:
            with reading(file, _FORMAT):
                values = node[columns, rows].T
            return values["real"] + 1j * values["imag"] if values.dtype.names else values

        yield name, Array(node.shape[::-1], part, bool(node.dtype.names))
