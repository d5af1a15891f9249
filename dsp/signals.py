"""Excitation signals, and the windows of a hammer test."""

import math
from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from ..common.errors import InputError
from .windows import window

Array = NDArray[Any]

DIED_AWAY = 0.01  # of its first level: a response cut off below this has peaks right to about 1%
_STRETCHES = 8
_NOISE_PEAKS = 20  # times the median power: one line of noise in a million is louder


def band_noise(length: int, rate: float, band: tuple[float, float], rng: np.random.Generator) -> Array:
    """Gaussian noise of rms 1 with a flat spectrum inside `band`, in Hz, and none outside."""
    quick = scipy.fft.next_fast_len(length, real=True) or length
    frequency = np.fft.rfftfreq(quick, 1 / rate)
    inside = (frequency >= band[0]) & (frequency <= band[1]) & (frequency > 0)
    if not inside.any():
        raise InputError(f"{length} samples at {rate:g} S/s hold no line from {band[0]:g} to {band[1]:g} Hz")
    noise = np.fft.irfft(inside * rng.standard_normal(2 * len(frequency)).view(complex), quick)[:length]
    return noise / noise.std()


def sweep(length: int, rate: float, band: tuple[float, float], *, logarithmic: bool = False) -> Array:
    """A sine of rms 1 that rises through `band`, by equal steps or equal ratios."""
    low, high = band
    if logarithmic and low <= 0:
        raise InputError("a logarithmic sweep cannot start at 0 Hz")
    frequency = np.geomspace(low, high, length) if logarithmic else np.linspace(low, high, length)
    return math.sqrt(2) * np.sin(2 * np.pi * (np.cumsum(frequency) - frequency) / rate)


def ramped(signal: Array, ramp: int) -> Array:
    """`signal` faded in from exactly 0 and out to exactly 0, over `ramp` samples each."""
    from_end = np.minimum(np.arange(len(signal)), np.arange(len(signal))[::-1])
    return signal * np.sin(np.pi / 2 * np.minimum(from_end / max(ramp, 1), 1)) ** 2


def half_sine(seconds: float, rate: float) -> Array:
    """A hammer's pulse, of peak about 1."""
    length = max(1, round(seconds * rate))
    return np.sin(np.pi * (np.arange(length) + 0.5) / length)


def exponential_window(length: int, rate: float, decay: float) -> Array:
    """exp(-decay t). It adds `decay`, in 1/s, to the decay rate of every mode."""
    return np.exp(-decay / rate * np.arange(length))


def force_window(length: int, rate: float, seconds: float) -> Array:
    """1 for `seconds`, then a cosine taper to 0 over a quarter of that again."""
    beyond = np.clip((np.arange(length) / rate - seconds) / (seconds / 4), 0, 1)
    return np.cos(np.pi / 2 * beyond) ** 2


def ringing_left(responses: Array, start: int) -> float:
    """The largest share of its loudest level that any mode of channels x samples still has at their end.

    The excitation begins at `start`. Lines are judged one by one, since the slowest mode may be a quiet one.
    """
    step = (responses.shape[1] - start) // _STRETCHES
    if step < 4:
        return 0.0
    stretches = responses[:, start : start + _STRETCHES * step].reshape(len(responses), _STRETCHES, step)
    stretches = (stretches - stretches.mean(axis=2, keepdims=True)) * window("hann", step)
    power = np.abs(np.fft.rfft(stretches)[..., 2:]) ** 2
    loudest, last = power.max(axis=1), power[:, -1]
    above_noise = last - _NOISE_PEAKS * np.median(last, axis=1, keepdims=True)
    matters = loudest > 1e-3 * loudest.max(axis=1, keepdims=True)
    return math.sqrt((above_noise[matters] / loudest[matters]).max(initial=0))


def needed_decay(responses: Array, rate: float, start: int) -> float:
    """The least exponential window, in 1/s, that lets responses die away within their record."""
    left = max(ringing_left(responses, start), DIED_AWAY)
    return math.log(left / DIED_AWAY) * rate / (responses.shape[1] - start)
