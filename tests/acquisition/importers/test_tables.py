"""Tables of FRFs and of ready-made features."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
import scipy.io

from edgeshm.common.errors import InputError

FREQUENCY = np.arange(1, 101) / 2
H = 1 / (20**2 - FREQUENCY**2 + 8j * FREQUENCY)
DB, DEGREES = 20 * np.log10(abs(H)), np.angle(H, deg=True)


def frf_file(save, header, *columns, name="frf.csv"):
    return save(
        header + "\n" + "".join(",".join(map(repr, row)) + "\n" for row in np.transpose(columns).tolist()),
        name,
    )


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("Frequency,Real,Imaginary", (FREQUENCY, H.real, H.imag)),
        ("f [kHz],Im,Re,Coherence", (FREQUENCY / 1e3, H.imag, H.real, abs(H))),
        ("Frequency,Magnitude,Phase", (FREQUENCY, DB, DEGREES)),
        ("Frequency,Magnitude,Phase", (FREQUENCY, abs(H), np.angle(H))),
        ("freq_hz,mag_db,phase_deg", (FREQUENCY, DB, DEGREES)),
        ("Hz,dB,deg", (FREQUENCY, DB, DEGREES)),
        ("Frequency,H,H\nHz,dB,deg", (FREQUENCY, DB, DEGREES)),
        ("Frequency (Hz),Amplitude (g/N),Phase (rad)", (FREQUENCY, abs(H), np.angle(H))),
    ],
)
def test_forms_of_one_frf(load, save, header, columns):
    (record,) = load(frf_file(save, header, *columns))
    np.testing.assert_allclose(record.layout.frequency, FREQUENCY)
    np.testing.assert_allclose(record.values, [H])


def test_several_frfs_pair_up_by_name(load, save):
    file = frf_file(save, "f,a real,b real,b imag,a imag", FREQUENCY, H.real, 2 * H.real, 2 * H.imag, H.imag)
    (record,) = load(file)
    assert record.layout.names == ["a", "b"]
    np.testing.assert_allclose(record.values, [H, 2 * H])


def test_doubtful_frf_tables_are_refused(load, save):
    with pytest.raises(InputError, match="not pairs"):
        load(frf_file(save, "Frequency,Magnitude", FREQUENCY, DB))
    with pytest.raises(InputError, match=r"line 3: .* does not rise"):
        load(frf_file(save, "Frequency,Real,Imag", FREQUENCY[::-1], H.real, H.imag))
    unnamed = frf_file(save, "", FREQUENCY, H.real, H.imag)
    with pytest.raises(InputError, match="--columns"):
        load(unnamed)
    np.testing.assert_allclose(load(unnamed, columns=["frequency", "real", "imag"])[0].values, [H])
    files = [
        frf_file(save, "Frequency,Magnitude,Phase", FREQUENCY, DB + n, DEGREES, name=f"{n}.csv")
        for n in (0, 90)
    ]
    with pytest.raises(InputError, match="looks linear, but in earlier files dB"):
        load(files)


def test_beam_keeps_identical_files_that_have_different_labels(load, real_data):
    records = load(real_data / "beam/test")
    assert list(Counter(record.tags.label for record in records).values()) == [15] * 4
    frequency, decibels, degrees = np.loadtxt(real_data / "beam" / records[0].tags.source, skiprows=1).T
    np.testing.assert_array_equal(records[0].layout.frequency, frequency)
    np.testing.assert_allclose(records[0].values[0], 10 ** (decibels / 20) * np.exp(1j * np.radians(degrees)))


FEATURES = pd.DataFrame(
    {
        "Time": pd.date_range("2024-03-15", periods=12, freq="h"),
        "frequency": np.linspace(3.9, 4.0, 12).round(3),
        "Label": ["ok"] * 8 + ['*/ 50% "crack", é'] * 4,
        "damping": np.linspace(0.02, 0.01, 12).round(4),
        "specimen": ["07", "B"] * 6,
        "Temperature": np.arange(12.0) - 3,
    }
)


@pytest.mark.parametrize("suffix", [".csv", ".txt", ".xlsx", ".mat"])
def test_a_table_of_features_needs_no_option(load, tmp_path, suffix):
    file, seconds = tmp_path / f"table{suffix}", [stamp.timestamp() for stamp in FEATURES["Time"]]
    if suffix == ".mat":
        scipy.io.savemat(
            file, {name: column.to_numpy() for name, column in FEATURES.items()} | {"Time": seconds}
        )
    elif suffix == ".xlsx":
        FEATURES.to_excel(file, index=False)
    else:
        FEATURES.to_csv(file, **({"sep": ";", "decimal": ",", "index": False} if suffix == ".txt" else {}))
    records = load(file)
    assert (records[0].layout.kind, records[0].layout.names) == ("features", ["frequency", "damping"])
    np.testing.assert_array_equal([r.values[:, 0] for r in records], FEATURES[["frequency", "damping"]])
    assert [(r.tags.label, r.tags.specimen) for r in records] == list(
        zip(FEATURES["Label"], FEATURES["specimen"], strict=True)
    )
    assert [(r.tags.offset, r.tags.time) for r in records] == list(enumerate(seconds))
    assert [r.tags.conditions for r in records] == [{"temperature": n - 3} for n in range(12)]


def test_doubtful_feature_tables_are_refused(load, save):
    with pytest.raises(InputError, match=r"line 2: .*day/month or month/day"):
        load(save("date,a,label\n01/02/2024,0.5,ok\n02/02/2024,0.6,ok\n"))
    with pytest.raises(InputError, match="line 3: column 'label' is empty"):
        load(save("a,label\n0.5,ok\n0.6,\n0.7,ok\n"))
    with pytest.raises(InputError, match="line 2: column 'site' holds 'north'"):
        load(save("a,site,label\n0.5,north,ok\n0.6,south,ok\n"))


def test_z24(load, real_data):
    stored = scipy.io.loadmat(real_data / "z24/D_z24.mat")["D_z24"]
    records = load(real_data / "z24", columns=["f1", "f2", "f3", "f4", "label"], rows=(2500, None))
    np.testing.assert_array_equal([record.values[:, 0] for record in records], stored[2500:, :4])
    assert [(r.tags.offset, r.tags.label) for r in records] == [
        (n, f"{stored[n, 4]:.0f}") for n in range(2500, 3932)
    ]


def test_labels_from_another_file(load, real_data):
    features, labels = (
        real_data / f"aircraft-features/gnat_piper_preprocessed_{n}.mat" for n in ("features", "labels")
    )
    records = load(features, parts=["Xs_tr{2}"], labels_from=f"{labels}::Ys_tr{{2}}")
    np.testing.assert_array_equal(
        [r.values[:, 0] for r in records], scipy.io.loadmat(features)["Xs_tr"][1, 0]
    )
    assert [int(r.tags.label) for r in records] == scipy.io.loadmat(labels)["Ys_tr"][1, 0].ravel().tolist()
    with pytest.raises(InputError, match=r"302 rows, but .* 198 labels"):
        load(features, parts=["Xt_tr"], labels_from=f"{labels}::Yt_tst")
