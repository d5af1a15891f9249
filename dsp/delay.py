"""Delaying the channels of a stream against each other, by fractions of a sample."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

_HALF = 20  # taps either side: right to 0.02% up to 0.43 x rate
_KAISER_BETA = 8.0


class ChannelDelay:
    """Call it with consecutive blocks of channels x samples. Each row lags by its entry of `samples`.

    Only samples that are fully known come out, so the first block is `history` samples short.
    """

    def __init__(self, samples: ArrayLike) -> None:
        delays = np.asarray(samples, float)
        delays = delays - delays.min()
        self._whole = np.floor(delays).astype(int)
        half = _HALF if (delays != self._whole).any() else 0
        offsets = np.arange(-half, half + 1) - (delays - self._whole)[:, None]
        taper = np.i0(_KAISER_BETA * np.sqrt(1 - (offsets / (half + 1)) ** 2))
        taps = np.sinc(offsets) * taper
        self._taps = taps / taps.sum(axis=1, keepdims=True)
        self.history = int(self._whole.max()) + 2 * half
        self._past = np.empty((len(delays), 0))

    def __call__(self, block: NDArray[Any]) -> NDArray[Any]:
        if not self.history:
            return block
        joined = np.hstack([self._past, block])
        self._past = joined[:, -self.history :]
        if joined.shape[1] <= self.history:
            return joined[:, :0]
        most = self._whole.max()
        return np.array(
            [
                np.convolve(row[most - whole : len(row) - whole], taps, "valid")
                for row, whole, taps in zip(joined, self._whole, self._taps, strict=True)
            ]
        )
