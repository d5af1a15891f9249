"""Periodic windows for spectral estimates."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..common.errors import InputError

_COSINE_TERMS = {
    "rectangular": (1.0,),
    "hann": (0.5, 0.5),
    "hamming": (0.54, 0.46),
    "blackman": (0.42, 0.5, 0.08),
    "flattop": (0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368),
}


def window(kind: str | ArrayLike, length: int) -> NDArray[Any]:
    """A window by name, periodic so that overlapping segments weigh evenly. An array passes through."""
    if not isinstance(kind, str):
        given = np.asarray(kind, dtype=float)
        if given.shape != (length,):
            raise InputError(f"the window has shape {given.shape}, but a segment has {length} samples")
        return given
    if kind not in _COSINE_TERMS:
        raise InputError(f"unknown window {kind!r}; choose from {', '.join(_COSINE_TERMS)}")
    angle = 2 * np.pi * np.arange(length) / length
    return np.sum(
        [(-1) ** k * term * np.cos(k * angle) for k, term in enumerate(_COSINE_TERMS[kind])], axis=0
    )
