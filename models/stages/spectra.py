"""The first stage: from a record to curves of power against frequency."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...dsp.spectra import cross_spectra, power_spectrum
from .inputs import Inputs

Array = NDArray[Any]

NO_REFERENCE = -1


@dataclass(frozen=True, eq=False)
class Spectra:
    """One curve for each (channel, reference).

    With no reference it is the channel's one-sided power density; with one, the squared magnitude of the
    transmissibility, |Gxy|^2 / Gxx^2. Both are Welch averages: segments of a power of two, half overlapped,
    each with its mean removed, under a periodic Hann window. For FRF records `segment` is 0 and a curve is
    |H|^2, or its ratio to the reference's.
    """

    segment: int
    channel: Array
    reference: Array

    def frequency(self, inputs: Inputs) -> Array:
        return (
            np.fft.rfftfreq(self.segment, 1 / inputs.rate) if inputs.frequency is None else inputs.frequency
        )

    def names(self, inputs: Inputs) -> list[str]:
        return [
            inputs.channels[channel] + ("" if base == NO_REFERENCE else f"/{inputs.channels[base]}")
            for channel, base in zip(self.channel, self.reference, strict=True)
        ]

    def __call__(self, values: Array, rate: float) -> Array:
        """records x channels x length -> records x curves x lines."""
        lines = self.segment // 2 + 1 if self.segment else values.shape[2]
        curves = np.empty((len(values), len(self.channel), lines), np.real(values).dtype)
        for base in np.unique(self.reference):
            wanted = self.reference == base
            channels = self.channel[wanted]
            with np.errstate(divide="ignore", invalid="ignore"):
                if not self.segment:
                    divisor = 1 if base == NO_REFERENCE else values[:, [base]]
                    curves[:, wanted] = np.abs(values[:, channels] / divisor) ** 2
                elif base == NO_REFERENCE:
                    curves[:, wanted] = power_spectrum(values.take(channels, 1), rate, self.segment).values
                else:
                    found = cross_spectra(values.take([base, *channels], 1), rate, 0, self.segment)
                    curves[:, wanted] = (np.abs(found.cross[:, 1:]) / found.auto[:, :1]) ** 2
        return curves
