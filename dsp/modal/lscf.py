"""The least-squares complex frequency-domain estimator (LSCF) at every order, and its stable poles."""

from dataclasses import dataclass

import numba
import numpy as np
import scipy.fft
import scipy.linalg
from numpy.typing import NDArray

from .poles import Complex, Poles

_ARC = 0.9  # of the unit circle that the band covers; the gap lets its two ends differ
_STEADY = 0.2  # how far a stable pole moves from one order to the next, in half-widths
_MIN_MEMBERS = 4
_ROWS_AT_ONCE = 64


@dataclass(frozen=True, eq=False)
class Stabilisation(Poles):
    """The points of a stabilisation diagram: one for each decaying pole of each model order."""

    order: NDArray[np.int64]
    stable: NDArray[np.bool_]  # frequency and damping barely moved since the order before


def stabilisation(
    frequency: NDArray, frfs: NDArray, order: int = 60, weight: NDArray | None = None
) -> Stabilisation:
    """Poles common to `frfs` (rows x lines) for each order up to `order`, which counts modes.

    `weight` is 1 over each line's noise. The band, wherever it starts, is spread over the unit circle.
    """
    lines = len(frequency)
    order = min(order, lines // 4)
    circle = scipy.fft.next_fast_len(int(lines / _ARC)) or lines
    normal = _normal_matrix(frfs, np.ones(lines) if weight is None else weight**2, order, circle)
    roots = _roots_by_order(_denominators(normal))
    with np.errstate(divide="ignore", invalid="ignore"):
        # In lines: the position in the band, and the half-width of the peak.
        position = np.angle(roots) % (2 * np.pi) * circle / (2 * np.pi)
        width = -np.log(np.abs(roots)) * circle / (2 * np.pi)
        poles = 1j * position - width
        moved = np.abs(poles[1:, :, None] - poles[:-1, None, :])
    stable = np.zeros(poles.shape, bool)
    stable[1:] = (moved < _STEADY * np.maximum(width[1:, :, None], 1)).any(axis=2)
    keep = (width > 0) & (width < lines) & (position <= lines - 1)
    hertz, spacing = (
        np.interp(position[keep], np.arange(lines), axis) for axis in (frequency, np.gradient(frequency))
    )
    return Stabilisation(
        2 * np.pi * (1j * hertz - width[keep] * spacing), np.nonzero(keep)[0] + 1, stable[keep]
    )


def cluster(diagram: Stabilisation, spacing: float) -> Complex:
    """One pole for each column of stable poles in the diagram. `spacing` is between lines, in Hz."""
    poles = diagram.poles[diagram.stable][::-1]
    reach = 2 * _STEADY * np.maximum(-poles.real, 2 * np.pi * spacing)
    near = np.abs(poles[:, None] - poles) < reach[:, None]
    members, free, centres = near.sum(axis=1), np.ones(len(poles), bool), []
    while free.any() and members[best := np.argmax(members * free)] >= _MIN_MEMBERS:
        group = near[best] & free
        centres.append(poles[group][:_MIN_MEMBERS].mean())  # the highest orders are the least biased
        members -= near[:, group].sum(axis=1)
        free &= ~group
    return np.array(centres, complex)


def _normal_matrix(frfs: Complex, power: NDArray, order: int, circle: int) -> Complex:
    """The normal equations of the denominator, with each row's numerator eliminated.

    Every block is a Toeplitz matrix of Fourier coefficients. Numerators keep the highest order
    throughout, so that the equations of a lower order are a corner of this matrix.
    """
    lag = np.arange(order + 1) - np.arange(order + 1)[:, None]

    def toeplitz(lines: NDArray) -> NDArray:
        return np.asarray(scipy.fft.ifft(lines, circle))[..., lag]

    numerator = np.linalg.cholesky(_loaded(toeplitz(power), 1e-11))
    whiten = scipy.linalg.solve_triangular(numerator, np.eye(order + 1), lower=True)
    normal = _loaded(toeplitz(power * (frfs.real**2 + frfs.imag**2).sum(axis=0)), 1e-9)
    for start in range(0, len(frfs), _ROWS_AT_ONCE):
        explained = (whiten @ toeplitz(frfs[start : start + _ROWS_AT_ONCE] * power)).reshape(-1, order + 1)
        normal -= explained.conj().T @ explained
    return normal


def _loaded(matrix: NDArray, fraction: float) -> NDArray:
    return matrix + fraction * matrix[0, 0].real * np.eye(len(matrix))


def _denominators(normal: NDArray) -> Complex:
    """Row n - 1 holds a1..an of 1 + a1 z + ... + an z^n; one factorisation serves every order.

    With the constant term fixed, poles that only fit noise come out growing, and so are easy to drop.
    """
    factor = np.linalg.cholesky(normal[1:, 1:])
    inverse = scipy.linalg.solve_triangular(factor, np.eye(len(factor)), lower=True)
    return -np.cumsum(inverse.conj() * (inverse @ normal[1:, 0])[:, None], axis=0)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _roots_by_order(denominators: NDArray) -> NDArray:
    """Aberth's iteration, each order starting from the roots of the one before. NaN pads the rows."""
    size = len(denominators)
    roots = np.full((size, size), np.nan + 0j)
    z = np.empty(size, np.complex128)
    for n in range(size):
        z[n] = 1.3 * np.exp(2.4j * (n + 1))
        moving = np.ones(n + 1, np.bool_)
        for _ in range(100):
            for i in range(n + 1):
                if not moving[i]:
                    continue
                value, slope, repulsion = denominators[n, n], 0j, 0j
                for k in range(n - 1, -2, -1):
                    slope = slope * z[i] + value
                    value = value * z[i] + (denominators[n, k] if k >= 0 else 1.0)
                for k in range(n + 1):
                    if k != i:
                        repulsion += _reciprocal(z[i] - z[k])
                step = value * _reciprocal(slope - value * repulsion)
                moving[i] = step.real**2 + step.imag**2 > 1e-14
                if np.isfinite(step):
                    z[i] -= step
            if not moving.any():
                break
        roots[n, : n + 1] = z[: n + 1]
    return roots


@numba.njit(cache=True, inline="always", error_model="numpy")
def _reciprocal(z: complex) -> complex:
    return z.conjugate() * (1 / (z.real**2 + z.imag**2 + 1e-300))
