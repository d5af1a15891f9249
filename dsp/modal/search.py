"""Deciding which poles a set of FRFs holds.

LSCF proposes poles, least squares moves them, and those that explain no more than noise would are dropped.
What is left unexplained is searched again, which finds weak modes and close pairs. A long or crowded band
is searched in parts first.
"""

from dataclasses import replace

import numpy as np
import scipy.ndimage
from numpy.typing import NDArray

from .lscf import Stabilisation, cluster, stabilisation
from .poles import Complex
from .refine import Fit, Problem, refine

_ROUNDS = 6
_TWINS = 6  # tried in one round
_UNEXPLAINED = 0.1  # of a band's energy; more than this, and it is searched in halves
_MIN_LINES, _MAX_LINES = 256, 4200  # of a band that is searched in one piece
_BLOCK = 8  # lines
_NOISE_LINES, _BURST_LINES = 129, 17
_MAX_CORRELATION = 1000
_LEAST_SHARE = (0.01, 0.05)  # of the response under its peak, that a mode alone must explain
_MODEL_ERROR = 0.005  # no structure is linear and steady to better than this fraction of its response


def search(s: NDArray, frfs: NDArray, order: int) -> tuple[Fit, Stabilisation]:
    """The fit to `frfs` (rows of like noise x lines), and the stabilisation diagram of the whole band."""
    problem = Problem(s, frfs, _weight(frfs, _roughness(frfs)))
    diagram = _diagram(problem, frfs, order)
    poles = _proposed(problem, diagram)
    if _is_crowded(problem, poles):
        # A half cannot see a mode that is broader than itself.
        parts = _from_halves(problem, order)
        poles = np.concatenate([parts, _unlike(problem, poles, parts)])
    return refine(_completed(problem, poles, order), 12, _threshold(problem) / 100), diagram


def _is_crowded(problem: Problem, poles: NDArray) -> bool:
    """Whether the band holds more than one LSCF fit can show: its poles leave much unexplained."""
    if not _MIN_LINES < len(problem.s) <= _MAX_LINES:
        return len(problem.s) > _MAX_LINES
    return Fit(problem, poles).cost > _UNEXPLAINED * problem.energy


def _from_halves(problem: Problem, order: int) -> Complex:
    """Poles found in each half of the band, which sees a little of the other half."""
    middle, overlap = len(problem.s) // 2, len(problem.s) // 16
    found = []
    for side, lines in ((-1, slice(middle + overlap)), (1, slice(middle - overlap, None))):
        half = Problem(problem.s[lines], problem.frfs[:, lines], problem.weight[lines])
        poles = _proposed(half, _diagram(half, half.frfs, order))
        poles = (
            _from_halves(half, order) if _is_crowded(half, poles) else _completed(half, poles, order).poles
        )
        found.append(poles[np.sign(poles.imag - problem.s[middle].imag) == side])
    return np.concatenate(found)


def _completed(problem: Problem, poles: NDArray, order: int) -> Fit:
    """Settle `poles`, then look for more in the misfit for as long as that finds any."""
    fit = _settled(problem, np.concatenate([poles, _guards(problem)]))
    for _ in range(_ROUNDS):
        steady = _proposed(problem, _diagram(fit.problem, fit.misfit, order))
        more = np.concatenate([_unlike(problem, steady, fit.poles), _spikes(fit), _twins(fit)])
        if not len(more):
            break
        before, fit = fit, _settled(fit.problem, np.concatenate([fit.poles, more]))
        if len(fit.poles) <= 1.02 * len(before.poles):
            break
    return fit


def _diagram(problem: Problem, values: NDArray, order: int) -> Stabilisation:
    diagram = stabilisation(problem.s.imag / (2 * np.pi), values, order, problem.weight)
    return replace(diagram, poles=diagram.poles + problem.decay)


def _proposed(problem: Problem, diagram: Stabilisation) -> Complex:
    poles = cluster(diagram, problem.spacing / (2 * np.pi))
    return 1j * poles.imag + np.minimum(poles.real, -problem.spacing / 4)


def _unlike(problem: Problem, poles: NDArray, known: NDArray) -> Complex:
    return poles[(problem.likeness(poles, known) < 0.9).all(axis=1)]


def _guards(problem: Problem) -> Complex:
    """A pole just beyond each end of the band, for a mode there whose skirt no polynomial could follow."""
    low, high = problem.s[[0, -1]].imag
    margin = 0.03 * (high - low)
    omega = np.array([low - margin, high + margin])
    return 1j * omega[omega > 0] - margin / 4


def _spikes(fit: Fit) -> Complex:
    """A sharp pole at each narrow peak of the misfit: LSCF tends to make weak, sharp modes grow."""
    problem = fit.problem
    power = _power(fit.misfit * problem.weight)
    usual = scipy.ndimage.median_filter(power, _NOISE_LINES, mode="mirror")
    peaks = power == scipy.ndimage.maximum_filter1d(power, 9)
    peaks &= power > usual * (10 + 10 / len(problem.frfs))
    return 1j * problem.s.imag[peaks] - problem.spacing


def _twins(fit: Fit) -> Complex:
    """A second pole beside each of those that fit worst, in case it stands for a close pair."""
    data, excess = fit.under_peaks()
    doubt = excess / (_threshold(fit.problem) + _LEAST_SHARE[0] ** 2 * data)
    poles = fit.poles[np.argsort(-doubt)[: min(_TWINS, np.count_nonzero(doubt > 1))]]
    return poles + 0.5j * poles.real


def _threshold(problem: Problem) -> float:
    """Noise gives a pole a worth of about one for each row; this is far out in the tail of that."""
    return 3.0 * len(problem.frfs) + 25


def _settled(problem: Problem, poles: NDArray) -> Fit:
    """Refine and drop poles by turns, until each that is left earns its place."""
    threshold = _threshold(problem)
    fit = refine(Fit(problem, poles), 4, threshold)
    fit = Fit(replace(problem, weight=_weight(problem.frfs, _noise(fit.misfit))), fit.poles)
    while True:
        fit = refine(fit, 4, threshold)
        drop = _weakest(fit, threshold)
        if not drop.any():
            return fit
        fit = Fit(fit.problem, fit.poles[~drop])


def _weakest(fit: Fit, threshold: float) -> NDArray[np.bool_]:
    """Poles worth less than `threshold`, but never two that could be standing in for each other."""
    drop = np.zeros(len(fit.poles), bool)
    # Real FRFs are never exactly modal. Where the fit stays imperfect, a pole that only trims the error is
    # not a mode; where it is as good as the noise allows, a much smaller share will do.
    data, excess = fit.under_peaks()
    worth = fit.worth() / (threshold + np.clip(100 * excess, *np.outer(np.square(_LEAST_SHARE), data)))
    alike = fit.problem.likeness(fit.poles, fit.poles) > 0.3
    for pole in np.argsort(worth)[: np.count_nonzero(worth < 1)]:
        drop[pole] = not (alike[pole] & drop).any()
    return drop


def _roughness(frfs: NDArray) -> NDArray[np.float64]:
    """The noise power at each line, before there is a model: from second differences."""
    return np.pad(_power(np.diff(frfs, 2)) / 6, 1, mode="edge")


def _noise(misfit: NDArray) -> NDArray[np.float64]:
    """The noise power at each line as a peak feels it.

    Windows make neighbouring lines err together, which roughness does not see. One factor for the whole band
    allows for that: a local one would take a mode that is still missing for noise.
    """
    rough = _roughness(misfit)
    coarse = misfit[:, : misfit.shape[1] // _BLOCK * _BLOCK].reshape(len(misfit), -1, _BLOCK).mean(axis=2)
    correlation = _BLOCK * _roughness(coarse) / (rough[::_BLOCK][: coarse.shape[1]] + 1e-300)
    return rough * np.clip(np.median(correlation), 1, _MAX_CORRELATION)


def _weight(frfs: NDArray, noise: NDArray) -> NDArray[np.float64]:
    """1 over the noise, which may be a floor or a fraction of the response: the larger of the two counts."""
    power = _power(frfs)
    usual = np.median(power[power > 0])
    power += 0.01 * usual
    median_of_noise = (1 - 1 / (9 * len(frfs))) ** 3  # over its mean
    floor, fraction = (
        scipy.ndimage.median_filter(values, _NOISE_LINES, mode="mirror") / median_of_noise
        for values in (noise, noise / power)
    )
    # At a null of the force, noise rises in a burst too narrow for that median and would pass for a mode.
    floor = np.maximum(floor, scipy.ndimage.median_filter(noise, _BURST_LINES, mode="mirror") / 2)
    # Where the response is strongest, the floor adds least to the fraction.
    least_fraction = np.quantile(fraction[power >= usual], 0.25)
    return 1 / np.sqrt(np.maximum(floor, (least_fraction + _MODEL_ERROR**2) * power))


def _power(values: Complex) -> NDArray[np.float64]:
    return (values.real**2 + values.imag**2).mean(axis=0)
