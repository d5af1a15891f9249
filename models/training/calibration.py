"""Thresholds, confidence and the alarm's delay, from records that the fitted model had not seen."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import boxcox, inv_boxcox, stdtrit

from ..model import Model
from ..scores import wilson_interval
from ..stages.alarm import Alarm
from ..stages.classifiers import log_softmax
from ..stages.gate import Gate
from ..stages.trend import MEMORY
from .folds import Folds

Array = NDArray[Any]

LEAST_DELAY = 3
_MOST_DELAY = 30
_MOST_WEIGHT = 4
_SLIGHT_DAMAGE = 0.6  # the share of its records that are not called healthy
_RANDOM_RUN = 30_000
_DOUBTED = 0.05
_TREND_RECORDS = 50
# Once past its limit the trend stays there for many records, so it must get there more rarely than the gate.
_TREND_MARGIN = 1.2
_SHARPNESS = np.geomspace(1e-3, 100, 101)
# How many records' worth of evidence a state borrows from the others for the scatter of its distances.
_BORROWED = 10


class HeldOut(NamedTuple):
    """A fold: the model fitted without it, its features as that model sees them, and its rows."""

    model: Model
    features: Array
    rows: Array


def calibrate(model: Model, held: list[HeldOut], folds: Folds, false_alarms: float) -> Model:
    corpus, order = folds.corpus, np.argsort(np.concatenate([fold.rows for fold in held]))
    rows = np.concatenate([fold.rows for fold in held])[order]
    classes, blocks = corpus.classes[rows], folds.blocks(rows)
    scores = np.vstack([fold.model.scores(fold.features) for fold in held])[order]
    distances = np.concatenate([f.model.gate.novelty(f.features, corpus.classes[f.rows]) for f in held])[
        order
    ]
    limits, factor = thresholds(distances, classes, blocks, false_alarms), sharpness(scores, classes)

    # Copies of a record are not further records, so only the first of each counts from here on.
    healthy = model.healthy[classes] & (np.diff(corpus.record[rows], prepend=-1) > 0)
    belief = np.exp(log_softmax(factor * scores))[:, model.healthy].sum(axis=1)
    least = least_healthy(belief[healthy])
    passed = healthy & (distances <= limits[classes]) & (belief >= least)
    runs = []
    for fold in held:
        gate, at = with_thresholds(fold.model.gate, limits), np.searchsorted(rows, fold.rows)
        departures = gate.departures(fold.features, np.flatnonzero(model.healthy))[passed[at]]
        run = (blocks * len(limits) + classes)[at][passed[at]]
        runs += [departures[run == each] for each in np.unique(run)]
    # A specimen, a temperature or a clock error is scatter in training, but stays for long in the field.
    lingers = folds.by_specimen or model.compensation is not None or corpus.plan.sensor.clock_tolerance > 0
    delay, weight = alarm_settings(passed[healthy], false_alarms)
    return replace(
        model,
        gate=with_thresholds(model.gate, limits),
        sharpness=factor,
        least_healthy=least,
        trend_limit=None if lingers else trend_limit(runs),
        alarm_delay=delay,
        alarm_weight=weight,
    )


def thresholds(distances: Array, classes: Array, blocks: Array, false_alarms: float) -> Array:
    """For each class, the distance that a fresh record passes with probability `false_alarms`.

    Distances, once made symmetric, are taken as normal, scattering within blocks and between them. The
    future is a new block, and few blocks say little of that, so Student's t widens each part. Where the
    records show a heavier tail than this, their own quantile is used.
    """
    states = [classes == label for label in range(classes.max() + 1)]
    relative = np.maximum(distances, 1e-12)
    medians = np.array([np.median(relative[state]) for state in states])
    relative = np.maximum(relative / medians[classes], 1e-6)
    # The logarithm is the cautious choice. It overshoots for few features, where the cube root is normal.
    power = 1 / 3 if _skew(np.log(relative)) < -3 * np.sqrt(6 / len(relative)) else 0
    symmetric = [_without_outliers(boxcox(relative[state], power)) for state in states]
    pooled, borrowed = np.mean([own.var() for own in symmetric]), _BORROWED * (len(states) > 1)
    limits = []
    for state, own in zip(states, symmetric, strict=True):
        _, block, counts = np.unique(blocks[state], return_inverse=True, return_counts=True)
        means, freedom = np.bincount(block, own) / counts, len(own) - 1 + borrowed
        variance = (len(own) * own.var() + borrowed * pooled) / freedom
        between = np.clip(np.var(means, ddof=1) - variance * np.mean(1 / counts), 0, variance)
        within = (variance - between) * (1 + 1 / len(own)) * stdtrit(freedom, 1 - false_alarms) ** 2
        across = between * (1 + 1 / len(means)) * stdtrit(len(means) - 1, 1 - false_alarms) ** 2
        seen = np.quantile(relative[state], 1 - false_alarms, method="lower") * (len(own) * false_alarms >= 1)
        limits.append(max(inv_boxcox(own.mean() + np.sqrt(within + across), power), seen))
    # Whitened features have a mean square of 1, so a lower limit comes only from records that are copies.
    return np.maximum(medians * limits, 1)


def _skew(values: Array) -> float:
    return float(np.mean((values - values.mean()) ** 3) / max(values.std() ** 3, 1e-30))


def _without_outliers(values: Array) -> Array:
    """A few gross outliers must not widen the gate for everything else."""
    lower, upper = np.quantile(values, [0.25, 0.75])
    return np.clip(values, lower - 1.5 * (upper - lower), upper + 3 * (upper - lower))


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


def least_healthy(belief: Array) -> float:
    """Odds of nine to one, unless that would turn more than a few of the healthy records into `unknown`."""
    likely = belief[belief > 0.5]
    return float(np.clip(np.quantile(likely, _DOUBTED), 0.5, 0.9)) if len(likely) else 0.9


def trend_limit(blocks: list[Array]) -> float | None:
    """From blocks of consecutive held-out healthy departures, each scaled so that the gate's limit is 1.

    Chance alone stays under the gate's limit times the share of the variance that averaging leaves. That
    holds only for independent records: if the healthy structure already wanders, there is no trend test.
    """
    records = sum(map(len, blocks))
    if records < _TREND_RECORDS:
        return None
    scatter = np.mean(np.square(np.vstack(blocks)).sum(axis=1))
    offsets = [np.square(block.mean(axis=0)).sum() / (1 / len(block) + 1.25 / records) for block in blocks]
    if np.mean(offsets) > scatter:
        return None
    return _TREND_MARGIN * (1 / (2 * MEMORY - 1) + 1 / records)


def alarm_settings(passed: Array, false_alarms: float) -> tuple[int, int]:
    """The alarm's delay and weight, from which held-out healthy records passed, in time order.

    The weight makes it a likelihood-ratio test between their rate of failing and that of slight damage. The
    delay is the shortest that keeps both those records, and a long random run at their rate, under alarm no
    more than allowed. Few records say little of the rate, so the top of its interval is taken.
    """
    if not len(passed):
        return LEAST_DELAY, _MOST_WEIGHT
    rate = min(wilson_interval((~passed).sum(), len(passed), confidence=0.9).high, _SLIGHT_DAMAGE - 0.1)
    weight = round(np.log(_SLIGHT_DAMAGE / rate) / np.log((1 - rate) / (1 - _SLIGHT_DAMAGE)))
    weight = min(max(weight, 1), _MOST_WEIGHT)
    runs = passed, np.random.default_rng(0).random(_RANDOM_RUN) > rate
    for delay in range(LEAST_DELAY, _MOST_DELAY):
        if all(_share_under_alarm(Alarm(delay, weight), run) <= false_alarms for run in runs):
            return delay, weight
    return _MOST_DELAY, weight


def _share_under_alarm(alarm: Alarm, passed: Array) -> float:
    raised = 0
    for healthy in passed.tolist():
        alarm.update(healthy)
        raised += alarm.raised
    return raised / len(passed)
