"""The calls that nidaqmx makes on the NI-DAQmx driver, answered from a mock chassis."""

from typing import Any

import numpy as np
from nidaqmx import constants
from nidaqmx.constants import AcquisitionType, TaskMode
from nidaqmx.error_codes import DAQmxErrors as Code
from nidaqmx.errors import DaqReadError
from nidaqmx.utils import unflatten_channel_string

from ...common import units
from ..devices.base import Array
from .chassis import Chassis, TaskChannel, TaskState, failure
from .properties import Properties

_SIZE_IN_SI = {
    constants.AccelUnits.G.value: units.STANDARD_GRAVITY,
    constants.AccelUnits.METERS_PER_SECOND_SQUARED.value: 1.0,
    constants.AccelUnits.INCHES_PER_SECOND_SQUARED.value: units.factor("in/s^2", "m/s^2"),
    constants.ForceUnits.NEWTONS.value: 1.0,
    constants.ForceUnits.POUNDS.value: units.factor("lbf", "N"),
}
_VOLTS_PER_SI = {
    constants.AccelSensitivityUnits.MILLIVOLTS_PER_G.value: 1e-3 / units.STANDARD_GRAVITY,
    constants.AccelSensitivityUnits.VOLTS_PER_G.value: 1 / units.STANDARD_GRAVITY,
    constants.ForceIEPESensorSensitivityUnits.MILLIVOLTS_PER_NEWTON.value: 1e-3,
    constants.ForceIEPESensorSensitivityUnits.MILLIVOLTS_PER_POUND.value: 1e-3 / units.factor("lbf", "N"),
}


class Driver(Properties):
    """Method names and the order of their arguments are those of nidaqmx's `BaseInterpreter`."""

    def __init__(self, chassis: Chassis) -> None:
        self.chassis = chassis

    def create_task(self, name: str) -> tuple[TaskState, bool]:
        self.chassis.tasks.append(TaskState(name or f"_unnamedTask<{len(self.chassis.tasks)}>"))
        return self.chassis.tasks[-1], True

    def clear_task(self, task: TaskState) -> None:
        self.chassis.clear(task)

    def hash_task_handle(self, task: TaskState) -> int:
        return id(task)

    def create_ai_voltage_chan(
        self, task: TaskState, terminals: str, name: str, wiring: int, low: float, high: float, *rest: Any
    ) -> None:
        self._add(task, terminals, name, max(high, -low), constants.UsageTypeAI.VOLTAGE.value)

    def create_ai_accel_chan(
        self, task: TaskState, terminals: str, name: str, wiring: int, low: float, high: float, *sensor: Any
    ) -> None:
        unit, sensitivity, sensitivity_unit, source, current, _ = sensor
        self._add_iepe(
            task,
            terminals,
            name,
            max(high, -low),
            unit,
            source,
            current,
            sensitivity * _VOLTS_PER_SI[sensitivity_unit],
        )

    def create_tedsai_accel_chan(
        self, task: TaskState, terminals: str, name: str, wiring: int, low: float, high: float, *sensor: Any
    ) -> None:
        unit, source, current, _ = sensor
        self._add_iepe(task, terminals, name, max(high, -low), unit, source, current, None)

    create_ai_force_iepe_chan = create_ai_accel_chan
    create_tedsai_force_iepe_chan = create_tedsai_accel_chan

    def create_ao_voltage_chan(
        self, task: TaskState, terminals: str, name: str, low: float, high: float, *rest: Any
    ) -> None:
        self._add(task, terminals, name, max(high, -low), None)

    def configure_teds(self, terminal: str, file: str) -> None:
        self._teds_sensitivity(terminal)

    def cfg_samp_clk_timing(
        self, task: TaskState, rate: float, source: str, edge: int, mode: int, samples: int
    ) -> None:
        task.asked_rate, task.buffer = rate, samples
        task.finite_length = samples if mode == AcquisitionType.FINITE.value else None

    def cfg_dig_edge_start_trig(self, task: TaskState, source: str, edge: int) -> None:
        task.trigger = source

    def task_control(self, task: TaskState, action: int) -> None:
        mode = TaskMode(action)
        if mode == TaskMode.TASK_START:
            self.chassis.start(task)
        elif mode == TaskMode.TASK_VERIFY:
            self.chassis.verify(task)
        elif mode in (TaskMode.TASK_COMMIT, TaskMode.TASK_RESERVE):
            self.chassis.reserve(task)
            task.committed = True
        else:
            task.running, task.committed = False, task.committed and mode == TaskMode.TASK_STOP

    def start_task(self, task: TaskState) -> None:
        self.chassis.start(task)

    def stop_task(self, task: TaskState) -> None:
        task.running = False

    def is_task_done(self, task: TaskState) -> bool:
        return not task.running or task.position >= (task.finite_length or np.inf)

    def wait_until_task_done(self, task: TaskState, timeout: float) -> None:
        if not task.running:
            return
        left = (task.finite_length or np.inf) - task.position
        if not task.triggered or 0 <= timeout < left / task.rate:
            raise failure(Code.WAIT_UNTIL_DONE_DOES_NOT_INDICATE_DONE)
        if task.waveform is not None and task.finite_length and left > 0:
            places = np.arange(int(task.position), task.finite_length)
            self.chassis.hold(task, task.waveform[:, places % task.waveform.shape[1]])
            task.position = task.finite_length

    def read_analog_f64(
        self, task: TaskState, count: int, timeout: float, fill_mode: int, into: Array
    ) -> tuple[Array, int]:
        if not task.running:
            self.chassis.start(task)
        if task.finite_length and task.position + count > task.finite_length:
            raise DaqReadError(
                "Attempted to read past the last sample.", Code.SAMPLES_WILL_NEVER_BE_AVAILABLE, 0
            )
        values = self.chassis.read(task, count)
        into.reshape(-1)[: values.size] = values.ravel()  # a short read is packed, not row by row
        if values.shape[1] < count:
            raise DaqReadError(
                "Some samples have not been acquired.", Code.SAMPLES_NOT_YET_AVAILABLE, values.shape[1]
            )
        return into, count

    def write_analog_f64(
        self, task: TaskState, count: int, auto_start: bool, timeout: float, layout: int, values: Array
    ) -> int:
        self.chassis.reserve(task)
        waveform = np.array(values, float).reshape(len(task.channels), count)
        if any(
            np.abs(row).max() > channel.span for row, channel in zip(waveform, task.channels, strict=True)
        ):
            raise failure(Code.INVALID_AO_DATA_WRITE, "A value lies outside the channel's range.")
        if not task.asked_rate:
            self.chassis.hold(task, waveform)
            return count
        task.waveform = waveform
        if auto_start and not task.running:
            self.chassis.start(task)
        return count

    def write_analog_scalar_f64(
        self, task: TaskState, auto_start: bool, timeout: float, value: float
    ) -> None:
        self.write_analog_f64(task, 1, auto_start, timeout, 0, np.array([value]))

    def _add(
        self, task: TaskState, terminals: str, name: str, span: float, usage: int | None
    ) -> list[TaskChannel]:
        if task.channels and task.is_output != (usage is None):
            raise failure(Code.MULTI_CHAN_TYPES_IN_TASK)
        task.is_output = usage is None
        listed, added = unflatten_channel_string(terminals), []
        for number, terminal in enumerate(each.lstrip("/") for each in listed):
            device = terminal.split("/")[0]
            if terminal not in self.terminals(device, "ao" if task.is_output else "ai"):
                raise failure(Code.PHYSICAL_CHAN_DOES_NOT_EXIST)
            if any(channel.terminal == terminal for channel in task.channels):
                raise failure(Code.CHAN_ALREADY_IN_TASK)
            own_name = (f"{name}{number}" if len(listed) > 1 else name) if name else listed[number]
            added.append(
                TaskChannel(own_name, terminal, self.module(device), span, properties={"usage": usage})
            )
            task.channels.append(added[-1])
        return added

    def _add_iepe(
        self,
        task: TaskState,
        terminals: str,
        name: str,
        span: float,
        unit: int,
        source: int,
        current: float,
        volts_per_si: float | None,
    ) -> None:
        usage = constants.UsageTypeAI.ACCELERATION_ACCELEROMETER_CURRENT_INPUT
        if unit in {each.value for each in constants.ForceUnits}:
            usage = constants.UsageTypeAI.FORCE_IEPE_SENSOR
        for channel in self._add(task, terminals, name, span, usage.value):
            channel.properties["volts_per_si"] = volts_per_si or self._teds_sensitivity(channel.terminal)
            channel.volts_per_unit = channel.properties["volts_per_si"] * _SIZE_IN_SI[unit]
            channel.current = current if source == constants.ExcitationSource.INTERNAL.value else 0.0

    def _teds_sensitivity(self, terminal: str) -> float:
        if terminal not in self.terminals(terminal.split("/")[0], "ai"):
            raise failure(Code.PHYSICAL_CHAN_DOES_NOT_EXIST)
        sensor = self.chassis.world.sensors.get(terminal)
        if not (sensor and sensor.teds):
            raise failure(Code.TEDS_SENSOR_NOT_DETECTED)
        return sensor.sensitivity.value
