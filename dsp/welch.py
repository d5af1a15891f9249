"""The kernel under every spectral estimate: window, FFT and accumulate while the data is in cache."""

from typing import Any

import numba
import numpy as np
import rocket_fft
from numpy.typing import NDArray

from .threads import share_out

Array = NDArray[Any]

# The FFT library transforms this many rows at once in vector registers.
_ROWS_AT_ONCE = 8
# A long record is cut into spans for the threads; how many does not depend on the machine, nor does the sum.
_MOST_SPANS = 16
_SEGMENTS_IN_A_SPAN = 64


def welch_sums(
    x: Array, extra: Array, reference: Array, window: Array, hop: int, detrend: bool, weights: Array
) -> tuple[Array, Array]:
    """Weighted sums over segments of |X|^2 and conj(X[reference]) X, each records x rows x lines.

    The rows are those of `x`, then those of `extra`, so that callers need not join two long arrays.
    An empty `reference` skips the cross spectra.
    """
    records, channels, samples = x.shape
    rows, lines = channels + extra.shape[1], len(weights)
    segments = (samples - len(window)) // hop + 1
    spans = min(_MOST_SPANS, max(1, segments // _SEGMENTS_IN_A_SPAN))
    auto = np.empty((records * spans, rows, lines), x.dtype)
    cross = np.empty((records * spans, len(reference), lines), np.result_type(x.dtype, np.complex64))

    def run(start: int, stop: int) -> None:
        _sum_spans(x, extra, reference, window, hop, detrend, weights, spans, start, stop, auto, cross)

    share_out(run, records * spans, x.size)
    if spans == 1:
        return auto, cross
    return (
        auto.reshape(records, spans, rows, lines).sum(axis=1),
        cross.reshape(records, spans, len(reference), lines).sum(axis=1),
    )


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _sum_spans(
    x: Array,
    extra: Array,
    reference: Array,
    window: Array,
    hop: int,
    detrend: bool,
    weights: Array,
    spans: int,
    start: int,
    stop: int,
    auto: Array,
    cross: Array,
) -> None:
    channels, length = x.shape[1], len(window)
    rows, lines = auto.shape[1], auto.shape[2]
    segments = (x.shape[2] - length) // hop + 1
    group = 1
    while group < segments and rows * group % _ROWS_AT_ONCE and rows * group < 4 * _ROWS_AT_ONCE:
        group += 1
    windowed = np.empty((group * rows, length), x.dtype)
    spectra = np.empty((group * rows, lines), cross.dtype)
    sums = np.empty((rows, 3, lines))
    axes = np.ones(1, np.int64)

    for task in range(start, stop):
        record, span = task // spans, task % spans
        sums.fill(0.0)
        last = segments * (span + 1) // spans
        for first in range(segments * span // spans, last, group):
            count = min(group, last - first)
            for row in range(rows):
                signal = x[record, row] if row < channels else extra[record, row - channels]
                for k in range(count):
                    at = (first + k) * hop
                    _apply_window(signal[at : at + length], window, detrend, windowed[k * rows + row])
            rocket_fft.r2c(windowed[: count * rows], spectra[: count * rows], axes, True, 1.0, 1)
            for row in range(rows):
                for k in range(count):
                    if len(reference):
                        _add_both(spectra[k * rows + row], spectra[k * rows + reference[row]], sums[row])
                    else:
                        _add_auto(spectra[k * rows + row], sums[row, 0])
        for row in range(rows):
            for line in range(lines):
                auto[task, row, line] = sums[row, 0, line] * weights[line]
        for row in range(len(reference)):
            for line in range(lines):
                weight = weights[line]
                cross[task, row, line] = complex(sums[row, 1, line] * weight, sums[row, 2, line] * weight)


@numba.njit(inline="always")
def _apply_window(segment: Array, window: Array, detrend: bool, out: Array) -> None:
    mean = 0.0
    if detrend:
        for i in range(len(window)):
            mean += segment[i]
        mean /= len(window)
    for i in range(len(window)):
        out[i] = (segment[i] - mean) * window[i]


@numba.njit(inline="always")
def _add_auto(spectrum: Array, auto: Array) -> None:
    for line in range(len(spectrum)):
        y = spectrum[line]
        auto[line] += y.real * y.real + y.imag * y.imag


@numba.njit(inline="always")
def _add_both(spectrum: Array, reference: Array, sums: Array) -> None:
    auto, real, imaginary = sums[0], sums[1], sums[2]
    for line in range(len(spectrum)):
        x, y = reference[line], spectrum[line]
        auto[line] += y.real * y.real + y.imag * y.imag
        real[line] += x.real * y.real + x.imag * y.imag
        imaginary[line] += x.real * y.imag - x.imag * y.real
