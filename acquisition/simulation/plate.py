"""Rayleigh-Ritz matrices of a thin rectangular plate, clamped along x = 0 and free elsewhere."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import legder, leggauss, legint, legvander
from numpy.typing import ArrayLike, NDArray

Interval = tuple[float, float]
Matrices = tuple[NDArray[np.float64], NDArray[np.float64]]  # stiffness, mass


class Axis:
    """Polynomial trial functions along one side."""

    def __init__(self, length: float, terms: int, *, clamped: bool = False) -> None:
        self.length = length
        series = np.eye(terms)
        if clamped:  # integrating twice from the end clamps it, and leaves the curvatures orthogonal
            series = legint(series, 2, lbnd=-1, scl=length / 2)
        self._derivatives = [legder(series, order, scl=2 / length) for order in range(3)]

    def values(self, at: ArrayLike, derivative: int = 0) -> NDArray[np.float64]:
        """Terms x positions."""
        series = self._derivatives[derivative]
        return (legvander(2 * np.asarray(at) / self.length - 1, len(series) - 1) @ series).T

    def integrals(self, interval: Interval | None = None) -> NDArray[np.float64]:
        """[i, j] is the integral of (i-th derivatives) x (j-th derivatives) transposed, for i, j <= 2."""
        low, high = interval or (0, self.length)
        nodes, weights = leggauss(len(self._derivatives[0]))
        half = (high - low) / 2
        values = np.array([self.values(low + half * (nodes + 1), order) for order in range(3)])
        return np.einsum("iaq,jbq->ijab", values * weights * half, values)

    def products(self, at: float, derivative: int) -> NDArray[np.float64]:
        values = self.values(at, derivative)
        return values @ values.T


@dataclass(frozen=True)
class Beam:
    bending: float  # EI, N m^2
    torsion: float  # GJ, N m^2
    mass: float  # kg/m


class Plate:
    def __init__(self, span: float, chord: float, terms: tuple[int, int], poisson: float) -> None:
        self._x, self._y = Axis(span, terms[0], clamped=True), Axis(chord, terms[1])
        self._poisson = poisson

    def skin(
        self, rigidity: float, mass: float, x: Interval | None = None, y: Interval | None = None
    ) -> Matrices:
        """A rectangle (the whole plate by default) of flexural rigidity in N m and mass in kg/m^2."""
        along, across = self._x.integrals(x), self._y.integrals(y)
        coupling = np.kron(along[2, 0], across[0, 2])
        stiffness = (
            np.kron(along[2, 2], across[0, 0])
            + np.kron(along[0, 0], across[2, 2])
            + self._poisson * (coupling + coupling.T)
            + 2 * (1 - self._poisson) * np.kron(along[1, 1], across[1, 1])
        )
        return rigidity * stiffness, mass * np.kron(along[0, 0], across[0, 0])

    def spar(self, beam: Beam, y: float) -> Matrices:
        """A stiffener from root to tip."""
        along, (lift, twist) = self._x.integrals(), (self._y.products(y, order) for order in (0, 1))
        stiffness = beam.bending * np.kron(along[2, 2], lift) + beam.torsion * np.kron(along[1, 1], twist)
        return stiffness, beam.mass * np.kron(along[0, 0], lift)

    def rib(self, beam: Beam, x: float) -> Matrices:
        """A stiffener across the chord."""
        across, (lift, twist) = self._y.integrals(), (self._x.products(x, order) for order in (0, 1))
        stiffness = beam.bending * np.kron(lift, across[2, 2]) + beam.torsion * np.kron(twist, across[1, 1])
        return stiffness, beam.mass * np.kron(lift, across[0, 0])

    def deflection(self, points: ArrayLike) -> NDArray[np.float64]:
        """Points x terms: the deflection at each (x, y) for a unit of each term."""
        x, y = np.asarray(points, float).T
        return np.einsum("ap,bp->pab", self._x.values(x), self._y.values(y)).reshape(len(x), -1)
