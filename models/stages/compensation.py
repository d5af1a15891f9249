"""Removing the effect of a slow condition, such as temperature."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Compensation:
    """Two corrections, each linear between evenly spaced `knots` of the condition and held beyond them.

    Stiffness moves every resonance by about the same factor, so curves are first read at `stretch` times
    each line's frequency. What the condition still does to the features, `offsets`, is then subtracted.
    """

    name: str
    low: float  # outside low..high the verdict is `unknown`
    high: float
    knots: Array
    stretch: Array  # one for each knot; all 1 if the curves are read as they are
    offsets: Array  # knots x features

    def covers(self, condition: Array) -> Array:
        return (condition >= self.low) & (condition <= self.high)

    def unstretch(self, curves: Array, frequency: Array, condition: Array) -> Array:
        return stretched(curves, frequency, knot_weights(self.knots, condition) @ self.stretch)

    def subtract(self, features: Array, condition: Array) -> Array:
        return features - knot_weights(self.knots, condition) @ self.offsets


def knot_weights(knots: Array, condition: Array) -> Array:
    """records x knots: the weights that interpolate linearly."""
    return np.stack([np.interp(np.nan_to_num(condition), knots, unit) for unit in np.eye(len(knots))], axis=1)


def stretched(curves: Array, frequency: Array, factors: Array) -> Array:
    """Each record's curves at its factor times `frequency`, linear between lines."""
    if (factors == 1).all():
        return curves
    out = np.empty_like(curves)
    for record, factor in enumerate(factors):
        position = np.interp(frequency * factor, frequency, np.arange(len(frequency)))
        below = np.minimum(position.astype(int), len(frequency) - 2)
        share = position - below
        out[record] = curves[record][:, below] * (1 - share) + curves[record][:, below + 1] * share
    return out
