"""What a rig file may say. Keys that the chosen device does not use are checked, then ignored."""

import difflib
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, model_validator

from ...common.limits import MAX_CHANNELS
from ..record import Channel
from .quantities import Quantity, parse_quantity, parse_sensitivity

Positive = Annotated[float, Field(gt=0)]
NotNegative = Annotated[float, Field(ge=0)]
Matrix = list[list[float]]
Size = Annotated[Quantity, PlainValidator(parse_quantity)]
AnyCase = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)
Sensitivity = Annotated[
    Quantity | Literal["teds"],
    PlainValidator(lambda text: "teds" if str(text).lower() == "teds" else parse_sensitivity(text)),
]

_UNITS = {"accelerometer": "m/s^2", "force": "N", "drive": "V"}


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                close = difflib.get_close_matches(key.lower(), cls.model_fields, 1)
                hint = f" (did you mean {close[0]!r}?)" if close else ""
                raise ValueError(f"unknown key {key!r}{hint}; the keys are {', '.join(cls.model_fields)}")
        return given


class ChannelSettings(Table):
    name: Annotated[str, Field(min_length=1)]
    type: Annotated[Literal["accelerometer", "force", "voltage", "drive", "condition"], AnyCase] = (
        "accelerometer"
    )
    point: str = ""
    direction: str = ""
    full_scale: Size | None = None
    input: str = ""
    sensitivity: Sensitivity | None = None
    iepe: bool = True
    offset: float = 0.0
    column: Annotated[int, Field(ge=1)] | None = None
    scale: Size | None = None

    @model_validator(mode="after")
    def _units_agree(self) -> Self:
        for key in ("sensitivity", "scale", "full_scale"):
            given = getattr(self, key)
            if isinstance(given, Quantity) and given.unit != self.unit:
                raise ValueError(f"{key} is in {given.unit}, but this {self.type} channel is in {self.unit}")
        if self.sensitivity == "teds" and not self.powered:
            raise ValueError('sensitivity = "teds" needs an IEPE accelerometer or force sensor')
        if self.offset and self.type != "condition":
            raise ValueError('offset is only for type = "condition"')
        return self

    @property
    def powered(self) -> bool:
        return self.iepe and self.type in ("accelerometer", "force")

    @property
    def unit(self) -> str:
        stated = [given.unit for given in (self.sensitivity, self.scale) if isinstance(given, Quantity)]
        return _UNITS.get(self.type) or (stated[0] if stated else "V")

    def channel(self, device_full_scale: float | None = None) -> Channel:
        """How records describe this channel. It clips where its sensor or its converter does."""
        limits = [self.full_scale and self.full_scale.value, device_full_scale]
        role = self.type if self.type in ("force", "drive") else "response"
        point = self.point or (self.name if role == "response" else "")
        full_scale = min(filter(None, limits), default=None)
        return Channel(self.name, self.unit, role, point, self.direction, full_scale=full_scale)


class Shaker(Table):
    band: tuple[NotNegative, Positive]
    volts: Positive
    limit: Positive
    signal: Annotated[Literal["random", "burst", "sweep", "log-sweep"], AnyCase] = "random"
    output: str = ""
    ramp: Positive = 0.1
    lead_in: NotNegative = 0.5
    burst: Annotated[float, Field(gt=0, le=0.95)] = 0.5

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.band[0] >= self.band[1] or (self.signal == "log-sweep" and not self.band[0]):
            raise ValueError("band must be [lowest, highest] in Hz, and above 0 for a log-sweep")
        crest = 2**0.5 if "sweep" in self.signal else 4
        if self.volts * crest > self.limit:
            raise ValueError(
                f"volts = {self.volts:g} is an rms level, whose peaks would pass limit = {self.limit:g}; "
                f"with this limit it may be up to {self.limit / crest:.3g}"
            )
        return self


class Hammer(Table):
    points: Annotated[list[str], Field(min_length=1)]
    band: Positive
    hits: Annotated[int, Field(ge=1)] = 3
    trigger: Positive = 5.0
    min_peak: NotNegative = 10.0
    pretrigger: Annotated[float, Field(gt=0, le=0.5)] = 0.03
    decay: NotNegative | None = None
    timeout: Positive = 900.0

    @model_validator(mode="after")
    def _points_differ(self) -> Self:
        if len(set(self.points)) < len(self.points):
            raise ValueError("points names one point twice; raise hits instead")
        return self


class FilterDelay(Table):
    samples: NotNegative = 0.0
    seconds: NotNegative = 0.0


class Ni(Table):
    settle: NotNegative = 3.0
    delays: dict[str, FilterDelay] = {}


class Serial(Table):
    port: str = ""
    baud: Annotated[int, Field(gt=0)] = 115200
    scale: Size | None = None
    counter: bool | None = None
    timeout: Positive = 10.0


class Modes(Table):
    frequency: list[Positive]
    damping: list[Positive]
    shapes: Matrix


class Matrices(Table):
    mass: Matrix
    damping: Matrix
    stiffness: Matrix


class Simulated(Table):
    modes: Modes | None = None
    matrices: Matrices | None = None
    points: list[str] | None = None
    newtons_per_volt: Positive = 2.0
    noise: NotNegative | None = None
    seed: Annotated[int, Field(ge=0)] | None = None

    @model_validator(mode="after")
    def _one_structure(self) -> Self:
        if self.modes and self.matrices:
            raise ValueError("give modes or matrices, not both")
        return self


class Rig(Table):
    device: Annotated[Literal["simulated", "ni", "serial"], AnyCase]
    rate: Annotated[float, Field(gt=0, le=1e7)] | None = None
    seconds: Positive = 1.0
    samples: Annotated[int, Field(ge=16)] | None = None
    channels: Annotated[list[ChannelSettings], Field(max_length=MAX_CHANNELS)] = []
    shaker: Shaker | None = None
    hammer: Hammer | None = None
    ni: Ni = Ni()
    serial: Serial = Serial()
    simulated: Simulated = Simulated()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names, types = [c.name for c in self.channels], [c.type for c in self.channels]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"channels: the name {twice[0]!r} is used twice")
        if types and not {"accelerometer", "voltage"} & set(types):
            raise ValueError('channels: none is a response; add one of type "accelerometer" or "voltage"')
        if self.shaker and self.hammer:
            raise ValueError("a rig has a [shaker] or a [hammer], not both")
        if self.hammer and types.count("force") != 1:
            raise ValueError('[hammer] needs one channel with type = "force"')
        if self.samples and "seconds" in self.model_fields_set:
            raise ValueError("give the record's length as seconds or as samples, not both")
        if self.device == "serial" and not self.serial.port:
            raise ValueError('serial.port is missing; give one such as "COM3", from `edgeshm devices`')
        if self.device == "ni":
            self._check_ni()
        return self

    def _check_ni(self) -> None:
        if not self.rate or not self.channels:
            raise ValueError('device = "ni" needs a rate, in samples a second, and [[channels]]')
        if self.shaker and not self.shaker.output:
            raise ValueError('shaker.output is missing; give one such as "cDAQ1Mod2/ao0"')
        for channel in self.channels:
            if not channel.input:
                raise ValueError(f'{channel.name}: input is missing; give one such as "cDAQ1Mod1/ai0"')
            if channel.sensitivity is None and channel.unit != "V":
                raise ValueError(
                    f'{channel.name}: sensitivity is missing; give one such as "100 mV/g", or "teds"'
                )
