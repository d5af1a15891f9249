"""Judging a hammer's force record."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..common.errors import InputError
from .overload import is_overloaded

Array = NDArray[Any]

_PEAK_OVER_NOISE = 20.0
_ECHO = 0.05  # of the peak: such a second hit ripples the force spectrum by 0.4 dB
_REBOUND = 0.15  # of the peak: a rise within the pulse that is a second contact, not the tip's own shape
_ROLL_OFF = 0.1  # -20 dB: where a hit's useful band ends
_PULSE_EDGE = 0.02
_BLUNT = 0.52  # width at 90% of the peak over width at 50%; a half-sine has 0.43


@dataclass(frozen=True)
class HitCheck:
    """`reason` is empty for a good hit. `start` and `end` are the samples between which the pulse lies."""

    reason: str
    peak: float = 0.0
    start: int = 0
    end: int = 0
    bandwidth: float = 0.0  # Hz, to -20 dB

    @property
    def ok(self) -> bool:
        return not self.reason

    def force_seconds(self, rate: float) -> float:
        """How much of the record a force window keeps: the pulse, and time for filters to stop ringing."""
        return (self.end + 2 * (self.end - self.start) + 64) / rate


def check_hit(
    force: ArrayLike,
    rate: float,
    *,
    full_scale: float | None = None,
    band: float = 0.0,
    min_peak: float = 0.0,
) -> HitCheck:
    """Reject a weak, clipped, cut-off or double hit, or one that falls by 20 dB before `band` Hz."""
    samples = np.asarray(force, float)
    if samples.ndim != 1 or len(samples) < 16 or not np.isfinite(samples).all():
        raise InputError(f"a hit is one row of 16 or more finite samples, not shape {samples.shape}")
    if not 0 < rate < math.inf:
        raise InputError(f"rate={rate} must be a positive number of samples a second")
    pulse = samples - np.median(samples)
    top = int(np.abs(pulse).argmax())
    pulse *= np.sign(pulse[top])
    peak, noise = float(pulse[top]), 1.4826 * float(np.median(np.abs(pulse)))
    needed = max(_PEAK_OVER_NOISE * noise, min_peak)
    if peak <= needed:
        return HitCheck(f"weak hit: a peak of {peak:.3g}, and more than {needed:.3g} is needed", peak)

    start, end = _lobe(pulse > _PULSE_EDGE * peak, top)
    bandwidth = _bandwidth(pulse[max(0, start - 8) : end + 8], rate)
    reason = ""
    if is_overloaded(samples, full_scale) or _is_blunt(pulse[start:end]):
        reason = "overload: the force is clipped; hit more gently"
    elif max(pulse[0], pulse[-1]) > max(0.25 * peak, 6 * noise):
        reason = "cut-off hit: the pulse runs past the edge of the record"
    elif (echo := _second_hit(pulse, top, start, end, noise)) is not None:
        reason = (
            f"double hit: {pulse[echo] / peak:.0%} of the peak, {abs(echo - top) / rate * 1e3:.1f} ms apart"
        )
    elif bandwidth < band:
        reason = f"narrow-band hit: it reaches {bandwidth:.0f} Hz of {band:g}; use a harder tip"
    return HitCheck(reason, peak, start, end, bandwidth)


def _lobe(inside: Array, index: int) -> tuple[int, int]:
    outside = np.concatenate([[-1], np.flatnonzero(~inside), [len(inside)]])
    after = np.searchsorted(outside, index)
    return int(outside[after - 1]) + 1, int(outside[after])


def _is_blunt(pulse: Array) -> bool:
    """A top too noisy to look flat sample by sample still shows in the pulse's outline."""
    smooth = np.convolve(pulse, [0.25, 0.5, 0.25])
    near_top, half_way = (np.count_nonzero(smooth > share * smooth.max()) for share in (0.9, 0.5))
    return bool(half_way >= 8 and near_top >= _BLUNT * half_way + 0.75)


def _second_hit(pulse: Array, top: int, start: int, end: int, noise: float) -> int | None:
    peak = pulse[top]
    for flank, direction in ((pulse[top:end], 1), (pulse[start : top + 1][::-1], -1)):
        rise = flank - np.minimum.accumulate(flank)
        if rise.max() > max(_REBOUND * peak, 8 * noise):
            return top + direction * int(rise.argmax())

    loudest_noise = noise * (math.sqrt(2 * math.log(len(pulse))) + 1.5)
    rest, pushing = pulse.copy(), pulse > _PULSE_EDGE * peak
    rest[start:end] = 0
    while rest[echo := int(rest.argmax())] > max(_ECHO * peak, loudest_noise):
        first, last = _lobe(pushing, echo)
        # Ringing swings both ways about the baseline, but a hammer can only push.
        reach = 2 * (last - first) + 4
        pull = -pulse[max(0, first - reach) : last + reach].min()
        if rest[echo] - pull > _ECHO * peak:
            return echo
        rest[first:last] = 0
    return None


def _bandwidth(pulse: Array, rate: float) -> float:
    length = 32 * len(pulse)
    spectrum = np.abs(np.fft.rfft(pulse, length))
    faded = np.flatnonzero(spectrum < _ROLL_OFF * spectrum[0])
    return rate * int(faded[0]) / length if len(faded) else rate / 2
