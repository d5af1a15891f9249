"""Damage too small to show in one record still shows in the average of many."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

MEMORY = 32  # records; a power of two, so that a node divides by shifting


@dataclass
class Trend:
    """A running average of the gate's residuals, over the records that would otherwise read healthy.

    Chance scatter averages out and a lasting change does not. While the average's squared length is above
    `limit`, those records are `unknown`.
    """

    limit: float
    average: Array | float = 0.0

    def passes(self, residual: Array) -> bool:
        self.average = self.average + (residual - self.average) / MEMORY
        return bool(np.square(self.average).sum() <= self.limit)
