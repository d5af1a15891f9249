"""Telling which mode of one specimen is which mode of another."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment

from ...common.errors import InputError

MISSING = -1
MAX_SHIFT = 0.15


def mac(first: ArrayLike, second: ArrayLike) -> NDArray[np.float64]:
    """The modal assurance criterion between each column of `first` and each column of `second`."""
    a, b = (np.asarray(shapes) for shapes in (first, second))
    if len(a) != len(b):
        raise InputError(f"shapes at {len(a)} points cannot be compared with shapes at {len(b)}")
    a, b = (shapes[:, None] if shapes.ndim == 1 else shapes for shapes in (a, b))
    lengths = np.outer(np.linalg.norm(a, axis=0), np.linalg.norm(b, axis=0))
    return np.divide(np.abs(a.conj().T @ b), lengths, out=np.zeros(lengths.shape), where=lengths > 0) ** 2


def pair_modes(
    baseline_frequency: ArrayLike,
    baseline_shapes: ArrayLike,
    frequency: ArrayLike,
    shapes: ArrayLike,
    *,
    min_mac: float = 0.4,
    max_shift: float = MAX_SHIFT,
) -> NDArray[np.int64]:
    """For each baseline mode, the position of its partner among the other modes, or `MISSING`.

    Partners have a MAC of at least `min_mac` and differ in frequency by at most the fraction `max_shift`.
    No mode is used twice. The two shapes of a near-repeated pair turn freely around a round structure,
    which can take the MAC of true partners down to 0.5; hence the low default.
    """
    likeness = mac(baseline_shapes, shapes)
    shift = np.abs(np.asarray(frequency, float) / np.asarray(baseline_frequency, float)[:, None] - 1)
    allowed = (likeness >= min_mac) & (shift <= max_shift)
    # Squared, so that when shapes cannot decide, modes that all shift together keep their order.
    merit = np.where(allowed, likeness * (1 - 0.99 * (shift / max_shift) ** 2), 0)
    rows, columns = linear_sum_assignment(merit, maximize=True)
    partners = np.full(len(likeness), MISSING)
    partners[rows] = np.where(allowed[rows, columns], columns, MISSING)
    return partners
