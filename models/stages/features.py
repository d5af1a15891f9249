"""Features: a few numbers from a record's curves. No band includes 0 Hz or the Nyquist line."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...dsp.mahalanobis import BandBaseline

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Bands:
    """Feature i reads lines first[i] to first[i] + width[i] - 1 of curve[i]. Bands may overlap."""

    curve: Array
    first: Array
    width: Array

    @property
    def size(self) -> int:
        return len(self.curve)

    @classmethod
    def join(cls, parts: "list[Bands]") -> "Bands":
        return cls(*np.hstack([[part.curve, part.first, part.width] for part in parts]))

    def take(self, chosen: Array) -> "Bands":
        return Bands(self.curve[chosen], self.first[chosen], self.width[chosen])

    def gather(self, curves: Array) -> tuple[Array, Array]:
        """The bands' lines side by side (records x total width), and where each band starts in them."""
        starts = np.cumsum(self.width) - self.width
        lines = np.repeat(self.first - starts, self.width) + np.arange(self.width.sum())
        return curves[:, np.repeat(self.curve, self.width), lines], starts

    def names(self, curves: list[str], frequency: Array) -> list[str]:
        return [
            f"{curves[curve]} {frequency[first]:.4g}"
            + (f"-{frequency[first + width - 1]:.4g} Hz" if width > 1 else " Hz")
            for curve, first, width in zip(self.curve, self.first, self.width, strict=True)
        ]


@dataclass(frozen=True, eq=False)
class BandLevels:
    """ln(floor + the curve's mean over the band). The floor keeps a chance near-zero from standing out."""

    bands: Bands
    floor: Array

    @property
    def size(self) -> int:
        return self.bands.size

    def __call__(self, curves: Array) -> Array:
        lines, starts = self.bands.gather(curves)
        return np.log(np.add.reduceat(lines, starts, axis=1, dtype=float) / self.bands.width + self.floor)


@dataclass(frozen=True, eq=False)
class NoveltyBands:
    """The squared Mahalanobis distance d of a band's magnitudes (the curve's square root) from healthy.

    The baseline's lines are the bands' lines side by side. The feature is ln(1 + d), or d itself.
    """

    bands: Bands
    baseline: BandBaseline
    logarithmic: bool = True

    @property
    def size(self) -> int:
        return self.bands.size

    def __call__(self, curves: Array) -> Array:
        distances = self.baseline.distances(np.sqrt(self.bands.gather(curves)[0], dtype=float))
        return np.log1p(distances) if self.logarithmic else distances
