import os
import resource
import signal
from contextlib import contextmanager

import numpy as np
import pytest

from edgeshm.acquisition import writer as writing
from edgeshm.acquisition.dataset import DataSet
from edgeshm.acquisition.record import Record
from edgeshm.acquisition.writer import DataWriter, write_records
from edgeshm.common.errors import EdgeshmError

RECORD = Record.from_samples(np.arange(200_000.0).reshape(2, -1), 100, label="first")


@contextmanager
def room_for(size):
    """The kernel refuses writes past `size` bytes, as a full disk would."""
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("streamed", [False, True])
def test_a_disk_that_fills_at_any_byte_leaves_the_data_set_as_it_was(tmp_path, streamed):
    write_records(tmp_path, [RECORD])
    before = sorted(tmp_path.iterdir())
    for size in [*range(0, 12_000, 700), 500_000, 1_599_999]:
        with (
            room_for(size),
            pytest.raises(EdgeshmError, match="cannot be written"),
            DataWriter(tmp_path) as writer,
        ):
            if streamed:
                writer.add_stream(np.split(RECORD.values, 10, axis=1), RECORD.layout, RECORD.tags)
            else:
                writer.add(RECORD)
        assert sorted(tmp_path.iterdir()) == before
    assert np.array_equal(DataSet(tmp_path)[0].values, RECORD.values)


def test_a_stream_that_fails_is_not_committed_even_if_the_caller_goes_on(tmp_path):
    def blocks():
        yield RECORD.values
        raise ValueError

    with DataWriter(tmp_path) as writer:
        with pytest.raises(ValueError):
            writer.add_stream(blocks(), RECORD.layout, RECORD.tags)
        writer.add_stream([RECORD.values[:, :5], RECORD.values[:, 5:]], RECORD.layout, RECORD.tags)
    (record,) = DataSet(tmp_path)
    assert np.array_equal(record.values, RECORD.values)


def test_only_abandoned_temporary_files_are_cleared(tmp_path):
    names = [".job.0a.partial", ".records.old.partial", ".records.busy.partial"]
    for name in names:
        (tmp_path / name).touch()
    os.utime(tmp_path / names[1], (0, 0))
    DataWriter(tmp_path, "job")
    assert [file.name for file in tmp_path.iterdir()] == names[2:]


def test_a_commit_that_stops_among_its_renames_is_finished_by_the_next_writer(tmp_path, monkeypatch):
    real = writing.publish

    def only_the_first(temporary, path):
        if list(tmp_path.glob("*.h5")):
            raise KeyboardInterrupt
        real(temporary, path)

    monkeypatch.setattr(writing, "publish", only_the_first)
    with pytest.raises(KeyboardInterrupt):
        write_records(tmp_path, [Record.from_samples(np.ones(length), 100) for length in (5, 6, 7)])
    monkeypatch.undo()
    assert len(DataSet(tmp_path)) == 1
    DataWriter(tmp_path)
    assert [entry.length for entry in DataSet(tmp_path).entries] == [5, 6, 7]
    assert len(list(tmp_path.iterdir())) == 3
