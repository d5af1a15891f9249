"""Support vector machines, one for each pair of classes."""

import warnings
from typing import Any, Literal

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from ...common.errors import InputError
from ...common.limits import check_limit
from ..stages.classifiers import Array, Kernel, KernelMachine, kernel_matrix
from .base import Learner, check_choice, check_range

MAX_EXPONENTIAL_RECORDS = 12_000  # libsvm lacks this kernel, so its whole matrix is held: 1.2 GB
_HARD_PENALTY = 1e6
_MAX_STEPS = 1_000_000


class SVM(Learner):
    """A class's score is its worst margin against any other class.

    kernel: "rbf" is exp(-gamma |x-y|²), "exponential" exp(-gamma |x-y|), "poly" (gamma x.y + offset)^degree.
    C: the penalty on records inside the margin. "auto" is 10, times gamma for the linear kernel, whose values
        grow with the number of features. `math.inf` is a hard margin, refused if none exists.
    gamma: "scale" suits the kernel to the spread of the records.
    sigma: the kernel's width, in place of gamma = 1 / (2 sigma²).
    """

    def __init__(
        self,
        kernel: Kernel = "rbf",
        C: float | Literal["auto"] = "auto",
        gamma: float | Literal["scale"] = "scale",
        sigma: float | None = None,
        degree: int = 3,
        offset: float = 1.0,
    ) -> None:
        self.kernel: Kernel = kernel
        self.C = C
        self.gamma = gamma
        self.sigma = sigma
        self.degree = degree
        self.offset = offset

    def _train(self, x: Array, target: Array, specimens: Array | None) -> KernelMachine:
        check_choice("kernel", self.kernel, Kernel)
        check_range("degree", self.degree, 1, whole=True)
        gamma = self._gamma(x)
        machine = self._solve(x, target, gamma)
        # scikit-learn turns the signs round when there are two classes.
        sign = -1 if len(self.classes_) == 2 else 1
        return KernelMachine(
            self.kernel,
            gamma,
            int(self.degree),
            float(self.offset),
            vectors=x[machine.support_],
            owner=target[machine.support_],
            weights=sign * machine.dual_coef_,
            bias=sign * machine.intercept_,
        )

    def _gamma(self, x: Array) -> float:
        if self.sigma is not None:
            if self.gamma != "scale":
                raise InputError("gamma and sigma both set the kernel's width. Give only one.")
            check_range("sigma", self.sigma, 1e-12)
            return 1 / (2 * float(self.sigma) ** 2)
        if self.gamma != "scale":
            check_range("gamma", self.gamma, 1e-24)
            return float(self.gamma)
        variance = float(x.var(axis=0).sum()) or 1.0
        return variance**-0.5 if self.kernel == "exponential" else 1 / variance

    def _solve(self, x: Array, target: Array, gamma: float) -> Any:
        if self.C == "auto":
            penalty = 10 * gamma if self.kernel == "linear" else 10.0
        else:
            check_range("C", self.C, 1e-12)
            penalty = float(self.C)
        hard = penalty == np.inf
        if hard:
            penalty = _HARD_PENALTY
        machine: Any = SVC(C=penalty, degree=self.degree, coef0=self.offset, max_iter=_MAX_STEPS)
        machine.set_params(
            kernel="precomputed" if self.kernel == "exponential" else self.kernel,
            gamma=gamma,
            class_weight=None if hard else "balanced",
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            machine.fit(_exponential_gram(x, gamma) if self.kernel == "exponential" else x, target)
        if hard and (machine.fit_status_ or np.abs(machine.dual_coef_).max() >= penalty):
            raise InputError(
                f"No hard margin parts these classes with the {self.kernel} kernel. Use a finite C."
            )
        if machine.fit_status_:
            raise InputError(
                f"The SVM does not converge with C = {penalty:g}. Standardise inputs or lower C."
            )
        return machine


def _exponential_gram(x: Array, gamma: float) -> Array:
    check_limit("SVM", "records", len(x), MAX_EXPONENTIAL_RECORDS, 'Use the "rbf" kernel.')
    gram = np.empty((len(x), len(x)))
    for start in range(0, len(x), 128):
        gram[start : start + 128] = kernel_matrix(x[start : start + 128], x, "exponential", gamma, 0, 0)
    return gram
