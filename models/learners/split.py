"""Splitting a problem: specialists for the classes that get confused, behind a router."""

from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from ...common.errors import InputError
from ..scores import balanced_accuracy, confusion_matrix
from ..stages.classifiers import Array, Classifier, Split
from .base import Learner, check_range
from .blocks import block_folds

# Two classes are confused if they swap this many records, and at this share of the worst pair's rate.
_MIN_SWAPS = 2
_SHARE_OF_WORST = 1 / 3


class SplitClassifier(Learner):
    """Finds the confused classes by cross-validation, and gives each group of them a specialist.

    A router tells apart the groups and the remaining classes. The split is scored end to end, the router's
    mistakes included, and kept only if it beats the plain estimator by more than one standard error.

    estimator: any learner here. Copies of it are the plain model, the router and the specialists.
    class_groups: groups of labels to use instead of searching. Such a split is always kept.

    Fitting sets `class_groups_` (lists of labels; empty if nothing is confused), `kept_`, and the balanced
    accuracies `plain_score_` and `split_score_` (None without groups). `split_` is the Split, kept or not.
    """

    def __init__(
        self, estimator: Learner, class_groups: Sequence[Sequence[Any]] | None = None, folds: int = 3
    ) -> None:
        self.estimator = estimator
        self.class_groups = class_groups
        self.folds = folds

    def predict_known_route(self, X: ArrayLike, y: ArrayLike) -> Array:
        """Predictions when told which group each true label `y` is in, or that it is in none.

        A node is never told this. Show the figure only beside the end-to-end one, and label it.
        """
        check_is_fitted(self, "stage_")
        scores = (self.split_ or self.stage_)(self._checked(X, reset=False))
        route = np.full(len(self.classes_), -1)
        for number, group in enumerate(self.class_groups_):
            route[self._indices(group)] = number
        allowed = route == route[self._indices(np.ravel(y))][:, None]
        return self.classes_[np.where(allowed, scores, -np.inf).argmax(axis=1)]

    def _train(self, x: Array, target: Array, specimens: Array | None) -> Classifier:
        if not isinstance(self.estimator, Learner):
            raise InputError(f"estimator must be a learner such as LDA() or MLP(), not {self.estimator!r}.")
        check_range("folds", self.folds, 2, whole=True)
        forced = self._forced_groups()
        folds = block_folds(target, specimens, self.folds)
        held, everything, classes = folds >= 0, np.ones(len(x), bool), np.arange(len(self.classes_))
        if not held.any():
            raise InputError("Each class has one record, so a split cannot be validated. Add records.")

        def train(rows: Array, members: Array | None, labels: Array) -> Classifier:
            learner = self._copy(members)
            return learner.fit(x[rows], labels[rows], None if specimens is None else specimens[rows]).stage_

        def among(rows: Array, members: Array = classes) -> Classifier:
            return train(rows & np.isin(target, members), members, self.classes_[target])

        def split(rows: Array) -> Split:
            alone = np.setdiff1d(classes, np.concatenate(groups))
            parts = (*groups, *alone[:, None])
            route = np.empty(len(classes), np.intp)
            for number, part in enumerate(parts):
                route[part] = number
            specialists = tuple(among(rows, part) if len(part) > 1 else None for part in parts)
            return Split(train(rows, None, route[target]), parts, specialists)

        def validate(build: Callable[[Array], Classifier]) -> tuple[Array, Array]:
            predicted = np.empty_like(target)
            for fold in np.unique(folds[held]):
                predicted[folds == fold] = build(folds != fold)(x[folds == fold]).argmax(axis=1)
            return (predicted == target)[held], confusion_matrix(target[held], predicted[held], classes)

        plain_right, confusion = validate(among)
        groups = forced or confused_groups(confusion)
        self.class_groups_ = [self.classes_[group].tolist() for group in groups]
        self.plain_score_ = balanced_accuracy(confusion)
        self.split_, self.split_score_, self.kept_ = None, None, False
        if groups:
            split_right, confusion = validate(split)
            self.split_, self.split_score_ = split(everything), balanced_accuracy(confusion)
            self.kept_ = bool(forced) or _clearly_better(split_right, plain_right, target[held])
        return self.split_ if self.split_ and self.kept_ else among(everything)

    def _copy(self, members: Array | None) -> Learner:
        """A learner for these classes or, given None, for the router, which has no use for their codes."""
        learner = cast(Learner, clone(self.estimator))
        if (codes := learner.get_params().get("codes")) is not None:
            learner.set_params(codes=None if members is None else np.asarray(codes)[members])
        return learner

    def _forced_groups(self) -> list[Array]:
        groups = [np.sort(self._indices(group)) for group in self.class_groups or ()]
        members = [member for group in groups for member in group]
        if len(set(members)) < len(members):
            raise InputError("A class appears twice in class_groups. Put each in one group at most.")
        if not all(0 < len(group) < len(self.classes_) for group in groups):
            raise InputError("Each of class_groups must hold some of the classes, and not all of them.")
        return groups

    def _indices(self, labels: Sequence[Any] | Array) -> Array:
        index = {label: position for position, label in enumerate(self.classes_)}
        if unknown := [label for label in labels if label not in index]:
            raise InputError(f"{unknown[0]} is not among the classes {', '.join(map(str, index))}.")
        return np.array([index[label] for label in labels], np.intp)


def confused_groups(confusion: Array) -> list[Array]:
    """Join the confused pairs, worst first, short of joining every class into one group."""
    first, second = np.triu_indices(len(confusion), 1)
    swaps = (confusion + confusion.T)[first, second]
    records = confusion.sum(axis=1)
    rate = np.where(swaps >= _MIN_SWAPS, swaps / np.maximum(records[first] + records[second], 1), 0)
    group = np.arange(len(confusion))
    for pair in np.argsort(-rate, kind="stable"):
        joined = np.where(group == group[second[pair]], group[first[pair]], group)
        if rate[pair] <= _SHARE_OF_WORST * rate.max() or np.ptp(joined) == 0:
            break
        group = joined
    return [np.flatnonzero(group == name) for name in np.flatnonzero(np.bincount(group) > 1)]


def _clearly_better(right: Array, rival_right: Array, target: Array) -> bool:
    gains = (right.astype(np.float64) - rival_right) / np.bincount(target)[target]
    return bool(gains.sum() > np.linalg.norm(gains))
