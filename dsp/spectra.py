"""Spectra, FRFs and transmissibilities of arrays whose last axis is time.

Leading axes are records. float32 input gives float32 results; anything else is computed in float64.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..common import units as unit_table
from ..common.errors import InputError
from ..common.limits import MAX_SEGMENT, check_limit
from .ratios import divide_in_place
from .welch import welch_sums
from .windows import window as make_window

Array = NDArray[Any]
_NO_REFERENCE = np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Spectrum:
    frequency: Array
    values: Array
    averages: int


@dataclass(frozen=True, eq=False)
class Transfer:
    """`coherence` is NaN after a single average, where the formula would give 1 whatever the data."""

    frequency: Array
    values: Array
    coherence: Array
    averages: int


@dataclass(frozen=True, eq=False)
class CrossSpectra:
    """One-sided densities, (..., channels, lines): `cross[c]` is conj(X[reference[c]]) X[c]."""

    frequency: Array
    auto: Array
    cross: Array
    reference: Array
    averages: int

    def transfer(self, estimator: str = "H1") -> Transfer:
        return _into_transfer(self, self.auto.copy(), self.cross.copy(), estimator)


def fft(x: ArrayLike, rate: float, *, window: str | ArrayLike = "rectangular") -> Spectrum:
    """One-sided complex amplitudes of whole records: a unit sine on a line reads 1."""
    signal = _as_signal(x)
    taper = make_window(window, signal.shape[-1])
    scale = _one_sided(len(taper)) / taper.sum()
    values = np.fft.rfft(signal * taper.astype(signal.dtype)) * scale.astype(signal.dtype)
    return Spectrum(_frequency(len(taper), rate), values, 1)


def power_spectrum(
    x: ArrayLike,
    rate: float,
    segment: int = 1024,
    *,
    window: str | ArrayLike = "hann",
    overlap: float = 0.5,
    detrend: bool = True,
    scaling: Literal["density", "amplitude"] = "density",
) -> Spectrum:
    """Welch's auto spectrum: a density that integrates to the variance, or the amplitude of sines."""
    if scaling not in ("density", "amplitude"):
        raise InputError(f"unknown scaling {scaling!r}; choose density or amplitude")
    signal = _as_signal(x)
    rows = signal.reshape(-1, signal.shape[-2] if signal.ndim > 1 else 1, signal.shape[-1])
    spectra = _estimate(rows, None, _NO_REFERENCE, rate, segment, window, overlap, detrend)
    values = spectra.auto.reshape(*signal.shape[:-1], len(spectra.frequency))
    if scaling == "amplitude":
        taper = make_window(window, segment)
        noise_bandwidth = rate * (taper**2).sum() / taper.sum() ** 2
        values = np.sqrt(values * (noise_bandwidth * _one_sided(segment)).astype(values.dtype))
    return Spectrum(spectra.frequency, values, spectra.averages)


def cross_spectra(
    x: ArrayLike,
    rate: float,
    reference: int | Sequence[int] = 0,
    segment: int = 1024,
    *,
    window: str | ArrayLike = "hann",
    overlap: float = 0.5,
    detrend: bool = True,
) -> CrossSpectra:
    """Welch's auto and cross spectra of (..., channels, samples), against one reference or one a channel."""
    signal = _as_signal(x)
    if signal.ndim < 2:
        raise InputError(f"expected (..., channels, samples), but the shape is {signal.shape}")
    channels = signal.shape[-2]
    references = np.asarray(reference)
    if (
        references.dtype.kind not in "iu"
        or references.shape not in ((), (channels,))
        or ((references < -channels) | (references >= channels)).any()
    ):
        raise InputError(f"reference={reference!r} does not name one of {channels} channels, or one for each")
    references = np.broadcast_to(references, channels).astype(np.int64) % channels
    rows = signal.reshape(-1, *signal.shape[-2:])
    flat = _estimate(rows, None, references, rate, segment, window, overlap, detrend)
    shape = (*signal.shape[:-1], len(flat.frequency))
    return CrossSpectra(
        flat.frequency, flat.auto.reshape(shape), flat.cross.reshape(shape), references, flat.averages
    )


def transmissibility(
    x: ArrayLike,
    rate: float,
    reference: int | Sequence[int] = 0,
    segment: int = 4096,
    *,
    units: Sequence[str] | None = None,
    estimator: str = "H1",
    window: str | ArrayLike = "hann",
    overlap: float = 0.5,
    detrend: bool = True,
) -> Transfer:
    """Each channel of (..., channels, samples) over its reference; a reference's own row is 1.

    With `units`, one for each channel, the result has no unit even where the channels' units differ.
    """
    spectra = cross_spectra(x, rate, reference, segment, window=window, overlap=overlap, detrend=detrend)
    result = _into_transfer(spectra, spectra.auto, spectra.cross, estimator)
    if units is not None:
        if len(units) != len(spectra.reference):
            raise InputError(f"{len(units)} units were given for {len(spectra.reference)} channels")
        for row, base in enumerate(map(int, spectra.reference)):
            result.values[..., row, :] *= unit_table.factor(units[row], units[base])
    return result


def frf(
    force: ArrayLike,
    response: ArrayLike,
    rate: float,
    segment: int = 1024,
    *,
    estimator: str = "H1",
    window: str | ArrayLike = "hann",
    overlap: float = 0.5,
    detrend: bool = True,
) -> Transfer:
    """Response over force. `response` has the shape of `force`, or an axis of channels before time."""
    inputs, outputs = _as_signal(force), _as_signal(response)
    if inputs.shape not in (outputs.shape, outputs.shape[:-2] + outputs.shape[-1:]):
        raise InputError(
            f"a force of shape {inputs.shape} does not go with a response of shape {outputs.shape}"
        )
    dtype = np.result_type(inputs, outputs)
    channels = 1 if inputs.ndim == outputs.ndim else outputs.shape[-2]
    spectra = _estimate(
        outputs.astype(dtype, copy=False).reshape(-1, channels, outputs.shape[-1]),
        inputs.astype(dtype, copy=False).reshape(-1, 1, inputs.shape[-1]),
        np.full(channels + 1, channels, np.int64),
        rate,
        segment,
        window,
        overlap,
        detrend,
    )
    both = _into_transfer(spectra, spectra.auto, spectra.cross, estimator)
    shape = (*outputs.shape[:-1], len(both.frequency))
    return Transfer(
        both.frequency,
        both.values[:, :-1].reshape(shape),
        both.coherence[:, :-1].reshape(shape),
        both.averages,
    )


def coherence(x: ArrayLike, y: ArrayLike, rate: float, segment: int = 1024) -> Spectrum:
    """The magnitude-squared coherence between `x` and each channel of `y`."""
    result = frf(x, y, rate, segment)
    return Spectrum(result.frequency, result.coherence, result.averages)


def _estimate(
    x: Array,
    extra: Array | None,
    reference: Array,
    rate: float,
    segment: int,
    window: str | ArrayLike,
    overlap: float,
    detrend: bool,
) -> CrossSpectra:
    samples = x.shape[-1]
    if not 2 <= segment <= samples:
        raise InputError(f"segment={segment} must lie between 2 and the record's {samples} samples")
    check_limit("segment", "samples", segment, MAX_SEGMENT, "Use a shorter one.")
    if not 0 <= overlap < 1:
        raise InputError(f"overlap={overlap} must be a fraction of the segment, from 0 to below 1")
    frequency, taper = _frequency(segment, rate), make_window(window, segment)
    hop = segment - int(segment * overlap)
    averages = (samples - segment) // hop + 1
    weights = _one_sided(segment) / (rate * (taper**2).sum() * averages)
    extra = np.empty((len(x), 0, samples), x.dtype) if extra is None else extra
    auto, cross = welch_sums(x, extra, reference, taper, int(hop), bool(detrend), weights)
    return CrossSpectra(frequency, auto, cross, reference, averages)


def _into_transfer(spectra: CrossSpectra, auto: Array, cross: Array, estimator: str) -> Transfer:
    shape = (-1, *auto.shape[-2:])
    divide_in_place(auto.reshape(shape), cross.reshape(shape), spectra.reference, estimator)
    if spectra.averages == 1:
        auto.fill(np.nan)
    return Transfer(spectra.frequency, cross, auto, spectra.averages)


def _as_signal(x: ArrayLike) -> Array:
    signal = np.asarray(x)
    if signal.dtype.kind not in "fiu" or signal.ndim == 0 or signal.size == 0:
        raise InputError(f"expected real samples, but got {signal.dtype} of shape {signal.shape}")
    return np.ascontiguousarray(signal, np.float32 if signal.dtype == np.float32 else np.float64)


def _frequency(segment: int, rate: float) -> Array:
    if not 0 < rate < math.inf:
        raise InputError(f"rate={rate} must be a positive number of samples a second")
    return np.fft.rfftfreq(segment, 1 / rate)


def _one_sided(segment: int) -> Array:
    """Every line stands for two, except 0 Hz and the Nyquist line."""
    weights = np.full(segment // 2 + 1, 2.0)
    weights[0] = 1
    weights[-1] = 1 + segment % 2
    return weights
