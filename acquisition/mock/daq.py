"""The mock DAQ as a test sees it: wire it up, hit the structure, inject faults, inspect the outputs."""

import math
from collections.abc import Mapping
from typing import Any, Literal, Self
from unittest import mock

import nidaqmx.utils
import numpy as np
from nidaqmx._base_interpreter import BaseInterpreter
from nidaqmx.errors import DaqNotFoundError

from ...common.errors import InputError
from ...common.files import StrPath
from ...dsp.signals import half_sine
from ..dataset import DataSet, open_data
from ..devices.base import Array
from ..devices.bench import own_structure, shaker_point
from ..rig.file import open_rig
from ..rig.quantities import Quantity, parse_sensitivity
from ..rig.settings import Rig
from ..simulation.structure import Structure
from ..simulation.wing import wing_structure
from .chassis import Chassis
from .driver import Driver
from .modules import DEFAULT_CHASSIS, Module
from .world import Sensor, Signal

_FAULTS = ("overflow", "timeout", "unplug")
_TEDS_SENSORS = {"accelerometer": "100 mV/g", "force": "2.25 mV/N"}


def _not_mocked(name: str) -> Any:
    def call(*arguments: Any) -> None:
        raise NotImplementedError(f"the mock DAQ has no driver call {name}")

    return call


_Interpreter = type(
    "MockInterpreter",
    (Driver, BaseInterpreter),
    {name: _not_mocked(name) for name in BaseInterpreter.__abstractmethods__ if not hasattr(Driver, name)},
)


class MockDaq:
    """Inside `with`, everything in nidaqmx talks to this chassis. Its time moves only as samples are read."""

    def __init__(self, modules: Mapping[str, Module] = DEFAULT_CHASSIS, seed: int = 0) -> None:
        self._chassis = Chassis(dict(modules), seed)
        self._world = self._chassis.world
        self._installed = True
        self._patch = mock.patch.object(nidaqmx.utils, "_select_interpreter", self._select_interpreter)

    def __enter__(self) -> Self:
        self._patch.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._patch.stop()

    def wire(self, rig: Rig | StrPath, structure: Structure | None = None) -> None:
        """Connect the rig's sensors and shaker to `structure`, by default the one it would simulate."""
        rig = open_rig(rig)
        structure = structure or own_structure(rig.simulated) or wing_structure()
        output = rig.shaker.output if rig.shaker else ""
        self.attach(structure, shaker_point(rig, structure), output, rig.simulated.newtons_per_volt)
        for each in rig.channels:
            source: str | Signal = each.type if each.type in ("force", "drive") else each.channel().point
            teds = each.sensitivity == "teds"
            stated = each.sensitivity if isinstance(each.sensitivity, Quantity) else Quantity(1.0, "V")
            sensitivity = parse_sensitivity(_TEDS_SENSORS[each.type]) if teds else stated
            source = np.zeros_like if each.type == "condition" else source
            self._world.sensors[each.input] = Sensor(source, sensitivity, each.powered, teds, math.inf)

    def attach(
        self, structure: Structure, shaker_point: str, output: str = "", newtons_per_volt: float = 2.0
    ) -> None:
        """Put a structure on the rig, with a shaker at `shaker_point` that `output` drives."""
        self._world.attach(structure, shaker_point)
        self._world.shaker_output, self._world.newtons_per_volt = output, newtons_per_volt

    def replay(self, data: DataSet | StrPath) -> None:
        """Play a data set's records end to end, over and over. A sensor's source is then a channel's name."""
        self._world.replay(open_data(data))

    def connect(
        self,
        terminal: str,
        source: str | Signal,
        sensitivity: str = "1 V/V",
        *,
        iepe: bool = False,
        teds: bool = False,
        clips_at: float = math.inf,
    ) -> None:
        """A sensor of a point's acceleration, of "force" or "drive", or of a function of time in SI units."""
        self._world.sensors[terminal] = Sensor(
            source, parse_sensitivity(sensitivity), iepe or teds, teds, clips_at
        )

    def hit(
        self, point: str, peak: float = 50.0, *, seconds: float = 0.001, echo: float = 0.0, wait: float = 4.0
    ) -> None:
        """Queue a hit of `peak` newtons, `wait` seconds after the last. `echo` bounces it, to that share."""

        def pulse(rate: float) -> Array:
            first = peak * half_sine(seconds, rate)
            return np.concatenate([first, np.zeros(round(0.02 * rate)), echo * first])

        self._world.queue_hit(point, pulse, wait)

    def inject(
        self, fault: Literal["overflow", "timeout", "unplug"] | BaseException, after: float = 0.0
    ) -> None:
        """Make the read that passes `after` seconds from now fail. An exception is raised as it is."""
        if not isinstance(fault, BaseException) and fault not in _FAULTS:
            raise InputError(
                f"unknown fault {fault!r}; choose from {', '.join(_FAULTS)}, or give an exception"
            )
        self._chassis.faults.append((self.seconds + after, fault))
        self._chassis.faults.sort(key=lambda each: each[0])

    def occupy(self, busy: bool = True) -> None:
        """As if another program held the chassis."""
        self._chassis.busy = busy

    def plug_in(self) -> None:
        self._chassis.unplugged = False

    def remove_driver(self) -> None:
        self._installed = False

    @property
    def seconds(self) -> float:
        return self._world.seconds

    @property
    def outputs(self) -> dict[str, float]:
        """The volts now at each output that was ever written."""
        return dict(self._chassis.outputs)

    @property
    def output_peak(self) -> float:
        """The most volts that any output has given."""
        return self._chassis.output_peak

    @property
    def open_tasks(self) -> int:
        return len(self._chassis.tasks)

    def _select_interpreter(self, grpc_options: Any = None, interpreter: Any = None) -> Any:
        if not self._installed:
            raise DaqNotFoundError("Could not find an installation of NI-DAQmx.")
        return interpreter or _Interpreter(self._chassis)
