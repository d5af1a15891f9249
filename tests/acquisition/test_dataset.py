import h5py
import numpy as np
import pytest

from edgeshm.acquisition.dataset import DataSet
from edgeshm.acquisition.record import Record
from edgeshm.acquisition.writer import write_records
from edgeshm.common.errors import InputError

VALUES = np.random.default_rng(0).normal(size=(6, 2, 50))


@pytest.fixture
def folder(tmp_path):
    for part in ([0, 1, 2], [3], [4, 5]):
        write_records(
            tmp_path, [Record.from_samples(VALUES[n], 100, label=f'{n}, "records": [') for n in part]
        )
    return tmp_path


def test_records_come_back_in_order(folder):
    data = DataSet(folder)
    np.testing.assert_array_equal([record.values for record in data], VALUES)
    np.testing.assert_array_equal(data[-2].values, VALUES[4])
    assert data.labels == [f'{n}, "records": [' for n in range(6)]


def test_a_selection_in_bounded_batches(folder):
    batches = list(DataSet(folder).select([2, 0, 1, 5]).batches(max_bytes=2 * VALUES[0].nbytes))
    assert [len(batch.tags) for batch in batches] == [2, 1, 1]
    np.testing.assert_array_equal(np.concatenate([batch.values for batch in batches]), VALUES[[2, 0, 1, 5]])


def test_one_record_in_blocks(folder):
    blocks = list(DataSet(folder).blocks(5, 16))
    assert [block.shape for block in blocks] == [(2, 16)] * 3 + [(2, 2)]
    np.testing.assert_array_equal(np.hstack(blocks), VALUES[5])


def test_only_equal_layouts_are_shared(folder):
    write_records(folder, [Record.from_samples(VALUES[0], 200)])
    layouts = [entry.layout for entry in DataSet(folder).entries]
    assert all(layout is layouts[0] for layout in layouts[:-1])
    assert layouts[-1].rate == 200


def test_what_cannot_be_opened_says_why(folder):
    with pytest.raises(InputError, match="no data set here"):
        DataSet(folder / "missing")
    file = min(folder.iterdir())
    with h5py.File(file, "r+") as stored:
        del stored["values"]
        stored["values"] = VALUES[:1]
    with pytest.raises(InputError, match="damaged"):
        DataSet(folder)
    with h5py.File(file, "r+") as stored:
        stored.attrs["format_version"] = 99
    with pytest.raises(InputError, match="newer edgeshm"):
        DataSet(folder)
    file.write_bytes(file.read_bytes()[:900])
    with pytest.raises(InputError, match=f"{file.name}: damaged"):
        DataSet(folder)
