"""What poles say about frequency and damping."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Complex = NDArray[np.complexfloating]


@dataclass(frozen=True, eq=False)
class Poles:
    poles: Complex  # rad/s, one of each conjugate pair

    @property
    def frequency(self) -> NDArray[np.float64]:
        """Natural frequencies in Hz."""
        return np.abs(self.poles) / (2 * np.pi)

    @property
    def damping(self) -> NDArray[np.float64]:
        """Ratios of critical damping."""
        return -self.poles.real / np.abs(self.poles)
