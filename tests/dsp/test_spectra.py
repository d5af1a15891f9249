import numba
import numpy as np
import pytest
from scipy import signal

from edgeshm import dsp
from edgeshm.common.errors import InputError

RATE = 1000.0


def coupled_noise(shape, dtype=np.float64):
    rng = np.random.default_rng(0)
    shared = rng.standard_normal((*shape[:-2], 1, shape[-1]))
    return (signal.lfilter([1, 0.3], [1], shared) + 0.3 * rng.standard_normal(shape) + 0.5).astype(dtype)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-10), (np.float32, 1e-5)])
@pytest.mark.parametrize(
    ("shape", "segment", "overlap"),
    [((3, 4000), 256, 0.5), ((2, 3, 5, 1501), 201, 0.5), ((2, 70_000), 128, 0.75), ((9, 999), 100, 0)],
)
def test_spectra_match_scipy(dtype, tolerance, shape, segment, overlap):
    x = coupled_noise(shape, dtype)
    exact = x.astype(float)
    options = {"fs": RATE, "nperseg": segment, "noverlap": int(segment * overlap)}
    frequency, auto = signal.welch(exact, **options)
    cross = signal.csd(exact[..., 1:2, :], exact, **options)[1]
    base = auto[..., 1:2, :]

    spectra = dsp.cross_spectra(x, RATE, 1, segment, overlap=overlap)
    assert spectra.auto.dtype == dtype
    np.testing.assert_allclose(spectra.frequency, frequency)
    np.testing.assert_allclose(spectra.auto, auto, rtol=tolerance)
    np.testing.assert_allclose(spectra.cross, cross, rtol=tolerance, atol=tolerance * 1e-4)
    np.testing.assert_allclose(
        dsp.power_spectrum(x, RATE, segment, overlap=overlap).values, auto, rtol=tolerance
    )
    if overlap:
        h1, h2 = cross / base, auto / cross.conj()
        for estimator, expected in {"H1": h1, "H2": h2, "Hv": h1 * np.sqrt(abs(h2 / h1))}.items():
            result = dsp.transmissibility(x, RATE, 1, segment, overlap=overlap, estimator=estimator)
            np.testing.assert_allclose(result.values, expected, rtol=tolerance)
            np.testing.assert_allclose(result.coherence, abs(cross) ** 2 / (auto * base), rtol=tolerance)


@pytest.mark.parametrize("name", ["hann", "hamming", "blackman", "flattop", "rectangular"])
def test_windows_are_scipys_periodic_ones(name):
    np.testing.assert_allclose(dsp.window(name, 50), signal.get_window(name, 50), atol=1e-14)


def test_each_group_has_its_own_reference():
    x = coupled_noise((4, 3000))
    both = dsp.transmissibility(x, RATE, [0, 0, 2, 2], 128).values
    np.testing.assert_allclose(both[3], dsp.frf(x[2], x[3], RATE, 128).values)
    np.testing.assert_allclose(both[:2], dsp.frf(x[0], x[:2], RATE, 128).values)


def test_a_delay_is_a_phase_lag():
    noise = np.random.default_rng(1).standard_normal(100_001)
    result = dsp.frf(noise[1:], noise[:-1], RATE)
    assert np.angle(result.values[result.frequency == 125], deg=True) == pytest.approx(-45, abs=0.1)


def test_transmissibility_has_no_unit():
    in_g = np.random.default_rng(2).standard_normal(9000)
    result = dsp.transmissibility([in_g, in_g * 9.80665], RATE, units=["g", "m/s²"])
    np.testing.assert_allclose(result.values, 1)
    with pytest.raises(InputError, match="'N' cannot be converted to 'g'"):
        dsp.transmissibility([in_g, in_g], RATE, units=["g", "N"])


def test_one_average_has_no_coherence():
    force, response = np.random.default_rng(3).standard_normal((2, 1024))
    assert np.isnan(dsp.frf(force, response, RATE).coherence).all()
    assert np.isnan(dsp.coherence(force, response, RATE).values).all()


def test_scaling_of_sines_and_noise():
    sine = np.sin(2 * np.pi * 125 * np.arange(8192) / RATE)
    assert dsp.power_spectrum(sine, RATE, scaling="amplitude").values[128] == pytest.approx(1)
    assert dsp.fft(sine, RATE, window="hann").values[1024] == pytest.approx(-1j)
    noise = 3 * np.random.default_rng(4).standard_normal(400_000)
    density = dsp.power_spectrum(noise, RATE)
    assert density.values.sum() * density.frequency[1] == pytest.approx(noise.var(), rel=0.01)


def test_threads_do_not_change_the_result():
    x = coupled_noise((3, 200_000))
    threads = numba.get_num_threads()
    numba.set_num_threads(1)
    alone = dsp.transmissibility(x, RATE, segment=256).values
    numba.set_num_threads(threads)
    np.testing.assert_array_equal(dsp.transmissibility(x, RATE, segment=256).values, alone)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"segment": 4096}, "segment=4096 .* 500 samples"),
        ({"reference": 2}, "reference=2"),
        ({"overlap": 50}, "overlap=50"),
        ({"window": "han"}, "unknown window 'han'"),
        ({"estimator": "H3"}, "unknown estimator 'H3'"),
        ({"rate": 0}, "rate=0"),
    ],
)
def test_bad_arguments_are_shown(options, message):
    with pytest.raises(InputError, match=message):
        dsp.transmissibility(np.ones((2, 500)), **{"rate": RATE, "segment": 100, **options})
