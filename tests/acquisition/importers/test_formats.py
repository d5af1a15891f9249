import wave

import h5py
import lvm_read
import numpy as np
import openpyxl
import pytest
import pyuff
import scipy.io
from nptdms import ChannelObject, TdmsFile, TdmsWriter
from scipy.io import wavfile

from edgeshm.common.errors import InputError

X = np.random.default_rng(0).normal(size=(2, 1001))


def uff_function(values, node, **fields):
    return {
        "type": 58, "func_type": 1, "rsp_node": node, "rsp_dir": 3, "ref_node": 0, "ref_dir": 0,
        "data": values, "x": np.arange(len(values)) / 200, "abscissa_spacing": 1,
        "ordinate_axis_units_lab": "g", "orddenom_spec_data_type": 0,
    } | fields  # fmt: skip


def write_uff(path, *functions, double=True):
    for function in functions:
        pyuff.UFF(str(path)).write_sets(function, "add", force_double=double)
    return path


@pytest.mark.parametrize("form", [{}, {"binary": 1}, {"abscissa_spacing": 0}, {"ord_data_type": 2}])
def test_uff_time_functions_become_the_channels_of_records(load, tmp_path, form):
    force = uff_function(X[0], 1, ordinate_spec_data_type=13, ordinate_axis_units_lab="N", **form)
    functions = [force, uff_function(X[1], 2, **form)] * 2
    records = load(write_uff(tmp_path / "a.uff", *functions, double="ord_data_type" not in form))
    assert len(records) == 2
    for record in records:
        assert record.layout.rate == 200
        assert [(c.name, c.unit, c.role) for c in record.layout.channels] == [
            ("1+Z", "N", "force"),
            ("2+Z", "g", "response"),
        ]
        np.testing.assert_allclose(record.values, X, rtol=1e-5)


@pytest.mark.parametrize("padding", ["   0.00000000000e+00" * 3, " " * 60])
def test_uff_padding_is_not_samples(load, tmp_path, padding):
    file = write_uff(tmp_path / "a.uff", uff_function(X[0], 1))
    lines = file.read_text().splitlines()
    lines[-2] += padding
    file.write_text("\n".join(lines))
    np.testing.assert_allclose(load(file)[0].values, X[:1])


@pytest.mark.parametrize("binary", [0, 1])
def test_uff_cut_short_is_refused(load, tmp_path, binary):
    file = write_uff(tmp_path / "a.uff", *(uff_function(X[n], n + 1, binary=binary) for n in range(2)))
    file.write_bytes(file.read_bytes()[:-500])
    with pytest.raises(InputError, match="ends in the middle"):
        load(file)


def write_tdms(path, step=0.005):
    with TdmsWriter(path) as writer:
        for piece in np.split(X[:, :1000], 4, axis=1):
            properties = [{"wf_increment": each, "unit_string": "g"} for each in (0.005, step)]
            writer.write_segment([ChannelObject("rig", f"a{n}", piece[n], properties[n]) for n in range(2)])
    return path


@pytest.mark.parametrize(("lost", "kept"), [(803, 899), (2500, 750), (4020, 750), (4190, 750)])
def test_tdms_cut_short_gives_the_samples_that_are_there(load, tmp_path, caplog, small_blocks, lost, kept):
    file = write_tdms(tmp_path / "a.tdms")
    file.write_bytes(file.read_bytes()[:-lost])
    np.testing.assert_array_equal(load(file)[0].values, X[:, :kept])
    assert "cut short" in caplog.text


def test_tdms_with_mixed_rates(load, tmp_path, caplog):
    file = write_tdms(tmp_path / "a.tdms", step=0.01)
    with pytest.raises(InputError, match="a0 200, a1 100"):
        load(file)
    assert load(file, ignore=["a0"])[0].layout.rate == 100
    assert "cut short" not in caplog.text


def lvm_segment(seconds, values):
    stamp = f"10:00:{seconds:09.6f}"
    head = (
        f"\t\nChannels\t1\t\nSamples\t{len(values)}\t\nDate\t2024/03/15\t\nTime\t{stamp}\t\nDelta_X\t0,01\t\n"
    )
    rows = "".join(f"\t{value!r}\n" for value in values.tolist()).replace(".", ",")
    return f"{head}***End_of_Header***\t\t\nX_Value\tacc\tComment\n{rows}"


def test_lvm_segments_are_joined_only_without_a_gap(load, save):
    head = "LabVIEW Measurement\t\nSeparator\tTab\nX_Columns\tNo\n***End_of_Header***\t\n"
    segments = [lvm_segment(start, X[0, n : n + 100]) for start, n in ((0, 0), (1, 100), (2.5, 200))]
    save("not a pickle, and never opened", "a.lvm.pkl")
    joined, apart = load(save(head + "".join(segments), "a.lvm"))
    np.testing.assert_array_equal(joined.values[0], X[0, :200])
    np.testing.assert_array_equal(apart.values[0], X[0, 200:300])
    assert apart.tags.time - joined.tags.time == 2.5
    with pytest.raises(InputError, match="line 113: is not a row"):
        load(save(head + segments[0] + "\tlost\n\t0,5\n", "a.lvm"))


def write_mat73(path, variables):
    with h5py.File(path, "w", userblock_size=512) as stored:
        for name, value in variables.items():
            value = np.atleast_2d(value).T
            if np.iscomplexobj(value):
                value = np.rec.fromarrays([value.real, value.imag], names="real,imag")
            stored[name] = value


@pytest.mark.parametrize("write", [scipy.io.savemat, write_mat73])
@pytest.mark.parametrize(
    "variables",
    [
        {"data": X, "Fs": 200},
        {"data": X.T, "dt": 0.005, "sensitivity": [10.1, 9.9]},
        {"a": X[0], "b": X[1], "t": np.arange(1001) / 200},
        {"data": np.vstack([np.arange(1001) / 200, X])},
    ],
)
def test_mat_recordings(load, tmp_path, small_blocks, write, variables):
    write(tmp_path / "a.mat", variables)
    (record,) = load(tmp_path / "a.mat")
    assert record.layout.rate == 200
    np.testing.assert_array_equal(record.values, X)


@pytest.mark.parametrize("write", [scipy.io.savemat, write_mat73])
def test_mat_frf(load, tmp_path, write):
    write(tmp_path / "a.mat", {"H": X[0] + 1j * X[1], "freq": np.arange(1001) / 4})
    (record,) = load(tmp_path / "a.mat")
    assert record.layout.frequency[-1] == 250
    np.testing.assert_array_equal(record.values[0], X[0] + 1j * X[1])


def test_mat_arrays_of_several_lengths_need_a_choice(load, tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"test": {"long": X, "short": X[:, :500], "fs": 200}})
    with pytest.raises(InputError, match=r"test.long \(2 x 1001\), test.short"):
        load(tmp_path / "a.mat")
    np.testing.assert_array_equal(load(tmp_path / "a.mat", parts=["test.short"])[0].values, X[:, :500])


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_wav_of_any_width_has_a_full_scale_of_one(load, tmp_path, small_blocks, width):
    counts = np.round(X.T / 8 * 2 ** (8 * width - 1)).astype(int) + 128 * (width == 1)
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((2, width, 8000, 0, "NONE", ""))
        file.writeframes(
            b"".join(n.to_bytes(width, "little", signed=width > 1) for n in counts.ravel().tolist())
        )
    (record,) = load(tmp_path / "a.wav")
    assert record.layout.rate == 8000
    np.testing.assert_allclose(record.values, X / 8, atol=2.0 ** (-8 * width), rtol=0)


def test_wav_cut_short(load, tmp_path, caplog):
    file = tmp_path / "a.wav"
    wavfile.write(file, 8000, X.T.copy())
    file.write_bytes(file.read_bytes()[:-1600])
    np.testing.assert_array_equal(load(file)[0].values, X[:, :901])
    assert "cut short" in caplog.text


@pytest.mark.parametrize(
    "array", [X, X.T, X.T.copy(), np.asfortranarray(X), X[None], np.asfortranarray([X, -X])]
)
def test_npy_either_way_round(load, tmp_path, small_blocks, array):
    np.save(tmp_path / "a.npy", array)
    np.testing.assert_array_equal(load(tmp_path / "a.npy", rate=10)[0].values, X)


def test_npy_is_never_unpickled(load, tmp_path):
    class Payload:
        def __reduce__(self):
            return (tmp_path / "ran").mkdir, ()

    np.save(tmp_path / "a.npy", np.array([Payload()]), allow_pickle=True)
    with pytest.raises(InputError, match="not an NPY array of numbers"):
        load(tmp_path / "a.npy", rate=10)
    assert not (tmp_path / "ran").exists()


def test_xlsx_with_a_title_a_units_row_and_a_sheet_of_notes(load, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Taken with 2 sensors"])
    sheet = book.create_sheet("run")
    for row in [
        ["Test 4"],
        [],
        ["time", "a", "b"],
        ["ms", "g", "g"],
        *([5 * n, *X[:, n]] for n in range(50)),
    ]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    (record,) = load(tmp_path / "a.xlsx")
    assert (record.layout.rate, record.layout.channels[0].unit) == (200, "g")
    np.testing.assert_allclose(record.values, X[:, :50], rtol=1e-14)
    sheet["C9"] = None
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="run, row 9: column 'b' is empty"):
        load(tmp_path / "a.xlsx")


@pytest.mark.parametrize("suffix", ["uff", "tdms", "lvm", "mat", "wav", "npy", "xlsx", "csv"])
@pytest.mark.parametrize("size", [0, 3000])
def test_a_file_of_noise_gets_a_message(load, tmp_path, suffix, size):
    (tmp_path / f"a.{suffix}").write_bytes(np.random.default_rng(0).bytes(size))
    with pytest.raises(InputError, match=f"a.{suffix}"):
        load(tmp_path / f"a.{suffix}", rate=1)


def by_reference_reader(file):
    """Values, and the step in time or frequency."""
    if file.suffix == ".uff":
        source = pyuff.UFF(str(file))
        functions = [source.read_sets(n) for n in range(source.get_n_sets())]
        return [f["data"][: f["num_pts"]] for f in functions], functions[0]["abscissa_inc"]
    if file.suffix == ".tdms":
        channels = TdmsFile.read(file).groups()[0].channels()
        return [channel[:] for channel in channels], channels[0].properties["wf_increment"]
    segment = lvm_read.read_str(file.read_text(encoding="cp1252"))[0]
    named = zip(segment["Channel names"], segment["data"].T, strict=False)
    return [c for name, c in named if name != "X_Value" and not np.isnan(c).all()], segment["Delta_X"][0]


def test_files_from_instruments(load, real_data):
    files = [file for file in real_data.glob("formats/*/*") if file.suffix in (".uff", ".tdms", ".lvm")]
    assert len(files) == 19
    for file in files:
        if file.name.startswith(("TestLab", "sample_dataset58_psd", "with_comments")):
            with pytest.raises(InputError, match="no usable signal"):
                load(file)
            continue
        (record,), (values, step) = load(file), by_reference_reader(file)
        np.testing.assert_array_equal(record.values, values, err_msg=file.name)
        assert (
            1 / record.layout.rate if record.layout.rate else record.layout.frequency[1]
        ) == pytest.approx(step)


def test_hammer_and_frf_grids(load, real_data):
    record = load(real_data / "hammer", force=1)[0]
    assert (record.layout.rate, record.layout.rows("force")) == (25600, [0])
    np.testing.assert_array_equal(record.values, np.load(real_data / "hammer/measurements_1.npy")[1:])
    for name in ("ruler_grid_acc_3.mat", "transfer_function_grid.mat"):
        stored, (record,) = (
            scipy.io.loadmat(real_data / "frf-grids" / name),
            load(real_data / "frf-grids" / name),
        )
        np.testing.assert_array_equal(record.values, stored["yspec"].T)
        assert record.layout.frequency[1] == pytest.approx(stored["freq"].item() / stored["npts"].item())
