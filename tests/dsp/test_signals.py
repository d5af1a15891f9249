import numpy as np
import pytest
import scipy.signal
import scipy.stats

from edgeshm.dsp import signals
from edgeshm.dsp.delay import ChannelDelay


def test_noise_is_gaussian_and_keeps_to_its_band():
    noise = signals.band_noise(2**16, 4096, (500, 1000), np.random.default_rng(0))
    f, density = scipy.signal.welch(noise, 4096, detrend=False)
    assert density[(f > 550) & (f < 950)] == pytest.approx(1 / 500, rel=0.2)
    assert density[(f < 400) | (f > 1100)].max() < 1e-5 / 500
    assert abs(scipy.stats.kurtosis(noise)) < 0.1


@pytest.mark.parametrize("method", ["linear", "logarithmic"])
def test_sweeps_are_scipys_chirps(method):
    t = np.arange(20000) / 20000
    ours = signals.sweep(len(t), 20000, (10, 100), logarithmic=method == "logarithmic")
    assert ours / np.sqrt(2) == pytest.approx(scipy.signal.chirp(t, 10, 1, 100, method, phi=-90), abs=0.02)


def test_ramps_begin_and_end_at_zero():
    ramped = signals.ramped(np.ones(100), 10)
    assert ramped[0] == ramped[-1] == 0 and (ramped[10:90] == 1).all() and (np.diff(ramped[:11]) > 0).all()


def test_the_window_makes_up_for_the_decay_that_a_response_lacks():
    t = np.arange(8000) / 8000

    def needed(decay):
        response = np.r_[np.zeros(200), np.exp(-decay * t) * np.sin(2000 * t)]
        return signals.needed_decay(response[None], 8000, 200)

    assert needed(1.5) == pytest.approx(np.log(100) - 1.5, rel=0.1)
    assert needed(6) == 0


def test_fractional_delays_match_a_shifted_tone_whatever_the_blocks():
    n, delays = np.arange(1000), np.array([0, 3, 40.3])
    delay = ChannelDelay(delays)
    tone = np.tile(np.sin(2.5 * n), (3, 1))
    out = np.hstack([delay(block) for block in np.split(tone, [7, 50, 90, 600], axis=1)])
    assert out.shape[1] == 1000 - delay.history
    assert out == pytest.approx(np.sin(2.5 * (n[60:-20] - delays[:, None])), abs=3e-4)
