"""The node's integer arithmetic in numpy, and the formats that its stages share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .c_text import Table, table

Array = NDArray[Any]

LOG_BITS = 16  # fraction bits of a logarithm
LOG_OF_ZERO = -(1 << 24)
FEATURE_LIMIT = 1 << 29  # a feature saturates here

_STEPS = np.arange(129) / 128
LOG_TABLES: list[Table] = [
    table("log2_bend", "log2(1 + t) - t for t = 0 to 1, Q19", (np.log2(1 + _STEPS) - _STEPS) * 2**19, "u2"),
    table("exp2_bend", "1 + t - 2^t for t = 0 to 1, Q19", (1 + _STEPS - 2**_STEPS) * 2**19, "u2"),
]


def log2_fixed(value: ArrayLike) -> Array:
    with np.errstate(divide="ignore"):
        return np.rint(np.log2(value) * 2**LOG_BITS).clip(LOG_OF_ZERO, -LOG_OF_ZERO).astype(np.int64)


def pack_gain(gain: Array) -> Array:
    """A gain below 1 in 16 bits: the whole is its mantissa, and the low five bits are a shift as well."""
    shift = np.clip(-np.frexp(gain)[1], 0, 31)
    steps = np.rint((np.ldexp(gain, 16 + shift) - shift) / 32).clip(0, 2047).astype(np.int64)
    return steps * 32 + shift


def unpack_gain(packed: Array) -> Array:
    return np.ldexp(packed.astype(float), -16 - (packed & 31))


def scaled(x: Array, packed: Array) -> Array:
    return x * packed >> 16 + (packed & 31)


def multiplier(gain: float) -> tuple[int, int]:
    """(m, s) such that x * m >> s is x * gain, in 64 bits."""
    shift = int(np.clip(30 - np.frexp(gain)[1], 0, 62))
    return min(round(gain * 2.0**shift), 2**31 - 1), shift


def padded(count: Any, multiple: int) -> Any:
    return -(-count // multiple) * multiple


def element_bits(length: ArrayLike) -> Array:
    """Elements below 2^this in magnitude make a vector no longer than 2^15."""
    return 15 - np.ceil(np.log2(length) / 2).astype(int).clip(1)
