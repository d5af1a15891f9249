"""Comparing recipes on the same folds, within a node's budget."""

import logging
from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ...common.errors import InputError
from ..budget import Budget, Cost
from .classifier_choice import classifier_names
from .feature_space import families
from .fitting import Fitter
from .options import BANDED, ClassifierName, Family, Recipe

log = logging.getLogger(__name__)

_SIZES = (8, 16, 32, 64)
_TIGHT_SIZES = (2, 4, 6, 8, 12, 16, 24, 32, 48, 64)
_COMPONENTS = (5, 10, 20, 40)
_SENSOR_LIMITS = (8, 6, 4, 3, 2, 1)
_DETECTOR_SIZE = 48
_WIDE_COVERAGE = 64
_BANDS_FOR_A_SENSOR, _MOST_COVERAGE = 3, 384
_DOUBLING_BUYS = 0.01
# With no budget, a tie goes first to what fits a chip of 32 kB with room for other firmware.
_SMALL_CHIP = Cost(flash=24 * 1024, ram=8 * 1024)
# Splitting and the genetic search are slow, and can only help while errors are left.
_SOLVED = 0.99
_LARGEST_GENETIC = 32
_SPLIT_GAINS = 0.01  # about the most that splitting adds to a network
# An SVM's time grows with the square of the records.
_MOST_SVM_RECORDS = 5000


@dataclass(frozen=True)
class Trial:
    """With no damaged state, `margin` is how plainly it sees small changes. One state has `accuracy` 1."""

    recipe: Recipe
    accuracy: float
    margin: float


class Search:
    def __init__(self, fitter: Fitter, budget: Budget) -> None:
        self.fitter, self.budget, self.options = fitter, budget, fitter.options
        self.trials: list[Trial] = []
        self.refused: dict[Recipe, Cost] = {}
        self.cost, self._sensitivity = cache(self._cost), cache(fitter.sensitivity)
        self._detector = len(fitter.corpus.plan.labels) == 1
        self._undamaged = bool(fitter.corpus.healthy_classes.all())
        self._tight, self.limit = budget.binding, budget.limit(fitter.corpus.plan.inputs)

    def run(self) -> list[Trial]:
        """Every trial of a recipe that the options allow, the best first."""
        plan = self.fitter.corpus.plan
        for segment in plan.spectra or [0]:
            for family in families(self.fitter.corpus, self.options):
                try:
                    self._try_features(family, segment)
                except InputError:
                    if family != "modal" or self.options.family:
                        raise
                    log.info("  modal: no mode shows in every healthy record")
        if not self.trials:
            raise self.refusal()
        if self._detector:
            return self._ranked(self.trials)
        best = self._ranked(self.trials)[0]
        selectable = best.recipe.family in (*BANDED, "table") and best.recipe.size <= _LARGEST_GENETIC
        if best.accuracy < _SOLVED and selectable and self.options.selector is None:
            self._try(replace(best.recipe, selector="genetic"))
            best = self._ranked(self.trials)[0]
        names = classifier_names(self.options)
        for name in names:
            if name != "lda" and (len(names) == 1 or self._worth_trying(name)):
                self._try_classifier(replace(best.recipe, classifier=name))
        ranking = self._ranked([trial for trial in self.trials if trial.recipe.classifier in names])
        if not ranking:
            raise self.refusal(names)
        return ranking

    def without_each_sensor(self, trial: Trial, channels: list[int]) -> dict[int, float]:
        """The accuracy lost when a channel may not be read, so that selection must do with the others."""
        recipe = replace(trial.recipe, classifier="lda", selector="greedy")
        plan = self.fitter.corpus.plan
        if recipe.family not in BANDED or len(plan.inputs.channels) < 2:
            return {}
        self.fitter.longest, spectra = recipe.size, plan.spectra[recipe.segment]
        with_all, losses = self.fitter.validate(recipe)[0], {}
        for channel in channels:
            others = (spectra.channel != channel) & (spectra.reference != channel) & (spectra.reference >= 0)
            family = recipe.family if others.any() else "power"
            losses[channel] = (
                with_all - self.fitter.validate(replace(recipe, family=family, without=channel))[0]
            )
        return losses

    def final_gates(self, recipe: Recipe) -> list[Recipe]:
        """Gates for the final fit, the best first: room that is left goes to noticing unknown damage."""
        gates = [recipe, replace(recipe, rank=recipe.rank // 2)]
        narrow = recipe.size and 0 < recipe.coverage < _WIDE_COVERAGE
        if not narrow or len(self.fitter.rows) < 3 * _WIDE_COVERAGE:
            return gates
        wide = replace(recipe, coverage=_WIDE_COVERAGE)
        small = not self._tight and self.cost(recipe).share_of(_SMALL_CHIP) <= 1
        return (
            [wide, *gates] if self.cost(wide).share_of(_SMALL_CHIP if small else self.limit) <= 0.9 else gates
        )

    def worth_showing(self, ranking: list[Trial], most: int) -> list[Trial]:
        """The best of each family and classifier, and of each size and number of sensors."""
        shown: dict[object, Trial] = {}
        for trial in ranking:
            shown.setdefault((trial.recipe.family, trial.recipe.classifier, trial.recipe.selector), trial)
        for trial in ranking:
            shown.setdefault((trial.recipe.size, trial.recipe.coverage, trial.recipe.sensors), trial)
        kept = list(dict.fromkeys(shown.values()))[:most]
        return [trial for trial in ranking if trial in kept]

    def refusal(self, classifiers: list[ClassifierName] | None = None) -> InputError:
        costs = [c for r, c in self.refused.items() if classifiers is None or r.classifier in classifiers]
        smallest = min(costs, key=lambda cost: cost.share_of(self.limit))
        return self.budget.refusal(smallest, self.fitter.corpus.plan.inputs)

    def _try_features(self, family: Family, segment: int) -> None:
        channels, before = len(self.fitter.corpus.plan.inputs.channels), len(self.trials)
        sizes = self._sizes(family)
        self.fitter.longest = 0 if self._detector else max(sizes)
        limits = [0]
        if self._tight and segment and family in BANDED:
            limits += [
                n for n in _SENSOR_LIMITS if (1 if family in ("power", "mixed") else 2) <= n < channels
            ]
        fitting = 0
        for sensors in limits:
            recipes = [self._recipe(family, segment, size, sensors) for size in sizes]
            fit = bisect_left(recipes, True, key=lambda recipe: not self._can_fit(recipe))
            # Where the budget binds, only the largest sizes that fit are of interest.
            tried = (
                recipes[max(fit - 2, 0) : fit]
                if fit < len(recipes)
                else recipes[:: -2 if self._tight else -1][:4]
            )
            self.trials += [self._validate(found) for found in map(self._affordable, tried) if found]
            fitting += fit > 0
            if fit == len(recipes) or fitting == 3:
                break
        if tried := self.trials[before:]:
            self._report(max(tried, key=lambda trial: (trial.accuracy, trial.margin)))

    def _try_classifier(self, recipe: Recipe) -> None:
        smaller = [size for size in reversed(self._sizes(recipe.family)) if size < recipe.size]
        for size in [recipe.size, *smaller[:3]]:
            sized = self._recipe(recipe.family, recipe.segment, size, recipe.sensors)
            if self._try(replace(sized, classifier=recipe.classifier, selector=recipe.selector)):
                return

    def _try(self, recipe: Recipe) -> bool:
        self.fitter.longest = max(self._sizes(recipe.family))
        affordable = self._affordable(recipe)
        if affordable is not None:
            self.trials.append(self._validate(affordable))
            self._report(self.trials[-1])
        return affordable is not None

    def _worth_trying(self, name: ClassifierName) -> bool:
        if name == "split":
            best = max(trial.accuracy for trial in self.trials)
            close = any(
                t.recipe.classifier == "mlp" and t.accuracy > best - _SPLIT_GAINS for t in self.trials
            )
            return close and best < _SOLVED and len(self.fitter.corpus.plan.labels) > 3
        return name != "svm" or len(self.fitter.rows) <= _MOST_SVM_RECORDS

    def _sizes(self, family: Family) -> list[int]:
        if family == "spectrum":
            return [0]
        if self.options.features:
            return [self.options.features]
        if family == "table":
            columns = len(self.fitter.corpus.plan.inputs.channels)
            return [size for size in _SIZES if size < columns and not self._detector] + [columns]
        if family == "modal":
            return [0] if self._detector else [*_COMPONENTS[:-1], 0]
        if family == "pca":
            return list(_COMPONENTS)
        sizes = _TIGHT_SIZES if self._tight else _SIZES
        if not self._detector:
            return list(sizes)
        full = max(_DETECTOR_SIZE, self._least_coverage(0))
        return [size for size in sizes if size < full and self._tight] + [full]

    def _least_coverage(self, sensors: int) -> int:
        """Of the gate's own bands, enough that each sensor is watched."""
        read = sensors or len(self.fitter.corpus.plan.inputs.channels)
        return min(_BANDS_FOR_A_SENSOR * read, _MOST_COVERAGE)

    def _recipe(self, family: Family, segment: int, size: int, sensors: int) -> Recipe:
        if self._detector:
            return Recipe(family, segment, 0, "none", coverage=size, sensors=sensors)
        banded = family in BANDED
        selector = (
            self.options.selector if self.options.selector and (banded or family == "table") else "greedy"
        )
        coverage = max(_DETECTOR_SIZE if self._undamaged else 24, size // 2, self._least_coverage(sensors))
        return Recipe(family, segment, size, "lda", selector, coverage * banded, sensors=sensors)

    def _affordable(self, recipe: Recipe) -> Recipe | None:
        """The recipe, with a plainer gate if that is what it takes to fit."""
        if not self._tight:
            return recipe
        if not self._can_fit(recipe):
            return None
        return next(gate for gate in self._gates(recipe) if self.cost(gate).share_of(self.limit) <= 1)

    def _can_fit(self, recipe: Recipe) -> bool:
        plainest = self._gates(recipe)[-1]
        if self._tight and self.cost(plainest).share_of(self.limit) > 1:
            self.refused[plainest] = self.cost(plainest)
        return plainest not in self.refused

    def _gates(self, recipe: Recipe) -> list[Recipe]:
        return [
            replace(recipe, rank=rank, coverage=recipe.coverage // (1 if self._detector else share))
            for rank, share in ((recipe.rank, 1), (8, 1), (4, 2), (2, 4))
        ]

    def _cost(self, recipe: Recipe) -> Cost:
        return self.budget.cost(self.fitter.draft(recipe))

    def _validate(self, recipe: Recipe) -> Trial:
        accuracy, stressed = (1.0, 1.0) if self._detector else self.fitter.validate(recipe)
        # Sensitivity is the gate's, so one measurement serves every classifier.
        margin = self._sensitivity(replace(recipe, classifier="none")) if self._undamaged else stressed
        return Trial(recipe, accuracy, margin)

    def _ranked(self, trials: list[Trial]) -> list[Trial]:
        """Accuracies within a standard error tie; then the cheaper wins, unless its margin is far less."""
        if not trials:
            return []
        best, records = (
            max(t.accuracy for t in trials),
            len(np.unique(self.fitter.corpus.record[self.fitter.rows])),
        )
        error = np.clip(np.sqrt(best * (1 - best) / records) + 0.5 / records, 0.0025, 0.02)
        # Noticing damage matters more than telling healthy states apart.
        tied = [trial for trial in trials if trial.accuracy >= best - error or self._undamaged]
        tied = [trial for trial in tied if trial.margin >= max(t.margin for t in tied) - 4 * _DOUBLING_BUYS]
        # Other damage shows best to a gate with bands of its own on every sensor.
        tied = [trial for trial in tied if trial.recipe.coverage and not trial.recipe.sensors] or tied
        if not self._tight and len(tied) > 1:
            tied = [trial for trial in tied if self.cost(trial.recipe).share_of(_SMALL_CHIP) <= 1] or tied

        def worth(trial: Trial) -> float:
            return trial.margin - _DOUBLING_BUYS * np.log2(self.cost(trial.recipe).size)

        winner = max(tied, key=worth) if len(tied) > 1 else tied[0]
        return sorted(trials, key=lambda trial: (trial is not winner, -trial.accuracy, -trial.margin))

    def _report(self, trial: Trial) -> None:
        score = f"sensitivity {trial.margin:.2f}" if self._detector else f"{trial.accuracy:.1%}"
        log.info("  %s: %s", trial.recipe, score)
