"""Training on another model's features and frozen hidden layer."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...acquisition.dataset import DataSet
from ...common.errors import InputError
from ..budget import Budget
from ..learners.transfer import TransferMLP
from ..model import Model
from ..prediction import condition_name
from ..stages.classifiers import Network
from .classifier_choice import configured
from .corpus import Corpus, gather
from .evaluation import held_out_scores, loss_history
from .feature_space import FeatureSet, FeatureSpace
from .fitting import Fitted, Fitter
from .folds import Folds
from .options import Options, Recipe
from .plan import Plan
from .sensor_limits import sound_rows

Array = NDArray[Any]


class _TransferFitter(Fitter):
    def __init__(self, source: Model, corpus: Corpus, rows: Array, folds: Folds, options: Options) -> None:
        super().__init__(FeatureSpace(corpus, rows, options), folds)
        assert isinstance(source.classifier, Network) and source.projection is not None
        self.network, self.projection = source.classifier, source.projection
        if source.spectra is None:
            assert corpus.values is not None
            values = source.features(corpus.values, corpus.condition)
        else:
            values = source.features_of_curves(corpus.curves[source.spectra.segment], corpus.condition)
        self.features = FeatureSet(
            values, self.projection.columns, source.bands, source.modal, source.compensation
        )

    def fit(self, recipe: Recipe, rows: Array) -> Fitted:
        return self.teach(self.learner(), self.features, self.projection, rows)

    def learner(self) -> TransferMLP:
        return configured(TransferMLP(self.network), self.options.seed, self.options.settings)


def transfer(
    source: Model,
    data: DataSet,
    healthy: tuple[str, ...],
    options: Options,
    budget: Budget,
    scheduler: str | None,
) -> Model:
    """A new output layer and a new gate for the states in `data`."""
    if not isinstance(source.classifier, Network) or len(source.classifier.layers) < 2:
        raise InputError("the model to start from has no hidden layer. Train it with --classifier mlp.")
    labels = tuple(sorted(set(data.labels)))
    if len(labels) < 2:
        raise InputError(f"{data.path}: transfer needs records of two or more states. Train without --from.")
    spectra = {} if source.spectra is None else {source.spectra.segment: source.spectra}
    keep_values = source.spectra is None
    plan = Plan(
        labels,
        healthy,
        source.inputs,
        spectra,
        condition_name(source),
        options.sensor,
        options.seed,
        keep_values,
    )
    corpus = gather(data, plan, scheduler)
    folds, rows = Folds.of(corpus, options.validation, data.path), sound_rows(corpus, data)
    development, held_out = folds.hold_out(rows)
    recipe = Recipe("table", next(iter(spectra), 0), source.classifier.layers[0].weights.shape[1], "transfer")

    final = _TransferFitter(source, corpus, rows, folds, options)
    model, fitted = final.build(recipe)
    if (cost := budget.cost(model)).share_of(budget.limit(model.inputs)) > 1:
        raise budget.refusal(cost, model.inputs)
    tested, seen = _TransferFitter(source, corpus, development, folds, options).build(recipe)
    scratch = final.learner().from_scratch(
        final.projection(final.features.values[rows]), corpus.classes[rows]
    )
    training = {
        "records": len(np.unique(corpus.record[rows])),
        "recipe": f"a new output layer on the hidden layer of a model of {len(source.labels)} states",
        "validation": folds.name,
        "false_alarms": options.false_alarms,
        "held_out": held_out_scores(tested, seen.features.values, corpus, held_out),
        "cost": asdict(cost),
        "history": loss_history(fitted.learner),
        "scratch": loss_history(scratch),
    }
    return replace(model, training=training)
