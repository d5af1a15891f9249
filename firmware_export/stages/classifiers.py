"""Every classifier as a C function from features to integer scores, with the projection folded in.

Networks are integer. Mixtures and kernel machines, whose sums cancel too finely for that, are in floats.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...models.model import Model
from ...models.stages.classifiers import Classifier, KernelMachine, Mixture, Network, Split, log_softmax
from ...models.stages.projection import Projection
from ..c_text import Table, struct_table, table
from ..fixed_point import FEATURE_LIMIT, LOG_BITS, multiplier
from ..quantise import folded_layers, quantise
from ..targets import Target
from .features import fixed_features
from .network import Dense, plan_dense

Array = NDArray[Any]

_MOST_CHANGED = 0.002  # of the examples' decisions by int8 weights; well under half a point of accuracy
_MOST_DRIFT = 0.001  # of the probabilities of blends of two classes, on average
_BLENDS = 1024
_FEW_WEIGHTS = 256  # up to here, the code that unpacks int8 for SIMD is larger and slower than int16


@dataclass(frozen=True, eq=False)
class Floating:
    name: str
    stage: Mixture | KernelMachine
    projection: Projection
    classes: int
    tables: list[Table]
    score_bits = 12

    @property
    def template(self) -> str:
        return "mixture" if isinstance(self.stage, Mixture) else "kernel_machine"

    @property
    def inputs(self) -> int:
        components = self.projection.components
        return len(self.projection.columns if components is None else components)

    @property
    def score_room(self) -> int:
        return self.classes

    def scores(self, features: Array, fixed: Array) -> Array:
        return self.stage(self.projection(features))


@dataclass(frozen=True, eq=False)
class Routed:
    name: str
    router: "Scorer"
    groups: tuple[Array, ...]
    specialists: "list[Scorer | None]"
    tables: list[Table]
    template = "split"
    score_bits = LOG_BITS + float(np.log2(1 / np.log(2)))  # its scores are logarithms to base 2

    @property
    def classes(self) -> int:
        return sum(map(len, self.groups))

    @property
    def score_room(self) -> int:
        return self.classes

    def scores(self, features: Array, fixed: Array) -> Array:
        routes = log_softmax(self.router.scores(features, fixed))
        scores = np.empty((len(features), self.classes))
        for route, (group, part) in enumerate(zip(self.groups, self.specialists, strict=True)):
            scores[:, group] = routes[:, [route]] + (log_softmax(part.scores(features, fixed)) if part else 0)
        return scores


Scorer = Dense | Floating | Routed


def parts(scorer: Scorer | None) -> Iterator[Scorer]:
    """Each before the one that calls it."""
    if isinstance(scorer, Routed):
        for part in (scorer.router, *scorer.specialists):
            yield from parts(part)
    if scorer is not None:
        yield scorer


def softmax_gain(scorer: Scorer, sharpness: float) -> tuple[int, int]:
    """The multiplier and shift that turn its scores into logarithms."""
    return multiplier(sharpness * 2.0 ** (LOG_BITS - scorer.score_bits) / np.log(2))


def plan_scorer(model: Model, feature_bits: Array, target: Target, weight_bits: int | None) -> Scorer | None:
    """Without `weight_bits`, weights are int8 unless that changes what the model says of its examples."""
    if model.classifier is None or model.projection is None:
        return None
    planner = _Planner(model, model.projection, feature_bits, target)
    if weight_bits is None:
        weights = network_weights(model.classifier, model.projection)
        if model.examples is not None and weights > _FEW_WEIGHTS * target.simd:
            narrow = planner.plan("classifier", model.classifier, 8)
            if _is_faithful(model, narrow, planner.examples, feature_bits):
                return narrow
        weight_bits = 16
    return planner.plan("classifier", model.classifier, weight_bits)


def network_weights(classifier: Classifier | None, projection: Projection) -> int:
    if isinstance(classifier, Split):
        return sum(network_weights(part, projection) for part in (classifier.router, *classifier.specialists))
    if isinstance(classifier, Network):
        return sum(layer.weights.size for layer in folded_layers(classifier, projection))
    return 0


def _is_faithful(model: Model, scorer: Scorer, examples: Array, feature_bits: Array) -> bool:
    """Training records are clearer cases than new ones, so blends of rival classes are tried as well."""

    def compared(features: Array) -> tuple[Array, Array]:
        scores = scorer.scores(features, fixed_features(features, feature_bits)), model.scores(features)
        ours, exact = (np.exp(log_softmax(model.sharpness * each)) for each in scores)
        return ours, exact

    def decisions(probability: Array) -> Array:
        nearest = probability.argmax(axis=1)
        doubtful = probability[:, model.healthy].sum(axis=1) < model.least_healthy
        return np.where(model.healthy[nearest] & doubtful, -1, nearest)

    rng = np.random.default_rng(0)
    rival, nearest = model.scores(examples).argsort(axis=1)[:, -2:].T
    sizes = np.bincount(nearest, minlength=len(model.labels))
    own = rng.integers(len(examples), size=_BLENDS)
    among = (np.cumsum(sizes) - sizes)[rival[own]] + (rng.random(_BLENDS) * sizes[rival[own]]).astype(int)
    other = nearest.argsort()[among.clip(max=len(examples) - 1)]
    ours, exact = compared(examples[own] + rng.random((_BLENDS, 1)) * (examples[other] - examples[own]))
    # How far the boundary moves, as a share of the way between two classes.
    if np.abs(ours - exact).max(axis=1).mean() > _MOST_DRIFT:
        return False
    return bool(np.mean(np.not_equal(*map(decisions, compared(examples)))) <= _MOST_CHANGED)


class _Planner:
    def __init__(self, model: Model, projection: Projection, feature_bits: Array, target: Target) -> None:
        self.projection, self.feature_bits, self.target = projection, feature_bits, target
        gate = model.gate
        radius = 1 / np.where(gate.scale > 0, gate.scale, np.inf)
        self.reach = (
            np.abs(gate.mean[:, projection.columns] - projection.centre) + radius[:, projection.columns]
        ).max(axis=0)
        if model.examples is None:
            draws = np.random.default_rng(0).uniform(-1, 1, (8, *radius.shape))
            self.examples = (gate.mean + draws * radius).reshape(-1, radius.shape[1])
        else:
            self.examples = model.examples
        self.fixed = fixed_features(self.examples, feature_bits)

    def plan(self, name: str, stage: Classifier, bits: int) -> Scorer:
        if isinstance(stage, Network):
            network = quantise(
                stage, self.projection, self.fixed, self.reach, self.feature_bits, bits, self.target.simd
            )
            return plan_dense(name, network, self.target.simd)
        if isinstance(stage, Split):
            specialists = [
                None if part is None else self.plan(f"{name}_group{number}", part, bits)
                for number, part in enumerate(stage.specialists, 1)
            ]
            return Routed(
                name, self.plan(f"{name}_router", stage.router, bits), stage.groups, specialists, []
            )
        if isinstance(stage, Mixture):
            return Floating(
                name, stage, self.projection, int(stage.owner.max()) + 1, _mixture_tables(name, stage)
            )
        stage = replace(stage, gamma=float(stage.gamma), offset=float(stage.offset))
        return Floating(name, stage, self.projection, len(stage.weights) + 1, _machine_tables(name, stage))


def projection_tables(projection: Projection, feature_bits: Array) -> list[Table]:
    """For the classifiers that are in floats."""
    unit = 2.0 ** feature_bits[projection.columns]
    tables = [
        struct_table(
            "projection_columns",
            "The feature behind each column, its centre and its scale",
            "projection_column",
            feature=(projection.columns, "i4"),
            centre=((projection.centre * unit).clip(-FEATURE_LIMIT, FEATURE_LIMIT), "i4"),
            scale=(projection.scale / unit, "f4"),
        )
    ]
    if projection.components is not None:
        tables.append(table("components", "A row for each principal component", projection.components, "f4"))
    return tables


def _mixture_tables(name: str, stage: Mixture) -> list[Table]:
    whitening = stage.whitening
    if whitening.ndim == 3:
        whitening = whitening[:, *np.tril_indices(whitening.shape[1])]
    return [
        table(f"{name}_owners", "Each Gaussian's class", stage.owner, "u1"),
        table(f"{name}_constants", "Its log density at its mean", np.maximum(stage.constant, -1e30), "f4"),
        table(f"{name}_means", "A row for each Gaussian", stage.mean, "f4"),
        table(f"{name}_whitening", "Likewise: a diagonal, or the rows of a lower triangle", whitening, "f4"),
    ]


def _machine_tables(name: str, stage: KernelMachine) -> list[Table]:
    return [
        table(f"{name}_owners", "Each support vector's class", stage.owner, "u1"),
        table(f"{name}_vectors", "A row for each", stage.vectors, "f4"),
        table(
            f"{name}_weights", "A row for each: its weight against every other class", stage.weights.T, "f4"
        ),
        table(f"{name}_biases", "For each pair of classes", stage.bias, "f4"),
    ]
