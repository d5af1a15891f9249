"""The gate: a classifier always names some class, so a record must also look like that class."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Gate:
    """Ellipsoids around the trained records, sorted by `owner` class; a class may have several regimes.

    With z = (features - mean) * scale and U = directions, a record's residual is z - U'U z, and its novelty
    the squared length of that: a Mahalanobis distance over its threshold, so that 1 is the boundary. The
    rows of U are orthogonal and shorter than 1 (or zero); they shrink the directions in which records vary.
    """

    owner: Array
    mean: Array  # regions x features
    scale: Array  # regions x features
    directions: Array  # regions x rank x features

    def residual(self, features: Array, region: int) -> Array:
        z = (features - self.mean[region]) * self.scale[region]
        return z - z @ self.directions[region].T @ self.directions[region]

    def distances(self, features: Array) -> Array:
        """records x regions."""
        return np.stack([(self.residual(features, r) ** 2).sum(axis=1) for r in range(len(self.owner))], 1)

    def novelty(self, features: Array, classes: Array) -> Array:
        """Each record's distance from the closest region of its class."""
        return np.where(self.owner == classes[:, None], self.distances(features), np.inf).min(axis=1)

    def departures(self, features: Array, classes: Array) -> Array:
        """records x features: each record's residual in the closest region of any of `classes`."""
        closest = np.where(np.isin(self.owner, classes), self.distances(features), np.inf).argmin(axis=1)
        residuals = np.empty_like(features)
        for region in np.unique(closest):
            residuals[closest == region] = self.residual(features[closest == region], region)
        return residuals
