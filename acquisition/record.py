"""The record: the one thing that every device and importer yields."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..common.errors import InputError

Kind = Literal["time", "frf", "features"]
Role = Literal["response", "force", "drive"]
Excitation = Literal["", "random", "burst", "sweep", "hammer"]


@dataclass(frozen=True)
class Channel:
    """One row of a record. In an FRF, `reference_*` say where the force went in."""

    name: str
    unit: str = ""
    role: Role = "response"
    point: str = ""
    direction: str = ""
    reference_point: str = ""
    reference_direction: str = ""
    full_scale: float | None = None  # the magnitude, in `unit`, at which the sensor or converter clips


@dataclass(frozen=True)
class Window:
    """Hammer windows. Time records are stored raw and carry the windows to apply; an FRF, those applied."""

    decay: float = 0.0  # 1/s: every channel is multiplied by exp(-decay * t)
    force_seconds: float = 0.0  # the force channel is kept for this long from the start; 0 keeps all of it


@dataclass(frozen=True)
class Layout:
    """What the rows and columns of a record mean.

    time      channels x samples, real, at `rate` samples a second
    frf       channels x lines, complex, at `frequency` Hz
    features  channels x 1, real: each channel is one ready-made feature
    """

    kind: Kind
    channels: tuple[Channel, ...]
    rate: float = 0.0
    frequency: tuple[float, ...] = field(default=(), repr=False)
    excitation: Excitation = ""
    window: Window = Window()

    @property
    def names(self) -> list[str]:
        return [channel.name for channel in self.channels]

    def rows(self, role: Role) -> list[int]:
        return [row for row, channel in enumerate(self.channels) if channel.role == role]

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Layout":
        """The inverse of `dataclasses.asdict`, after a trip through JSON."""
        return cls(
            kind=fields["kind"],
            channels=tuple(Channel(**channel) for channel in fields["channels"]),
            rate=fields["rate"],
            frequency=tuple(fields["frequency"]),
            excitation=fields["excitation"],
            window=Window(**fields["window"]),
        )


@dataclass(frozen=True)
class Tags:
    """Where a record came from, and the state that the structure was in."""

    label: str = ""
    time: float | None = None  # of the first sample, in seconds since 1970 UTC
    source: str = ""  # the recording: pieces cut from one share it
    offset: int = 0  # of this piece in its recording, in samples (rows, for a table of features)
    specimen: str = ""
    conditions: Mapping[str, float] = field(default_factory=dict)  # slow ones, such as temperature
    digest: str = ""  # identifies an imported file, so that it is not imported twice


@dataclass(frozen=True, eq=False)
class Record:
    values: NDArray[Any]
    layout: Layout
    tags: Tags = Tags()

    def __post_init__(self) -> None:
        if self.values.ndim != 2 or len(self.values) != len(self.layout.channels):
            raise InputError(
                f"a record of {len(self.layout.channels)} channels needs one row for each, "
                f"but the values have shape {self.values.shape}"
            )
        if self.layout.kind == "time" and not 0 < self.layout.rate < math.inf:
            raise InputError(f"the sample rate must be a positive number, not {self.layout.rate}")

    @classmethod
    def from_samples(
        cls,
        samples: ArrayLike,
        rate: float,
        *,
        names: Sequence[str] | None = None,
        unit: str = "",
        **tags: Any,
    ) -> "Record":
        """A time record from channels x samples. Further keywords are `Tags`, such as `label`."""
        values = np.atleast_2d(np.asarray(samples))
        names = default_names(len(values)) if names is None else names
        layout = Layout("time", tuple(Channel(name, unit) for name in names), float(rate))
        return cls(values if values.dtype.kind == "f" else values.astype(float), layout, Tags(**tags))


def default_names(count: int) -> list[str]:
    return [f"ch{number}" for number in range(1, count + 1)]
