"""The driver properties that the mock knows, by NI's attribute numbers. Any other raises -200452."""

from collections.abc import Callable
from typing import Any

from nidaqmx import constants
from nidaqmx.error_codes import DAQmxErrors as Code
from nidaqmx.utils import unflatten_channel_string

from ...common.units import STANDARD_GRAVITY
from .chassis import START_TRIGGER, Chassis, TaskChannel, TaskState, failure
from .modules import Module

_AI_MAX, _AI_MIN, _COUPLING, _DELAY_UNITS, _CHANNEL_TYPE = 0x17DD, 0x17DE, 0x0064, 0x3071, 0x187F
_INPUT_BUFFER = 0x186C
_AC_AND_DC, _DC_ONLY = 0b11, 0b10


class Properties:
    chassis: Chassis
    driver_version = (24, 5)

    def module(self, device: str) -> Module:
        if self.chassis.unplugged:
            raise failure(Code.DEV_CANNOT_BE_ACCESSED)
        if device not in self.chassis.modules:
            raise failure(Code.INVALID_DEVICE_ID)
        return self.chassis.modules[device]

    def terminals(self, device: str, kind: str) -> list[str]:
        module = self.module(device)
        return [f"{device}/{kind}{n}" for n in range(module.inputs if kind == "ai" else module.outputs)]

    def get_system_info_attribute_string(self, attribute: int) -> str:
        return _pick(
            attribute, {0x193B: lambda: "" if self.chassis.unplugged else ", ".join(self.chassis.modules)}
        )

    def get_device_attribute_string(self, device: str, attribute: int) -> Any:
        module = self.module(device)
        known = {
            0x0631: lambda: module.product,
            0x231E: lambda: ", ".join(self.terminals(device, "ai")),
            0x231F: lambda: ", ".join(self.terminals(device, "ao")),
            0x298D: lambda: module.max_rate,
            0x2997: lambda: module.max_rate,
            0x2990: lambda: [-module.volts, module.volts] if module.inputs else [],
            0x299B: lambda: [-module.volts, module.volts] if module.outputs else [],
            0x2994: lambda: _AC_AND_DC if module.currents else _DC_ONLY,
            0x29CB: lambda: [0.0, *module.currents] if module.currents else [],
        }
        return _pick(attribute, known)

    get_device_attribute_double = get_device_attribute_int32 = get_device_attribute_string
    get_device_attribute_double_array = get_device_attribute_string

    def get_task_attribute_string(self, task: TaskState, attribute: int) -> Any:
        def names() -> str:
            return ", ".join(channel.name for channel in task.channels)

        def rate() -> float:
            self.chassis.verify(task)
            return task.rate

        known = {
            0x1276: lambda: task.name,
            0x1273: names,
            0x1823: names,  # the channels to read
            0x2181: lambda: len(task.channels),
            0x217B: lambda: len(task.channels),  # ... of a read
            0x217E: lambda: len(task.channels),  # ... of a write
            0x1344: rate,
            0x2F1E: lambda: START_TRIGGER,
            0x31E8: lambda: (task.finite_length or 0) - int(task.position) if task.finite_length else 1000,
            _INPUT_BUFFER: lambda: task.buffer,
        }
        return _pick(attribute, known)

    get_task_attribute_uint32 = get_read_attribute_uint32 = get_read_attribute_string = (
        get_task_attribute_string
    )
    get_write_attribute_uint32 = get_buffer_attribute_uint32 = get_task_attribute_string
    get_timing_attribute_double = get_trig_attribute_string = get_task_attribute_string

    def set_buffer_attribute_uint32(self, task: TaskState, attribute: int, value: int) -> None:
        task.buffer = _pick(attribute, {_INPUT_BUFFER: lambda: value})

    def get_chan_attribute_double(self, task: TaskState, names: str, attribute: int) -> Any:
        if attribute == _CHANNEL_TYPE:
            return (
                constants.ChannelType.ANALOG_OUTPUT if task.is_output else constants.ChannelType.ANALOG_INPUT
            ).value
        self.chassis.verify(task)
        channel = _named(task, names)[0]
        module, stored = channel.module, channel.properties
        known: dict[int, Callable[[], Any]] = {
            _AI_MAX: lambda: module.volts / channel.volts_per_unit,
            _AI_MIN: lambda: -module.volts / channel.volts_per_unit,
            _COUPLING: lambda: stored.get("coupling", constants.Coupling.AC.value),
            0x0695: lambda: stored["usage"],
            0x17F5: lambda: channel.current,
        }
        if "volts_per_si" in stored:
            known |= {
                0x0692: lambda: 1e3 * stored["volts_per_si"] * STANDARD_GRAVITY,
                0x219C: lambda: constants.AccelSensitivityUnits.MILLIVOLTS_PER_G.value,
                0x2F81: lambda: 1e3 * stored["volts_per_si"],
                0x2F82: lambda: constants.ForceIEPESensorSensitivityUnits.MILLIVOLTS_PER_NEWTON.value,
            }
        if module.reports_delay:
            in_seconds = stored.get("delay_units") == constants.DigitalWidthUnits.SECONDS.value
            known[0x2FED] = lambda: module.delay / task.rate if in_seconds else module.delay
        return _pick(attribute, known)

    get_chan_attribute_int32 = get_chan_attribute_double

    def set_chan_attribute_double(self, task: TaskState, names: str, attribute: int, value: Any) -> None:
        for channel in _named(task, names):
            if attribute in (_AI_MAX, _AI_MIN):
                channel.span = abs(value)
            elif attribute == _COUPLING and (channel.module.currents or value == constants.Coupling.DC.value):
                channel.properties["coupling"] = value
            elif attribute == _DELAY_UNITS and channel.module.reports_delay:
                channel.properties["delay_units"] = value
            else:
                raise _unknown(attribute)

    set_chan_attribute_int32 = set_chan_attribute_double


def _named(task: TaskState, names: str) -> list[TaskChannel]:
    wanted = unflatten_channel_string(names)
    return [channel for channel in task.channels if channel.name in wanted or not wanted]


def _pick(attribute: int, known: dict[int, Callable[[], Any]]) -> Any:
    if attribute not in known:
        raise _unknown(attribute)
    return known[attribute]()


def _unknown(attribute: int) -> Exception:
    detail = f"The mock DAQ has no property {attribute:#06x} here."
    return failure(Code.ATTRIBUTE_NOT_SUPPORTED_IN_TASK_CONTEXT, detail)
