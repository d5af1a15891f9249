"""Adding records to a data set. Each file is written once under a temporary name, then renamed."""

import io
import json
import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from types import TracebackType
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ..common.errors import EdgeshmError
from ..common.files import StrPath, flush, publish, replacing, temporary_name
from .dataset import BATCH_BYTES, FORMAT, FORMAT_VERSION, record_files
from .record import Layout, Record, Tags

_ABANDONED_SECONDS = 7 * 24 * 3600  # no writer stages a file for this long
_MOST_RECORDS_IN_A_FILE = 20_000


class _DiskFile(io.FileIO):
    """Keeps a failed write to itself, because HDF5 cannot close a file cleanly after one."""

    failure: OSError | None = None

    def write(self, data: Any, /) -> int:
        rest = whole = memoryview(data).cast("B")
        with self._failure_kept():
            while len(rest) and not self.failure:
                rest = rest[super().write(rest) :]
        return len(whole)

    def truncate(self, size: int | None = None, /) -> int:
        with self._failure_kept():
            super().truncate(size)
        return size or 0

    @contextmanager
    def _failure_kept(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = error


class DataWriter:
    """Stages records and makes them part of the data set on `commit`.

    As a context manager it commits when the block finishes and discards what is staged when it fails.
    """

    def __init__(self, path: StrPath, job: str = "") -> None:
        """A `job` names work that is taken up again after a kill: its half-written files are cleared."""
        self.path, self._job = Path(path), job or "records"
        for promise in self.path.glob(".*.commit"):
            _finish_commit(promise)
        for leftover in self.path.glob(".*.partial"):
            with suppress(FileNotFoundError):  # another writer has just finished it
                ours = bool(job) and leftover.name.startswith(f".{job}.")
                if ours or time.time() - leftover.stat().st_mtime > _ABANDONED_SECONDS:
                    leftover.unlink()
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
        with self._new_file(layout, [tags]) as (stored, disk):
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
                if disk.failure:
                    break

    def commit(self) -> list[Path]:
        """Put everything staged safely on the disk. Returns the new files."""
        self._stage_waiting()
        # The random part keeps two writers in one folder apart.
        names = {
            temporary.name: f"{number:08d}-{secrets.token_hex(4)}.h5"
            for number, temporary in enumerate(self._staged, self._next_number)
        }
        files = [self.path / name for name in names.values()]
        try:
            if len(files) == 1:
                publish(self._staged[0], files[0])
            elif files:
                for temporary in self._staged:
                    flush(temporary)
                # Once this list is down, the next writer finishes the renames if we are killed among them.
                promise = self.path / f".{secrets.token_hex(4)}.commit"
                with replacing(promise) as temporary:
                    temporary.write_text(json.dumps(names), "utf-8")
                self._staged = []
                _finish_commit(promise)
        except OSError as error:
            raise self._unwritable(error) from error
        self._staged, self._next_number = [], self._next_number + len(files)
        return files

    def withdraw(self, file: Path) -> None:
        """Take a file out of the data set. It is kept, in the sub-folder `withdrawn`."""
        (self.path / "withdrawn").mkdir(exist_ok=True)
        file.replace(self.path / "withdrawn" / file.name)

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
            and len(self._waiting) < _MOST_RECORDS_IN_A_FILE
            and len(self._waiting) * first.values.nbytes < BATCH_BYTES
        )

    def _stage_waiting(self) -> None:
        records, self._waiting = self._waiting, []
        if records:
            with self._new_file(records[0].layout, [record.tags for record in records]) as (stored, _):
                stored["values"] = np.stack([record.values for record in records])

    @contextmanager
    def _new_file(self, layout: Layout, tags: list[Tags]) -> Iterator[tuple[h5py.File, _DiskFile]]:
        """The file is staged only if it is finished."""
        temporary = temporary_name(self.path / self._job)
        description = json.dumps(
            {"layout": asdict(layout), "records": [vars(each) for each in tags]}, default=dict
        )
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            disk = _DiskFile(temporary, "x+")
        except OSError as error:
            raise self._unwritable(error) from error
        try:
            with disk, h5py.File(disk, "w") as stored:
                stored.attrs.update(format=FORMAT, format_version=FORMAT_VERSION)
                stored["description"] = description
                yield stored, disk
            if disk.failure:
                raise disk.failure
        except BaseException:
            temporary.unlink(missing_ok=True)
            if disk.failure:
                raise self._unwritable(disk.failure) from disk.failure
            raise
        self._staged.append(temporary)

    def _unwritable(self, error: OSError) -> EdgeshmError:
        return EdgeshmError(
            f"{self.path}: cannot be written ({error.strerror}). What was saved before is whole. "
            "Make room or choose another folder, and run the command again."
        )


def _finish_commit(promise: Path) -> None:
    with suppress(FileNotFoundError):  # another writer is finishing it too
        for temporary, final in json.loads(promise.read_text("utf-8")).items():
            with suppress(FileNotFoundError):
                publish(promise.with_name(temporary), promise.with_name(final))
        promise.unlink()


def write_records(path: StrPath, records: Iterable[Record]) -> None:
    """Add all the records to the data set at `path`, or none of them."""
    with DataWriter(path) as writer:
        for record in records:
            writer.add(record)
