"""What lies beyond the mock's connectors: sensors, and the structure or the recording that they feel."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...common import units
from ...common.errors import InputError
from ..dataset import DataSet
from ..devices.base import Array
from ..devices.bench import Bench
from ..record import Record
from ..rig.quantities import Quantity
from ..simulation.structure import Structure

Signal = Callable[[Array], Array]  # from seconds to SI values


@dataclass(frozen=True)
class Sensor:
    source: str | Signal  # a point, "force", "drive", or a channel of the recording
    sensitivity: Quantity
    iepe: bool
    teds: bool
    clips_at: float  # V


class World:
    """Time moves only when samples are read."""

    def __init__(self) -> None:
        self.sensors: dict[str, Sensor] = {}
        self.seconds = 0.0
        self.shaker_output, self.newtons_per_volt = "", 1.0
        self._structure: tuple[Structure, str] | None = None
        self._bench: Bench | None = None
        self._bench_for: tuple[float, list[str]] | None = None
        self._hits: list[tuple[str, Callable[[float], Array], float]] = []
        self._recording: Iterator[Record] | None = None
        self._unplayed: dict[str, Array] = {}

    def attach(self, structure: Structure, shaker_point: str) -> None:
        self._structure, self._recording, self._bench_for = (structure, shaker_point), None, None

    def replay(self, data: DataSet) -> None:
        self._recording = itertools.chain.from_iterable(itertools.repeat(data))
        self._unplayed = {}

    def queue_hit(self, point: str, pulse_at_rate: Callable[[float], Array], wait: float) -> None:
        self._hits.append((point, pulse_at_rate, wait))

    def advance(self, inputs: Sequence[str], drive: Array, rate: float) -> Array:
        """The volts at each input while the shaker's output goes through `drive`."""
        times = self.seconds + np.arange(len(drive)) / rate
        self.seconds += len(drive) / rate
        felt = (
            self._replayed(self._recording, len(drive), rate)
            if self._recording
            else self._shaken(drive, rate)
        )
        volts = np.zeros((len(inputs), len(drive)))
        for row, terminal in enumerate(inputs):
            if sensor := self.sensors.get(terminal):
                if isinstance(sensor.source, str) and sensor.source not in felt:
                    raise InputError(
                        f"{terminal} senses {sensor.source!r}, but there is only {', '.join(felt)}"
                    )
                values = felt[sensor.source] if isinstance(sensor.source, str) else sensor.source(times)
                volts[row] = np.clip(values * sensor.sensitivity.value, -sensor.clips_at, sensor.clips_at)
        return volts

    def _shaken(self, drive: Array, rate: float) -> dict[str, Array]:
        force = drive * self.newtons_per_volt
        if self._structure is None:
            return {"drive": drive, "force": force}
        sources = {each.source for each in self.sensors.values() if isinstance(each.source, str)}
        points = sorted(sources - {"force", "drive"})
        if self._bench is None or self._bench_for != (rate, points):
            self._bench = Bench(self._structure[0], rate, self._structure[1], points)
            self._bench_for = (rate, points)
        while self._hits:
            point, pulse_at_rate, wait = self._hits.pop(0)
            self._bench.queue_hit(point, pulse_at_rate(rate), wait)
        force, accelerations = self._bench.advance(force)
        return dict(zip(points, accelerations, strict=True), force=force, drive=force / self.newtons_per_volt)

    def _replayed(self, recording: Iterator[Record], count: int, rate: float) -> dict[str, Array]:
        while not self._unplayed or min(map(len, self._unplayed.values())) < count:
            record = next(recording)
            if not np.isclose(record.layout.rate, rate):
                raise InputError(f"the recording is at {record.layout.rate:g} S/s, and the task at {rate:g}")
            for channel, values in zip(record.layout.channels, record.values, strict=True):
                before = self._unplayed.get(channel.name, ())
                self._unplayed[channel.name] = np.concatenate([before, values * units.to_si(channel.unit)[1]])
        played = {name: values[:count] for name, values in self._unplayed.items()}
        self._unplayed = {name: values[count:] for name, values in self._unplayed.items()}
        return played
