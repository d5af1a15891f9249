"""What every learner shares: checking its input, and predicting through the stage it has trained."""

from abc import ABC, abstractmethod
from typing import Any, Self, cast, get_args

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ...common.errors import InputError
from ..stages.classifiers import Array, Classifier, log_softmax


class Learner(ClassifierMixin, BaseEstimator, ABC):
    """After `fit`, `stage_` gives one score for each of `classes_`.

    Inputs should be standardised. Classes weigh equally however many records each has, so that a long healthy
    recording does not tilt verdicts towards healthy.
    """

    classes_: Array
    stage_: Classifier

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Each class's rows are in time order. `groups` names each row's specimen, for inner validation."""
        x, labels = self._checked(X, y=y)
        check_classification_targets(labels)
        self.classes_, target = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(f"All records are of one class, {self.classes_[0]}. Add records of another.")
        specimens = None if groups is None else np.asarray(groups)
        if specimens is not None and specimens.shape != target.shape:
            raise InputError(f"groups has shape {specimens.shape}. Give one for each of {len(x)} records.")
        self.stage_ = self._train(x, target, specimens)
        return self

    def predict(self, X: ArrayLike) -> Array:
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: ArrayLike) -> Array:
        """The softmax of the scores, uncalibrated."""
        return np.exp(log_softmax(self._scores(X)))

    def decision_function(self, X: ArrayLike) -> Array:
        """Records x classes scores or, with two classes, the second's lead over the first."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    @abstractmethod
    def _train(self, x: Array, target: Array, specimens: Array | None) -> Classifier:
        """`target` holds indices into `classes_`."""

    def _scores(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "stage_")
        return self.stage_(self._checked(X, reset=False))

    def _checked(self, X: ArrayLike, **options: Any) -> Any:
        return validate_data(self, cast(Any, X), dtype=np.float64, **options)


def check_choice(name: str, value: object, choices: Any) -> None:
    """`choices` is a Literal type."""
    if value not in get_args(choices):
        raise InputError(f"{name} must be one of {', '.join(get_args(choices))}, not {value!r}.")


def check_range(name: str, value: object, low: float, high: float = np.inf, *, whole: bool = False) -> None:
    kinds = (int, np.integer) if whole else (int, np.integer, float, np.floating)
    if not (isinstance(value, kinds) and low <= value <= high):
        bounds = f"of at least {low:g}" if high == np.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} must be a {'whole ' * whole}number {bounds}, not {value!r}.")
