"""Fitting the gate's ellipsoids: a factor model of each state, and of each regime of a healthy one."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from ..stages.gate import Gate

Array = NDArray[Any]

_MOST_REGIMES = 4
_REGIME_RECORDS = 60
_REGIME_AXES = 4
# Log likelihood that a further regime must add for each record, where the mixture sees only a few of the
# axes: skew along one of them does not earn a whole new ellipsoid.
_REGIME_GAIN = 0.15
_FULL_RANK_UP_TO = 8
_MOST_BORROWED = 40
_REFINEMENTS = 4
_WORTH_STORING = 3.0


def fit_regions(features: Array, classes: Array, with_regimes: Array, rank: int, seed: int) -> Gate:
    """A gate whose novelty is the mean square of the whitened features; calibration then scales it."""
    owners, members = [], []
    for label in np.unique(classes):
        own = features[classes == label]
        regime = _regimes(own, seed) if with_regimes[label] else np.zeros(len(own), int)
        members += [own[regime == each] for each in np.unique(regime)]
        owners += [label] * len(np.unique(regime))
    size = features.shape[1]
    means = np.array([own.mean(axis=0) for own in members])
    residuals = [own - mean for own, mean in zip(members, means, strict=True)]
    pooled = np.linalg.qr(np.vstack(residuals), mode="r") / np.sqrt(max(len(features) - len(members), 1))
    variance = (pooled**2).sum(axis=0)
    # A feature that never varied still gets a small scatter, so that a change reads large but finite.
    floor = np.maximum(1e-3 * variance, 1e-12 * np.maximum((means**2).max(axis=0), 1e-12))
    shapes = []
    for own in residuals:
        borrowed = _borrowed(own, variance, floor) if len(members) > 1 else 0
        evidence = max(len(own) - 1, 1) + borrowed
        rows = np.vstack([own, pooled * np.sqrt(borrowed)][: 1 + bool(borrowed)]) / np.sqrt(evidence)
        shapes.append(_factor_model(rows, evidence, floor, rank))
    directions = np.zeros((len(shapes), max(len(axes) for _, axes in shapes), size))
    for region, (_, axes) in enumerate(shapes):
        directions[region, : len(axes)] = axes
    return Gate(np.array(owners), means, np.array([scale for scale, _ in shapes]) / np.sqrt(size), directions)


def _borrowed(own: Array, pooled_variance: Array, floor: Array) -> int:
    """How many records' worth of the pooled scatter a region adds to its own.

    The more their variances differ beyond chance, the fewer: another state's scatter would blunt its gate.
    """
    most, freedom = min(own.shape[1], _MOST_BORROWED), max(len(own) - 1, 1)
    ratio = ((own**2).sum(axis=0) / freedom + floor) / (pooled_variance + floor)
    unlike = max(np.mean(np.log(ratio) ** 2) - 2 / freedom, 2 / most)
    return max(round(2 / unlike), most - freedom)


def _factor_model(rows: Array, evidence: int, floor: Array, rank: int) -> tuple[Array, Array]:
    """The gate's scale and directions for the covariance rows'rows, which `evidence` records support."""
    size = rows.shape[1]
    variance = np.maximum((rows**2).sum(axis=0), floor)
    values, axes = _principal(rows / np.sqrt(variance))
    if size <= min(_FULL_RANK_UP_TO, rank + 1, evidence // 10):
        least = max(values[-1], 1e-4)
        return 1 / np.sqrt(variance * least), _shrinking(np.maximum(values[:-1] / least, 1), axes[:-1])
    # Sampling alone makes eigenvalues up to this edge.
    edge = max((1 + np.sqrt(size / evidence)) ** 2, _WORTH_STORING)
    own, kept = variance, 0
    for _ in range(_REFINEMENTS):
        kept = min(rank, size // 2, evidence // 3, int((values > edge).sum()))
        shared = own * (np.maximum(values[:kept] - 1, 0) @ axes[:kept] ** 2)
        own = np.maximum(variance - shared, variance * min(0.5, 0.005 + 2 / evidence))
        values, axes = _principal(rows / np.sqrt(own))
    return 1 / np.sqrt(own), _shrinking(np.maximum(values[:kept], 1), axes[:kept])


def _principal(rows: Array) -> tuple[Array, Array]:
    """Eigenvalues of rows'rows, largest first, and their axes as rows."""
    if len(rows) >= rows.shape[1]:
        values, vectors = np.linalg.eigh(rows.T @ rows)
        return values[::-1], vectors.T[::-1]
    _, singular, axes = np.linalg.svd(rows, full_matrices=False)
    return singular**2, axes


def _shrinking(values: Array, axes: Array) -> Array:
    return np.sqrt(1 - 1 / np.sqrt(values))[:, None] * axes


def _regimes(features: Array, seed: int) -> Array:
    """Each record's regime, from a Gaussian mixture along the main axes of scatter."""
    best, best_score = np.zeros(len(features), int), -np.inf
    most = min(_MOST_REGIMES, len(features) // _REGIME_RECORDS)
    if most < 2:
        return best
    scaled = (features - features.mean(axis=0)) / np.maximum(features.std(axis=0), 1e-30)
    points = scaled @ _principal(scaled)[1][:_REGIME_AXES].T
    gain = _REGIME_GAIN * (features.shape[1] > _REGIME_AXES)
    for count in range(1, most + 1):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            mixture = GaussianMixture(count, reg_covar=1e-4, n_init=1 if gain else 2, random_state=seed).fit(
                points
            )
        regime = mixture.predict(points)
        score = -mixture.bic(points) / (2 * len(points)) - gain * count
        if score > best_score and np.bincount(regime, minlength=count).min() >= _REGIME_RECORDS // 2:
            best, best_score = regime, score
        elif gain:
            break
    return best
