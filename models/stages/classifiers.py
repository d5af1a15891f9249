"""Trained classifiers. Each maps records x inputs to records x classes scores; the highest score wins.

Scores are log probabilities up to a constant for each record, or margins that calibration scales into them.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

Activation = Literal["identity", "tanh", "logistic", "relu"]
Kernel = Literal["linear", "poly", "rbf", "exponential"]

_ACTIVATIONS = {
    "identity": lambda x: x,
    "tanh": np.tanh,
    "logistic": lambda x: 0.5 + 0.5 * np.tanh(x / 2),
    "relu": lambda x: np.maximum(x, 0),
}


def log_sum_exp(scores: Array) -> Array:
    return np.logaddexp.reduce(scores, axis=1, keepdims=True)


def log_softmax(scores: Array) -> Array:
    return scores - log_sum_exp(scores)


def squared_distances(x: Array, y: Array) -> Array:
    return np.maximum((x * x).sum(axis=1)[:, None] - 2 * x @ y.T + (y * y).sum(axis=1), 0)


@dataclass(frozen=True, eq=False)
class Layer:
    weights: Array  # outputs x inputs
    bias: Array
    activation: Activation = "identity"

    def __call__(self, x: Array) -> Array:
        return _ACTIVATIONS[self.activation](x @ self.weights.T + self.bias)


@dataclass(frozen=True, eq=False)
class Network:
    """Dense layers, the last with one linear output for each class. LDA is a network of one layer.

    A multi-label network takes this form too: a class's score is the sum of the log odds of its parts.
    """

    layers: tuple[Layer, ...]

    def __call__(self, x: Array) -> Array:
        for layer in self.layers:
            x = layer(x)
        return x


@dataclass(frozen=True, eq=False)
class Mixture:
    """Gaussians, sorted by `owner` class. A class's score is ln sum(exp(constant - |W (x - mean)|^2 / 2))."""

    owner: Array
    constant: Array
    mean: Array  # Gaussians x inputs
    whitening: Array  # Gaussians x inputs if diagonal; Gaussians x inputs x inputs, lower triangles, if full

    def __call__(self, x: Array) -> Array:
        parts = np.empty((len(x), len(self.owner)))
        for k, whitening in enumerate(self.whitening):
            centred = x - self.mean[k]
            whitened = centred * whitening if whitening.ndim == 1 else centred @ whitening.T
            parts[:, k] = self.constant[k] - 0.5 * (whitened**2).sum(axis=1)
        return np.hstack([log_sum_exp(parts[:, self.owner == c]) for c in range(self.owner.max() + 1)])


@dataclass(frozen=True, eq=False)
class KernelMachine:
    """One-against-one support vector machines. A class's score is its worst margin against any other.

    Pairs (a, b), a < b, come in the order of `itertools.combinations`; a positive margin favours a. The
    vectors are sorted by `owner` class. Vector v counts in the pair of its owner and class c with the weight
    `weights[c - (c > owner[v]), v]`.
    """

    kernel: Kernel
    gamma: float
    degree: int
    offset: float
    vectors: Array  # vectors x inputs
    owner: Array
    weights: Array  # (classes - 1) x vectors
    bias: Array  # one for each pair

    def __call__(self, x: Array) -> Array:
        similarity = kernel_matrix(x, self.vectors, self.kernel, self.gamma, self.degree, self.offset)
        classes = len(self.weights) + 1
        sums = [similarity[:, self.owner == c] @ self.weights[:, self.owner == c].T for c in range(classes)]
        scores = np.full((len(x), classes), np.inf)
        for pair, (a, b) in enumerate(combinations(range(classes), 2)):
            margin = sums[a][:, b - 1] + sums[b][:, a] + self.bias[pair]
            scores[:, a], scores[:, b] = np.minimum(scores[:, a], margin), np.minimum(scores[:, b], -margin)
        return scores


def kernel_matrix(x: Array, y: Array, kernel: Kernel, gamma: float, degree: int, offset: float) -> Array:
    """x.y, (gamma x.y + offset)^degree, exp(-gamma |x-y|^2) or exp(-gamma |x-y|)."""
    if kernel == "linear":
        return x @ y.T
    if kernel == "poly":
        return (gamma * x @ y.T + offset) ** degree
    squared = squared_distances(x, y)
    return np.exp(-gamma * (squared if kernel == "rbf" else np.sqrt(squared)))


@dataclass(frozen=True, eq=False)
class Split:
    """A router scores groups of classes, and each group's specialist scores the classes within it.

    A class's score is ln P(group) + ln P(class | group). A group of one class has no specialist.
    """

    router: "Classifier"
    groups: tuple[Array, ...]
    specialists: "tuple[Classifier | None, ...]"

    def __call__(self, x: Array) -> Array:
        routes = log_softmax(self.router(x))
        scores = np.empty((len(x), sum(map(len, self.groups))))
        for route, (group, specialist) in enumerate(zip(self.groups, self.specialists, strict=True)):
            scores[:, group] = routes[:, [route]] + (0 if specialist is None else log_softmax(specialist(x)))
        return scores


Classifier = Network | Mixture | KernelMachine | Split
