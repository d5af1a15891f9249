"""Reading a data set: a folder of HDF5 files, each holding records of one layout and length."""

import copy
import itertools
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ..common.errors import InputError
from ..common.files import StrPath
from .record import Layout, Record, Tags

FORMAT = "edgeshm-records"
FORMAT_VERSION = 1
BATCH_BYTES = 32 * 2**20


@dataclass(frozen=True, slots=True)
class Entry:
    """A record without its values."""

    layout: Layout
    tags: Tags
    length: int
    file: Path
    row: int


@dataclass(frozen=True, eq=False)
class Batch:
    """Consecutive records of one layout and length: `values` is records x channels x length."""

    values: NDArray[Any]
    layout: Layout
    tags: list[Tags]


class DataSet:
    """The records in a folder, in the order they were added. Values are read only when asked for."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        layouts: dict[str, Layout] = {}
        self.entries = [entry for file in record_files(self.path) for entry in read_entries(file, layouts)]
        if not self.entries:
            raise InputError(
                f"{self.path}: no data set here. Make one with `edgeshm import` or `edgeshm acquire`."
            )

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, index: int) -> Record:
        entry = self.entries[index]
        return Record(_read_values([entry])[0], entry.layout, entry.tags)

    def __iter__(self) -> Iterator[Record]:
        for batch in self.batches():
            for values, tags in zip(batch.values, batch.tags, strict=True):
                yield Record(values, batch.layout, tags)

    @property
    def labels(self) -> list[str]:
        """One for each record."""
        return [entry.tags.label for entry in self.entries]

    def select(self, indices: Iterable[int]) -> "DataSet":
        subset = copy.copy(self)
        subset.entries = [self.entries[index] for index in indices]
        return subset

    def batches(self, max_bytes: int = BATCH_BYTES) -> Iterator[Batch]:
        """Every record in order, a bounded amount at a time, but never less than one record."""
        for _, run in itertools.groupby(self.entries, key=lambda entry: entry.file):
            entries = list(run)
            first = entries[0]
            step = max(1, max_bytes // (8 * len(first.layout.channels) * first.length))
            for start in range(0, len(entries), step):
                part = entries[start : start + step]
                yield Batch(_read_values(part), first.layout, [entry.tags for entry in part])

    def blocks(self, index: int, samples: int) -> Iterator[NDArray[Any]]:
        """One record as consecutive blocks of channels x `samples`; the last may be shorter."""
        if samples < 1:
            raise InputError(f"a block needs at least one sample, not {samples}")
        entry = self.entries[index]
        with _opened(entry.file) as stored:
            values = stored["values"]
            for start in range(0, entry.length, samples):
                yield values[entry.row, :, start : start + samples]


def open_data(data: "DataSet | StrPath") -> DataSet:
    return data if isinstance(data, DataSet) else DataSet(data)


def record_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9]*.h5"))


def read_entries(file: Path, layouts: dict[str, Layout] | None = None) -> list[Entry]:
    """`layouts` holds those of earlier files by their JSON, so that equal ones are parsed and kept once."""
    with _opened(file) as stored:
        attributes = stored.attrs
        if attributes["format"] != FORMAT:
            raise KeyError("format")
        if attributes["format_version"] > FORMAT_VERSION:
            raise InputError(f"{file}: written by a newer edgeshm. Upgrade edgeshm to open it.")
        layout, records = _parse_description(
            stored["description"][()].decode(), {} if layouts is None else layouts
        )
        count, channels, length = stored["values"].shape
        if (count, channels) != (len(records), len(layout.channels)) or not length:
            raise ValueError("the values do not match their description")
        return [Entry(layout, Tags(**tags), length, file, row) for row, tags in enumerate(records)]


def _parse_description(text: str, layouts: dict[str, Layout]) -> tuple[Layout, list[dict[str, Any]]]:
    # Quotes inside JSON strings are escaped, so users' text cannot look like this key.
    head, key, tail = text.partition(', "records": [')
    if key and head in layouts:
        return layouts[head], json.loads("{" + key[2:] + tail)["records"]
    description = json.loads(text)
    layout = layouts[head] = Layout.from_dict(description["layout"])
    return layout, description["records"]


def _read_values(entries: list[Entry]) -> NDArray[Any]:
    rows = np.array([entry.row for entry in entries])
    runs = np.split(rows, np.flatnonzero(np.diff(rows) != 1) + 1)
    with _opened(entries[0].file) as stored:
        parts = [stored["values"][run[0] : run[-1] + 1] for run in runs]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


@contextmanager
def _opened(file: Path) -> Iterator[Any]:
    try:
        with h5py.File(file, "r", locking=False) as stored:
            yield stored
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, AttributeError) as error:
        raise InputError(
            f"{file}: damaged, or not an edgeshm record file. Restore it or move it out of the data set."
        ) from error
