import numpy as np
import pytest
import scipy.signal

from edgeshm.common.errors import InputError
from edgeshm.dsp.hits import check_hit
from edgeshm.dsp.overload import is_overloaded

RATE = 25600


def pulse(t, start, width):
    return np.sin(np.pi * np.clip((t - start) / width, 0, 1))


def hit(seconds, echo_after=None):
    t = np.arange(int(seconds * RATE)) / RATE
    force = pulse(t, 0.01, 0.001) + (0.5 * pulse(t, 0.01 + echo_after, 0.001) if echo_after else 0)
    return 100 * force + 0.05 * np.random.default_rng(0).standard_normal(len(t))


@pytest.mark.parametrize("seconds", [0.25, 1, 4])
class TestAtEveryRecordLength:
    @pytest.mark.parametrize("after", [0.002, 0.01, 0.05])
    def test_an_echo_is_a_double_hit(self, seconds, after):
        assert check_hit(hit(seconds, after), RATE).reason.startswith("double hit: 50%")

    def test_a_clean_hit_passes_also_with_ringing(self, seconds):
        clean = hit(seconds)
        since = np.maximum(np.arange(len(clean)) / RATE - 0.011, 0)
        ringing = [
            scipy.signal.sosfilt(scipy.signal.ellip(8, 0.1, 80, 1000, fs=RATE, output="sos"), clean),
            scipy.signal.lfilter(scipy.signal.firwin(255, 900, window="boxcar", fs=RATE), 1, clean),
            clean + 15 * np.exp(-since / 0.002) * np.sin(2 * np.pi * 3000 * since),
        ]
        assert [check_hit(force, RATE).reason for force in (clean, -clean + 7, *ringing)] == [""] * 5


@pytest.mark.parametrize("level", [50, 70, 85])
@pytest.mark.parametrize("noise", [0, 0.05, 0.5])
def test_a_noisy_flat_top_is_an_overload_without_knowing_the_range(level, noise):
    force = np.minimum(hit(1), level) + noise * np.random.default_rng(1).standard_normal(RATE)
    assert check_hit(force, RATE).reason.startswith("overload")


def test_the_band_is_where_a_half_sine_has_fallen_by_20_db():
    f = np.arange(600.0, 1500)
    closed_form = f[np.argmax(np.abs(np.cos(np.pi * f * 1e-3) / (1 - (2e-3 * f) ** 2)) < 0.1)]
    assert check_hit(hit(1), RATE).bandwidth == pytest.approx(closed_form, rel=0.03)
    assert check_hit(hit(1), RATE, band=1000).ok
    assert "harder tip" in check_hit(hit(1), RATE, band=2000).reason


def test_what_is_no_hit():
    noise = np.random.default_rng(0).standard_normal(4096)
    for force in (noise, np.zeros(100), np.sin(np.arange(4096.0))):
        assert check_hit(force, RATE).reason.startswith("weak")
    assert check_hit(hit(1), RATE, min_peak=200).reason.startswith("weak")
    assert check_hit(hit(1)[268:], RATE).reason.startswith("cut-off")
    with pytest.raises(InputError):
        check_hit(np.full(100, np.nan), RATE)


def test_real_hits_pass(real_data):
    files = sorted((real_data / "hammer").glob("*.npy"))
    assert len(files) == 5
    for file in files:
        _, force, response = np.load(file)
        assert check_hit(force, RATE, band=4000).ok
        assert not is_overloaded(response)


def steady_signals(rng, n=8192):
    t = np.arange(n)
    narrow = scipy.signal.lfilter([1], [1, -1.98 * np.cos(0.05), 0.9801], rng.standard_normal(n))
    return {
        "white": rng.standard_normal(n),
        "narrow": narrow,
        "ring-down": np.exp(-t / 2000) * np.sin(rng.uniform(0.05, 0.5) * t),
        "tone": np.sin(rng.uniform(0.005, 2) * t),
    }


def test_clipped_responses_are_found_and_whole_ones_left_alone():
    rng = np.random.default_rng(0)
    for _ in range(25):
        for name, signal in steady_signals(rng).items():
            top = np.abs(signal).max()
            noise = 0.001 * top * rng.standard_normal(len(signal))
            assert not is_overloaded(signal + noise), name
            assert is_overloaded(signal.clip(-0.6 * top, 0.6 * top) + noise), name


def test_tones_in_step_with_the_clock_and_coarse_converters_are_not_overloads():
    rng = np.random.default_rng(0)
    for period in range(3, 200):
        tone = np.sin(2 * np.pi * np.arange(4000) / period + rng.uniform(0, 7) * (period % 2))
        assert not is_overloaded(tone + 1e-4 * rng.standard_normal(4000)), period
    for counts in (0.2, 0.5, 2, 10, 40):
        for signal in steady_signals(rng).values():
            assert not is_overloaded(9.81 + 0.04 * np.round(counts * signal / signal.std())), counts
