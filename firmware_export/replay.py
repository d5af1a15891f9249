"""Playing records to a node, whatever it runs on: the interface, and records as a sensor's counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..acquisition.dataset import DataSet
from ..acquisition.record import Tags
from ..common.errors import InputError
from ..models.model import Model
from ..models.prediction import readings_for
from ..models.verdict import SENSOR_FAULT, UNKNOWN, Reason, Verdict
from .export import Export
from .plan import scale_unit

Array = NDArray[Any]

_HEADROOM = 4  # at least this times the largest value in training fits in a count: damage can be loud


@dataclass(frozen=True)
class Sensor:
    """As the header's sensor struct: counts per g, or per unit if the channels are not all accelerations."""

    rate: float
    scales: tuple[float, ...]


class NodeVerdict(NamedTuple):
    """The fields of the header's verdict struct, in its order. `VERDICT_FORMAT` unpacks its bytes."""

    confidence: float
    novelty: float
    channel: int
    driver: int
    label: int
    nearest: int
    reason: int
    healthy: bool
    alarm: bool
    saturated: bool

    def in_words(self, model: Model) -> Verdict:
        return Verdict(
            verdict=(*model.labels, UNKNOWN, SENSOR_FAULT)[self.label],
            healthy=self.healthy,
            nearest=model.labels[self.nearest],
            confidence=self.confidence,
            novelty=self.novelty,
            alarm=self.alarm,
            reason=Reason(self.reason).text,
            channel=model.inputs.channels[self.channel] if self.channel >= 0 else "",
            drivers=(model.feature_names[self.driver],) if self.driver >= 0 else (),
        )


VERDICT_FORMAT = "<ffhhBBB???xx"


@dataclass(frozen=True, eq=False)
class Stimulus:
    """One record as a node takes it."""

    tags: Tags
    values: Array  # frames x channels of int16 or int32 counts; or float32 features
    condition: float  # NaN if the model reads none
    gap: bool = False  # the record lacks samples, so the node is to mark a gap
    clipped: bool = False  # it did not fit the range of a count


class Node(Protocol):
    """Whatever runs an export: an emulated core, or a board on a serial port."""

    def self_test(self) -> bool: ...

    def start(self, sensor: Sensor | None) -> None:
        """Initialise, which forgets the trend and the alarm. There is no sensor if it takes features."""

    def judge(self, stimulus: Stimulus) -> NodeVerdict: ...


def replay_sensor(export: Export, scales: float | Sequence[float] | None = None) -> Sensor | None:
    """By default each scale is a power of two, as on real sensors, that holds the training records."""
    inputs = export.model.inputs
    if not export.takes_samples:
        if scales is not None:
            raise InputError(f"{export.folder}: takes features, not counts, so it has no scale to state.")
        return None
    if scales is None:
        peak = np.where(inputs.peak > 0, inputs.peak, 1) / scale_unit(export.model)
        chosen = 2 ** np.floor(export.count_bits - 1 - np.log2(_HEADROOM * peak))
    else:
        chosen = np.atleast_1d(np.asarray(scales, float))
        if len(chosen) not in (1, len(inputs.channels)) or not ((chosen > 1e-15) & (chosen < 1e15)).all():
            raise InputError(f"state one positive scale, or one for each of {', '.join(inputs.channels)}")
    return Sensor(inputs.rate, tuple(np.broadcast_to(chosen, len(inputs.channels)).tolist()))


def stimuli(export: Export, data: DataSet, sensor: Sensor | None) -> Iterator[Stimulus]:
    model = export.model
    if model.compensation is not None:
        # The node subtracts the offsets itself.
        model = replace(
            model, compensation=replace(model.compensation, offsets=0 * model.compensation.offsets)
        )
    highest, kind = 2 ** (export.count_bits - 1) - 1, "<i2" if export.count_bits == 16 else "<i4"
    for readings in readings_for(model, data):
        conditions = readings.condition.tolist()
        if sensor is None:
            with np.errstate(all="ignore"):
                features = model.features(readings.values, readings.condition).astype("<f4")
            yield from map(Stimulus, readings.tags, features, conditions)
            continue
        for tags, values, condition in zip(readings.tags, readings.values, conditions, strict=True):
            exact = np.rint(values.T * (np.array(sensor.scales) / scale_unit(model)))
            counts = np.nan_to_num(exact).clip(-highest - 1, highest)
            gap = not np.isfinite(exact).all()
            yield Stimulus(
                tags, np.ascontiguousarray(counts, kind), condition, gap, not gap and (counts != exact).any()
            )
