"""A linear structure, held as poles and residues: its FRFs in closed form, and its response in time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...common.errors import InputError
from ...dsp.modal.poles import Poles
from .responder import Responder

Point = str | int  # a name, or a position in `Structure.points`
_DERIVATIVES = {"receptance": 0, "mobility": 1, "accelerance": 2}


@dataclass(frozen=True, eq=False)
class Structure(Poles):
    """Receptance from point q to point p is the sum over modes r of
    `shapes[p, r] * participation[q, r] / (s - poles[r])` and of the same with all three conjugated.
    """

    shapes: NDArray[np.complex128]
    participation: NDArray[np.complex128]
    points: tuple[str, ...]

    @classmethod
    def from_modes(
        cls, frequency: ArrayLike, damping: ArrayLike, shapes: ArrayLike, points: Sequence[str] | None = None
    ) -> "Structure":
        """From natural frequencies in Hz, damping ratios and mass-normalised shapes (points x modes)."""
        omega = 2 * np.pi * np.atleast_1d(np.asarray(frequency, float))
        ratio, real_shapes = np.asarray(damping, float), np.atleast_2d(np.asarray(shapes, float))
        if real_shapes.shape[1:] != omega.shape or ratio.size not in (1, omega.size):
            raise InputError(
                f"{omega.size} modes need a damping ratio and a column of shapes each, "
                f"not {ratio.size} ratios and shapes of {real_shapes.shape}"
            )
        if not (np.all(omega > 0) and np.all((ratio > 0) & (ratio < 1))):
            raise InputError("natural frequencies must be above 0 Hz, and damping ratios between 0 and 1")
        poles = omega * (-ratio + 1j * np.sqrt(1 - ratio**2))
        return cls._sorted(poles, real_shapes, real_shapes / (2j * poles.imag), points)

    @classmethod
    def from_matrices(
        cls, mass: ArrayLike, damping: ArrayLike, stiffness: ArrayLike, points: Sequence[str] | None = None
    ) -> "Structure":
        """From `mass x'' + damping x' + stiffness x = force`. Damping need not be proportional."""
        m, c, k = (np.atleast_2d(np.asarray(matrix, float)) for matrix in (mass, damping, stiffness))
        size = len(m)
        if not m.shape == c.shape == k.shape == (size, size):
            raise InputError(f"the matrices must be square and alike, not {m.shape}, {c.shape}, {k.shape}")
        if min(np.linalg.matrix_rank(m), np.linalg.matrix_rank(k)) < size:
            raise InputError("mass or stiffness is singular. Hang a free structure on soft springs.")
        mobile = np.linalg.inv(m)
        zero = np.zeros_like(m)
        poles, vectors = np.linalg.eig(np.block([[zero, np.eye(size)], [-mobile @ k, -mobile @ c]]))
        inputs = np.linalg.solve(vectors, np.vstack([zero, mobile])).T
        inputs[:, np.imag(poles) == 0] /= 2  # an overdamped pole is its own conjugate
        keep = np.imag(poles) >= 0
        return cls._sorted(poles[keep], vectors[:size, keep], inputs[:, keep], points)

    @classmethod
    def _sorted(
        cls, poles: NDArray, shapes: NDArray, participation: NDArray, points: Sequence[str] | None
    ) -> "Structure":
        names = tuple(str(n + 1) for n in range(len(shapes))) if points is None else tuple(points)
        if len(set(names)) != len(shapes) or len(names) != len(shapes):
            raise InputError(f"{len(shapes)} points need as many different names, not {list(names)}")
        order = np.argsort(np.abs(poles))
        arrays = (array[..., order].astype(complex) for array in (poles, shapes, participation))
        return cls(*arrays, points=names)

    def frf(
        self,
        frequency: ArrayLike,
        force_point: Point,
        response_points: Sequence[Point],
        kind: Literal["receptance", "mobility", "accelerance"] = "accelerance",
    ) -> NDArray[np.complex128]:
        """Responses x lines, in SI units per newton."""
        if kind not in _DERIVATIVES:
            raise InputError(f"kind must be one of {', '.join(_DERIVATIVES)}, not {kind!r}")
        s = 2j * np.pi * np.atleast_1d(np.asarray(frequency, float))
        residues, poles = self._residues(force_point, response_points), self.poles[:, None]
        receptance = residues @ (1 / (s - poles)) + residues.conj() @ (1 / (s - poles.conj()))
        return receptance * s ** _DERIVATIVES[kind]

    def responder(self, rate: float, force_point: Point, response_points: Sequence[Point]) -> Responder:
        """A callable from consecutive blocks of force to accelerations, starting at rest."""
        return Responder(
            self.poles,
            self._residues(force_point, response_points) * self.poles**2,
            lambda frequency: self.frf(frequency, force_point, response_points),
            rate,
        )

    def _residues(self, force_point: Point, response_points: Sequence[Point]) -> NDArray[np.complex128]:
        rows = [self._row(point) for point in response_points]
        return self.shapes[rows] * self.participation[self._row(force_point)]

    def _row(self, point: Point) -> int:
        if isinstance(point, str) and point in self.points:
            return self.points.index(point)
        if not isinstance(point, str) and 0 <= point < len(self.points):
            return point
        raise InputError(f"the structure has no point {point!r}. Its points are {', '.join(self.points)}.")
