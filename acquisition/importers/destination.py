"""What the steps of one import share."""

from dataclasses import dataclass, field

from ...common.errors import InputError
from ..writer import DataWriter
from .agreement import Agreement
from .notes import Notes
from .options import ImportOptions
from .table import Block, Table


@dataclass(frozen=True)
class Destination:
    writer: DataWriter
    agreement: Agreement
    options: ImportOptions
    notes: Notes
    assumed: dict[str, str] = field(default_factory=dict)  # what was read into files that state no unit


def row_names(table: Table, block: Block, column: int) -> list[str]:
    """A column of labels or specimens, as written, except that 1.000e+00 is 1."""
    names = block.text(column)
    for row, (name, value) in enumerate(zip(names, block.values[:, column].tolist(), strict=True)):
        if name.lower() in ("", "nan"):
            raise InputError(
                f"{table.place(block, row)}: column {table.columns[column].name!r} is empty. Fill it in."
            )
        if value == value and ("e+" in name.lower() or "e-" in name.lower()):
            names[row] = f"{value:.15g}"
    return names
