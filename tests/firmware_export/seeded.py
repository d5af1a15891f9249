"""Seeded models of every shape, fitted roughly to records of coloured noise. Benchmarks use them too."""

from dataclasses import dataclass, replace

import numpy as np

from edgeshm.acquisition.record import Channel, Layout, Record, Tags
from edgeshm.acquisition.writer import DataWriter
from edgeshm.dsp.mahalanobis import fit_bands
from edgeshm.models.model import Model
from edgeshm.models.stages.classifiers import KernelMachine, Layer, Mixture, Network, Split, kernel_matrix
from edgeshm.models.stages.compensation import Compensation
from edgeshm.models.stages.features import BandLevels, Bands, NoveltyBands
from edgeshm.models.stages.gate import Gate
from edgeshm.models.stages.inputs import Inputs
from edgeshm.models.stages.projection import Projection
from edgeshm.models.stages.sensor_checks import SensorChecks, signal_statistics
from edgeshm.models.stages.spectra import NO_REFERENCE, Spectra

RATE = 1000.0
WARNINGS = ("-Wall", "-Wextra", "-pedantic", "-Werror")
SANITISED = (*WARNINGS, "-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
CLASSIFIERS = (
    "lda",
    "tanh",
    "relu",
    "logistic",
    "diagonal",
    "full",
    "rbf",
    "exponential",
    "poly",
    "linear",
    "split",
)


@dataclass(frozen=True)
class Shape:
    segment: int = 64  # 0 for ready-made features
    length: int = 200
    channels: int = 3
    levels: int = 12  # or ready-made features
    novelties: int = 0
    logarithmic: bool = True
    ratios: bool = False
    powers: bool = True
    widest: int = 4
    classes: int = 3
    classifier: str = "tanh"
    hidden: tuple[int, ...] = (8,)
    components: int = 0
    rank: int = 2
    condition: bool = False
    trend: bool = False
    each: int = 12  # records of a class


@dataclass(frozen=True)
class Case:
    model: Model
    values: np.ndarray
    classes: np.ndarray
    condition: np.ndarray

    def write(self, path, values=None, condition=None):
        inputs = self.model.inputs
        layout = Layout(inputs.kind, tuple(map(Channel, inputs.channels, inputs.units)), inputs.rate)
        rows = zip(
            self.values if values is None else values,
            self.classes,
            self.condition if condition is None else condition,
            strict=False,
        )
        with DataWriter(path) as writer:
            for record, label, degrees in rows:
                tags = Tags(self.model.labels[label], conditions={"temperature": float(degrees)})
                writer.add(Record(record, layout, tags))
        return path


def random_shape(seed):
    rng = np.random.default_rng(seed)
    segment = int(2 ** rng.integers(4, 13)) if rng.random() < 0.85 else 0
    channels = int(rng.integers(1, 17 if segment <= 512 else 5))
    ratios = channels > 1 and rng.random() < 0.5
    novelties = int(rng.integers(2, 12)) if segment and rng.random() < 0.35 else 0
    classes = int(rng.choice([1, 2, 3, 4, 7, 10, 16, 30]))
    levels = 0 if novelties > 7 and rng.random() < 0.5 else int(2 ** rng.uniform(3, 7))
    return Shape(
        segment=segment,
        length=int(segment * rng.uniform(1, 4) + 512 * rng.random()),
        channels=channels,
        levels=levels,
        novelties=novelties,
        logarithmic=rng.random() < 0.8,
        ratios=ratios,
        powers=not ratios or rng.random() < 0.5,
        widest=int(max(1, segment // 4) ** rng.random()),
        classes=classes,
        classifier=str(rng.choice(CLASSIFIERS[:4] if rng.random() < 0.5 or classes < 3 else CLASSIFIERS)),
        hidden=tuple(int(n) for n in rng.integers(4, 33, 1 + (rng.random() < 0.2))),
        components=int(rng.integers(3, 9)) if rng.random() < 0.3 else 0,
        rank=int(rng.integers(0, 11)),
        condition=rng.random() < 0.25,
        trend=rng.random() < 0.6,
        each=max(3, 40 // classes),
    )


def make_case(shape=Shape(), seed=0, **changes):
    shape, rng = replace(shape, **changes), np.random.default_rng(seed)
    classes = np.repeat(np.arange(shape.classes), shape.each)
    condition = rng.uniform(0, 30, len(classes))
    model, values = (_spectral if shape.segment else _tabular)(shape, classes, rng)
    count = sum(stage.size for stage in model.bands) or shape.levels
    if shape.condition:
        stretch = np.linspace(0.97, 1.02, 4) if shape.segment else np.ones(4)
        offsets = 0.05 * rng.normal(size=(4, count)) * model.features(values, condition).std(axis=0)
        stage = Compensation("temperature", -2.0, 32.0, np.linspace(0, 30, 4), stretch, offsets)
        model = replace(model, compensation=stage)
    features = model.features(values, condition)
    model = replace(
        model, gate=_gate(features, classes, shape.rank), examples=features, example_classes=classes
    )
    if shape.trend:
        model = replace(model, trend_limit=0.02)
    if shape.classes > 1:
        columns = np.sort(rng.permutation(count)[: max(count * 3 // 4, min(count, 8))])
        chosen = features[:, columns]
        projection = Projection(columns, chosen.mean(axis=0), 1 / chosen.std(axis=0))
        if shape.components:
            axes = np.linalg.svd(projection(features), full_matrices=False)[2]
            projection = replace(projection, components=axes[: shape.components])
        classifier = _classifier(shape.classifier, shape.hidden, projection(features), classes, rng)
        model = replace(model, projection=projection, classifier=classifier, sharpness=rng.uniform(0.5, 2))
    return Case(model, values, classes, condition)


def _bare(shape, inputs):
    labels = tuple(f"state {number}" for number in range(shape.classes))
    return Model(labels, np.arange(shape.classes) < 1 + shape.classes // 5, inputs, None)


def _tabular(shape, classes, rng):
    size = 10.0 ** rng.uniform(-6, 6, shape.levels)
    scatter = rng.normal(size=(shape.classes, shape.levels))[classes] + rng.normal(
        size=(len(classes), shape.levels)
    )
    values = ((scatter + rng.uniform(-50, 50, shape.levels)) * size)[:, :, None]
    names = tuple(f"f{number}" for number in range(shape.levels))
    inputs = Inputs("features", names, ("",) * shape.levels, 1, np.abs(values).max(axis=(0, 2)))
    return _bare(shape, inputs), values


def _spectral(shape, classes, rng):
    """Every channel hears one source through its own gentle hills and valleys, and some noise of its own."""
    lines = np.linspace(0, 1, shape.length // 2 + 1)
    hills = np.cos(np.pi * np.arange(1, 7)[:, None] * lines)
    colour = np.exp(0.35 * rng.normal(size=(shape.classes, shape.channels, 6)) @ hills)
    source = rng.normal(size=(len(classes), 1, shape.length))
    white = source + 0.3 * rng.normal(size=(len(classes), shape.channels, shape.length))
    values = np.fft.irfft(np.fft.rfft(white) * colour[classes], shape.length) + rng.uniform(
        -9, 9, (shape.channels, 1)
    )
    names = tuple(f"ch{number}" for number in range(shape.channels))
    peak = np.abs(values).max(axis=(0, 2))
    inputs = Inputs("time", names, ("m/s^2",) * shape.channels, shape.length, peak, RATE, 0.01)

    pairs = [(c, NO_REFERENCE) for c in range(shape.channels) if shape.powers]
    pairs += [(c, c // 4 * 4) for c in range(shape.channels) if shape.ratios and c % 4]
    spectra = Spectra(shape.segment, *np.array(pairs).T)
    curves, half = spectra(values, RATE), shape.segment // 2

    def bands(count, least, most):
        width = rng.integers(least, min(most, half - 1) + 1, count)
        return Bands(rng.integers(0, len(pairs), count), rng.integers(1, half - width + 1), width)

    stages = []
    if shape.levels:
        chosen = bands(shape.levels, 1, shape.widest)
        stages.append(BandLevels(chosen, 0.05 * curves.mean(axis=(0, 2))[chosen.curve]))
    if shape.novelties:
        chosen = bands(shape.novelties, 2, 24)
        magnitudes, starts = chosen.gather(np.sqrt(curves[classes == 0]))
        baseline = fit_bands(magnitudes, np.stack([starts, chosen.width], axis=1))
        stages.append(NoveltyBands(chosen, baseline, shape.logarithmic))
    found = signal_statistics(values, half, shape.length // half)
    checks = SensorChecks(
        half,
        shape.length // half,
        found.variance.min(axis=0) / 2,
        found.quietest.min(axis=0) / 9,
        np.full(shape.channels, 8),
        np.full(shape.channels, 6),
        found.spread.min(axis=0) * 0.7,
        np.full(shape.channels, 5),
        found.balance[0].min(axis=0) - 0.1,
        found.balance[1].max(axis=0) + 0.1,
    )
    return replace(_bare(shape, inputs), checks=checks, spectra=spectra, bands=tuple(stages)), values


def _gate(features, classes, rank):
    means = np.array([features[classes == c].mean(axis=0) for c in np.unique(classes)])
    spread = (features - means[classes]).std(axis=0)
    axes = np.linalg.svd((features - means[classes]) / spread, full_matrices=False)[2][
        : min(rank, len(spread) // 2)
    ]
    shrink = np.linspace(0.97, 0.5, len(axes))[:, None]
    gate = Gate(
        np.unique(classes),
        means,
        np.tile(1 / spread, (len(means), 1)),
        np.tile(axes * shrink, (len(means), 1, 1)),
    )
    return replace(gate, scale=gate.scale / np.sqrt(1.07 * np.quantile(gate.novelty(features, classes), 0.9)))


def _classifier(kind, hidden, x, classes, rng):
    count, size = classes.max() + 1, x.shape[1]
    if kind == "split":
        groups = [group for group in np.split(np.arange(count), [1, count // 2 + 1]) if len(group)]
        route = np.searchsorted([group[-1] for group in groups], classes)
        specialists = [
            _classifier("lda", (), x[route == n], classes[route == n] - group[0], rng)
            if len(group) > 1
            else None
            for n, group in enumerate(groups)
        ]
        return Split(_classifier("tanh", hidden, x, route, rng), tuple(groups), tuple(specialists))
    if kind in ("diagonal", "full"):
        first = np.searchsorted(classes, np.arange(count))
        means = x[np.stack([first, first + 1], axis=1).ravel()]
        whitening = rng.uniform(0.5, 1.5, means.shape)
        if kind == "full":
            whitening = np.tril(0.1 * rng.normal(size=(*means.shape, size)), -1) + whitening[
                :, None
            ] * np.eye(size)
        return Mixture(np.repeat(np.arange(count), 2), rng.normal(size=len(means)), means, whitening)
    if kind in ("rbf", "exponential", "poly", "linear"):
        sign = np.where(np.arange(count - 1)[:, None] < classes, -1.0, 1.0)
        scale = np.abs(kernel_matrix(x, x, kind, 1 / size, 3, 1.0)).mean()
        weights = sign * rng.uniform(0.2, 1, sign.shape) / scale
        return KernelMachine(
            kind, 1 / size, 3, 1.0, x, classes, weights, 0.1 * rng.normal(size=count * (count - 1) // 2)
        )
    layers = []
    for width in () if kind == "lda" else hidden:
        layers.append(
            Layer(
                rng.normal(size=(width, x.shape[1])) / x.shape[1] ** 0.5, 0.3 * rng.normal(size=width), kind
            )
        )
        x = layers[-1](x)
    design = np.column_stack([x, np.ones(len(x))])
    solved = np.linalg.solve(
        design.T @ design + 0.1 * np.eye(design.shape[1]), design.T @ (8 * np.eye(count)[classes])
    )
    return Network((*layers, Layer(solved[:-1].T, solved[-1])))
