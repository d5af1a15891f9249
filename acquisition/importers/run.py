"""Importing files into a data set: all of them, or none."""

import dataclasses
import hashlib
import importlib
import itertools
import logging
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...common.errors import InputError
from ...common.files import StrPath
from ...common.limits import MAX_FILE_BYTES, check_limit
from ..dataset import DataSet, record_files
from ..record import Tags
from ..writer import DataWriter
from .agreement import Agreement
from .columns import assign_roles
from .destination import Destination, row_names
from .feature_tables import add_features
from .frf_tables import add_frfs
from .headings import parse_heading
from .ledger import Ledger
from .notes import Notes
from .options import ImportOptions
from .recordings import add_recordings
from .sources import Source, find_sources
from .table import NoSignalError, Table, check_length, take_rows
from .text import TextReader

log = logging.getLogger(__name__)

# Suffix -> the module whose `read` opens it, loaded on first use.
_READERS = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".dat", ".asc"], "text"),
    **dict.fromkeys([".uff", ".unv", ".uf"], "uff"),
    ".tdms": "tdms",
    ".lvm": "lvm",
    ".mat": "mat",
    ".wav": "wav",
    ".npy": "npy",
    ".xlsx": "xlsx",
}
_ADD = {"time": add_recordings, "frf": add_frfs, "features": add_features}
_SMALL_FILE_BYTES = 2**20
_PROGRESS_SECONDS = 5.0


@dataclass(frozen=True)
class Imported:
    records: int
    files: int
    already_there: int  # files that the data set held before


def import_files(paths: StrPath | Iterable[StrPath], output: StrPath, **options: Any) -> Imported:
    """Add files, and the files in folders, to the data set `output`. Keywords are those of `ImportOptions`.

    A file's label is the name of the folder it was found in. If any file is refused, nothing is added.
    """
    settings, notes, output = ImportOptions(**options), Notes(), Path(output)
    if output.is_file():
        raise InputError(f"{output}: is a file, but a data set is a folder. Give another name with -o.")
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    sources = find_sources([Path(path) for path in given], _READERS, notes)
    writer = DataWriter(output)  # first, since it completes an import that was killed while committing
    entries = DataSet(output).entries if record_files(output) else []
    layouts = list({id(entry.layout): entry.layout for entry in entries}.values())
    was_there = output.exists()
    try:
        with writer:
            to = Destination(writer, Agreement(layouts, str(output)), settings, notes, _row_labels(settings))
            imported = _add_sources(sources, Ledger(entries), to)
    finally:
        if not was_there and output.is_dir() and not any(output.iterdir()):
            output.rmdir()
    notes.log()
    return imported


def _add_sources(sources: list[Source], ledger: Ledger, to: Destination) -> Imported:
    text = TextReader(to.options)
    records = files = already_there = 0
    empty: list[NoSignalError] = []
    reported = time.monotonic()
    for number, source in enumerate(sources):
        if time.monotonic() - reported > _PROGRESS_SECONDS:
            log.info("Read %d of %d files", number, len(sources))
            reported = time.monotonic()
        try:
            added = _add_source(source, text, ledger, to)
        except NoSignalError as error:
            # Notes and geometry files lie among recordings, but an empty CSV is a recording that failed.
            if not source.in_folder or source.file.suffix.lower() in (".csv", ".tsv"):
                raise
            empty.append(error)
            to.notes.add("empty", f"Skipped {error}")
            continue
        records, files, already_there = records + added, files + bool(added), already_there + (not added)
    if empty and not files and not already_there:
        raise empty[0]
    return Imported(records, files, already_there)


def _add_source(source: Source, text: TextReader, ledger: Ledger, to: Destination) -> int:
    """Returns the number of records, which is 0 if the data set holds the file already."""
    options, content = to.options, _small_content(source.file)
    tables = _tables(source.file, text, options, content)
    if content is None:  # a long file is looked at, and perhaps refused, before the wait for its digest
        first = next(tables)
        with suppress(NoSignalError):
            first.peek()
        tables = itertools.chain([first], tables)
    label = source.label if options.label is None else options.label
    digest = _digest(source.file, content, options)
    if ledger.holds(digest, label, source):
        to.notes.add("held", f"{source.file}: skipped, as the data set already holds it.")
        return 0
    name, added = ledger.new_name(source.name), 0
    for table in tables:
        tags = Tags(
            label=table.label if table.label and options.label is None else label,
            source=f"{name}::{table.part}" if table.part else name,
            offset=options.rows[0],
            specimen=options.specimen or table.specimen,
            conditions=options.conditions,
            digest=digest,
        )
        try:
            roles = assign_roles(table, options)
        except NoSignalError as error:
            if not table.part:
                raise
            to.notes.add("empty", f"Skipped {error}")
            continue
        added += _ADD[roles.kind](table, roles, tags, to)
    if not added:
        raise NoSignalError(f"{source.file}: holds no usable signal in any of its parts.")
    return added


def _tables(
    file: Path, text: TextReader, options: ImportOptions, content: bytes | None = None
) -> Iterator[Table]:
    reader = _READERS.get(file.suffix.lower(), "text")
    if reader == "text":
        tables = text.read(file, content)
    else:
        tables = importlib.import_module(f".{reader}", __package__).read(file, options)
    for table in tables:
        if not options.record_length and options.rows[1] is None:
            check_length(table, table.length - options.rows[0])
        if options.columns:
            _rename(table, options)
        if options.rows != (0, None):
            table.blocks = take_rows(table.blocks, *options.rows)
            if table.start is not None and table.rate:
                table.start += options.rows[0] / table.rate
        yield table


def _row_labels(options: ImportOptions) -> list[str] | None:
    if options.labels_from is None:
        return None
    file, _, part = options.labels_from.partition("::")
    plain = ImportOptions(parts=[part] if part else (), encoding=options.encoding)
    labels = []
    for table in _tables(Path(file), TextReader(plain), plain):
        if len(table.columns) != 1:
            raise InputError(f"{table}: has {len(table.columns)} columns, but --labels-from takes one.")
        labels += [name for block in table.blocks for name in row_names(table, block, 0)]
    return labels


def _rename(table: Table, options: ImportOptions) -> None:
    if len(options.columns) != len(table.columns):
        raise InputError(
            f"{table}: has {len(table.columns)} columns, but --columns names {len(options.columns)}."
        )
    table.columns = tuple(
        dataclasses.replace(old, name=new.name, unit=new.unit or old.unit)
        for old, new in zip(table.columns, map(parse_heading, options.columns), strict=True)
    )


def _small_content(file: Path) -> bytes | None:
    with file.open("rb", buffering=0) as stream:
        size = os.fstat(stream.fileno()).st_size
        check_limit(file, "bytes", size, MAX_FILE_BYTES, "Split the file.")
        return stream.readall() if size < _SMALL_FILE_BYTES else None


def _digest(file: Path, content: bytes | None, options: ImportOptions) -> str:
    """Of the content, and of the choice of it if only a part is taken."""
    if content is None:
        with file.open("rb", buffering=0) as stream:
            digest = hashlib.file_digest(stream, "sha256")
    else:
        digest = hashlib.sha256(content)
    if options.parts or options.rows != (0, None):
        digest.update(repr((list(options.parts), tuple(options.rows))).encode())
    return digest.hexdigest()[:32]
