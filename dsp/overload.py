"""Finding clipped signals. A converter reports no overload, and a sensor may clip well inside its range."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_NEAR_FULL_SCALE = 0.98
_DEPTHS = (0.0005, 0.002, 0.005, 0.012, 0.03)  # of a flat top, as shares of its height: it may be noisy
_BANDS = 8


def is_overloaded(samples: Array, full_scale: float | None = None) -> bool:
    """Whether one channel reaches `full_scale`, or has a flat top at any level."""
    high, low, middle = samples.max(), samples.min(), samples.mean()
    if full_scale is not None and max(high, -low) >= _NEAR_FULL_SCALE * full_scale:
        return True
    # The lesser side of a one-sided signal, such as a hit, is its baseline: flat, but not clipped.
    return any(
        abs(edge - middle) > 0.25 * (high - low) and _piles_up(samples, edge, edge - middle)
        for edge in (high, low)
    )


def _piles_up(samples: Array, edge: float, height: float) -> bool:
    """Any round peak has fewer samples in the band at its top than in the seven bands below."""
    floor = edge - _BANDS * _DEPTHS[-1] * height
    near = np.flatnonzero(samples > floor if height > 0 else samples < floor)
    depths = (edge - samples[near]) / height
    for depth in _DEPTHS:
        counts = np.bincount((depths / depth).astype(int), minlength=_BANDS)[:_BANDS]
        if counts[0] < counts[1:].sum() + 3:
            continue
        # A tone in step with the clock also repeats its top value, but not in a row, nor the values below.
        top = near[depths < depth]
        flat = (top[2:] - top[:-2] == 2).any() or np.count_nonzero(counts[1:]) >= _BANDS - 3
        if flat and depth * abs(height) > 1.5 * _count_size(samples):
            return True
    return False


def _count_size(samples: Array) -> float:
    """The step between the values of a coarse converter, or 0 if they lie on no such grid."""
    steps = np.diff(np.unique(samples))
    multiples = steps / steps.min()
    return float(steps.min()) if np.abs(multiples - multiples.round()).max() < 0.3 else 0.0
