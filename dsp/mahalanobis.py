"""Squared Mahalanobis distances of many overlapping bands of lines from a baseline."""

from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..common.errors import InputError
from .threads import share_out

Array = NDArray[Any]

# Records are scored this many at a time, so that a band's lines stay in the first-level cache.
_BLOCK = 64
# Keeps identical lines invertible even when no shrinkage is asked for.
_LEAST_SHRINKAGE = 1e-13


@dataclass(frozen=True, eq=False)
class BandBaseline:
    """`whitening` holds, band after band, the rows of a lower triangle W: distance = |W (x - mean)|^2."""

    mean: Array
    first: Array
    width: Array
    whitening: Array

    def triangle(self, band: int) -> Array:
        offsets, width = _offsets(self.width), self.width[band]
        matrix = np.zeros((width, width))
        matrix[np.tril_indices(width)] = self.whitening[offsets[band] : offsets[band + 1]]
        return matrix

    def distances(self, x: ArrayLike) -> Array:
        """(..., lines) -> (..., bands)."""
        values = np.asarray(x)
        if values.shape[-1:] != self.mean.shape:
            raise InputError(f"the baseline has {len(self.mean)} lines, but the shape is {values.shape}")
        dtype = np.float32 if values.dtype == np.float32 else np.float64
        rows = np.ascontiguousarray(values, dtype).reshape(-1, len(self.mean))
        out = np.empty((len(rows), len(self.first)), dtype)
        offsets = _offsets(self.width)

        def run(start: int, stop: int) -> None:
            part = slice(start * _BLOCK, stop * _BLOCK)
            _score(rows[part], self.mean, self.first, self.width, offsets, self.whitening, out[part])

        share_out(run, -(-len(rows) // _BLOCK), len(rows) * len(self.whitening) // 8)
        return out.reshape(*values.shape[:-1], len(self.first))


def fit_bands(baseline: ArrayLike, bands: ArrayLike, *, shrinkage: float | None = None) -> BandBaseline:
    """Learn records x lines for `bands`, given as rows of (first line, width).

    Each band's correlation matrix is shrunk toward the identity, by default as far as the oracle
    approximating rule of Chen et al. (2010) asks. That keeps it stable when records are fewer than lines.
    """
    records = np.ascontiguousarray(baseline, np.float64)
    table = np.asarray(bands, np.int64).reshape(-1, 2)
    if records.ndim != 2 or len(records) < 2:
        raise InputError(f"the baseline must be 2 or more records x lines, but its shape is {records.shape}")
    first, width = table[:, 0].copy(), table[:, 1].copy()
    outside = (first < 0) | (width < 1) | (first + width > records.shape[1])
    if outside.any():
        raise InputError(f"band {table[outside][0].tolist()} does not lie within {records.shape[1]} lines")
    if shrinkage is not None and not 0 <= shrinkage <= 1:
        raise InputError(f"shrinkage={shrinkage} must lie between 0 and 1")
    mean = records.mean(axis=0)
    if not np.isfinite(mean).all():
        raise InputError(f"the baseline holds NaN or infinity at line {np.argmin(np.isfinite(mean))}")

    covariance = _banded_covariance(records, mean, int(width.max(initial=1)))
    # A constant line gets a small variance, so that a change in it reads large but finite.
    floor = np.maximum(1e-14 * mean**2, 1e-12 * np.median(covariance[0]) or 1e-24)
    covariance[0] = np.maximum(covariance[0], floor)
    offsets = _offsets(width)
    whitening = np.empty(offsets[-1])
    amount = -1.0 if shrinkage is None else float(shrinkage)
    _whiten(covariance, first, width, offsets, len(records), amount, whitening)
    return BandBaseline(mean, first, width, whitening)


def band_distances(
    baseline: ArrayLike, x: ArrayLike, bands: ArrayLike, *, shrinkage: float | None = None
) -> Array:
    """The squared distance of each record of `x` from `baseline`, in each band."""
    return fit_bands(baseline, bands, shrinkage=shrinkage).distances(x)


def _offsets(width: Array) -> Array:
    return np.concatenate([[0], np.cumsum(width * (width + 1) // 2)])


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _banded_covariance(records: Array, mean: Array, reach: int) -> Array:
    """[lag, line]: the covariance of a line with the one `lag` above it. It serves every band."""
    count, lines = records.shape
    covariance = np.zeros((reach, lines))
    centred = np.empty((lines, _BLOCK))
    for start in range(0, count, _BLOCK):
        _centre_block(records, start, mean, centred)
        for line in range(lines):
            for lag in range(min(reach, lines - line)):
                total = 0.0
                for r in range(_BLOCK):
                    total += centred[line, r] * centred[line + lag, r]
                covariance[lag, line] += total / (count - 1)
    return covariance


@numba.njit(inline="always")
def _centre_block(records: Array, start: int, mean: Array, out: Array) -> None:
    """lines x _BLOCK, padded with zeros past the last record."""
    count = min(_BLOCK, len(records) - start)
    for line in range(len(mean)):
        for r in range(count):
            out[line, r] = records[start + r, line] - mean[line]
        for r in range(count, _BLOCK):
            out[line, r] = 0.0


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def _whiten(
    covariance: Array, first: Array, width: Array, offsets: Array, count: int, shrinkage: float, out: Array
) -> None:
    reach = len(covariance)
    scale = 1 / np.sqrt(covariance[0])
    factor, inverse = np.empty((reach, reach)), np.empty((reach, reach))
    for band in range(len(first)):
        at, n = first[band], width[band]
        squares = float(n)
        for i in range(n):
            for j in range(i):
                factor[i, j] = covariance[i - j, at + j] * scale[at + i] * scale[at + j]
                squares += 2 * factor[i, j] ** 2
        amount = shrinkage
        if amount < 0:
            amount = min(1.0, (squares + n * n) / max(count * (squares - n), 1e-300))
        amount = max(amount, _LEAST_SHRINKAGE)

        # Cholesky's factor and its inverse, a row at a time.
        position = offsets[band]
        for i in range(n):
            left = 1.0
            for j in range(i):
                total = (1 - amount) * factor[i, j]
                for k in range(j):
                    total -= factor[i, k] * factor[j, k]
                factor[i, j] = total * inverse[j, j]
                left -= factor[i, j] ** 2
            inverse[i, i] = 1 / np.sqrt(max(left, amount))
            for j in range(i):
                total = 0.0
                for k in range(j, i):
                    total += factor[i, k] * inverse[j, k]
                inverse[j, i] = -total * inverse[i, i]
            for j in range(i + 1):
                out[position + j] = inverse[j, i] * scale[at + j]
            position += i + 1


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _score(
    records: Array, mean: Array, first: Array, width: Array, offsets: Array, whitening: Array, out: Array
) -> None:
    centred = np.empty((len(mean), _BLOCK))
    whitened, distance = np.empty(_BLOCK), np.empty((len(first), _BLOCK))
    for start in range(0, len(records), _BLOCK):
        _centre_block(records, start, mean, centred)
        for band in range(len(first)):
            lines, weights, total = centred[first[band] :], whitening[offsets[band] :], distance[band]
            total.fill(0.0)
            position = 0
            for i in range(width[band]):
                whitened.fill(0.0)
                j = 0
                while j + 3 <= i:
                    a, b = weights[position + j], weights[position + j + 1]
                    c, d = weights[position + j + 2], weights[position + j + 3]
                    for r in range(_BLOCK):
                        whitened[r] += (
                            a * lines[j, r] + b * lines[j + 1, r] + c * lines[j + 2, r] + d * lines[j + 3, r]
                        )
                    j += 4
                while j <= i:
                    a = weights[position + j]
                    for r in range(_BLOCK):
                        whitened[r] += a * lines[j, r]
                    j += 1
                for r in range(_BLOCK):
                    total[r] += whitened[r] * whitened[r]
                position += i + 1
        for r in range(min(_BLOCK, len(records) - start)):
            for band in range(len(first)):
                out[start + r, band] = distance[band, r]
