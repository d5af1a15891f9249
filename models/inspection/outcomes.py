"""Verdicts set against the states that the records are labelled with."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...acquisition.dataset import DataSet
from ...common.files import StrPath
from ..model import Model
from ..prediction import Prediction, readings_for
from ..stages.classifiers import squared_distances
from ..verdict import SENSOR_FAULT, UNKNOWN
from .curves import sample_for

Array = NDArray[Any]

_ROUNDING = 1e-4  # of a feature's standard deviation


class Share(NamedTuple):
    part: int
    whole: int


@dataclass(frozen=True, eq=False)
class Outcomes:
    """`counts` and `expected` are states x verdicts. An untrained state is expected to read `unknown`."""

    states: list[str]
    verdicts: list[str]
    counts: Array
    expected: Array
    right: Share  # among records of trained states
    missed: Share  # called healthy, among records of trained damage
    false_alarms: Share  # not called healthy, among healthy records
    untrained_healthy: Share  # called healthy, among labelled records of other states
    mistakes: list[Prediction]  # those called healthy come first


def outcomes(model: Model, predictions: Sequence[Prediction]) -> Outcomes:
    pairs = Counter((each.tags.label, each.verdict.verdict) for each in predictions)
    present, trained = dict.fromkeys(label for label, _ in pairs), set(model.labels)
    healthy = set(compress(model.labels, model.healthy))
    states = [label for label in dict.fromkeys([*model.labels, *present]) if label in present]
    verdicts = [*model.labels, UNKNOWN, SENSOR_FAULT]

    def is_expected(label: str, verdict: str) -> bool:
        return not label or verdict == (label if label in trained else UNKNOWN)

    def called_healthy(labels: set[str]) -> Share:
        among = [each.verdict.healthy for each in predictions if each.tags.label in labels]
        return Share(sum(among), len(among))

    mistakes = [each for each in predictions if not is_expected(each.tags.label, each.verdict.verdict)]
    passed = called_healthy(healthy)
    return Outcomes(
        states,
        verdicts,
        np.array([[pairs[state, verdict] for verdict in verdicts] for state in states]),
        np.array([[is_expected(state, verdict) for verdict in verdicts] for state in states]),
        Share(sum(pairs[label, label] for label in trained), called_healthy(trained).whole),
        called_healthy(trained - healthy),
        Share(passed.whole - passed.part, passed.whole),
        called_healthy(set(present) - trained - {""}),
        sorted(mistakes, key=lambda each: not each.verdict.healthy or each.tags.label in healthy),
    )


def confusions(model: Model, confusion: ArrayLike) -> list[tuple[str, str, Share]]:
    """(actual, nearest, of the actual's records): damage taken for healthy first, then the commonest."""
    counts, labels, healthy = np.asarray(confusion), model.labels, model.healthy
    pairs = [(a, b) for a, b in np.argwhere(counts) if a != b]
    pairs.sort(key=lambda pair: (healthy[pair[0]] or not healthy[pair[1]], -counts[pair]))
    return [(labels[a], labels[b], Share(int(counts[a, b]), int(counts[a].sum()))) for a, b in pairs]


def overlaps_training(model: Model, data: DataSet | StrPath) -> bool:
    """Whether a sample of `data` holds one of the model's training examples. False proves nothing."""
    if model.examples is None:
        return False
    examples = model.examples.astype(float)
    for readings in readings_for(model, sample_for(model, data)):
        with np.errstate(all="ignore"):
            features = model.features(readings.values, readings.condition)
        closest = examples[squared_distances(features, examples).argmin(axis=1)]
        if (np.abs(features - closest) <= _ROUNDING * examples.std(axis=0)).all(axis=1).any():
            return True
    return False
