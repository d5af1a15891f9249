"""Allowing for drift: a state that crept while it was recorded will go on creeping."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# A slope is believed as far as it stands out from this many standard errors.
_SIGNIFICANT = 3.0
_LEAST_RECORDS = 20


def with_drift(values: Array, classes: Array) -> Array:
    """records x features, each state's rows in time order, with its steady drift carried on as long again.

    A classifier fitted to the result leans less on features that drift, and leaves room ahead of them.
    """
    out = values.copy()
    for label in np.unique(classes):
        rows = np.flatnonzero(classes == label)
        if len(rows) < _LEAST_RECORDS:
            continue
        time = np.arange(len(rows), dtype=values.dtype) - (len(rows) - 1) / 2
        time /= np.linalg.norm(time)
        own = values[rows] - values[rows].mean(axis=0)
        slope = time @ own
        error = np.maximum(np.einsum("ij,ij->j", own, own) - slope**2, 0) / (len(rows) - 2)
        drifting = np.flatnonzero(slope**2 > _SIGNIFICANT**2 * error)
        believed = slope[drifting] - _SIGNIFICANT**2 * error[drifting] / slope[drifting]
        out[np.ix_(rows, drifting)] += np.outer(time - time[0], believed)
    return out
