"""Tables of samples to time records."""

import dataclasses
import itertools
import tempfile
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ...common.errors import InputError
from ...common.limits import MAX_RECORD_SAMPLES
from ..record import Layout, Record, Tags
from .clock import Clock
from .columns import Roles
from .destination import Destination, labelled_runs
from .table import Table, check_length

_IN_MEMORY_VALUES = 2**20  # a longer record is streamed to the disk


def add_recordings(table: Table, roles: Roles, tags: Tags, to: Destination) -> int:
    """Returns the number of records. Each run of one label and specimen is a recording of its own."""
    runs = labelled_runs(table, roles.special, tags, to.options)
    return sum(_add_recording(run, roles, run_tags, to) for run, run_tags in runs)


def _add_recording(table: Table, roles: Roles, tags: Tags, to: Destination) -> int:
    clock = Clock(table, roles.special, to.options.rate, to.notes)
    layout = Layout("time", roles.channels, clock.rate, window=table.window)
    layout, order = to.agreement.settle(layout, table, clock.tolerance)
    signals = roles.signals if order is None else [roles.signals[row] for row in order]
    samples = _Samples(table, clock, [*signals, *roles.conditions.values()])
    length, width = to.options.record_length, len(signals)

    def piece_tags(offset: int, means: list[float]) -> Tags:
        if not offset and not means and clock.start is None:
            return tags
        return dataclasses.replace(
            tags,
            offset=tags.offset + offset,
            time=None if clock.start is None else clock.start + offset / layout.rate,
            conditions={**dict(zip(roles.conditions, means, strict=True)), **tags.conditions},
        )

    count, wanted = 0, length or MAX_RECORD_SAMPLES + 1
    fits = max(2, _IN_MEMORY_VALUES // width)
    while True:
        offset = samples.taken
        values = samples.take(min(wanted, fits))
        if len(values) == fits < wanted:
            rest = (samples.take(min(fits, wanted - done)) for done in range(fits, wanted, fits))
            blocks = itertools.chain([values], itertools.takewhile(len, rest))
            if length is None and not roles.conditions:
                to.writer.add_stream((block.T for block in blocks), layout, piece_tags(offset, []))
            else:
                # Whether the piece is whole, and its mean conditions, are known only at its end.
                with _Spool(to, blocks) as spool:
                    if length is not None and spool.rows < length:
                        break
                    blocks = (block[:, :width].T for block in spool)
                    to.writer.add_stream(blocks, layout, piece_tags(offset, spool.means[width:]))
        elif len(values) < (length or 2):
            break
        else:
            means = values[:, width:].mean(axis=0).tolist() if roles.conditions else []
            to.writer.add(Record(values[:, :width].T.copy(), layout, piece_tags(offset, means)))
        count += 1
        if length is None:
            check_length(table, samples.taken)
            return count
    if not count:
        need = f"--record-length {length}. Give a shorter length." if length else "a recording needs."
        raise InputError(
            f"{table}: has {samples.taken:,} sample{'s' * (samples.taken != 1)}, fewer than {need}"
        )
    if samples.taken > offset:
        to.notes.add(
            "rest", f"{table}: the last {samples.taken - offset:,} samples fill no record and are left out."
        )
    return count


class _Samples:
    """The checked rows of a table, handed out in any amounts."""

    def __init__(self, table: Table, clock: Clock, columns: list[int]) -> None:
        self._table, self._clock, self._columns = table, clock, columns
        self._rest: NDArray[np.float64] = np.empty((0, len(columns)))
        self.taken = 0

    def take(self, count: int) -> NDArray[np.float64]:
        """Samples x columns; fewer than `count` only at the end."""
        parts, have = [self._rest] if len(self._rest) else [], len(self._rest)
        while have < count and (block := next(self._table.blocks, None)) is not None:
            self._clock.check(block)
            parts.append(self._table.numbers(block, self._columns))
            have += len(block)
        values = np.concatenate(parts) if len(parts) > 1 else parts[0] if parts else self._rest
        self._rest = values[count:]
        self.taken += min(count, have)
        return values[:count]


class _Spool:
    """Blocks parked on the data set's disk, to be read once more."""

    def __init__(self, to: Destination, blocks: Iterator[NDArray[np.float64]]) -> None:
        to.writer.path.mkdir(parents=True, exist_ok=True)
        self._folder, self._blocks = to.writer.path, blocks

    def __enter__(self) -> "_Spool":
        self._file = tempfile.TemporaryFile(dir=self._folder)
        self.rows, sums = 0, []
        for block in self._blocks:
            np.save(self._file, block)
            self.rows += len(block)
            sums.append(block.sum(axis=0))
        self._count, self.means = len(sums), (np.sum(sums, axis=0) / self.rows).tolist()
        return self

    def __iter__(self) -> Iterator[NDArray[np.float64]]:
        self._file.seek(0)
        return (np.load(self._file) for _ in range(self._count))

    def __exit__(self, *_: object) -> None:
        self._file.close()
