import csv
from dataclasses import replace

import numpy as np
import pytest
import pyuff

from edgeshm.acquisition.dataset import DataSet
from edgeshm.acquisition.frf_export import write_frfs
from edgeshm.acquisition.importers.run import import_files
from edgeshm.acquisition.record import Channel, Layout, Record, Tags, Window
from edgeshm.common.errors import InputError

CHANNELS = (
    Channel("=amp (left)", "(m/s^2)/N", "response", "12", "+Z", "tip", "-X"),
    Channel("phase; 2", "(m/s^2)/N", "response", "3", "+Y", "tip", "-X"),
)
LAYOUT = Layout("frf", CHANNELS, frequency=tuple(np.arange(41) / 4), window=Window(decay=2.5))
VALUES = np.random.default_rng(0).normal(size=(3, 2, 41, 2)) @ [1, 1j]
LABELS = ['=HYPERLINK("x");1', "-1", "fissuré"]
RECORDS = [Record(v, LAYOUT, Tags(label, specimen="@7")) for v, label in zip(VALUES, LABELS, strict=True)]


@pytest.mark.parametrize("name", ["frf.csv", "frf.uff"])
def test_import_reads_back_what_is_written(tmp_path, name):
    import_files(write_frfs(tmp_path / name, RECORDS, [np.full((2, 41), 0.5)] * 3), tmp_path / "set")
    for back, record in zip(DataSet(tmp_path / "set"), RECORDS, strict=True):
        np.testing.assert_allclose(back.values, record.values, rtol=1e-10)
        assert (back.tags.label, back.tags.specimen) == (record.tags.label, "@7")
        placeless = tuple(Channel(channel.name, channel.unit) for channel in CHANNELS)
        assert back.layout == (LAYOUT if name == "frf.uff" else replace(LAYOUT, channels=placeless))


def test_pyuff_reads_it(tmp_path):
    for _ in range(2):
        write_frfs(tmp_path / "frf.uff", RECORDS)
    functions = pyuff.UFF(str(tmp_path / "frf.uff")).read_sets()
    np.testing.assert_allclose([f["data"] for f in functions], VALUES.reshape(6, 41), rtol=1e-10)
    np.testing.assert_allclose(functions[0]["x"], LAYOUT.frequency)
    keys = "func_type", "rsp_node", "rsp_dir", "ref_dir", "ordinate_spec_data_type", "orddenom_spec_data_type"
    assert [functions[0][key] for key in keys] == [4, 12, 3, -1, 12, 13]


def test_no_cell_is_a_formula(tmp_path):
    with write_frfs(tmp_path / "frf.csv", RECORDS)[0].open(encoding="utf-8-sig") as file:
        rows = list(csv.reader(file, quoting=csv.QUOTE_NONNUMERIC))
    texts = {cell for row in rows for cell in row if isinstance(cell, str)}
    assert "'" + LABELS[0] in texts
    assert not any(text.startswith(("=", "+", "-", "@")) for text in texts)


def test_other_channels_go_to_another_csv_file(tmp_path):
    other = Record(VALUES[0, :1], replace(LAYOUT, channels=CHANNELS[:1]))
    assert [file.name for file in write_frfs(tmp_path / "frf.csv", [*RECORDS, other])] == [
        "frf.csv",
        "frf-2.csv",
    ]


def test_a_failed_write_keeps_the_old_file(tmp_path):
    before = write_frfs(tmp_path / "frf.uff", RECORDS)[0].read_bytes()
    with pytest.raises(InputError, match="80 characters"):
        write_frfs(tmp_path / "frf.uff", [RECORDS[0], Record(VALUES[0], LAYOUT, Tags("x" * 81))])
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]
