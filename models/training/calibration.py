"""Thresholds, confidence and the alarm's delay, from records that the fitted model had not seen."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from ..stages.alarm import Alarm
from ..stages.classifiers import log_softmax
from ..stages.gate import Gate

Array = NDArray[Any]

LEAST_DELAY = 3
_MOST_DELAY = 30
_SHARPNESS = np.geomspace(1e-3, 100, 101)
# How many records' worth of evidence a state borrows from the others for the scatter of its distances.
_BORROWED = 10


def thresholds(distances: Array, classes: Array, blocks: Array, false_alarms: float) -> Array:
    """For each class, the distance that a fresh record passes with probability `false_alarms`.

    Log distances are taken as normal, scattering within blocks and between them. The future is a new block,
    and few blocks say little of that, so Student's t widens each part. Where the records show a heavier
    tail than this, their own quantile is used.
    """
    logs = np.log(np.maximum(distances, 1e-12))
    # A few gross outliers must not widen the gate for everything else.
    states = [(_without_outliers(logs[classes == c]), blocks[classes == c]) for c in range(classes.max() + 1)]
    pooled = np.mean([own.var() for own, _ in states])
    borrowed = _BORROWED * (len(states) > 1)
    limits = []
    for label, (own, block) in enumerate(states):
        _, index, counts = np.unique(block, return_inverse=True, return_counts=True)
        means = np.bincount(index, own) / counts
        freedom = len(own) - 1 + borrowed
        variance = (len(own) * own.var() + borrowed * pooled) / freedom
        between = np.clip(np.var(means, ddof=1) - variance * np.mean(1 / counts), 0, variance)
        within = (variance - between) * (1 + 1 / len(own)) * stdtrit(freedom, 1 - false_alarms) ** 2
        across = between * (1 + 1 / len(means)) * stdtrit(len(means) - 1, 1 - false_alarms) ** 2
        seen = np.quantile(logs[classes == label], 1 - false_alarms, method="lower")
        limits.append(
            np.exp(
                max(own.mean() + np.sqrt(within + across), seen if len(own) * false_alarms >= 1 else -np.inf)
            )
        )
    return np.array(limits)


def _without_outliers(logs: Array) -> Array:
    lower, upper = np.quantile(logs, [0.25, 0.75])
    return np.clip(logs, lower - 1.5 * (upper - lower), upper + 3 * (upper - lower))


def with_thresholds(gate: Gate, limits: Array) -> Gate:
    return replace(gate, scale=gate.scale / np.sqrt(limits[gate.owner, None]))


def sharpness(scores: Array, classes: Array) -> float:
    """The least confident scaling of the scores that explains the held-out records about as well as any."""
    slip = 1 / (len(classes) + 2)
    losses = []
    for factor in _SHARPNESS:
        right = np.exp(log_softmax(factor * scores)[np.arange(len(classes)), classes])
        losses.append(-np.log((1 - slip) * right + slip / scores.shape[1]).sum())
    return float(_SHARPNESS[np.argmax(np.array(losses) <= min(losses) + 0.5)])


def alarm_delay(passed: Array, false_alarms: float) -> int:
    """The shortest delay that keeps healthy records, in time order, under alarm no more than allowed."""
    for delay in range(LEAST_DELAY, _MOST_DELAY):
        alarm, raised = Alarm(delay), 0
        for healthy in passed:
            alarm.update(bool(healthy))
            raised += alarm.raised
        if raised <= false_alarms * len(passed):
            return delay
    return _MOST_DELAY
