"""What is connected, and a rig file to start from."""

import json
import logging
from dataclasses import dataclass, field

from nidaqmx.system import System
from serial.tools.list_ports import comports

from ...common.errors import InputError
from ..simulation import wing
from .base import DeviceError
from .ni_errors import explained
from .ni_inputs import iepe_currents

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Found:
    device: str  # as a rig file says it
    name: str
    product: str
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    iepe: bool = False


def find_devices() -> list[Found]:
    """NI modules, serial ports and the simulator. Nothing is opened or reset."""
    found = []
    try:
        with explained("NI-DAQmx"):
            for module in System.local().devices:
                inputs, outputs = (
                    module.ai_physical_chans.channel_names,
                    module.ao_physical_chans.channel_names,
                )
                if inputs or outputs:
                    iepe = bool(inputs and iepe_currents(module))
                    found.append(Found("ni", module.name, module.product_type, inputs, outputs, iepe))
    except DeviceError as error:
        log.info("%s", error)
    found += [Found("serial", port.device, port.description) for port in sorted(comports())]
    return [*found, Found("simulated", "wing", "a wing with nine removable panels", list(wing.SENSORS))]


def starter_rig(found: list[Found], name: str | None = None) -> str:
    """A rig file for the device called `name`; by default for all NI modules, or else the simulator."""
    chosen = [
        each
        for each in found
        if name in (None, each.name, each.device) and (each.inputs or each.device != "ni")
    ]
    if not chosen:
        names = ", ".join(each.name for each in found if each.inputs or each.device != "ni")
        raise InputError(f"no device with inputs is called {name!r}. There are: {names}.")
    first = next(each for each in chosen if name or each.device != "serial")  # any PC lists idle ports
    head = f'device = "{first.device}"  # or "simulated", "ni", "serial"\n'
    if first.device == "serial":
        return head + _SERIAL.format(port=json.dumps(first.name))
    if first.device == "simulated":
        channels = "".join(f'\n[[channels]]\nname = "{sensor}"\n' for sensor in first.inputs)
        return head + _SIMULATED.format(rate=wing.RATE) + channels
    terminals = [(terminal, each.iepe) for each in chosen if each.device == "ni" for terminal in each.inputs]
    output = next((each.outputs[0] for each in found if each.outputs), "cDAQ1Mod2/ao0")
    channels = "".join(
        _NI_CHANNEL.format(number=number, input=json.dumps(terminal), sensor=_IEPE if iepe else _VOLTAGE)
        for number, (terminal, iepe) in enumerate(terminals, 1)
    )
    return head + _NI.format(output=json.dumps(output)) + channels


_SIMULATED = """rate = {rate:g}
seconds = 1.0

[shaker]
signal = "random"  # or "burst", "sweep", "log-sweep"
band = [50, 1800]  # Hz
volts = 0.5  # rms
limit = 2.5  # peak

[[channels]]
name = "force"
type = "force"
"""
_SERIAL = """# rate = 200  # text lines need the sketch's samples a second; frames bring their own
seconds = 1.0

[serial]
port = {port}
baud = 115200
# scale = "1 g"  # text lines need the size of 1 in a column; frames bring their own
"""
_NI = """rate = 5120
seconds = 1.0

# [shaker]
# output = {output}
# signal = "random"  # or "burst", "sweep", "log-sweep"
# band = [10, 2000]  # Hz
# volts = 0.1  # rms
# limit = 0.5  # peak

# Delete the channels that have no sensor.
"""
_NI_CHANNEL = """
[[channels]]
name = "ch{number}"
input = {input}
{sensor}
"""
_IEPE = (
    'type = "accelerometer"  # or "force"\nsensitivity = "teds"  # or as calibrated: "100 mV/g", "2.25 mV/N"'
)
_VOLTAGE = 'type = "voltage"'
