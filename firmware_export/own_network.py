"""A network trained elsewhere, in scikit-learn or torch, as verified C."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import decomposition, neural_network, pipeline, preprocessing

from ..acquisition.record import Channel, Layout, Record, Tags
from ..acquisition.writer import DataWriter
from ..common.errors import EdgeshmError, InputError
from ..common.files import StrPath
from ..models.model import Model
from ..models.stages.classifiers import Activation, Layer, Network
from ..models.stages.gate import Gate
from ..models.stages.inputs import Inputs
from ..models.stages.projection import Projection
from ..models.training.calibration import with_thresholds
from ..models.training.regions import fit_regions
from .export import export_model
from .verification import Verification, verify

Array = NDArray[Any]

_AFFINE_STEPS = (
    *(preprocessing.StandardScaler, preprocessing.MinMaxScaler, preprocessing.MaxAbsScaler),
    *(preprocessing.RobustScaler, decomposition.PCA),
)
_TORCH_ACTIVATIONS: dict[str, Activation] = {"ReLU": "relu", "Tanh": "tanh", "Sigmoid": "logistic"}
_MOST_PARTS = 5  # of a multi-label network, whose classes are their combinations
_GATE_RANK, _GATE_MARGIN = 2, 2.0


def export_network(
    network: Any,
    examples: ArrayLike,
    target: str,
    folder: StrPath,
    *,
    healthy: object | Sequence[object],
    labels: Sequence[object] | None = None,
    name: str | None = None,
    compiler: str = "zig",
) -> Verification:
    """Export `network`, run the C on `examples` (its training rows), and raise unless they agree.

    It is an MLPClassifier, a Pipeline of scalers, PCA and one, or a torch Sequential. The examples also
    give quantising its ranges and the gate its regions: rows unlike them read `unknown`.
    """
    model = model_from_network(network, examples, healthy=healthy, labels=labels)
    export = export_model(model, target, folder, name=name)
    layout = Layout("features", tuple(map(Channel, model.inputs.channels)))
    assert model.examples is not None and model.example_classes is not None
    with TemporaryDirectory() as scratch:
        with DataWriter(Path(scratch)) as writer:
            for row, number in zip(model.examples, model.example_classes, strict=True):
                writer.add(Record(row[:, None], layout, Tags(model.labels[number])))
        result = verify(export, scratch, compiler=compiler)
    if failure := result.failure():
        raise EdgeshmError(f"{folder}: {failure}")
    return result


def model_from_network(
    network: Any,
    examples: ArrayLike,
    *,
    healthy: object | Sequence[object],
    labels: Sequence[object] | None = None,
) -> Model:
    rows = np.asarray(examples, float)
    if rows.ndim != 2 or len(rows) < 2 or not np.isfinite(rows).all():
        raise InputError(
            f"the examples must be 2 or more rows of finite features; their shape is {rows.shape}"
        )
    is_torch = any(kind.__module__.startswith("torch.") for kind in type(network).__mro__)
    layers, names, parts = _torch_layers(network) if is_torch else _sklearn_layers(network, rows)
    if not layers or layers[0].weights.shape[1] != rows.shape[1]:
        raise InputError(f"the network does not take the examples' {rows.shape[1]} features")
    outputs = len(layers[-1].bias)
    if parts or outputs == 1:
        if outputs > _MOST_PARTS:
            raise InputError(f"a multi-label network may have up to {_MOST_PARTS} outputs, not {outputs}")
        combinations = np.array(list(product((0, 1), repeat=outputs)))
        layers.append(Layer(combinations.astype(float), np.zeros(len(combinations))))
        names = names if outputs == 1 else ["".join(map(str, bits)) for bits in combinations]
    count = len(layers[-1].bias)
    names = tuple(map(str, (names or range(count)) if labels is None else labels))
    wanted = {str(each) for each in np.atleast_1d(np.asarray(healthy, object))}
    if len(set(names)) != count or len(names) != count:
        raise InputError(f"the network has {count} classes, so it needs {count} different labels")
    if not wanted or not wanted <= set(names):
        raise InputError(f"healthy={healthy!r} must name some of the labels: {', '.join(names)}")

    # The projection only centres, for the sake of quantising; the first bias undoes it.
    centre, first, size = rows.mean(axis=0), layers[0], rows.shape[1]
    classifier = Network((replace(first, bias=first.bias + first.weights @ centre), *layers[1:]))
    classes = classifier(rows - centre).argmax(axis=1)
    columns = getattr(examples, "columns", [f"feature {number}" for number in range(size)])
    return Model(
        labels=names,
        healthy=np.isin(names, list(wanted)),
        inputs=Inputs("features", tuple(map(str, columns)), ("",) * size, 1, np.abs(rows).max(axis=0)),
        gate=_gate_around(rows, classes, count),
        projection=Projection(np.arange(size), centre, np.ones(size)),
        classifier=classifier,
        examples=rows,
        example_classes=classes,
    )


def _gate_around(rows: Array, classes: Array, count: int) -> Gate:
    """A class that too few examples fall in gets a region around all of them."""
    members = [rows[classes == c] if (classes == c).sum() > 1 else rows for c in range(count)]
    owners, features = np.repeat(np.arange(count), [len(own) for own in members]), np.vstack(members)
    gate = fit_regions(features, owners, np.zeros(count, bool), _GATE_RANK, 0)
    furthest = max(gate.novelty(features, owners).max(), 1.0)
    return with_thresholds(gate, np.full(count, _GATE_MARGIN * furthest))


def _sklearn_layers(network: Any, rows: Array) -> tuple[list[Layer], list[object], bool]:
    """The layers, the labels, and whether each output is the log odds of one part of a class."""
    steps = [step for _, step in network.steps] if isinstance(network, pipeline.Pipeline) else [network]
    before: list[Any]
    *before, last = [step for step in steps if step not in (None, "passthrough")]
    for step in before:
        if type(step) not in _AFFINE_STEPS or getattr(step, "clip", False):
            raise _unsupported(step, "before the MLPClassifier come only linear scalers and PCA")
    if not isinstance(last, neural_network.MLPClassifier):
        raise _unsupported(last, "give an MLPClassifier, a Pipeline that ends in one, or a torch Sequential")
    if not all(hasattr(step, "n_features_in_") for step in (*before, last)):
        raise InputError("the network has not been fitted")
    fitted: Any = last
    if (before[0] if before else fitted).n_features_in_ != rows.shape[1]:
        return [], [], False
    layers = []
    for step in before:
        # A linear step is known by what it does around one point.
        step = copy.copy(step)
        vars(step).pop("feature_names_in_", None)
        centre, spread = rows.mean(axis=0), np.where(rows.std(axis=0) > 0, rows.std(axis=0), 1)
        moved = np.asarray(step.transform(np.vstack([centre, centre + np.diag(spread)])), float)
        weights = (moved[1:] - moved[0]).T / spread
        layers.append(Layer(weights, moved[0] - weights @ centre))
        rows = layers[-1](rows)
    activations: list[Any] = [fitted.activation] * (len(fitted.coefs_) - 1) + ["identity"]
    for weights, bias, activation in zip(fitted.coefs_, fitted.intercepts_, activations, strict=True):
        layers.append(Layer(weights.T.astype(float), bias.astype(float), activation))
    return layers, list(fitted.classes_), fitted.out_activation_ == "logistic"


def _torch_layers(network: Any) -> tuple[list[Layer], list[object], bool]:
    from torch import nn

    def flattened(module: Any) -> list[Any]:
        if type(module) is nn.Sequential:
            return [each for child in module for each in flattened(child)]
        return [] if type(module) in (nn.Dropout, nn.Identity, nn.Flatten) else [module]

    def numbers(tensor: Any, default: Array | None = None) -> Any:
        return default if tensor is None else tensor.detach().cpu().double().numpy()

    modules, layers = flattened(network), []
    ending = type(modules[-1]) if modules else None
    for module in modules[:-1] if ending in (nn.Softmax, nn.LogSoftmax, nn.Sigmoid) else modules:
        kind = type(module)
        if kind is nn.Linear:
            layers.append(Layer(numbers(module.weight), numbers(module.bias, np.zeros(module.out_features))))
        elif kind is nn.BatchNorm1d and module.running_mean is not None:
            ones = np.ones(module.num_features)
            gain = numbers(module.weight, ones) / np.sqrt(numbers(module.running_var) + module.eps)
            layers.append(
                Layer(np.diag(gain), numbers(module.bias, 0 * ones) - gain * numbers(module.running_mean))
            )
        elif kind in (nn.ReLU, nn.Tanh, nn.Sigmoid) and layers:
            size = len(layers[-1].bias)
            layers.append(Layer(np.eye(size), np.zeros(size), _TORCH_ACTIVATIONS[kind.__name__]))
        else:
            raise _unsupported(
                module, "a Sequential may hold Linear, BatchNorm1d, ReLU, Tanh, Sigmoid and Dropout"
            )
    return layers, [], ending is nn.Sigmoid


def _unsupported(part: object, supported: str) -> InputError:
    return InputError(f"{type(part).__name__} cannot be exported: {supported}.")
