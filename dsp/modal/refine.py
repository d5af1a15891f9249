"""Nonlinear least squares on the poles of a modal model, with the residues projected out.

Each row of the FRFs is modelled as the sum over poles p of  r / (s - p) + conj(r) / (s - conj(p)),
plus a polynomial for what lies outside the band. Complex lines are viewed as pairs of real numbers.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np
from numpy.typing import NDArray

from .poles import Complex

_BACKGROUND_DEGREE = 3
_LINES_AT_ONCE = 1024
_NEIGHBOURS = 4  # poles that may move to take over from one that is left out


@dataclass(frozen=True, eq=False)
class Problem:
    s: Complex  # rad/s; its real part is the decay of the exponential window
    frfs: Complex
    weight: NDArray[np.float64]  # 1 over each line's noise

    @property
    def decay(self) -> float:
        return float(self.s[0].real)

    @cached_property
    def spacing(self) -> float:
        """Between the closest lines, in rad/s."""
        return float(np.diff(self.s.imag).min())

    @cached_property
    def least_decay(self) -> float:
        """A sharper pole than this could not be told from an undamped tone."""
        return 0.005 * self.spacing

    @cached_property
    def target(self) -> NDArray[np.float64]:
        return (self.frfs * self.weight).view(float)

    @cached_property
    def energy(self) -> float:
        """The cost of explaining nothing."""
        return float(np.vdot(self.target, self.target))

    @cached_property
    def background(self) -> Complex:
        omega = self.s.imag
        across = 2 * (omega - omega[0]) / (omega[-1] - omega[0]) - 1
        terms = np.polynomial.legendre.legvander(across, _BACKGROUND_DEGREE).T * self.weight
        return np.vstack([terms, 1j * terms])

    def likeness(self, first: NDArray, second: NDArray) -> NDArray[np.float64]:
        """The squared correlation between the peak of each pole of `first` and each of `second`."""
        a, b = (poles - self.decay - self.spacing / 4 for poles in (first, second))
        return 4 * np.outer(a.real, b.real) / np.abs(a[:, None] + b.conj()) ** 2


class Fit:
    """The best residues for fixed poles."""

    def __init__(self, problem: Problem, poles: Complex) -> None:
        self.problem, self.poles = problem, poles
        self._size = 2 * len(poles)
        gram, projection = 0.0, 0.0
        for part, basis in self._blocks(slopes=False):
            gram += basis @ basis.T
            projection += problem.target[:, part] @ basis.T
        self._inverse = _inverse(np.asarray(gram))
        self._coefficients = projection @ self._inverse
        explained = np.vdot(self._coefficients, 2 * projection - self._coefficients @ gram)
        self.cost = problem.energy - float(explained)

    @cached_property
    def _misfit(self) -> NDArray[np.float64]:
        misfit = self.problem.target.copy()
        for part, basis in self._blocks(slopes=False):
            misfit[:, part] -= self._coefficients @ basis
        return misfit

    def _blocks(self, *, slopes: bool) -> Iterator[tuple[slice, NDArray[np.float64]]]:
        """The model's terms, a few lines at a time: two a pole, the background, then two slopes a pole."""
        problem, size = self.problem, self._size
        linear = size + len(problem.background)
        for start in range(0, len(problem.s), _LINES_AT_ONCE):
            lines = slice(start, start + _LINES_AT_ONCE)
            s, weight = problem.s[lines], problem.weight[lines]
            terms = np.empty((linear + size * slopes, len(s)), complex)
            terms[size:linear] = problem.background[:, lines]
            _pole_terms(s, weight, self.poles, False, terms[:size])
            if slopes:
                _pole_terms(s, weight, self.poles, True, terms[linear:])
            yield slice(2 * lines.start, 2 * lines.stop), terms.view(float)

    @property
    def residues(self) -> Complex:
        """Rows x poles."""
        return self._coefficients[:, : self._size].copy().view(complex)

    @property
    def misfit(self) -> Complex:
        return np.asarray(self._misfit.view(complex) / self.problem.weight, complex)

    @cached_property
    def _linearised(self) -> tuple[NDArray, NDArray, NDArray, NDArray]:
        """Gauss-Newton curvature and gradient in (Re p, Im p), and how the residues follow a moving pole."""
        count, size = len(self.poles), self._size
        linear, products, pull = len(self._inverse), 0.0, 0.0
        for part, terms in self._blocks(slopes=True):
            products += terms @ terms[linear:].T
            pull += self.problem.target[:, part] @ terms[linear:].T
        overlap, own = np.split(np.asarray(products), [linear])
        pull -= self._coefficients @ overlap
        absorbed = self._inverse @ overlap
        left = (own - overlap.T @ absorbed).reshape(count, 2, count, 2)
        # Moving a pole by d adds residue * d times its slope: one 2 x 2 rotation for each row and pole.
        residues = self.residues
        turns = np.stack([residues, 1j * residues], axis=-1).view(float).reshape(-1, count, 2, 2)
        curvature = sum(
            (turns[..., i].reshape(-1, size).T @ turns[..., j].reshape(-1, size))
            * left[:, i, :, j].repeat(2, axis=0).repeat(2, axis=1)
            for i in range(2)
            for j in range(2)
        )
        gradient = np.einsum("prai,pri->ra", turns, np.reshape(pull, (-1, count, 2)))
        return np.asarray(curvature), gradient.ravel(), absorbed[:size].reshape(count, 2, count, 2), turns

    def step(self, caution: float) -> Complex:
        """The poles after one Levenberg-Marquardt step, none moving further than its peak is wide."""
        curvature, gradient, *_ = self._linearised
        reach = 2 * np.maximum(self.problem.decay - self.poles.real, self.problem.spacing)
        brake = caution * np.diag(curvature) + np.repeat(reach**-2.0, 2)
        move = (_inverse(curvature + np.diag(brake)) @ gradient).view(complex)
        moved = self.poles + move / np.maximum(1, np.abs(move) / reach)
        decay = np.maximum(-moved.real, np.maximum(-self.poles.real / 4, self.problem.least_decay))
        return 1j * np.abs(moved.imag) - decay

    def worth(self) -> NDArray[np.float64]:
        """How far the cost would rise without each pole, after its neighbours had moved to fill in."""
        count = len(self.poles)
        if not count:
            return np.zeros(0)
        curvature, _, absorbed, turns = self._linearised
        own = np.arange(count)
        others = self._neighbours()
        blocks = self._inverse[: self._size, : self._size].reshape(count, 2, count, 2)[own, :, own]
        root = np.linalg.inv(np.linalg.cholesky(blocks))
        lost = np.einsum("rki,pri->rpk", root, turns[:, :, 0]).reshape(count, -1, 1)
        worth = (lost**2).sum(axis=(1, 2))
        if count == 1:
            return worth
        shifts = np.einsum("rki,rnij->rnkj", root, absorbed[own[:, None], :, others])
        regained = np.einsum("rnkj,prnaj->rpkna", shifts, turns[:, others], optimize=True)
        regained = regained.reshape(count, lost.shape[1], -1)
        columns = (2 * others[:, :, None] + np.arange(2)).reshape(count, -1)
        system = curvature[columns[:, :, None], columns[:, None, :]] + regained.mT @ regained
        pull = regained.mT @ lost
        return worth - (pull.mT @ _inverse(system) @ pull).ravel()

    def under_peaks(self) -> NDArray[np.float64]:
        """Under each pole's peak, on the scale of `worth`: all the data, and the misfit beyond noise."""
        problem = self.problem
        data, misfit = ((x**2).sum(axis=0).reshape(-1, 2).sum(axis=1) for x in (problem.target, self._misfit))
        power, width = np.array([data, misfit - len(problem.frfs)]), problem.decay - self.poles.real
        peaks = (
            1 / (1 + ((problem.s.imag - p.imag) / w) ** 2) for p, w in zip(self.poles, width, strict=True)
        )
        return np.reshape([power @ peak for peak in peaks], (-1, 2)).T

    def _neighbours(self) -> NDArray[np.int64]:
        """For each pole, the others whose peaks are most like its own."""
        likeness = self.problem.likeness(self.poles, self.poles)
        np.fill_diagonal(likeness, -1)
        return np.argsort(-likeness, axis=1)[:, : min(_NEIGHBOURS, len(self.poles) - 1)]

    def decay_deviation(self) -> NDArray[np.float64]:
        """The standard deviation of each pole's real part, if the weights are right."""
        return np.sqrt(np.abs(np.diag(_inverse(self._linearised[0]))[::2]) / 2)


def refine(fit: Fit, steps: int, enough: float) -> Fit:
    """Move the poles until a step lowers the cost by less than `enough`, or by little of its excess."""
    caution = 1e-4
    for _ in range(steps if len(fit.poles) else 0):
        trial = Fit(fit.problem, fit.step(caution))
        gain = fit.cost - trial.cost
        fit, caution = (trial, caution / 5) if gain > 0 else (fit, max(30 * caution, 1e-2))
        if abs(gain) < max(enough, 0.02 * (fit.cost - fit.problem.frfs.size)):
            break
    return fit


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _pole_terms(s: NDArray, weight: NDArray, poles: NDArray, slopes: bool, out: NDArray) -> None:
    """What the real and the imaginary part of each residue multiply, or the derivatives by the pole."""
    for r, pole in enumerate(poles):
        real = s[0].real - pole.real
        for k in range(len(s)):
            below, above = pole.imag - s[k].imag, -pole.imag - s[k].imag
            direct = complex(real, below) * (1 / (real**2 + below**2))
            mirror = complex(real, above) * (1 / (real**2 + above**2))
            if slopes:
                direct, mirror = direct * direct, mirror * mirror
            out[2 * r, k] = weight[k] * (direct + mirror)
            out[2 * r + 1, k] = 1j * weight[k] * (direct - mirror)


def _inverse(gram: NDArray) -> NDArray[np.float64]:
    """Of Gram matrices whose columns differ widely in size, and may be nearly dependent."""
    scale = 1 / np.sqrt(np.abs(np.diagonal(gram, axis1=-2, axis2=-1)) + 1e-150)
    scales = scale[..., :, None] * scale[..., None, :]
    return np.linalg.inv(gram * scales + 1e-11 * np.eye(gram.shape[-1])) * scales
