"""A structure's acceleration, sample by sample, as a converter behind an anti-alias filter sees it."""

from collections.abc import Callable
from functools import cache

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...common.errors import InputError
from ...dsp.modal.poles import Complex

LATENCY = 16
_TAPS = 2 * LATENCY + 1
_EXACT_BAND = np.linspace(0, 0.41, 4 * _TAPS)  # cycles a sample


class Responder:
    """Call it with consecutive blocks of force (N); it returns responses x samples (m/s^2).

    The response comes `latency` samples late, because a band-limited force between two samples depends
    on later ones. Delay a recorded force by as much, and the FRF is the continuous one up to 0.4 x rate.

    Each mode below half the rate rings in a one-pole filter. What those filters get wrong (their own
    aliases, and the modes above half the rate) is smooth in frequency, so a short FIR filter mends it.
    """

    latency = LATENCY

    def __init__(
        self,
        poles: Complex,
        residues: Complex,
        accelerance: Callable[[NDArray[np.float64]], NDArray[np.complex128]],
        rate: float,
    ) -> None:
        if not 0 < rate < np.inf:
            raise InputError(f"the sample rate must be a positive number, not {rate}")
        ringing = poles.imag < np.pi * rate
        self._steps = np.exp(poles[ringing] / rate)
        gains = residues[:, ringing] / rate
        delay = np.exp(-2j * np.pi * _EXACT_BAND)
        steps = self._steps[:, None]
        rung = gains @ (1 / (1 - steps * delay)) + gains.conj() @ (1 / (1 - steps.conj() * delay))
        missing = accelerance(_EXACT_BAND * rate) - rung
        taps = np.hstack([missing.real, missing.imag]) @ _fir_fit()
        self._weights = np.hstack([2 * gains.real, -2 * gains.imag, taps])
        self._state = np.zeros(len(self._steps), complex)
        self._past = np.zeros(_TAPS - 1)

    def __call__(self, force: ArrayLike) -> NDArray[np.float64]:
        block = np.asarray(force, float)
        if block.ndim != 1:
            raise InputError(f"a block of force is one row of samples, not shape {block.shape}")
        joined = np.concatenate([self._past, block])
        self._past = joined[len(block) :].copy()
        self._state[np.abs(self._state) < 1e-100] = 0  # ringing down into denormal numbers is very slow
        return _respond(joined, self._steps, self._state, self._weights)


@cache
def _fir_fit() -> NDArray[np.float64]:
    """Takes a wanted response on the exact band to taps, oldest sample first."""
    basis = np.exp(2j * np.pi * np.outer(np.arange(_TAPS) - LATENCY, _EXACT_BAND))
    return np.linalg.pinv(np.hstack([np.real(basis), np.imag(basis)]))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _respond(force: NDArray, steps: NDArray, state: NDArray, weights: NDArray) -> NDArray:
    modes = len(steps)
    out = np.empty((len(weights), len(force) - _TAPS + 1))
    terms = np.empty(weights.shape[1])
    for n in range(out.shape[1]):
        for r in range(modes):
            state[r] = state[r] * steps[r] + force[n + LATENCY]
            terms[r], terms[modes + r] = state[r].real, state[r].imag
        for tap in range(_TAPS):
            terms[2 * modes + tap] = force[n + tap]
        for row in range(len(weights)):
            total = 0.0
            for term in range(len(terms)):
                total += weights[row, term] * terms[term]
            out[row, n] = total
    return out
