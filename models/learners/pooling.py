"""The scatter of records about their class means, pooled over classes."""

from dataclasses import dataclass

import numpy as np

from ..stages.classifiers import Array

# Keeps a covariance invertible when the estimate says that no shrinkage is needed.
MIN_SHRINKAGE = 1e-6


@dataclass(frozen=True, eq=False)
class Pooled:
    means: Array  # classes x features
    spread: Array  # each feature's standard deviation within a class
    residuals: Array  # records x features, scaled so that residuals.T @ residuals is their correlation


def pool(x: Array, target: Array) -> Pooled:
    members = (target == np.arange(target.max() + 1)[:, None]).astype(np.float64)
    means = members @ x / members.sum(axis=1, keepdims=True)
    residuals = (x - means[target]) / np.sqrt(max(len(x) - len(means), 1))
    between = means.std(axis=0)
    # A feature may be constant within each class, or, but for rounding, everywhere.
    spread = np.maximum(np.sqrt(np.einsum("ij,ij->j", residuals, residuals)), 1e-3 * between)
    spread[spread <= 1e-12 * np.abs(means).max(axis=0)] = 1
    return Pooled(means, spread, residuals / spread)


def ledoit_wolf_shrinkage(residuals: Array, gram: Array) -> float:
    """How far to shrink towards the identity (Ledoit and Wolf 2004). `gram` is R.T @ R or R @ R.T."""
    records, features = residuals.shape
    power = np.vdot(gram, gram)
    distance = power - gram.trace() ** 2 / features
    noise = (np.einsum("ij,ij->i", residuals, residuals) ** 2).sum() - power / records
    return float(np.clip(noise / distance, MIN_SHRINKAGE, 1)) if distance > 0 else 1.0
