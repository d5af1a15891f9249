"""Numbers, tables and users' words as C source."""

import re
import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..common.errors import InputError

Array = NDArray[Any]

_WIDTH = 104


@dataclass(frozen=True, eq=False)
class Table:
    """A constant array. One with named fields is an array of the struct `entry`."""

    name: str
    about: str
    values: Array
    entry: str = ""

    @property
    def type(self) -> str:
        return self.entry or c_type(self.values.dtype)

    @property
    def fields(self) -> list[tuple[str, str]]:
        return [(c_type(self.values.dtype[name]), name) for name in self.values.dtype.names or ()]

    @property
    def lines(self) -> list[str]:
        """The initialiser. Each row of a matrix starts a line."""
        if self.entry:
            columns = [self.values[name] for _, name in self.fields]
            rows = [["{" + ",\0".join(map(number, row)) + "}" for row in zip(*columns, strict=True)]]
        else:
            rows = [map(number, row) for row in self.values.reshape(-1, self.values.shape[-1])]
        wrapped = (textwrap.wrap(", ".join(row) + ",", _WIDTH, break_on_hyphens=False) for row in rows)
        return [line.replace("\0", " ") for row in wrapped for line in row]


def table(name: str, about: str, values: ArrayLike, dtype: str) -> Table:
    return Table(name, about, _stored(name, values, dtype))


def struct_table(name: str, about: str, entry: str, **fields: tuple[ArrayLike, str] | None) -> Table:
    """Each field is (values, dtype), or None to leave it out."""
    columns = {field: _stored(name, *given) for field, given in fields.items() if given is not None}
    layout = np.dtype([(field, column.dtype) for field, column in columns.items()], align=True)
    values = np.zeros(len(next(iter(columns.values()))), layout)
    for field, column in columns.items():
        values[field] = column
    return Table(name, about, values, entry)


def _stored(name: str, values: ArrayLike, dtype: str) -> Array:
    given, kind = np.asarray(values), np.dtype(dtype).newbyteorder("<")
    if kind.kind == "f":
        limits = np.finfo(kind)
    else:
        given, limits = np.rint(given) if given.dtype.kind == "f" else given, np.iinfo(kind)
    if given.size and not limits.min <= given.min() <= given.max() <= limits.max:
        raise InputError(
            f"the model's {name.replace('_', ' ')} do not fit the node's {c_type(kind)}. "
            "Train with --target and a budget, so that the model suits a node."
        )
    return given.astype(kind)


def c_type(dtype: np.dtype[Any]) -> str:
    return "float" if dtype.kind == "f" else f"{dtype.name}_t"


def number(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return str(np.float32(value)) + "f"
    return str(value)


def string(text: str) -> str:
    """A literal of exactly this text in UTF-8. `?` could start a trigraph."""
    plain = re.compile(rb'[^ -~]|["\\?]')
    return (
        '"' + plain.sub(lambda found: b"\\%03o" % found[0][0], text.encode(errors="replace")).decode() + '"'
    )


def comment(text: str) -> str:
    """Text that cannot end a comment, start one or join two lines."""
    return re.sub(r"[^ -~]|[*\\?]", "_", text)


def identifier(text: str) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")
    return name if name[:1].isalpha() else f"model_{name}".rstrip("_")
