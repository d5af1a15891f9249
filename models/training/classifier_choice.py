"""The classifiers that training compares, and the two studies' recipes."""

import math
from dataclasses import replace
from typing import Any, TypeVar

from ...common.errors import InputError
from ..learners.base import Learner
from ..learners.gmm import GMM
from ..learners.lda import LDA
from ..learners.mlp import MLP
from ..learners.split import SplitClassifier
from ..learners.svm import SVM
from .options import ClassifierName, Options

AnyLearner = TypeVar("AnyLearner", bound=Learner)

_LEARNERS = {"lda": LDA, "mlp": MLP, "svm": SVM, "gmm": GMM}

_STUDY_OPTIONS: dict[str, dict[str, Any]] = {
    "wing": {"family": "novelty", "features": 9, "selector": "genetic"},
    "cylinders": {"family": "modal", "features": 10, "modes": 17},
}
_STUDY_SETTINGS: dict[str, dict[ClassifierName, dict[str, Any]]] = {
    "wing": {
        "mlp": {"hidden": 10, "loss": "binary", "weight_decay": 0, "validation_folds": 2, "refit": False}
    },
    "cylinders": {
        "mlp": {"hidden": 8, "outputs": "logistic", "solver": "scg"},
        "svm": {"kernel": "exponential", "C": math.inf},
        "gmm": {"components": 3, "covariance": "diag", "smoothing": 0},
    },
}


def with_study(options: Options) -> Options:
    """Fill in from the study's recipe what the user left open."""
    recipe = _STUDY_OPTIONS.get(options.study or "", {})
    return replace(
        options, **{name: value for name, value in recipe.items() if getattr(options, name) is None}
    )


def classifier_names(options: Options) -> list[ClassifierName]:
    if options.classifier:
        return [options.classifier]
    return list(_STUDY_SETTINGS[options.study]) if options.study else ["lda", "mlp", "svm", "gmm", "split"]


def make_learner(name: str, options: Options, classes: int) -> Learner:
    """`split` is made of MLPs, which take all its settings but `class_groups`."""
    if name == "split":
        settings = dict(options.settings)
        groups = settings.pop("class_groups", None)
        return SplitClassifier(
            make_learner("mlp", replace(options, classifier="mlp", settings=settings), classes), groups
        )
    study = next((s for n, s in _STUDY_SETTINGS.get(options.study or "", {}).items() if n == name), {})
    sized = {"hidden": (max(8, classes), max(16, 2 * classes))} if name == "mlp" else {}
    asked = options.settings if name in classifier_names(options) else {}
    return configured(_LEARNERS[name](), options.seed, sized | study | asked)


def configured(learner: AnyLearner, seed: int, settings: dict[str, Any]) -> AnyLearner:
    known = [name for name in learner.get_params(deep=False) if name != "source"]
    for name in settings:
        if name not in known:
            raise InputError(
                f"{type(learner).__name__} has no setting {name!r}. It takes {', '.join(known)}."
            )
    return learner.set_params(**({"random_state": seed} if "random_state" in known else {}) | settings)
