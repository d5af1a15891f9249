import numpy as np
import pytest
import scipy.signal

from edgeshm.acquisition.dataset import DataSet
from edgeshm.acquisition.frf_estimate import estimate_frfs, estimate_frfs_with_coherence
from edgeshm.acquisition.record import Channel, Layout, Record, Tags
from edgeshm.acquisition.writer import write_records
from edgeshm.common.errors import InputError

IMPORTED = Layout("time", (Channel("a", "g"), Channel("f", "lbf", "force")), 1000.0)
TO_SI = 9.80665 / 4.4482216152605
B, A = scipy.signal.iirpeak(120, 10, fs=1000)


def data_set(folder, records):
    write_records(folder, records)
    return DataSet(folder)


def record(force, noise=0.0, **tags):
    response = scipy.signal.lfilter(B, A, force) + noise * np.random.default_rng(1).standard_normal(
        len(force)
    )
    return Record(np.array([response, force]), IMPORTED, Tags(**tags))


@pytest.mark.parametrize("estimator", ["H1", "H2"])
def test_repeats_are_averaged_as_scipy_would_and_converted_to_si(tmp_path, estimator):
    records = [
        record(force, 0.2) for force in np.random.default_rng(0).standard_normal((3, 4096)) * [[1], [2], [5]]
    ]
    (result,) = estimate_frfs_with_coherence(data_set(tmp_path, records), segment=512, estimator=estimator)
    a, f = np.array([each.values for each in records]).swapaxes(0, 1)
    ff, fa, aa = (scipy.signal.csd(x, y, nperseg=512)[1].mean(axis=0) for x, y in ((f, f), (f, a), (a, a)))
    assert result.record.values[0] == pytest.approx(
        TO_SI * (fa / ff if estimator == "H1" else aa / fa.conj())
    )
    assert result.coherence[0] == pytest.approx(np.abs(fa) ** 2 / (ff * aa).real)
    assert (result.averages, result.record.layout.channels[0].unit) == ([45], "(m/s^2)/N")


@pytest.mark.parametrize("kind", ["hit", "burst"])
def test_an_imported_transient_is_recognised_and_not_tapered(tmp_path, kind):
    force = np.zeros(2000)
    force[20 : 23 if kind == "hit" else 1000] = (
        [1, 2, 1] if kind == "hit" else np.random.default_rng(0).normal(size=980)
    )
    (result,) = estimate_frfs_with_coherence(data_set(tmp_path, [record(force)]))
    layout = result.record.layout
    exact = TO_SI * scipy.signal.freqz(B, A, layout.frequency, fs=1000)[1]
    assert result.record.values[0, 1:800] == pytest.approx(exact[1:800], abs=1e-6)
    assert np.isnan(result.coherence).all()
    assert (layout.window.decay, layout.window.force_seconds > 0) == (0, kind == "hit")


def test_stored_frfs_are_averaged_for_each_label_and_specimen(tmp_path):
    layout = Layout("frf", (Channel("a"),), frequency=(1.0, 2.0))
    stored = [(1, "b", "x"), (5, "a", "x"), (3j, "b", "x"), (7, "b", "y")]
    records = [Record(np.full((1, 2), complex(v)), layout, Tags(label, specimen=s)) for v, label, s in stored]
    found = [
        (r.values[0, 0], r.tags.label, r.tags.specimen) for r in estimate_frfs(data_set(tmp_path, records))
    ]
    assert found == [(0.5 + 1.5j, "b", "x"), (7, "b", "y"), (5, "a", "x")]


def test_data_without_a_force_says_how_to_name_one(tmp_path):
    with pytest.raises(InputError, match="--force"):
        estimate_frfs(data_set(tmp_path, [Record.from_samples(np.ones((2, 100)), 100)]))


def test_real_hits_give_the_plain_ratio_of_spectra_at_the_peaks(real_data, tmp_path):
    hits = np.array([np.load(file)[1:] for file in sorted((real_data / "hammer").glob("*.npy"))])
    layout = Layout("time", (Channel("f", "N", "force"), Channel("a", "m/s^2")), 25600.0)
    (result,) = estimate_frfs_with_coherence(data_set(tmp_path, [Record(hit, layout) for hit in hits]))
    window = np.exp(-result.record.layout.window.decay * np.arange(25600) / 25600)
    force, response = np.fft.rfft(hits * window).swapaxes(0, 1)[..., [810, 851, 900, 2640, 3035, 3669]]
    plain = (force.conj() * response).sum(axis=0) / (np.abs(force) ** 2).sum(axis=0)
    assert result.record.values[0, [810, 851, 900, 2640, 3035, 3669]] == pytest.approx(plain, rel=0.02)
    assert result.record.layout.excitation == "hammer" and np.median(result.coherence[0, 500:4000]) > 0.99
