"""A Gaussian mixture for each class."""

import warnings
from typing import Any, Literal

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from ..stages.classifiers import Array, Mixture
from .base import Learner, check_choice, check_range
from .pooling import ledoit_wolf_shrinkage, pool

Covariance = Literal["diag", "full"]

_RECORDS_PER_GAUSSIAN = 5
_VARIANCE_FLOOR = 1e-3  # of a feature's variance within a class


class GMM(Learner):
    """Mixtures fitted by EM; the class with the highest likelihood wins.

    components: the most Gaussians a class gets. Each needs 5 records and, if full, more records than
        features; `components_` holds the number each class got.
    smoothing: draws each Gaussian's covariance towards that pooled over all classes, so that a few records
        that lie close by chance do not give a needle. At 1, the pooled covariance counts for as many records
        as a Gaussian needs; 0 is plain EM.
    """

    def __init__(
        self,
        components: int = 3,
        covariance: Covariance = "diag",
        smoothing: float = 1.0,
        random_state: int | None = 0,
    ) -> None:
        self.components = components
        self.covariance = covariance
        self.smoothing = smoothing
        self.random_state = random_state

    def _train(self, x: Array, target: Array, specimens: Array | None) -> Mixture:
        check_choice("covariance", self.covariance, Covariance)
        check_range("components", self.components, 1, whole=True)
        check_range("smoothing", self.smoothing, 0, 1e6)
        features = x.shape[1]
        full = self.covariance == "full"
        needed = max(_RECORDS_PER_GAUSSIAN, features + 1 if full else 0)
        pooled = pool(x, target)
        identity = np.eye(features) if full else np.ones(features)
        prior = _shrunk_correlation(pooled.residuals) if full else identity
        prior_records = self.smoothing * needed

        gaussians = []
        for owner in range(len(self.classes_)):
            records = x[target == owner] / pooled.spread
            for share in self._responsibilities(records, needed).T:
                count = share.sum()
                mean = share @ records / count
                centred = (records - mean) * np.sqrt(share)[:, None]
                scatter = centred.T @ centred if full else (centred**2).sum(axis=0)
                covariance = (scatter + prior_records * prior) / (count + prior_records)
                whitening = _whitening(covariance + _VARIANCE_FLOOR * identity) / pooled.spread
                log_height = np.log((whitening.diagonal() if full else whitening) / np.sqrt(2 * np.pi)).sum()
                constant = np.log(count / len(records)) + log_height
                gaussians.append((owner, constant, mean * pooled.spread, whitening))
        stage = Mixture(*(np.array(column) for column in zip(*gaussians, strict=True)))
        self.components_ = np.bincount(stage.owner)
        return stage

    def _responsibilities(self, records: Array, needed: int) -> Array:
        """Records x Gaussians: how much of each record belongs to each."""
        count = min(self.components, len(records) // needed)
        if count < 2:
            return np.ones((len(records), 1))
        mixture: Any = GaussianMixture(
            count, covariance_type=self.covariance, reg_covar=_VARIANCE_FLOOR, random_state=self.random_state
        )
        # Repeated records leave Gaussians empty, which are dropped here.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            shares = mixture.fit(records).predict_proba(records)
        return shares[:, shares.sum(axis=0) > 0.5]


def _shrunk_correlation(residuals: Array) -> Array:
    correlation = residuals.T @ residuals
    shrinkage = ledoit_wolf_shrinkage(residuals, correlation)
    return (1 - shrinkage) * correlation + shrinkage * np.eye(len(correlation))


def _whitening(covariance: Array) -> Array:
    if covariance.ndim == 1:
        return covariance**-0.5
    return np.tril(np.linalg.inv(np.linalg.cholesky(covariance)))
