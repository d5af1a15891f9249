"""From auto and cross spectra to a transfer function and its coherence."""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from ..common.errors import InputError
from .threads import share_out

Array = NDArray[Any]

ESTIMATORS = ("H1", "H2", "Hv")


def divide_in_place(auto: Array, cross: Array, reference: Array, estimator: str) -> None:
    """Turn `cross` into the estimate and `auto` into the coherence; both are records x rows x lines."""
    if estimator not in ESTIMATORS:
        raise InputError(f"unknown estimator {estimator!r}; choose from {', '.join(ESTIMATORS)}")
    code = ESTIMATORS.index(estimator)
    share_out(lambda a, b: _divide(auto[a:b], cross[a:b], reference, code), len(auto), auto.size)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _divide(auto: Array, cross: Array, reference: Array, estimator: int) -> None:
    _, rows, lines = auto.shape
    kept = np.empty((rows, lines))
    for record in range(len(auto)):
        for row in range(rows):
            for line in range(lines):
                kept[row, line] = auto[record, row, line]
        for row in range(rows):
            inputs, outputs = kept[reference[row]], kept[row]
            values, coherence = cross[record, row], auto[record, row]
            for line in range(lines):
                real, imaginary = np.float64(values[line].real), np.float64(values[line].imag)
                squared = real * real + imaginary * imaginary
                if estimator == 0:
                    gain = 1.0 / inputs[line]
                elif estimator == 1:
                    gain = outputs[line] / squared
                else:
                    # The geometric mean of H1 and H2, which does not depend on the channels' units.
                    gain = np.sqrt(outputs[line] / (inputs[line] * squared))
                values[line] = complex(real * gain, imaginary * gain)
                coherence[line] = squared / (inputs[line] * outputs[line])
