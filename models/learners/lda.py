"""Shrinkage linear discriminant analysis."""

from typing import Literal

import numpy as np

from ..stages.classifiers import Array, Layer, Network
from .base import Learner, check_choice, check_range
from .pooling import MIN_SHRINKAGE, ledoit_wolf_shrinkage, pool

Priors = Literal["equal", "observed"]


class LDA(Learner):
    """Gaussian classes that share one covariance, as a network of one layer. Often the best on few records.

    shrinkage: from 0, the measured covariance, to 1, its diagonal; "auto" is Ledoit and Wolf's estimate. The
        value used is kept in `shrinkage_`.
    priors: "observed" favours the classes with more records.
    """

    def __init__(self, shrinkage: float | Literal["auto"] = "auto", priors: Priors = "equal") -> None:
        self.shrinkage = shrinkage
        self.priors = priors

    def _train(self, x: Array, target: Array, specimens: Array | None) -> Network:
        check_choice("priors", self.priors, Priors)
        pooled = pool(x, target)
        residuals = pooled.residuals
        wide = x.shape[1] > len(x)
        gram = residuals @ residuals.T if wide else residuals.T @ residuals
        if self.shrinkage == "auto":
            self.shrinkage_ = ledoit_wolf_shrinkage(residuals, gram)
        else:
            check_range("shrinkage", self.shrinkage, 0, 1)
            self.shrinkage_ = max(float(self.shrinkage), MIN_SHRINKAGE)

        centre = pooled.means.mean(axis=0)
        means = ((pooled.means - centre) / pooled.spread).T
        kept = 1 - self.shrinkage_
        shrunk = kept * gram + self.shrinkage_ * np.eye(len(gram))
        if wide:  # Woodbury's identity: solve among the records, which are fewer than the features
            solved = (
                means - kept * residuals.T @ np.linalg.solve(shrunk, residuals @ means)
            ) / self.shrinkage_
        else:
            solved = np.linalg.solve(shrunk, means)

        weights = solved.T / pooled.spread
        bias = -0.5 * (means * solved).sum(axis=0) - weights @ centre
        if self.priors == "observed":
            bias += np.log(np.bincount(target) / len(target))
        return Network((Layer(np.ascontiguousarray(weights), bias),))
