"""Genetic selection of a set of features, with the whole population scored as one batch."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from .base import Selector
from .greedy import class_contrasts, class_means, greedy_order

Array = NDArray[Any]

_NEIGHBOURS = 12
_ELITE = 4
_SHORTLISTED = 6


class GeneticSelector(Selector):
    """Evolves sets of `count` features toward the lowest log loss of a linear discriminant.

    `places` gives each feature's coordinates, such as its sensor pair, position and width; a mutation then
    moves a feature to a nearby one, or swaps it for any other. The first generation is drawn from features
    that are each useful, with the greedy set among them.
    """

    def __init__(
        self,
        count: int = 9,
        *,
        places: Array | None = None,
        population: int = 48,
        generations: int = 80,
        random_state: int | None = 0,
    ) -> None:
        self.count = count
        self.places = places
        self.population = population
        self.generations = generations
        self.random_state = random_state

    def _choose(self, x: Array, classes: Array) -> Array:
        total, rng = x.shape[1], np.random.default_rng(self.random_state)
        if total <= self.count:
            return np.arange(total)
        residuals, contrasts = class_contrasts(x, classes)
        useful = greedy_order(residuals, contrasts, _SHORTLISTED * self.count)
        spread = np.maximum(residuals.std(axis=0), 1e-30)
        means = class_means(x, classes)
        table = np.ascontiguousarray((residuals / spread).T), ((means - means.mean(axis=0)) / spread).T
        places = np.arange(total)[:, None] if self.places is None else self.places
        tree, neighbours = KDTree(places), min(_NEIGHBOURS, total)

        genes = np.array([rng.choice(useful, self.count, replace=False) for _ in range(self.population)])
        genes[0] = useful[: self.count]
        self.history_ = []
        for _ in range(self.generations):
            loss = _log_loss(genes, *table, classes)
            genes = genes[np.argsort(loss, kind="stable")]
            self.history_.append(float(loss.min()))
            # The population is sorted, so the lower of two random places wins a tournament.
            mother, father = genes[rng.integers(len(genes), size=(2, len(genes) - _ELITE, 2)).min(axis=2)]
            children = np.where(rng.random(mother.shape) < 0.5, mother, father)
            nudged = rng.random(children.shape) < 0.8 / self.count
            near = np.asarray(tree.query(places[children[nudged]], neighbours)[1])
            children[nudged] = near[np.arange(len(near)), rng.integers(neighbours, size=len(near))]
            swapped = rng.random(children.shape) < 0.5 / self.count
            anywhere = rng.integers(total, size=swapped.sum())
            children[swapped] = np.where(
                rng.random(len(anywhere)) < 0.5, anywhere, rng.choice(useful, len(anywhere))
            )
            genes[_ELITE:] = children
        return genes[0]


def _log_loss(genes: Array, residuals: Array, means: Array, classes: Array) -> Array:
    """One for each set. `residuals` is features x records and `means` features x classes."""
    scatter, centres = residuals[genes].astype(float), means[genes].astype(float)
    records, count = len(classes), genes.shape[1]
    covariance = scatter @ scatter.swapaxes(1, 2) / records + (0.03 + 12 / records) * np.eye(count)
    weights = np.linalg.solve(covariance, centres).swapaxes(1, 2)
    scores = weights @ (scatter + centres[:, :, classes])
    scores -= 0.5 * np.einsum("pck,pkc->pc", weights, centres)[:, :, None]
    # Halved scores keep rewarding margin after the training records are all right.
    scores = 0.5 * (scores - scores.max(axis=1, keepdims=True))
    loss = np.log(np.exp(scores).sum(axis=1)) - scores[:, classes, np.arange(records)]
    repeats = (np.diff(np.sort(genes, axis=1), axis=1) == 0).any(axis=1)
    return np.where(repeats, np.inf, loss.mean(axis=1))
