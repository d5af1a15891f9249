"""From a data set to a calibrated model, with an honest estimate of how well it does."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import compress
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ...acquisition.dataset import DataSet, open_data
from ...common.errors import InputError
from ...common.files import StrPath
from ..budget import Budget, Cost
from ..model import Model
from ..model_file import open_model
from .classifier_choice import with_study
from .corpus import gather
from .evaluation import held_out_scores, loss_history
from .feature_space import FeatureSpace
from .fitting import Fitted, Fitter
from .folds import Folds
from .options import Options
from .plan import make_plan, select_records
from .search import Search, Trial
from .sensor_limits import sound_rows
from .transfer import transfer

log = logging.getLogger(__name__)

_RANKED = 12


# The matrices are small, so BLAS threads cost more than they give; one thread also makes sums repeatable.
@threadpool_limits.wrap(1, "blas")
def train(
    data: DataSet | StrPath,
    healthy: str | Sequence[str] = (),
    *,
    budget: Budget | None = None,
    source: Model | StrPath | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Model:
    """Train on `data`, in which the `healthy` labels are the undamaged states. Keywords are `Options`.

    The last fifth of each state is set aside while recipes are compared, scores the winner once, and then
    joins the rest for the final fit. `Model.training` holds the ranking and those scores. With a
    `source` model, its features and hidden layer are kept and only the output layer and the gate are new.
    """
    settings, budget = with_study(Options(**options)), budget or Budget()
    data, named = open_data(data), [healthy] if isinstance(healthy, str) else list(healthy)
    if source is not None:
        start = open_model(source)
        named = named or [label for label in compress(start.labels, start.healthy) if label in data.labels]
        return transfer(start, *select_records(data, named, settings), settings, budget, scheduler)
    if not named and len(states := sorted(set(data.labels))) > 1:
        raise InputError(f"{data.path}: say which state is healthy with --healthy: {', '.join(states)}.")
    if settings.settings and not (settings.classifier or settings.study):
        raise InputError("settings need a classifier; name one with --classifier")
    data, labels = select_records(data, named or data.labels[:1], settings)
    log.info("Reading %d records.", len(data))
    corpus = gather(data, make_plan(data, labels, settings, tight=budget.binding), scheduler)
    folds = Folds.of(corpus, settings.validation, data.path)
    rows = sound_rows(corpus, data)
    development, held_out = folds.hold_out(rows)

    log.info("Comparing recipes on the same folds:")
    search = Search(Fitter(FeatureSpace(corpus, development, settings), folds), budget)
    ranking = search.run()
    final = Fitter(FeatureSpace(corpus, rows, settings), folds)
    trial, model, fitted = _first_that_fits(ranking, final, search)

    log.info("Testing on the records set aside.")
    tested, seen = search.fitter.build(trial.recipe)
    read = [corpus.plan.inputs.channels.index(name) for name in model.inputs.channels]
    losses = search.without_each_sensor(trial, read) if budget.binding and model.classifier else {}
    shown = [
        trial,
        *search.worth_showing(
            [other for other in ranking if str(other.recipe) != str(trial.recipe)], _RANKED
        ),
    ]
    cost = budget.cost(model)
    training = {
        "records": len(np.unique(corpus.record[rows])),
        "recipe": str(trial.recipe),
        "validation": folds.name,
        "false_alarms": settings.false_alarms,
        "held_out": held_out_scores(tested, seen.features.values, corpus, held_out),
        "ranking": [_row(each, cost if each is trial else search.cost(each.recipe)) for each in shown],
        "cost": asdict(cost),
        "sensor_loss": {corpus.plan.inputs.channels[row]: loss for row, loss in losses.items()},
        "history": loss_history(fitted.learner),
    }
    return replace(model, training=training)


def _first_that_fits(ranking: list[Trial], final: Fitter, search: Search) -> tuple[Trial, Model, Fitted]:
    """The final fit sees more records than the trials, so its cost is checked again."""
    costs = []
    for trial in ranking:
        log.info("Fitting and calibrating: %s.", trial.recipe)
        for recipe in search.final_gates(trial.recipe):
            costs.append(search.budget.cost(final.draft(recipe)))
            if costs[-1].share_of(search.limit) <= 1:
                model, fitted = final.build(recipe)
                if search.budget.cost(model).share_of(search.limit) <= 1:
                    return replace(trial, recipe=recipe), model, fitted
    raise search.budget.refusal(
        min(costs, key=lambda cost: cost.share_of(search.limit)), final.corpus.plan.inputs
    )


def _row(trial: Trial, cost: Cost) -> dict[str, Any]:
    scores = {"accuracy": trial.accuracy, "margin": trial.margin}
    return {"recipe": str(trial.recipe), **scores, **asdict(cost)}
