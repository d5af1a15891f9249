"""What every device can do, and how it fails."""

from abc import ABC, abstractmethod
from typing import Any

from numpy.typing import NDArray

from ...common.errors import EdgeshmError
from ..record import Channel

Array = NDArray[Any]

READS_PER_SECOND = 10


class DeviceError(EdgeshmError):
    """The device cannot go on."""


class GapError(DeviceError):
    """Samples were lost. What `read` gives next does not join on to what it gave before."""


class Device(ABC):
    """An open device. Its attributes are what the hardware really does, not what was asked of it."""

    rate: float
    channels: tuple[Channel, ...]
    output_rate: float | None = None  # None if it cannot drive a shaker

    @abstractmethod
    def read(self, wanted: int) -> Array:
        """The next channels x samples in SI units: `wanted` samples, or about a tenth of a second's."""

    def play(self, volts: Array) -> None:
        """Begin a new stream whose first sample is in step with the first of `volts` at the output."""
        raise DeviceError("this device has no output to drive a shaker with")

    def silence(self) -> None:  # noqa: B027
        """End `play`, with the output at 0 V."""

    def cue(self, hammer_point: str | None = None) -> bool:
        """Announce the next record. True if the stream starts afresh for it, as a simulator's may."""
        return False

    def close(self) -> None:  # noqa: B027
        """Leave the output at 0 V and the hardware free."""

    def block_length(self, wanted: int) -> int:
        return max(1, min(wanted, round(self.rate / READS_PER_SECOND)))
