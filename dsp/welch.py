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
    # Two segments of a row share one complex FFT, as its real and imaginary parts. Their products need no
    # untangling: summed over both segments, line k is the mean of line k and the conjugate of line -k.
    channels, length = x.shape[1], len(window)
    rows, lines = auto.shape[1], auto.shape[2]
    segments = (x.shape[2] - length) // hop + 1
    group = 1
    while 2 * group < segments and rows * group % _ROWS_AT_ONCE and rows * group < 4 * _ROWS_AT_ONCE:
        group += 1
    spectra = np.empty((group * rows, length), cross.dtype)
    parts = spectra.view(x.dtype)  # the same memory, as real and imaginary parts in turn
    silence = np.zeros(length, x.dtype)
    sums = np.empty((rows, 3, length))
    axes = np.ones(1, np.int64)

    for task in range(start, stop):
        record, span = task // spans, task % spans
        sums.fill(0.0)
        last = segments * (span + 1) // spans
        for first in range(segments * span // spans, last, 2 * group):
            pairs = min(group, (last - first + 1) // 2)
            for row in range(rows):
                signal = x[record, row] if row < channels else extra[record, row - channels]
                for k in range(pairs):
                    at = (first + 2 * k) * hop
                    second = signal[at + hop : at + hop + length] if first + 2 * k + 1 < last else silence
                    _window_pair(signal[at : at + length], second, window, detrend, parts[k * rows + row])
            rocket_fft.c2c(spectra[: pairs * rows], spectra[: pairs * rows], axes, True, 1.0, 1)
            for row in range(rows):
                for k in range(pairs):
                    if len(reference):
                        _add_both(parts[k * rows + row], parts[k * rows + reference[row]], sums[row])
                    else:
                        _add_auto(parts[k * rows + row], sums[row, 0])
        for row in range(rows):
            for line in range(lines):
                auto[task, row, line] = (sums[row, 0, line] + sums[row, 0, -line]) * (weights[line] / 2)
        for row in range(len(reference)):
            real, imaginary = sums[row, 1], sums[row, 2]
            for line in range(lines):
                weight = weights[line] / 2
                cross[task, row, line] = complex(
                    (real[line] + real[-line]) * weight, (imaginary[line] - imaginary[-line]) * weight
                )


@numba.njit(inline="always")
def _window_pair(first: Array, second: Array, window: Array, detrend: bool, out: Array) -> None:
    first_mean, second_mean = 0.0, 0.0
    if detrend:
        for i in range(len(window)):
            first_mean += first[i]
            second_mean += second[i]
        first_mean, second_mean = first_mean / len(window), second_mean / len(window)
    for i in range(len(window)):
        out[2 * i] = (first[i] - first_mean) * window[i]
        out[2 * i + 1] = (second[i] - second_mean) * window[i]


@numba.njit(inline="always")
def _add_auto(spectrum: Array, auto: Array) -> None:
    for line in range(len(auto)):
        auto[line] += spectrum[2 * line] ** 2 + spectrum[2 * line + 1] ** 2


@numba.njit(inline="always")
def _add_both(spectrum: Array, reference: Array, sums: Array) -> None:
    auto, real, imaginary = sums[0], sums[1], sums[2]
    for line in range(len(auto)):
        x_real, x_imaginary = reference[2 * line], reference[2 * line + 1]
        y_real, y_imaginary = spectrum[2 * line], spectrum[2 * line + 1]
        auto[line] += y_real * y_real + y_imaginary * y_imaginary
        real[line] += x_real * y_real + x_imaginary * y_imaginary
        imaginary[line] += x_real * y_imaginary - x_imaginary * y_real
