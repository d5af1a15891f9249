"""What an estimated FRF can show: whether its lines resolve the peaks, and where there was force."""

import math
from typing import Any

import numpy as np
import scipy.ndimage
import scipy.signal
from numpy.typing import NDArray


def narrowest_peak(frfs: NDArray[Any], coherence: NDArray[Any], averages: int) -> tuple[int, float]:
    """The line and half-power width, in lines, of the sharpest peak in rows x lines that is not noise."""
    # Leakage spoils the coherence of a few lines at a peak; noise spoils that of all its neighbours.
    typical = scipy.ndimage.median_filter(np.nan_to_num(coherence), size=(1, 15))
    sharpest = (0, math.inf)
    for power, trust in zip(np.abs(frfs) ** 2, typical, strict=True):
        trusted = trust > 0.7
        if not trusted.any():
            continue
        error = np.sqrt(np.maximum(1 - trust, 0) / (2 * averages * np.maximum(trust, 0.7)))
        level = 10 * np.log10(np.maximum(power, np.finfo(float).tiny))
        lines, _ = scipy.signal.find_peaks(level, level[trusted].max() - 30, prominence=3.1 + 70 * error)
        lines = lines[trusted[lines]]
        if len(lines):
            from_zero = (power[lines], np.zeros_like(lines), np.full_like(lines, len(power) - 1))
            widths = scipy.signal.peak_widths(power, lines, 0.5, from_zero)[0]
            if widths.min() < sharpest[1]:
                sharpest = (int(lines[widths.argmin()]), float(widths.min()))
    return sharpest


def excited_band(frequency: NDArray[Any], force_power: NDArray[Any]) -> tuple[float, float]:
    """The unbroken band around the force's peak in which it is less than 30 dB down."""
    # The median passes over hum, and over the narrow dip that a resonance makes in a shaker's force.
    smooth = scipy.ndimage.median_filter(force_power, len(force_power) // 100 * 2 + 1, mode="mirror")
    weak, peak = np.flatnonzero(smooth < 1e-3 * smooth.max()), smooth.argmax()
    first, last = weak[weak < peak].max(initial=-1) + 1, weak[weak > peak].min(initial=len(smooth)) - 1
    return float(frequency[first]), float(frequency[last])
