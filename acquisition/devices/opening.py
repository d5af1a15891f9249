"""From a rig to its open device. Each back end is imported only when it is used."""

from collections.abc import Mapping

from ..rig.settings import Rig
from .base import Device


def open_device(
    rig: Rig, label: str = "", conditions: Mapping[str, float] | None = None, draw: int = 0
) -> Device:
    """Close it when done. Only the simulator uses the state, the conditions and which `draw` of its seed."""
    if rig.device == "ni":
        from .ni import NiDevice

        return NiDevice(rig)
    if rig.device == "serial":
        from .serial_port import SerialDevice

        return SerialDevice(rig)
    from .simulated import SimulatedDevice

    seed = None if rig.simulated.seed is None else [rig.simulated.seed, draw, *label.encode()]
    return SimulatedDevice(rig, label, conditions or {}, seed)
