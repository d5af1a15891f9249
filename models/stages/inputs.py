"""What a model expects of a record."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from ...acquisition.record import Kind

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Inputs:
    """Only the channels that the model reads, in the order that it reads them."""

    kind: Kind
    channels: tuple[str, ...]
    units: tuple[str, ...]  # SI, or as the data stated them if they have no SI form; "" if it stated none
    length: int  # samples or lines in a record; 1 for ready-made features
    peak: Array  # each channel's largest magnitude in training, offset included
    rate: float = 0.0
    rate_tolerance: float = 0.0  # the fraction by which a sensor's rate may differ from `rate`
    rig_rate: float = 0.0  # data at this rate is resampled to `rate`
    frequency: Array | None = None  # of an FRF's lines
