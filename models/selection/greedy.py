"""Forward selection that works on whichever difference is hardest to see."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .base import Selector

Array = NDArray[Any]

_SHORTLIST = 2500
_HARDEST_CONTRASTS = 96
# A squared separation of about this much is where classes start to come apart.
_ONSET = 4.0


class GreedySelector(Selector):
    """Adds the feature that most separates the closest classes, given the features already chosen."""

    def __init__(self, count: int = 9) -> None:
        self.count = count

    def _choose(self, x: Array, classes: Array) -> Array:
        return greedy_order(*class_contrasts(x, classes), self.count)


def class_means(x: Array, classes: Array) -> Array:
    members = (classes == np.arange(classes.max() + 1)[:, None]).astype(x.dtype)
    return members @ x / np.maximum(members.sum(axis=1, keepdims=True), 1)


def class_contrasts(x: Array, classes: Array) -> tuple[Array, Array]:
    """Each record's departure from its class's mean, and the difference between each pair of means."""
    means = class_means(x, classes)
    a, b = np.array(list(combinations(range(len(means)), 2)), int).reshape(-1, 2).T
    if len(a) > 4 * _HARDEST_CONTRASTS:
        scaled = means / (means.std(axis=0) + 1e-30)
        gram = scaled @ scaled.T
        closest = np.argsort(gram[a, a] + gram[b, b] - 2 * gram[a, b])[: 4 * _HARDEST_CONTRASTS]
        a, b = a[closest], b[closest]
    return x - means[classes], means[a] - means[b]


def greedy_order(
    residuals: Array,
    contrasts: Array,
    count: int,
    *,
    chosen: ArrayLike = (),
    allowed: Array | None = None,
    sensors: Array | None = None,
    most_sensors: int = 0,
) -> Array:
    """Up to `count` further columns, best first, that make every contrast stand out from the residuals.

    It minimises the sum over contrasts of 1 / (onset + squared Mahalanobis length). With `sensors`
    (columns x the two sensors that each reads), no more than `most_sensors` are used in all.
    """
    given = np.asarray(chosen, int)
    spread = np.sqrt(np.einsum("ij,ij->j", residuals, residuals) / len(residuals))
    spread = np.maximum(spread, 1e-6 * np.abs(contrasts).max(axis=0, initial=0) + 1e-30)
    contrasts = contrasts / spread
    permitted = np.ones(len(spread), bool) if allowed is None else allowed.copy()
    order: list[int] = []
    while len(order) < count:
        taken = np.concatenate([given, order]).astype(int)
        permitted[taken] = False
        if sensors is not None and most_sensors:
            used = np.unique(sensors[taken])
            added = (~np.isin(sensors, used)).sum(axis=1)
            permitted &= (
                len(used) + np.where(sensors[:, 0] == sensors[:, 1], added // 2, added) <= most_sensors
            )
        if not permitted.any():
            break
        columns = np.concatenate([taken, _shortlist(contrasts, np.flatnonzero(permitted))])
        steps = _steps(residuals[:, columns] / spread[columns], contrasts[:, columns], len(taken))
        for column in (columns[step] for step in steps):
            order.append(column)
            if len(order) == count:
                break
            # A new sensor may use up the allowance, which changes the shortlist.
            if sensors is not None and most_sensors and not np.isin(sensors[column], sensors[taken]).all():
                break
    return np.array(order, int)


def _shortlist(contrasts: Array, columns: Array) -> Array:
    """Each contrast's best columns, so that an easy contrast cannot crowd out a hard one."""
    if len(columns) <= _SHORTLIST:
        return columns
    strength = np.abs(contrasts[:, columns])
    each = min(_SHORTLIST, 2 * _SHORTLIST // len(strength) + 1)
    best = np.argpartition(-strength, each, axis=1)[:, :each]
    ranked = np.take_along_axis(best, np.argsort(-np.take_along_axis(strength, best, 1), axis=1), 1)
    unique, first_seen = np.unique(ranked.T, return_index=True)
    return columns[unique[np.argsort(first_seen)[:_SHORTLIST]]]


def _steps(residuals: Array, contrasts: Array, forced: int) -> Iterator[int]:
    """Yield columns in order, after the first `forced`: a pivoted Cholesky factorisation."""
    records, columns = residuals.shape
    # Few records understate the scatter of whatever is picked for having little.
    ridge = 0.03 + 12 / records
    variance = np.full(columns, 1 + ridge, residuals.dtype)
    contrasts, separation = contrasts.astype(residuals.dtype), np.full(len(contrasts), _ONSET)
    factors = np.empty((0, columns), residuals.dtype)
    free = np.ones(columns, bool)
    for step in range(columns):
        if step < forced:
            best = step
        else:
            hardest = np.argsort(separation)[:_HARDEST_CONTRASTS]
            after = separation[hardest, None] + contrasts[hardest] ** 2 / variance
            best = int(np.where(free, (1 / after).sum(axis=0), np.inf).argmin())
            yield best
        free[best] = False
        deviation = np.sqrt(variance[best])
        factor = (residuals[:, best] @ residuals / records - factors[:, best] @ factors) / deviation
        gained = contrasts[:, best] / deviation
        separation += gained**2
        contrasts -= np.outer(gained, factor)
        variance = np.maximum(variance - factor**2, ridge)
        factors = np.vstack([factors, factor])
