"""Spectra and Mahalanobis distances beside pyFRF, scipy and scikit-learn."""

import time

import numba
import numpy as np
import pyFRF
import scipy.fft
from scipy import signal
from scipy.spatial.distance import cdist
from sklearn.covariance import EmpiricalCovariance
from threadpoolctl import threadpool_limits

from edgeshm import dsp

RATE = 4096


def race(*sides, repeats=7):
    """Each side's best wall time in ms, taking turns, and its result."""
    results, best = [side() for side in sides], [np.inf] * len(sides)
    for _ in range(repeats):
        for index, side in enumerate(sides):
            start = time.perf_counter()
            side()
            best[index] = min(best[index], 1e3 * (time.perf_counter() - start))
    return best, results


def coupled(shape):
    rng = np.random.default_rng(0)
    return rng.standard_normal((*shape[:-2], 1, shape[-1])) + 0.1 * rng.standard_normal(shape)


def with_scipy(x, segment):
    auto = signal.welch(x, RATE, nperseg=segment)[1]
    cross = signal.csd(x[..., :1, :], x[..., 1:, :], RATE, nperseg=segment)[1]
    return cross / auto[..., :1, :], abs(cross) ** 2 / (auto[..., :1, :] * auto[..., 1:, :])


def with_pyfrf(x, segment):
    found = []
    for record in x.reshape(-1, *x.shape[-2:]):
        options = {"window": "hann", "nperseg": segment, "noverlap": segment // 2, "fft_len": segment}
        estimate = pyFRF.FRF(RATE, record[None, :1], record[None, 1:], resp_type="d", copy=False, **options)
        found.append((estimate.get_H1()[:, 0], estimate.get_coherence()))
    return np.array([values for values, _ in found]).reshape(*x.shape[:-2], x.shape[-2] - 1, -1)


def transfer_rows(job, shape, segment):
    x = coupled(shape)
    force, response = x[..., 0, :].copy(), x[..., 1:, :].copy()
    segments = np.lib.stride_tricks.sliding_window_view(x, segment, axis=-1)[..., :: segment // 2, :]
    count = segments[..., 0].size
    # The floor: as many FFTs of data that is already in the cache.
    block = np.ascontiguousarray(segments.reshape(-1, segment)[:32])
    (ours, frf, scipy_ms, pyfrf_ms, floor), results = race(
        lambda: dsp.transmissibility(x, RATE, segment=segment).values[..., 1:, :],
        lambda: dsp.frf(force, response, RATE, segment).values,
        lambda: with_scipy(x, segment)[0],
        lambda: with_pyfrf(x, segment),
        lambda: [scipy.fft.rfft(block).shape for _ in range(count // 32)],
    )
    np.testing.assert_allclose(results[0], results[2], rtol=1e-10)
    np.testing.assert_allclose(results[1], results[2], rtol=1e-10)
    # pyFRF's window is symmetric and it keeps the mean, so it agrees only this far.
    np.testing.assert_allclose(results[0][..., 2:-1], results[3][..., 2:-1], atol=2e-3)
    peers = f"pyFRF {pyfrf_ms:.0f} ms, scipy {scipy_ms:.0f} ms, FFTs alone {floor:.0f} ms"
    return [
        (
            f"{name}, {job}",
            peers,
            f"{ms:.0f} ms",
            f"{pyfrf_ms / ms:.1f}x, {scipy_ms / ms:.1f}x; {ms / floor:.1f} of the FFTs",
        )
        for name, ms in (("Transmissibility", ours), ("FRF", frf))
    ]


def mahalanobis_row():
    rng = np.random.default_rng(1)
    healthy, x = rng.standard_normal((200, 2048)), rng.standard_normal((2000, 2048))
    bands = np.c_[rng.integers(2048 - 32, size=1000), rng.integers(8, 33, size=1000)]
    parts = [slice(first, first + width) for first, width in bands]

    def by_cdist(part):
        inverse = np.linalg.inv(np.cov(healthy[:, part].T))
        return (
            cdist(x[:, part], healthy[:, part].mean(axis=0, keepdims=True), "mahalanobis", VI=inverse)[:, 0]
            ** 2
        )

    (ours, scipy_ms, sklearn_ms), results = race(
        lambda: dsp.band_distances(healthy, x, bands, shrinkage=0).T,
        lambda: [by_cdist(part) for part in parts],
        lambda: [EmpiricalCovariance().fit(healthy[:, part]).mahalanobis(x[:, part]) for part in parts],
        repeats=3,
    )
    np.testing.assert_allclose(results[0], results[1], rtol=1e-9)
    np.testing.assert_allclose(results[0], np.array(results[2]) * 199 / 200, rtol=1e-9)
    peers = f"scipy cdist {scipy_ms:.0f} ms, scikit-learn {sklearn_ms:.0f} ms"
    return (
        "Mahalanobis, 1000 bands, 2000 records",
        peers,
        f"{ours:.0f} ms",
        f"{min(scipy_ms, sklearn_ms) / ours:.1f}x",
    )


def threads_row():
    x = coupled((500, 5, 8192))

    def on(threads):
        numba.set_num_threads(threads)
        return dsp.transmissibility(x, RATE, segment=1024).values

    (one, two), results = race(lambda: on(1), lambda: on(2), repeats=15)
    np.testing.assert_array_equal(*results)
    return "Two threads, 500 records", f"ours on one, {one:.0f} ms", f"{two:.0f} ms", f"{one / two:.2f}x"


def rows() -> list[tuple[str, str, str, str]]:
    with threadpool_limits(1, "blas"):
        numba.set_num_threads(1)
        return [
            *transfer_rows("12 x 2^20 samples", (12, 2**20), 4096),
            *transfer_rows("500 records of 5 x 8192", (500, 5, 8192), 1024),
            mahalanobis_row(),
            threads_row(),
        ]


if __name__ == "__main__":
    for row in rows():
        print(*row, sep=" | ")
