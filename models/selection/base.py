"""What the selectors share as scikit-learn transformers."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

Array = NDArray[Any]


class Selector(SelectorMixin, BaseEstimator):
    """After `fit`, `chosen_` holds the columns that it keeps."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        validate: Any = validate_data
        x, labels = validate(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(labels)
        self.chosen_ = self._choose(x, np.unique(labels, return_inverse=True)[1])
        self._support = np.isin(np.arange(x.shape[1]), self.chosen_)
        return self

    def _choose(self, x: Array, classes: Array) -> Array:
        raise NotImplementedError

    def _get_support_mask(self) -> Array:  # pyright: ignore[reportIncompatibleMethodOverride]
        check_is_fitted(self)
        return self._support

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
