"""Scores of a classifier. A confusion matrix has the actual class in rows and the predicted in columns."""

from collections.abc import Hashable, Iterable, Sequence
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..common.errors import InputError


class Interval(NamedTuple):
    low: float
    high: float


def confusion_matrix(
    actual: Iterable[Hashable], predicted: Iterable[Hashable], labels: Sequence[Hashable] | NDArray[Any]
) -> NDArray[np.int64]:
    """Counts of records, with rows and columns in the order of `labels`. No record is left out."""
    index = {label: position for position, label in enumerate(labels)}
    try:
        rows, columns = ([index[label] for label in side] for side in (actual, predicted))
    except KeyError as error:
        raise InputError(f"{error.args[0]} is not among the labels {', '.join(map(str, labels))}.") from None
    if len(rows) != len(columns):
        raise InputError(f"{len(rows)} actual labels do not match {len(columns)} predictions.")
    counts = np.zeros((len(labels), len(labels)), np.int64)
    np.add.at(counts, (rows, columns), 1)
    return counts


def accuracy(confusion: ArrayLike) -> float:
    counts = _counts(confusion)
    return float(counts.trace() / counts.sum())


def accuracy_interval(confusion: ArrayLike, confidence: float = 0.95) -> Interval:
    counts = _counts(confusion)
    return wilson_interval(counts.trace(), counts.sum(), confidence)


def wilson_interval(right: float, total: float, confidence: float = 0.95) -> Interval:
    """Wilson's score interval. It takes records as independent, so it is too narrow for correlated ones."""
    if total <= 0 or not 0 <= right <= total:
        raise InputError(f"{right} right out of {total} is not a proportion.")
    if not 0 < confidence < 1:
        raise InputError(f"confidence must lie between 0 and 1, not {confidence}.")
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    centre = (right + z * z / 2) / (total + z * z)
    half = z * (right * (total - right) / total + z * z / 4) ** 0.5 / (total + z * z)
    return Interval(max(0.0, float(centre - half)), min(1.0, float(centre + half)))


def recalls(confusion: ArrayLike) -> NDArray[np.float64]:
    """The share of each class's records that were named rightly; NaN for a class with no records."""
    counts = _counts(confusion)
    with np.errstate(invalid="ignore"):
        return counts.diagonal() / counts.sum(axis=1)


def balanced_accuracy(confusion: ArrayLike) -> float:
    """The mean recall of the classes that have records."""
    return float(np.nanmean(recalls(confusion)))


def geometric_accuracy(confusion: ArrayLike) -> float:
    """The geometric mean recall: the n-th root of the product, over the n classes that have records."""
    with np.errstate(divide="ignore"):
        return float(np.exp(np.nanmean(np.log(recalls(confusion)))))


def square_root_accuracy(confusion: ArrayLike) -> float:
    """What the cylinder study calls geometric accuracy: the square root of the product of the recalls."""
    return float(np.sqrt(np.nanprod(recalls(confusion))))


def _counts(confusion: ArrayLike) -> NDArray[np.float64]:
    counts = np.asarray(confusion, np.float64)
    if counts.ndim != 2 or counts.shape[0] != counts.shape[1]:
        raise InputError(f"A confusion matrix must be square, not of shape {counts.shape}.")
    if not counts.sum() > 0:
        raise InputError("The confusion matrix holds no records, so there is nothing to score.")
    return counts
