"""Learning what a slow condition, such as temperature, does to the records."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..selection.greedy import class_means
from ..stages.compensation import Compensation, knot_weights, stretched
from .corpus import Corpus

Array = NDArray[Any]

_RECORDS_A_KNOT = 40
_MOST_KNOTS = 7
_RANGE_MARGIN = 0.05
_STRETCHES = np.linspace(0.92, 1.08, 161)
_ALIGNED_RECORDS = 300


def fit_stretch(corpus: Corpus, rows: Array) -> Compensation | None:
    """The trained range and the stretch; the offsets are left empty, as they depend on the features."""
    if corpus.plan.condition is None:
        return None
    healthy = corpus.healthy_among(rows)
    low, high = corpus.condition[rows].min(), corpus.condition[rows].max()
    knots = np.linspace(low, max(high, low + 1e-6), np.clip(len(rows) // _RECORDS_A_KNOT, 2, _MOST_KNOTS))
    stretch = _stretch(corpus, healthy, knots) if corpus.curves else np.ones(len(knots))
    margin = _RANGE_MARGIN * (high - low)
    return Compensation(
        corpus.plan.condition, float(low - margin), float(high + margin), knots, stretch, np.empty(0)
    )


def fit_offsets(features: Array, weights: Array, classes: Array) -> Array:
    """knots x features. Only changes within a state count, so damage seen on a cold day is not removed."""
    within = weights - class_means(weights, classes)[classes]
    bends = np.diff(np.eye(weights.shape[1]), 2, axis=0)
    normal = within.T @ within + 0.5 * bends.T @ bends + 0.01 * np.eye(weights.shape[1])
    return np.linalg.solve(normal, within.T).astype(features.dtype) @ (
        features - class_means(features, classes)[classes]
    )


def _stretch(corpus: Corpus, healthy: Array, knots: Array) -> Array:
    """Align each healthy record with those from the middle of the range, and fit the factors to the knots."""
    segment = max(corpus.curves)
    frequency = corpus.plan.spectra[segment].frequency(corpus.plan.inputs)
    healthy = healthy[:: -(-len(healthy) // _ALIGNED_RECORDS)]
    condition, curves = corpus.condition[healthy], corpus.curves[segment][healthy]
    shapes = np.log(curves + np.finfo(np.float32).tiny)
    inner = slice(2, int(len(frequency) * _STRETCHES[0]))
    shapes -= shapes[:, :, inner].mean(axis=2, keepdims=True)
    middle = np.argsort(np.abs(condition - np.median(condition)))[: max(2, len(healthy) // 6)]
    template = shapes[middle].mean(axis=0)
    moved = stretched(np.repeat(template[None], len(_STRETCHES), 0), frequency, 1 / _STRETCHES)
    moved, shapes = (each[:, :, inner].reshape(len(each), -1) for each in (moved, shapes))
    factors = _STRETCHES[((moved**2).sum(axis=1) - 2 * shapes @ moved.T).argmin(axis=1)]

    weights = knot_weights(knots, condition)
    slopes = fit_offsets(factors[:, None], weights, np.zeros(len(healthy), int))[:, 0]
    fitted = weights @ slopes
    if not np.var(factors - fitted) < 0.5 * np.var(factors):
        return np.ones(len(knots))
    return 1 + slopes - fitted.mean()
