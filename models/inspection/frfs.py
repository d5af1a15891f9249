"""The FRFs of several states side by side."""

from collections.abc import Sequence

import numpy as np

from ...acquisition.frf_estimate import FrfEstimate
from .curves import Curves
from .sample import spread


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
