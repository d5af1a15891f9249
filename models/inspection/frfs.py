"""The FRFs of several states side by side, and the modes where they can be trusted."""

from collections.abc import Sequence

import numpy as np
import scipy.ndimage

from ...acquisition.frf_estimate import FrfEstimate
from ...dsp.modal.fit import Modes, fit_modes
from ..modal_survey import frf_kind
from .curves import Curves
from .hits import Hit
from .sample import spread

_COHERENT = 0.8


def frf_curves(estimates: Sequence[FrfEstimate], most: int = 3) -> list[Curves]:
    """A few rows of the first estimate, each beside the same row of the other states."""
    first, found = estimates[0].record.layout, []
    for channel in spread(first.channels, most):
        rows = {
            each.record.tags.label: (each, each.record.layout.channels.index(channel))
            for each in estimates
            if channel in each.record.layout.channels
        }
        # States may have been measured with other lines.
        values, coherences = {}, {}
        for state, (each, row) in rows.items():
            lines = first.frequency, each.record.layout.frequency
            values[state] = np.interp(*lines, np.abs(each.record.values[row]), np.nan, np.nan)
            if np.isfinite(each.coherence[row]).any():
                coherences[state] = np.interp(*lines, each.coherence[row], np.nan, np.nan)
        found.append(Curves(np.array(first.frequency), values, coherences, channel.name, "FRF", channel.unit))
    return found


def excited_modes(estimate: FrfEstimate, hits: Sequence[Hit] = ()) -> Modes:
    """Only as far as the hits and the coherence reach: with no force, an FRF has peaks that are not modes."""
    layout = estimate.record.layout
    frequency = np.array(layout.frequency)
    low, high = 0.0, min((hit.check.bandwidth for hit in hits if hit.check.ok), default=np.inf)
    best = np.nan_to_num(estimate.coherence).max(axis=0)
    coherent = frequency[scipy.ndimage.median_filter(best, len(best) // 50 + 1) > _COHERENT]
    if len(coherent):
        low, high = coherent[0], min(high, coherent[-1])
    kind, decay = frf_kind(layout), layout.window.decay
    return fit_modes(frequency, estimate.record.values, kind=kind, band=(low, high), decay=decay)
