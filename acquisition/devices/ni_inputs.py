"""Setting up the input channels of an NI task. Nothing is left to the driver's defaults."""

from typing import Any

import numpy as np
from nidaqmx import Task
from nidaqmx.constants import (
    AccelSensitivityUnits,
    AccelUnits,
    AcquisitionType,
    Coupling,
    DigitalWidthUnits,
    ExcitationSource,
    ForceIEPESensorSensitivityUnits,
    ForceUnits,
)
from nidaqmx.error_codes import DAQmxErrors
from nidaqmx.errors import DaqError
from nidaqmx.system import Device as Module

from ...common import units
from ..record import Channel
from ..rig.quantities import Quantity
from ..rig.settings import ChannelSettings, Rig
from .base import Array, DeviceError
from .ni_errors import explained

_BUFFER_SECONDS = 5
_WANTED_CURRENT = 0.004  # A
_INSIDE = 0.999  # of a range, so that rounding cannot ask for more than the module has
_TEDS_VOLTS = {
    AccelSensitivityUnits.MILLIVOLTS_PER_G: 1e-3,
    AccelSensitivityUnits.VOLTS_PER_G: 1.0,
    ForceIEPESensorSensitivityUnits.MILLIVOLTS_PER_NEWTON: 1e-3,
    ForceIEPESensorSensitivityUnits.MILLIVOLTS_PER_POUND: 1e-3 / units.factor("lbf", "N"),
}


def module_of(terminal: str) -> Module:
    return Module(terminal.strip("/").split("/")[0])


def iepe_currents(module: Module) -> list[float]:
    try:
        return [current for current in module.ai_current_int_excit_discrete_vals if current > 0]
    except DaqError as error:
        if error.error_type == DAQmxErrors.ATTR_NOT_SUPPORTED:
            return []
        raise


def configure_inputs(task: Task, rig: Rig) -> tuple[tuple[Channel, ...], Array]:
    """Add the rig's channels and clock. Returns the channels, and what takes each row of a read to SI."""
    added = []
    for settings in rig.channels:
        with explained(settings.input):
            added.append(_add(task, settings))
    if task.number_of_channels != len(added):
        raise DeviceError("each channel of the rig file takes one input, not a range such as ai0:3")
    # Reading any property back fails until the clock is set.
    rate = rig.rate or 0.0
    task.timing.cfg_samp_clk_timing(
        rate, sample_mode=AcquisitionType.CONTINUOUS, samps_per_chan=int(_BUFFER_SECONDS * rate) + 1000
    )
    channels, scales = [], []
    for settings, channel in zip(rig.channels, added, strict=True):
        with explained(settings.input):
            scale = _scale(settings)
            if settings.sensitivity == "teds":
                span = _span(settings, _teds_volts(settings, channel))
                channel.ai_min, channel.ai_max = -span, span
            if {Coupling.AC, Coupling.DC} <= set(module_of(settings.input).ai_couplings):
                channel.ai_coupling = Coupling.AC if settings.powered else Coupling.DC
            channels.append(settings.channel(min(channel.ai_max, -channel.ai_min) * scale))
            scales.append(scale)
    return tuple(channels), np.array(scales)[:, None]


def filter_delays(task: Task, rig: Rig, rate: float) -> Array:
    """By how many samples each channel lags. Only the differences matter, so one module type needs none."""
    products = [module_of(settings.input).product_type for settings in rig.channels]
    fast = [row for row, settings in enumerate(rig.channels) if settings.type != "condition"]
    delays = np.zeros(len(products))
    if len({products[row] for row in fast}) == 1:
        return delays
    for row in fast:
        if stated := rig.ni.delays.get(products[row]):
            delays[row] = stated.samples + stated.seconds * rate
            continue
        try:
            channel: Any = task.ai_channels[rig.channels[row].input]
            channel.ai_filter_delay_units = DigitalWidthUnits.SECONDS
            delays[row] = channel.ai_filter_delay * rate
        except DaqError as error:
            raise DeviceError(
                f"The rig mixes module types, and the driver does not give the {products[row]}'s delay, "
                "so phases would be wrong. Copy the data sheet's input delay to [ni.delays] in the rig file: "
                f'"{products[row]}" = {{ samples = ..., seconds = ... }} (both 0 if it has none).'
            ) from error
    return np.where(np.isin(np.arange(len(delays)), fast), delays, delays[fast].max())


def _add(task: Task, settings: ChannelSettings) -> Any:
    inputs, stated = task.ai_channels, settings.sensitivity
    if not settings.powered:
        span = _span(settings, 1.0)
        return inputs.add_ai_voltage_chan(settings.input, min_val=-span, max_val=span)
    currents = iepe_currents(module_of(settings.input))
    if not currents:
        raise DeviceError(
            f"{settings.input} cannot power an IEPE sensor. With a signal conditioner, set iepe = false."
        )
    shared: dict[str, Any] = {
        "current_excit_source": ExcitationSource.INTERNAL,
        "current_excit_val": min(currents, key=lambda current: abs(current - _WANTED_CURRENT)),
        "units": ForceUnits.NEWTONS if settings.type == "force" else AccelUnits.G,
    }
    if not isinstance(stated, Quantity):
        # Any sensor fits this range. It is widened once the TEDS has been read.
        add = (
            inputs.add_teds_ai_force_iepe_chan if settings.type == "force" else inputs.add_teds_ai_accel_chan
        )
        return add(settings.input, min_val=-0.1, max_val=0.1, **shared)
    volts = stated.value * _scale(settings)
    shared |= {
        "min_val": -_span(settings, volts),
        "max_val": _span(settings, volts),
        "sensitivity": 1e3 * volts,
    }
    if settings.type == "force":
        per_newton = ForceIEPESensorSensitivityUnits.MILLIVOLTS_PER_NEWTON
        return inputs.add_ai_force_iepe_chan(settings.input, sensitivity_units=per_newton, **shared)
    per_g = AccelSensitivityUnits.MILLIVOLTS_PER_G
    return inputs.add_ai_accel_chan(settings.input, sensitivity_units=per_g, **shared)


def _scale(settings: ChannelSettings) -> float:
    """The size in SI of what the driver reads in: g, newtons or volts."""
    if settings.powered:
        return 1.0 if settings.type == "force" else units.STANDARD_GRAVITY
    return 1 / settings.sensitivity.value if isinstance(settings.sensitivity, Quantity) else 1.0


def _span(settings: ChannelSettings, volts_per_reading: float) -> float:
    """The range to ask for, in the driver's unit: the sensor's, or else the module's widest."""
    widest = _INSIDE * max(module_of(settings.input).ai_voltage_rngs) / volts_per_reading
    return min(widest, settings.full_scale.value / _scale(settings)) if settings.full_scale else widest


def _teds_volts(settings: ChannelSettings, channel: Any) -> float:
    if settings.type == "force":
        unit = channel.ai_force_iepe_sensor_sensitivity_units
        return channel.ai_force_iepe_sensor_sensitivity * _TEDS_VOLTS[unit]
    return channel.ai_accel_sensitivity * _TEDS_VOLTS[channel.ai_accel_sensitivity_units]
