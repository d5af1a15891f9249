"""Excel workbooks. Each sheet is read as the text that it would be saved as."""

import csv
import io
import itertools
import logging
import zipfile
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any

import openpyxl

from .options import ImportOptions
from .table import NoSignalError, Table, check_fits_memory, chosen_parts, reading
from .text import TextReader

log = logging.getLogger(__name__)

_FORMAT = "an Excel workbook"
_BLOCK_CELLS = 2**18


def read(file: Path, options: ImportOptions) -> Iterator[Table]:
    with reading(file, _FORMAT):
        with zipfile.ZipFile(file) as archive:  # sheets are streamed, but the rest is unpacked whole
            check_fits_memory(
                file, 8 * sum(p.file_size for p in archive.filelist if "worksheets/" not in p.filename)
            )
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    with closing(book):
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        names = chosen_parts(file, list(sheets), options.parts)
        skipped = []
        for name in names:
            try:
                part = name if len(sheets) > 1 else ""
                table = TextReader(options).table(file, _chunks(file, sheets[name]), part)
            except NoSignalError:
                skipped.append(name)
                continue
            table.row_word = "row"
            yield table
    if len(skipped) == len(names):
        raise NoSignalError(f"{file}: holds no usable signal: no sheet has rows of numbers.")
    if skipped:
        log.warning("%s: left out sheets with no rows of numbers: %s.", file, ", ".join(skipped))


def _chunks(file: Path, sheet: Any) -> Iterator[str]:
    with reading(file, _FORMAT):
        sheet.reset_dimensions()  # some programs state them wrongly, which would lose rows
        rows, width = sheet.iter_rows(values_only=True), 2
        while batch := list(_take(rows)):
            width = max(width, *map(len, batch))
            text = io.StringIO()
            writer = csv.writer(text, delimiter="\t", lineterminator="\n")
            writer.writerows([*map(_cell, row), *itertools.repeat("", width - len(row))] for row in batch)
            yield text.getvalue()


def _take(rows: Iterator[tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
    cells = 0
    for row in rows:
        yield row
        cells += len(row) + 1
        if cells > _BLOCK_CELLS:
            return


def _cell(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat(timespec="microseconds")
    return value.replace("\n", " ") if isinstance(value, str) else value
