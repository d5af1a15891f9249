"""Building one recipe into a model, and checking it on folds."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA

from ..learners.base import Learner
from ..model import Model
from ..selection.greedy import class_means
from ..stages.classifiers import Classifier
from ..stages.features import Bands
from ..stages.projection import Projection
from ..stages.spectra import NO_REFERENCE, Spectra
from .calibration import HeldOut, calibrate
from .classifier_choice import make_learner
from .drift import with_drift
from .feature_space import FeatureSet, FeatureSpace
from .folds import Folds
from .options import Recipe
from .regions import fit_regions
from .sensor_limits import fit_checks

Array = NDArray[Any]

_EXAMPLES = 2000
# Validation also scores records moved this many times as far from their state's mean.
_STRESS = (2, 4)


@dataclass(frozen=True, eq=False)
class Fitted:
    features: FeatureSet
    projection: Projection | None = None
    learner: Learner | None = None

    @property
    def classifier(self) -> Classifier | None:
        return None if self.learner is None else self.learner.stage_

    def scores(self, values: Array) -> Array:
        if self.projection is None or self.learner is None:
            return np.zeros((len(values), 1))
        return self.learner.stage_(self.projection(values))


class Fitter:
    """Fits recipes on the rows that `space` knows, or on some of them."""

    def __init__(self, space: FeatureSpace, folds: Folds) -> None:
        self.space, self.folds = space, folds
        self.corpus, self.options, self.rows = space.corpus, space.options, space.known
        self.splits = folds.split(self.rows)
        self.longest = 0

    def fit(self, recipe: Recipe, rows: Array) -> Fitted:
        features = self.space.choose(recipe, rows, longest=self.longest)
        if recipe.classifier == "none":
            return Fitted(features)
        projection = self._project(recipe, features, rows)
        return self.teach(
            make_learner(recipe.classifier, self.options, len(self.corpus.plan.labels)),
            features,
            projection,
            rows,
        )

    def teach(self, learner: Learner, features: FeatureSet, projection: Projection, rows: Array) -> Fitted:
        classes = self.corpus.classes[rows]
        x, specimens = features.values[rows], self.corpus.specimen[rows] if self.folds.by_specimen else None
        # The records of many specimens are no series in time.
        x = projection(x if self.folds.by_specimen else with_drift(x, classes))
        return Fitted(
            features, projection, learner.fit(x, np.array(self.corpus.plan.labels)[classes], specimens)
        )

    def validate(self, recipe: Recipe) -> tuple[float, float]:
        """Mean recall over the folds: as the records are, and with their scatter exaggerated."""
        classes = self.corpus.classes
        right = np.zeros((1 + len(_STRESS), len(classes)))
        for train, test in self.splits:
            fitted = self.fit(replace(recipe, coverage=0), train)
            values = fitted.features.values
            centres = class_means(values[train], classes[train])[classes[test]]
            for level, stress in enumerate((1, *_STRESS)):
                scores = fitted.scores(centres + stress * (values[test] - centres))
                right[level, test] = scores.argmax(axis=1) == classes[test]
        recalls = class_means(right.T[self.rows], classes[self.rows]).mean(axis=0)
        return float(recalls[0]), float(recalls[1:].mean())

    def sensitivity(self, recipe: Recipe) -> float:
        """How far small made-up changes move records, in units of fresh healthy records' own scatter."""
        classes, healthy = self.corpus.classes, self.corpus.healthy_classes
        fresh, moved = [], []
        for train, test in self.splits[::2]:
            features = self.space.choose(recipe, train)
            if features.probes is None:
                return 0.0
            gate = fit_regions(
                features.values[train], classes[train], healthy, recipe.rank, self.options.seed
            )
            fresh.append(gate.novelty(features.values[test], classes[test]))
            moved.append((gate.residual(gate.mean[0] + features.probes, 0) ** 2).sum(axis=1))
        scatter = np.subtract(*np.quantile(np.concatenate(fresh), [0.95, 0.5]))
        return float(np.log1p(np.concatenate(moved) / max(scatter, 1e-12)).mean())

    def assemble(self, recipe: Recipe, fitted: Fitted, rows: Array) -> Model:
        """A model that reads only what it needs. Its gate is not calibrated yet."""
        corpus, features = self.corpus, fitted.features
        plan, healthy = corpus.plan, corpus.healthy_classes
        examples = rows[:: -(-len(rows) // _EXAMPLES)]
        model = Model(
            labels=plan.labels,
            healthy=healthy,
            inputs=plan.inputs,
            gate=fit_regions(features.values[rows], corpus.classes[rows], healthy, recipe.rank, plan.seed),
            bands=features.bands,
            modal=features.modal,
            compensation=features.compensation,
            projection=fitted.projection,
            classifier=fitted.classifier,
            examples=features.values[examples].astype(np.float32),
            example_classes=corpus.classes[examples],
        )
        if not features.bands:
            return model
        model, channels = _reading_only_its_bands(model, plan.spectra[recipe.segment])
        return (
            replace(model, checks=fit_checks(corpus, rows, recipe.segment, channels))
            if recipe.segment
            else model
        )

    def draft(self, recipe: Recipe) -> Model:
        """Enough of a model to tell its cost."""
        return self.assemble(recipe, self.fit(recipe, self.rows), self.rows)

    def build(self, recipe: Recipe) -> tuple[Model, Fitted]:
        """Fit on all the rows; calibrate on folds that each repeat the whole fit, selection included."""
        folds = []
        for train, test in self.splits:
            fitted = self.fit(recipe, train)
            folds.append(HeldOut(self.assemble(recipe, fitted, train), fitted.features.values[test], test))
        fitted = self.fit(recipe, self.rows)
        model = self.assemble(recipe, fitted, self.rows)
        return calibrate(model, folds, self.folds, self.options.false_alarms), fitted

    def _project(self, recipe: Recipe, features: FeatureSet, rows: Array) -> Projection:
        x = features.values[rows][:, features.inputs]
        if self.options.study == "wing":
            centre, spread = (x.max(axis=0) + x.min(axis=0)) / 2, np.ptp(x, axis=0) / 2
        else:
            centre, spread = x.mean(axis=0), x.std(axis=0)
        scale = 1 / np.where(spread > 1e-12 * np.abs(centre), spread, np.inf)
        if recipe.family not in ("pca", "modal") or not recipe.size:
            return Projection(features.inputs, centre, scale)
        # Scaled alike, a few frequencies would drown among hundreds of noisy shape values.
        scale = np.ones_like(scale) if recipe.family == "modal" else scale
        count = min(recipe.size, len(x) - 1, x.shape[1])
        pca = PCA(count, random_state=self.options.seed).fit((x - centre) * scale)
        variance = (
            pca.explained_variance_[:, None] if recipe.family == "modal" else pca.explained_variance_.mean()
        )
        return Projection(features.inputs, centre, scale, pca.components_ / np.sqrt(variance + 1e-30))


def _reading_only_its_bands(model: Model, spectra: Spectra) -> tuple[Model, Array]:
    """Drop the curves and channels that no band reads. Also returns the channels that are left."""
    curves = np.unique(np.concatenate([stage.bands.curve for stage in model.bands]))
    channel, reference = spectra.channel[curves], spectra.reference[curves]
    kept = np.setdiff1d(np.concatenate([channel, reference]), [NO_REFERENCE])
    inputs = model.inputs
    narrowed = replace(
        model,
        inputs=replace(
            inputs,
            channels=tuple(inputs.channels[row] for row in kept),
            units=tuple(inputs.units[row] for row in kept),
            peak=inputs.peak[kept],
        ),
        spectra=Spectra(
            spectra.segment,
            np.searchsorted(kept, channel),
            np.where(reference == NO_REFERENCE, NO_REFERENCE, np.searchsorted(kept, reference)),
        ),
        bands=tuple(
            replace(
                stage,
                bands=Bands(np.searchsorted(curves, stage.bands.curve), stage.bands.first, stage.bands.width),
            )
            for stage in model.bands
        ),
    )
    return narrowed, kept
