"""A thin cylindrical shell with free ends, by Rayleigh-Ritz on Sanders' strains."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
from numpy.polynomial.legendre import leggauss
from numpy.typing import ArrayLike, NDArray

from .plate import Axis, Matrices

_AXIAL_TERMS = 10


@dataclass(frozen=True)
class Material:
    young: float
    poisson: float
    density: float


@dataclass(frozen=True, eq=False)
class Wall:
    """Small pieces of the wall: how each moves (u, v, w) and strains, for a unit of each term."""

    area: NDArray[np.float64]
    motion: NDArray[np.float64]  # pieces x 3 x terms
    strain: NDArray[np.float64]  # pieces x 6 x terms: stretching, then bending

    def matrices(self, material: Material, thickness: ArrayLike) -> Matrices:
        nu, h = material.poisson, np.broadcast_to(thickness, self.area.shape)[:, None, None]
        elastic = material.young / (1 - nu**2) * np.array([[1, nu, 0], [nu, 1, 0], [0, 0, (1 - nu) / 2]])
        stress = np.hstack([h * (elastic @ self.strain[:, :3]), h**3 / 12 * (elastic @ self.strain[:, 3:])])

        def integral(first: NDArray, second: NDArray) -> NDArray[np.float64]:
            return np.tensordot(first * self.area[:, None, None], second, axes=([0, 1], [0, 1]))

        return integral(self.strain, stress), integral(self.motion, material.density * h * self.motion)


class Shell:
    """Its terms are the perfect shell's mass-normalised modes below `highest` Hz, two of each.

    Modes with no wave around the shell are left out: they lie far higher, or have no radial motion.
    """

    def __init__(
        self, radius: float, length: float, thickness: float, material: Material, highest: float
    ) -> None:
        self.radius, self.length = radius, length
        self._axis = Axis(length, _AXIAL_TERMS)
        waves, frequency, vectors = [], [], []
        wave = 1
        while True:
            x, angle, area = self.grid(_AXIAL_TERMS, 2 * wave + 1)
            trial = self._wall(x, angle, area, np.array(wave), np.array(0), np.eye(3 * _AXIAL_TERMS))
            squares, modes = scipy.linalg.eigh(*trial.matrices(material, thickness))
            hertz = np.sqrt(np.abs(squares)) / (2 * np.pi)
            count = np.count_nonzero(hertz < highest)
            if not count:
                break
            waves += [wave] * count
            frequency += list(hertz[:count])
            vectors += list(modes.T[:count])
            wave += 1
        self.waves, self.frequency = np.repeat(waves, 2), np.repeat(frequency, 2)
        self._vectors, self._phases = np.repeat(vectors, 2, axis=0).T, np.tile([0, np.pi / 2], len(waves))

    def grid(self, along: int, around: int) -> tuple[NDArray, NDArray, NDArray]:
        """Quadrature over the whole wall: x, angle and area of each piece."""
        nodes, weights = leggauss(along)
        x, angle = np.meshgrid((nodes + 1) * self.length / 2, np.arange(around) * 2 * np.pi / around)
        return x.ravel(), angle.ravel(), np.tile(weights * self.length * np.pi * self.radius / around, around)

    def wall(self, x: ArrayLike, angle: ArrayLike, area: ArrayLike = 0.0) -> Wall:
        x, angle, area = np.broadcast_arrays(np.atleast_1d(x), angle, area)
        return self._wall(x, angle, area, self.waves, self._phases, self._vectors)

    def _wall(
        self, x: NDArray, angle: NDArray, area: NDArray, n: NDArray, phase: NDArray, vectors: NDArray
    ) -> Wall:
        r = self.radius
        (u, v, w), (du, dv, dw), (_, _, ddw) = (
            self._axis.values(x, order).T @ vectors.reshape(3, _AXIAL_TERMS, -1) for order in range(3)
        )
        cos, sin = np.cos(n * angle[:, None] - phase), np.sin(n * angle[:, None] - phase)
        strain = [
            du * cos,
            (n * v + w) / r * cos,
            (dv - n * u / r) * sin,
            -ddw * cos,
            n * (v + n * w) / r**2 * cos,
            (2 * n * dw + 1.5 * dv + 0.5 * n * u / r) / r * sin,
        ]
        return Wall(area, np.stack([u * cos, v * sin, w * cos], axis=1), np.stack(strain, axis=1))
