"""From FRFs to modes."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import scipy.ndimage
from numpy.typing import ArrayLike, NDArray

from ...common.errors import InputError
from .lscf import Stabilisation
from .poles import Complex, Poles
from .refine import Fit
from .search import search

FrfKind = Literal["receptance", "mobility", "accelerance"]
_TO_ACCELERANCE = {"receptance": 2, "mobility": 1, "accelerance": 0}  # powers of s
_MIN_LINES = 32
_MAX_ORDER = 200
_MAX_DAMPING = 0.2  # a broader pole makes no peak, and is counted among the residuals


@dataclass(frozen=True, eq=False)
class Modes(Poles):
    """Modes by rising frequency, without the window's damping.

    Receptance is the sum over modes of residue / (s - pole) and of the same with both conjugated.
    """

    residues: Complex  # rows x modes
    share: NDArray[np.float64]  # of the response under its peak that only this mode explains, from 0 to 1
    lines: NDArray[np.float64]  # Hz: the lines that were fitted
    measured: Complex  # rows x lines
    residuals: Complex  # rows x lines: modes outside the band, and tones such as mains hum
    kind: FrfKind
    decay: float
    stabilisation: Stabilisation

    def __len__(self) -> int:
        return len(self.poles)

    @property
    def shapes(self) -> Complex:
        """Rows x modes, of unit length, turned to be as real as they can be, largest value positive."""
        turned = self.residues * np.exp(-0.5j * np.angle((self.residues**2).sum(axis=0)))
        largest = turned.real[np.abs(turned.real).argmax(axis=0), np.arange(len(self))]
        return turned * np.sign(largest) / np.linalg.norm(turned, axis=0)

    @property
    def correlation(self) -> NDArray[np.float64]:
        """For each row, how well the synthesised FRF overlays the measured one: 1 is exact."""
        synthesised = self.synthesise()
        shared = np.abs(np.vecdot(synthesised, self.measured))
        lengths = np.linalg.norm(synthesised, axis=1) * np.linalg.norm(self.measured, axis=1)
        return np.divide(shared, lengths, out=np.zeros(len(shared)), where=lengths > 0) ** 2

    def synthesise(self, *, residuals: bool = True) -> Complex:
        """The model's FRFs at `lines`, of the measured kind and as seen through the same window."""
        s, poles = self.decay + 2j * np.pi * self.lines, self.poles[:, None]
        receptance = self.residues @ (1 / (s - poles)) + self.residues.conj() @ (1 / (s - poles.conj()))
        return receptance * s ** (2 - _TO_ACCELERANCE[self.kind]) + (self.residuals if residuals else 0)


def fit_modes(
    frequency: ArrayLike,
    frfs: ArrayLike,
    *,
    kind: FrfKind = "accelerance",
    band: tuple[float, float] | None = None,
    decay: float = 0.0,
    order: int = 60,
) -> Modes:
    """Find the modes in `frfs` (rows x lines, complex) between the two frequencies of `band`, in Hz.

    `decay` is that of an exponential window exp(-decay t) on the records; its damping is taken out.
    `order` is the height of the stabilisation diagram, and does not limit how many modes are found.
    """
    if kind not in _TO_ACCELERANCE:
        raise InputError(f"kind must be one of {', '.join(_TO_ACCELERANCE)}, not {kind!r}")
    if not 0 <= decay < np.inf:
        raise InputError(f"decay={decay} must be 0 or a positive number, in 1/s")
    if not 16 <= order <= _MAX_ORDER:
        raise InputError(f"order={order} must lie between 16 and {_MAX_ORDER}")
    lines, measured = _in_band(np.asarray(frequency, float), np.atleast_2d(np.asarray(frfs)), band)
    s = decay + 2j * np.pi * lines
    conversion = s ** _TO_ACCELERANCE[kind]
    accelerance = measured * conversion
    scale = _row_scale(accelerance)
    fit, diagram = search(s, accelerance / scale, order)

    poles = fit.poles
    is_mode = _is_mode(fit)
    chosen = np.flatnonzero(is_mode)[np.argsort(np.abs(poles[is_mode]))]
    residues = fit.residues[:, chosen] * scale / poles[chosen] ** 2
    share = np.sqrt(np.clip(fit.worth() / fit.under_peaks()[0], 0, 1))[chosen]
    modes = Modes(poles[chosen], residues, share, lines, measured, 0 * measured, kind, decay, diagram)
    return replace(modes, residuals=measured - fit.misfit * scale / conversion - modes.synthesise())


def _is_mode(fit: Fit) -> NDArray[np.bool_]:
    """False for poles outside the band, those too broad to make a peak, and tones such as mains hum."""
    problem, poles = fit.problem, fit.poles
    if not len(poles):
        return np.zeros(0, bool)
    omega, width = problem.s.imag, -poles.real
    inside = (poles.imag > omega[0]) & (poles.imag < omega[-1])
    damped = width > np.maximum(2 * fit.decay_deviation(), 2 * problem.least_decay)
    # A mode may be narrower than a line, but then its skirts stand above the response around it.
    level = scipy.ndimage.median_filter(np.linalg.norm(problem.frfs, axis=0), 65, mode="mirror")
    skirts = np.linalg.norm(fit.residues, axis=0) / (2 * problem.spacing)
    resolved = (width > problem.spacing / 4) | (skirts > np.interp(poles.imag, omega, level))
    return inside & damped & resolved & (width < _MAX_DAMPING * np.abs(poles))


def _in_band(frequency: NDArray, frfs: NDArray, band: tuple[float, float] | None) -> tuple[NDArray, NDArray]:
    if frfs.ndim != 2 or frfs.shape[1:] != frequency.shape:
        raise InputError(f"FRFs must be rows x {frequency.size} lines, not of shape {frfs.shape}")
    if not (np.diff(frequency) > 0).all():
        raise InputError("the frequencies of the lines must rise")
    low, high = band or (0, np.inf)
    # Estimators give NaN or zero where there was no force.
    usable = np.isfinite(frfs).all(axis=0) & frfs.any(axis=0)
    keep = usable & (frequency > 0) & (frequency >= low) & (frequency <= high)
    if keep.sum() < _MIN_LINES:
        raise InputError(
            f"a modal fit needs {_MIN_LINES} lines, but {keep.sum()} usable ones lie between {low:g} and "
            f"{high:g} Hz. Widen the band or take longer records."
        )
    if not np.iscomplex(frfs[:, keep]).any():
        raise InputError("a modal fit needs complex FRFs, but these have no phase")
    return frequency[keep], np.ascontiguousarray(frfs[:, keep], complex)


def _row_scale(frfs: NDArray) -> NDArray[np.float64]:
    """Each row's noise, so that neither a sensor's gain nor one noisy sensor decides the fit."""
    noise = np.median(np.abs(np.diff(frfs, 2)), axis=1) + 1e-3 * np.abs(frfs).mean(axis=1)
    return np.where(noise > 0, noise, 1)[:, None]
