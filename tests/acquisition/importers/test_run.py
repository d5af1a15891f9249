import numpy as np
import pytest

from edgeshm.acquisition.dataset import DataSet
from edgeshm.acquisition.importers.run import Imported, import_files
from edgeshm.common.errors import InputError


def samples(seed, rows=20, columns=2):
    return np.random.default_rng(seed).normal(size=(rows, columns)).round(4)


def text(values, header=""):
    return header + "".join(",".join(map(str, row)) + "\n" for row in values)


def test_folders_give_labels_and_files_come_in_natural_order(load, save, tmp_path, caplog):
    names = ["rig/cracked/run2.csv", "rig/cracked/run10.csv", "rig/intact/run2.csv"]
    for seed, name in enumerate(names):
        save(text(samples(seed)), name)
    for stray in ("notes.txt", "photo.jpg", ".DS_Store", "._run2.csv", "~$book.xlsx"):
        save("Bolt 3 was loose on 4 May.\nTightened to 12 Nm\n", f"rig/intact/{stray}")
    records = load(tmp_path / "rig", rate=100)
    assert [(r.tags.source, r.tags.label) for r in records] == [(name, name.split("/")[1]) for name in names]
    assert "notes.txt" in caplog.text
    assert {r.tags.label for r in load(tmp_path / "rig", rate=100, label="x")} == {"x"}


@pytest.mark.parametrize("length", [None, 64, 1200])
@pytest.mark.parametrize("header", ["x,y,z\n", "x,y,temperature\n"])
def test_long_recordings_stream_whole_or_in_pieces(load, save, small_blocks, length, header):
    values = samples(0, 4321, 3)
    records = load(save(text(values, header)), rate=100, record_length=length)
    step, width = length or len(values), 3 - ("temp" in header)
    assert [r.tags.offset for r in records] == list(range(0, len(values) - step + 1, step))
    assert {r.tags.source for r in records} == {"a.csv"}
    for record in records:
        piece = values[record.tags.offset :][:step]
        np.testing.assert_array_equal(record.values, piece[:, :width].T)
        assert record.tags.conditions == pytest.approx(
            {"temperature": piece[:, 2].mean()} if width == 2 else {}
        )


def test_a_label_column_cuts_a_recording(load, save):
    rows = [[*row, "ok" if n < 12 else "loose"] for n, row in enumerate(samples(0))]
    first, second = load(save(text(rows, "x,y,label\n")), rate=100)
    assert [(r.tags.label, r.values.shape) for r in (first, second)] == [("ok", (2, 12)), ("loose", (2, 8))]
    assert first.tags.source != second.tags.source


def test_a_file_is_not_imported_twice(save, tmp_path):
    file, output = save(text(samples(0)), "ok/a.csv"), tmp_path / "set"
    assert import_files([file.parent, file], output, rate=1) == Imported(1, 1, 0)
    assert import_files(file.parent, output, rate=1) == Imported(0, 0, 1)
    assert import_files(file, output, rate=1, label="other") == Imported(0, 0, 1)
    assert import_files(save(text(samples(0)), "ok/copy.csv").parent, output, rate=1) == Imported(0, 0, 2)
    assert import_files(save(text(samples(0)), "bad/b.csv").parent, output, rate=1) == Imported(1, 1, 0)


def test_files_of_one_name_get_sources_of_their_own(save, tmp_path):
    for seed in range(3):
        import_files(save(text(samples(seed)), f"day{seed}/a.csv"), tmp_path / "set", rate=1)
    assert len({record.tags.source for record in DataSet(tmp_path / "set")}) == 3


def test_channels_are_matched_by_name(load, save):
    first, second = load(
        [save(text(samples(0), "x,y\n")), save(text(samples(0)[:, ::-1], "y,x\n"), "b.csv")], rate=1
    )
    assert first.layout == second.layout
    np.testing.assert_array_equal(first.values, second.values)


def timed(rate, columns=2, header="time,x,y\n"):
    return text(np.column_stack([np.arange(20) / rate, samples(rate, 20, columns)]), header)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (timed(200), "sample rate of 200 S/s, but .* 100 S/s"),
        (timed(100, 3, "time,x,y,z\n"), "3 channels .* 2 channels"),
        (timed(100, 2, "time,x,z\n"), "--columns"),
        (timed(100, 2, "time,x (g),y\n"), "no stated unit"),
        (timed(100) + "0.2,1\n", "line 22"),
        ("", "no usable signal"),
        ("time,x,y\n", "no usable signal"),
        (text(samples(0), "x,y\n"), "--rate"),
    ],
)
def test_a_refused_file_leaves_everything_as_it_was(save, tmp_path, content, message):
    output = tmp_path / "set"
    save(timed(100) + "\n", "in/a.csv")
    bad = save(content, "in/b.csv")
    with pytest.raises(InputError, match=f"b.csv.*{message}"):
        import_files(bad.parent, output)
    assert not output.exists()

    import_files(save(timed(100) + "\n\n", "first.csv"), output)
    before = {file: file.read_bytes() for file in output.iterdir()}
    with pytest.raises(InputError, match=f"b.csv.*{message}"):
        import_files(bad.parent, output)
    assert {file: file.read_bytes() for file in output.iterdir()} == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rate": 0}, "positive"),
        ({"rate": float("nan")}, "positive"),
        ({"record_length": 1}, "2 samples or more"),
        ({"record_length": 21}, "20 samples, fewer than"),
        ({"record_length": 2**40}, "past the limit"),
        ({"force": "hammer"}, r"1 \(x\), 2 \(y\)"),
        ({"force": 0}, r"1 \(x\), 2 \(y\)"),
        ({"unit": "m/s^2"}, "--unit says"),
        ({"columns": ["a"]}, "has 3 columns"),
        ({"rows": (50, None)}, "no rows"),
    ],
)
def test_options_that_do_not_fit(load, save, options, message):
    with pytest.raises(InputError, match=message):
        load(save(timed(100, 2, "time,x (g),y\n")), **options)


def test_the_unit_is_not_the_forces(load, save):
    (record,) = load(save(text(samples(0), "acc,F\n")), rate=10, force="f", unit="g")
    assert [(c.role, c.unit) for c in record.layout.channels] == [("response", "g"), ("force", "")]


def test_a_file_past_the_limit_is_refused_unread(load, save, monkeypatch):
    monkeypatch.setattr("edgeshm.acquisition.importers.run.MAX_FILE_BYTES", 100)
    with pytest.raises(InputError, match="past the limit"):
        load(save(timed(100)))


def test_fan_and_frame(load, real_data):
    folder = real_data / "fan/test/fan_0_low_0_weight"
    for record, file in zip(load(folder, rate=200), sorted(folder.iterdir()), strict=True):
        np.testing.assert_array_equal(record.values, np.loadtxt(file, delimiter=",").T)
    assert len(load(real_data / "frame/test", rate=200, record_length=1024)) == 27
