"""The mock's hardware: tasks, converters, the start trigger and faults."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from nidaqmx.constants import Coupling
from nidaqmx.error_codes import DAQmxErrors as Code
from nidaqmx.errors import DaqError, DaqReadError

from ...dsp.delay import ChannelDelay
from ..devices.base import Array
from .modules import Module
from .world import World

START_TRIGGER = "/cDAQ1/ai/StartTrigger"
_BIAS_VOLTS, _COUPLING_SECONDS = 10.0, 0.32  # an IEPE sensor's bias, and how fast AC coupling drains it


def failure(code: Code, detail: str = "") -> DaqError:
    return DaqError(detail or code.name.replace("_", " ").capitalize(), code)


@dataclass
class TaskChannel:
    name: str
    terminal: str
    module: Module
    span: float  # the larger of the limits that were asked for, in the channel's unit
    volts_per_unit: float = 1.0
    current: float = 0.0
    properties: dict[str, Any] = field(default_factory=dict)


@dataclass(eq=False)
class TaskState:
    name: str
    channels: list[TaskChannel] = field(default_factory=list)
    is_output: bool = False
    asked_rate: float = 0.0
    finite_length: int | None = None
    buffer: int = 0
    trigger: str = ""
    committed: bool = False
    running: bool = False
    triggered: bool = False
    overflowed: bool = False
    position: float = 0  # samples read or generated since the start
    waveform: Array | None = None
    delay: ChannelDelay | None = None

    @property
    def rate(self) -> float:
        """Delta-sigma modules set the clock for the others."""
        clocking = max((channel.module for channel in self.channels), key=lambda module: module.divisors)
        return clocking.true_rate(self.asked_rate)


class Chassis:
    def __init__(self, modules: dict[str, Module], seed: int) -> None:
        self.modules, self.world = modules, World()
        self.tasks: list[TaskState] = []
        self.outputs: dict[str, float] = {}
        self.output_peak = 0.0
        self.faults: list[tuple[float, str | BaseException]] = []
        self.busy = self.unplugged = False
        self._powered_since: dict[str, float] = {}
        self._rng = np.random.default_rng(seed)

    def verify(self, task: TaskState) -> None:
        for channel in task.channels:
            module = channel.module
            if module.divisors and not task.asked_rate:
                raise failure(Code.SAMP_CLK_RATE_MUST_BE_SPECD)
            for what, asked, possible in (
                ("sample rate", task.asked_rate, task.asked_rate <= module.max_rate),
                ("range", channel.span, channel.span * channel.volts_per_unit <= module.volts * (1 + 1e-9)),
                ("excitation current", channel.current, channel.current in (0, *module.currents)),
            ):
                if not possible:
                    detail = f"The {module.product} at {channel.terminal} has no {what} of {asked:g}."
                    raise failure(Code.INVALID_ATTRIBUTE_VALUE, detail)

    def reserve(self, task: TaskState) -> None:
        self.verify(task)
        if self.unplugged:
            raise failure(Code.DEV_CANNOT_BE_ACCESSED)
        rivals = [each for each in self.tasks if each is not task and each.is_output == task.is_output]
        mine = {channel.terminal.split("/")[0] for channel in task.channels}
        held = {
            c.terminal.split("/")[0]
            for each in rivals
            if each.running or each.committed
            for c in each.channels
        }
        if self.busy or mine & held:
            raise failure(Code.PAL_RESOURCE_RESERVED, "The specified resource is reserved.")
        for channel in task.channels:
            if channel.current:
                self._powered_since.setdefault(channel.terminal, self.world.seconds)

    def start(self, task: TaskState) -> None:
        self.reserve(task)
        if task.is_output and task.asked_rate and task.waveform is None:
            raise failure(Code.OUTPUT_BUFFER_EMPTY)
        task.running, task.triggered, task.overflowed = True, not task.trigger, False
        task.position, task.delay = 0, None
        if not task.is_output:
            for armed in self.tasks:
                armed.triggered |= armed.running and armed.trigger == START_TRIGGER

    def clear(self, task: TaskState) -> None:
        """An output keeps its last value; sensors lose their power."""
        self.tasks.remove(task)
        if task.committed or task.running or task.position:
            for channel in task.channels:
                self._powered_since.pop(channel.terminal, None)

    def hold(self, task: TaskState, values: Array) -> None:
        """Put channels x samples on the task's outputs, where the last sample stays."""
        for channel, row in zip(task.channels, values, strict=True):
            self.outputs[channel.terminal] = float(row[-1])
        self.output_peak = max(self.output_peak, float(np.abs(values).max()))

    def read(self, task: TaskState, count: int) -> Array:
        """Channels x samples in each channel's unit. Fewer than `count` if the read timed out."""
        rate = task.rate or 1000.0
        if self.faults and self.faults[0][0] < self.world.seconds + count / rate:
            fault = self.faults.pop(0)[1]
            if isinstance(fault, BaseException):
                self._convert(task, count // 2 + 1, rate)
                raise fault
            if fault == "timeout":
                return self._convert(task, count // 2 + 1, rate)[:, : count // 2]
            self._convert(task, count, rate)  # these samples are gone
            self.unplugged |= fault == "unplug"
            task.overflowed |= fault == "overflow"
        if self.unplugged or task.overflowed:
            code = Code.DEV_CANNOT_BE_ACCESSED if self.unplugged else Code.SAMPLES_NO_LONGER_AVAILABLE
            raise DaqReadError(str(failure(code)), code, 0)
        return self._convert(task, count, rate)

    def _convert(self, task: TaskState, count: int, rate: float) -> Array:
        extra = 0
        if task.delay is None:
            task.delay = ChannelDelay([channel.module.delay for channel in task.channels])
            extra = task.delay.history
        terminals, began = [channel.terminal for channel in task.channels], self.world.seconds
        volts = task.delay(self.world.advance(terminals, self._generate(count + extra, rate), rate))
        for row, channel in zip(volts, task.channels, strict=True):
            sensor = self.world.sensors.get(channel.terminal)
            if sensor and sensor.iepe and not channel.current:
                row[:] = 0
            elif channel.current and channel.properties.get("coupling") == Coupling.DC.value:
                row += _BIAS_VOLTS
            elif channel.current and (age := began - self._powered_since[channel.terminal]) < 10:
                row += _BIAS_VOLTS * np.exp(-(age + np.arange(count) / rate) / _COUPLING_SECONDS)
            row += channel.module.noise * self._rng.standard_normal(count, np.float32)
            row.clip(-channel.module.volts, channel.module.volts, out=row)  # an overload raises nothing
            row /= channel.volts_per_unit
        task.position += count
        return volts

    def _generate(self, count: int, rate: float) -> Array:
        """Move every output on by `count` input samples. Returns the shaker's."""
        drive = np.full(count, self.outputs.get(self.world.shaker_output, 0.0))
        for task in self.tasks:
            if task.running and task.triggered and task.waveform is not None:
                places = (task.position + np.arange(count) * (task.rate / rate)).astype(int)
                task.position += count * task.rate / rate
                if task.finite_length:
                    places = np.minimum(places, task.finite_length - 1)
                values = task.waveform[:, places % task.waveform.shape[1]]
                self.hold(task, values)
                for channel, row in zip(task.channels, values, strict=True):
                    drive = row if channel.terminal == self.world.shaker_output else drive
        return drive
