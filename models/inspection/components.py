"""Records as points on their first two principal components."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...acquisition.dataset import DataSet, open_data
from ...common.files import StrPath
from ..model import Model
from ..stages.classifiers import Network
from .sample import Sample, comparable

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Components:
    name: str
    scores: Array  # records x 2
    shares: Array  # of the variance, for each of the two
    labels: list[str]


def principal_components(values: Array, labels: list[str], name: str = "") -> Components:
    """Of records x features. A component that does not exist, as with one feature, is zero."""
    centred = values - values.mean(axis=0, dtype=float)
    vectors, sizes, _ = np.linalg.svd(centred, full_matrices=False)
    scores, shares, count = np.zeros((len(values), 2)), np.zeros(2), min(2, len(sizes))
    scores[:, :count] = vectors[:, :count] * sizes[:count]
    shares[:count] = sizes[:count] ** 2 / ((sizes**2).sum() or 1)
    return Components(name, scores, shares, labels)


def model_components(model: Model) -> list[Components]:
    """The model's training examples as the classifier gets them and, in a network, after its first layers."""
    if model.examples is None or model.example_classes is None:
        return []
    labels = [model.labels[each] for each in model.example_classes]
    if model.projection is None:
        return [table_components(model.examples, labels)]
    values = model.projection(model.examples)
    if not isinstance(model.classifier, Network):
        return [principal_components(values, labels, "Classifier inputs")]
    if hidden := model.classifier.layers[:-1]:
        names, after = ("Before the hidden layer", "After the hidden layer"), Network(hidden)(values)
    else:
        scores = model.classifier(values)
        names, after = ("Classifier inputs", "Class scores"), scores - scores.mean(axis=1, keepdims=True)
    return [
        principal_components(each, labels, name) for each, name in zip((values, after), names, strict=True)
    ]


def table_sample(data: DataSet | StrPath) -> tuple[Array, list[str]]:
    """The complete rows of a sample of a table of features, and their labels."""
    sample = Sample(comparable(open_data(data)), each=300)
    values = np.concatenate([batch.values[:, :, 0] for batch in sample.batches()])
    complete = np.flatnonzero(np.isfinite(values).all(axis=1))
    return values[complete], sample.select(complete).labels


def table_components(values: Array, labels: list[str]) -> Components:
    """Features of any units, each first scaled to unit variance."""
    deviation = values.std(axis=0, dtype=float)
    return principal_components(values / np.where(deviation > 0, deviation, 1), labels, "Features")
