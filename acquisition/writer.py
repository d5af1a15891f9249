"""Adding records to a data set. Each file is written once under a temporary name, then renamed."""

import json
import secrets
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from types import TracebackType
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ..common.files import StrPath, publish, temporary_name
from .dataset import BATCH_BYTES, FORMAT, FORMAT_VERSION, record_files
from .record import Layout, Record, Tags


class DataWriter:
    """Stages records and makes them part of the data set on `commit`.

    As a context manager it commits when the block finishes and discards what is staged when it fails.
    """

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        self._next_number = 1 + max((int(file.name[:8]) for file in record_files(self.path)), default=0)
        self._waiting: list[Record] = []
        self._staged: list[Path] = []

    def add(self, record: Record) -> None:
        if self._waiting and not self._shares_file(record):
            self._stage_waiting()
        self._waiting.append(record)

    def add_stream(self, blocks: Iterable[NDArray[Any]], layout: Layout, tags: Tags) -> None:
        """Add one record too long for memory, from consecutive blocks of channels x samples."""
        self._stage_waiting()
        channels = len(layout.channels)
        with self._new_file(layout, [tags]) as stored:
            values = stored.create_dataset(
                "values",
                (1, channels, 0),
                "f8",
                maxshape=(1, channels, None),
                chunks=(1, channels, max(1, 2**16 // channels)),
            )
            for block in blocks:
                filled = values.shape[2]
                values.resize(filled + block.shape[1], axis=2)
                values[0, :, filled:] = block

    def commit(self) -> list[Path]:
        """Put everything staged safely on the disk. Returns the new files."""
        self._stage_waiting()
        files = []
        while self._staged:
            # The random part keeps two writers in one folder apart.
            files.append(self.path / f"{self._next_number:08d}-{secrets.token_hex(4)}.h5")
            publish(self._staged[0], files[-1])
            self._staged.pop(0)
            self._next_number += 1
        return files

    def discard(self) -> None:
        for temporary in self._staged:
            temporary.unlink(missing_ok=True)
        self._waiting, self._staged = [], []

    def __enter__(self) -> "DataWriter":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        try:
            if kind is None:
                self.commit()
        finally:
            self.discard()

    def _shares_file(self, record: Record) -> bool:
        first = self._waiting[0]
        return (
            record.layout == first.layout
            and (record.values.shape, record.values.dtype) == (first.values.shape, first.values.dtype)
            and len(self._waiting) * first.values.nbytes < BATCH_BYTES
        )

    def _stage_waiting(self) -> None:
        records, self._waiting = self._waiting, []
        if records:
            with self._new_file(records[0].layout, [record.tags for record in records]) as stored:
                stored["values"] = np.stack([record.values for record in records])

    def _new_file(self, layout: Layout, tags: list[Tags]) -> h5py.File:
        self.path.mkdir(parents=True, exist_ok=True)
        self._staged.append(temporary_name(self.path / "records"))
        stored = h5py.File(self._staged[-1], "w")
        stored.attrs.update(format=FORMAT, format_version=FORMAT_VERSION)
        stored["description"] = json.dumps({"layout": asdict(layout), "records": [asdict(t) for t in tags]})
        return stored


def write_records(path: StrPath, records: Iterable[Record]) -> None:
    """Add all the records to the data set at `path`, or none of them."""
    with DataWriter(path) as writer:
        for record in records:
            writer.add(record)
