"""Minimisers that advance many independent problems at once, one in each row."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from ..stages.classifiers import Array

# Points, and the problems they belong to -> values, gradients
Objective = Callable[[Array, Array], tuple[Array, Array]]

_TINY = 1e-30


def _times(matrices: Array, vectors: Array) -> Array:
    return (matrices @ vectors[:, :, None])[:, :, 0]


class Optimiser(ABC):
    """Every array attribute has one row for each problem still being solved; `problems` says which."""

    def __init__(self, objective: Objective, start: Array) -> None:
        self.objective = objective
        self.problems = np.arange(len(start))
        self.point = start.copy()
        self.value, self.gradient = objective(self.point, self.problems)

    @abstractmethod
    def step(self) -> None:
        """One iteration. No value rises."""

    def keep(self, rows: Array) -> None:
        """Drop the other problems, so that those finished cost nothing."""
        for name, state in vars(self).items():
            if isinstance(state, np.ndarray):
                setattr(self, name, state[rows])


class LBFGS(Optimiser):
    """Limited-memory BFGS with a backtracking line search.

    It takes the compact form (Byrd, Nocedal and Schnabel 1994), a few matrix products in place of two loops.
    `inverse` is that form's R⁻¹, where R[i, j] = moves[i] . turns[j] if i is no later than j, and else 0.
    """

    MEMORY = 32
    BACKTRACKS = 12

    def __init__(self, objective: Objective, start: Array) -> None:
        super().__init__(objective, start)
        self.moves = np.zeros((len(start), self.MEMORY, start.shape[1]), start.dtype)
        self.turns = np.zeros_like(self.moves)  # the change of gradient over each move
        self.curvatures = np.zeros(self.moves.shape[:2], start.dtype)
        self.inverse = np.zeros((len(start), self.MEMORY, self.MEMORY), start.dtype)
        self.scale = 1 / np.maximum(np.linalg.norm(self.gradient, axis=1), 1)
        self.iteration = 0

    def step(self) -> None:
        point, value, gradient = self._search(self._direction())
        move, turn = point - self.point, gradient - self.gradient
        curvature, turn_squared = np.vecdot(move, turn), np.vecdot(turn, turn)
        convex = curvature > 1e-8 * turn_squared + _TINY
        slot = self.iteration % self.MEMORY
        self.moves[:, slot], self.turns[:, slot], self.curvatures[:, slot] = move, turn, curvature
        self.inverse[:, slot] = self.inverse[:, :, slot] = 0
        column = -_times(self.inverse, _times(self.moves, turn))
        column[:, slot] = 1
        self.inverse[:, :, slot] = column * (convex / np.maximum(curvature, _TINY))[:, None]
        # Where the slope steepens there is no curvature to learn, so try a longer step; after a failed
        # search, forget what was learnt.
        fell = value < self.value
        self.inverse[~fell] = 0
        self.scale = np.where(
            convex,
            curvature / np.maximum(turn_squared, _TINY),
            np.where(fell, 2 * self.scale, self.scale / 2),
        )
        self.point, self.value, self.gradient = point, value, gradient
        self.iteration += 1

    def _direction(self) -> Array:
        shares = _times(self.inverse, _times(self.moves, self.gradient))
        direction = self.scale[:, None] * (_times(self.turns.mT, shares) - self.gradient)
        excess = _times(self.inverse.mT, self.curvatures * shares + _times(self.turns, direction))
        return direction - _times(self.moves.mT, excess)

    def _search(self, direction: Array) -> tuple[Array, Array, Array]:
        point, value, gradient = self.point.copy(), self.value.copy(), self.gradient.copy()
        rows = np.arange(len(point))
        promised = np.minimum(np.vecdot(gradient, direction), 0)
        for _ in range(self.BACKTRACKS):
            trial = point[rows] + direction
            trial_value, trial_gradient = self.objective(trial, self.problems[rows])
            change = trial_value - value[rows]
            good = change <= 1e-4 * promised
            taken = rows[good]
            point[taken], value[taken], gradient[taken] = trial[good], trial_value[good], trial_gradient[good]
            if good.all():
                break
            rows, promised, change = rows[~good], promised[~good], change[~good]
            # The lowest point of the parabola through what is known; fmax passes over a NaN.
            shorter = np.fmax(promised / (2 * (promised - change)), 0.1)
            direction, promised = direction[~good] * shorter[:, None], promised * shorter
        return point, value, gradient


class ScaledConjugateGradient(Optimiser):
    """Møller (1993), Neural Networks 6, 525-533. A damped estimate of curvature replaces the line search."""

    def __init__(self, objective: Objective, start: Array) -> None:
        super().__init__(objective, start)
        self.direction = -self.gradient
        self.damping = np.full(len(start), 1e-6, start.dtype)
        self.iteration = 0

    def step(self) -> None:
        # Work along unit vectors: squares of a small gradient would underflow in single precision.
        unit = self.direction / np.maximum(np.linalg.norm(self.direction, axis=1, keepdims=True), _TINY)
        slope = np.vecdot(unit, self.gradient)
        probe = float(np.finfo(unit.dtype).eps) ** (1 / 3)
        nearby = self.objective(self.point + probe * unit, self.problems)[1]
        curvature = np.vecdot(unit, nearby - self.gradient) / probe
        damping = np.where(curvature + self.damping <= 0, -2 * curvature, self.damping)
        curvature += damping

        length = -slope / curvature
        trial = self.point + length[:, None] * unit
        value, gradient = self.objective(trial, self.problems)
        # The fall obtained over the fall that a parabola predicts.
        agreement = np.fmax(2 * (self.value - value) / np.maximum(-length * slope, _TINY), -10)
        damping = np.where(agreement >= 0.75, damping / 4, damping)
        damping = np.where(agreement < 0.25, damping + curvature * (1 - agreement), damping)
        self.damping = np.clip(damping, 1e-12, 1e12)

        self.iteration += 1
        good = agreement >= 0
        carried = np.vecdot(gradient, gradient - self.gradient) / np.maximum(
            np.vecdot(self.gradient, self.gradient), _TINY
        )
        if self.iteration % unit.shape[1] == 0:
            carried[:] = 0
        self.direction[good] = carried[good, None] * self.direction[good] - gradient[good]
        self.point[good], self.value[good], self.gradient[good] = trial[good], value[good], gradient[good]
