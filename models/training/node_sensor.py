"""Making the rig's records look as the node's sensor would record them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...common.units import STANDARD_GRAVITY
from ..stages.inputs import Inputs
from .options import NodeSensor

Array = NDArray[Any]

_CLOCK_COPIES = 3
# Rate errors come in steps of about one over this.
_CLOCK_STEPS = 4000


def as_the_node_sees(values: Array, inputs: Inputs, sensor: NodeSensor, rng: np.random.Generator) -> Array:
    """records x channels x samples; with a clock tolerance, several consecutive copies of each record."""
    if sensor.clock_tolerance:
        # One error from each equal part of the range, so that every record spans all of it.
        spread = (np.arange(_CLOCK_COPIES) + rng.random((len(values), _CLOCK_COPIES))) / _CLOCK_COPIES
        errors = sensor.clock_tolerance * 1.1 * (2 * spread - 1)
        values = np.stack([_off_clock(x, e) for x, row in zip(values, errors, strict=True) for e in row])
    unit = np.array([[STANDARD_GRAVITY if name == "m/s^2" else 1.0] for name in inputs.units])
    if sensor.noise:
        values = values + sensor.noise * unit * rng.standard_normal(values.shape)
    if sensor.resolution:
        values = np.round(values / (sensor.resolution * unit)) * (sensor.resolution * unit)
    return values


def _off_clock(record: Array, error: float) -> Array:
    """Band-limited interpolation at a rate of 1 + error times the true one."""
    samples = record.shape[1]
    padded = np.pad(record, ((0, 0), (0, max(samples // 2, _CLOCK_STEPS - samples))), "reflect")
    length = round(padded.shape[1] * (1 + error))
    return np.fft.irfft(np.fft.rfft(padded), length)[:, :samples] * (length / padded.shape[1])
