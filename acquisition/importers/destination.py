"""What the steps of one import share."""

import itertools
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from ...common.errors import InputError
from ..record import Tags
from ..writer import DataWriter
from .agreement import Agreement
from .headings import from_spreadsheet_text
from .notes import Notes
from .options import ImportOptions
from .table import Block, Table


@dataclass(frozen=True)
class Destination:
    writer: DataWriter
    agreement: Agreement
    options: ImportOptions
    notes: Notes
    row_labels: list[str] | None = None  # from --labels-from
    assumed: dict[str, str] = field(default_factory=dict)  # what was read into files that state no unit


def row_names(table: Table, block: Block, column: int, *, required: bool = True) -> list[str]:
    """A column of labels or specimens, as written, except that 1.000e+00 is 1."""
    names = block.text(column)
    for row, (name, value) in enumerate(zip(names, block.values[:, column].tolist(), strict=True)):
        if required and name.lower() in ("", "nan"):
            raise InputError(
                f"{table.place(block, row)}: column {table.columns[column].name!r} is empty. Fill it in."
            )
        exponent_form = value == value and ("e+" in name.lower() or "e-" in name.lower())
        names[row] = (
            f"{value:.15g}" if exponent_form else unicodedata.normalize("NFC", from_spreadsheet_text(name))
        )
    return names


def labelled_runs(
    table: Table, special: Mapping[str, int], tags: Tags, options: ImportOptions
) -> Iterator[tuple[Table, Tags]]:
    """A table cut wherever its label, specimen or record column changes."""
    roles = [role for role in ("label", "specimen", "record") if role in special]
    if not roles:
        yield table, tags
        return

    def pieces() -> Iterator[tuple[tuple[str, ...], Block]]:
        for block in table.blocks:
            start = 0
            columns = [
                row_names(table, block, special[role], required="record" not in roles) for role in roles
            ]
            for names, rows in itertools.groupby(zip(*columns, strict=True)):
                stop = start + len(list(rows))
                yield names, block[start:stop]
                start = stop

    for number, (names, run) in enumerate(itertools.groupby(pieces(), key=lambda piece: piece[0]), 1):
        named = {
            role: name
            for role, name in zip(roles, names, strict=True)
            if role != "record" and getattr(options, role) is None
        }
        source = f"{tags.source}::run {number}" if number > 1 else tags.source
        yield replace(table, blocks=(block for _, block in run)), replace(tags, source=source, **named)
