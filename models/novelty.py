"""The gate by itself, as a scikit-learn novelty detector."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .training.calibration import thresholds, with_thresholds
from .training.folds import FOLDS, contiguous_blocks
from .training.options import MOST_RANK
from .training.regions import fit_regions

Array = NDArray[Any]
_checked: Any = validate_data


class NoveltyDetector(OutlierMixin, BaseEstimator):
    """Mahalanobis novelty from healthy records x features, in time order.

    It learns the regimes of the healthy state, and sets its threshold on held-out blocks so that fresh
    healthy records pass it at the rate `false_alarms`. Records may be fewer than features.
    """

    def __init__(self, false_alarms: float = 0.01, random_state: int = 0) -> None:
        self.false_alarms = false_alarms
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        x = _checked(self, X, dtype=np.float64, ensure_min_samples=FOLDS)
        blocks, classes, distances = contiguous_blocks(len(x)), np.zeros(len(x), int), np.empty(len(x))
        healthy = np.ones(1, bool)
        for fold in range(FOLDS):
            held = blocks % FOLDS == fold
            gate = fit_regions(x[~held], classes[~held], healthy, MOST_RANK, self.random_state)
            distances[held] = gate.novelty(x[held], classes[held])
        gate = fit_regions(x, classes, healthy, MOST_RANK, self.random_state)
        self.gate_ = with_thresholds(gate, thresholds(distances, classes, blocks, self.false_alarms))
        self.offset_ = -1.0
        return self

    def novelty(self, X: ArrayLike) -> Array:
        """Above 1 is past the threshold."""
        check_is_fitted(self)
        return self.gate_.distances(_checked(self, X, dtype=np.float64, reset=False)).min(axis=1)

    def score_samples(self, X: ArrayLike) -> Array:
        return -self.novelty(X)

    def decision_function(self, X: ArrayLike) -> Array:
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> Array:
        """1 for healthy and -1 for novel."""
        return np.where(self.decision_function(X) >= 0, 1, -1)
