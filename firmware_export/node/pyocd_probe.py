"""Reaching a chip through a USB debug probe, with pyOCD."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from serial.tools.list_ports import comports

from ...common.errors import InputError, import_extra
from .board import Board
from .image import Firmware
from .messages import NodeError


class PyocdProbe:
    emulated = False

    def __init__(self, session: Any, name: str) -> None:
        self._session, self.name = session, name

    def read(self, address: int, count: int) -> bytes:
        errors = import_extra("pyocd.core.exceptions", "flash")
        try:
            return bytes(self._session.target.read_memory_block8(address, count))
        except errors.TransferFaultError as error:
            raise NodeError(f"{self.name}: the chip has nothing to read at {address:#x}.") from error

    def write(self, firmware: Firmware) -> None:
        self._session.target.reset_and_halt()
        loader = import_extra("pyocd.flash.loader", "flash").MemoryLoader(self._session, chip_erase="sector")
        loader.add_data(firmware.board.flash.start, firmware.content)
        loader.commit()

    def restart(self) -> None:
        self._session.target.reset()


def choose_probe(wanted: str | None) -> Any:
    """The only probe that is plugged in, or the only one whose ID contains `wanted`."""
    helper = import_extra("pyocd.core.helpers", "flash").ConnectHelper
    probes = helper.get_all_connected_probes(blocking=False)
    if not probes:
        raise NodeError("no debug probe is plugged in. Plug one in, name a server with --gdb, or try --qemu.")
    exact = [probe for probe in probes if probe.unique_id == wanted]
    matches = exact or [probe for probe in probes if (wanted or "").lower() in probe.unique_id.lower()]
    if len(matches) != 1:
        listed = "".join(f"\n  {probe.unique_id}  {probe.description}" for probe in matches or probes)
        cause = f"{len(matches)} probes could be meant" if matches else f"no probe's ID contains {wanted!r}"
        raise InputError(f"{cause}. Name one with --probe:{listed}")
    return matches[0]


def port_of(probe: Any) -> str | None:
    """The serial port that is part of the same USB device, as on a micro:bit."""
    ports = [
        port.device for port in comports() if (port.serial_number or "").lower() == probe.unique_id.lower()
    ]
    return ports[0] if len(ports) == 1 else None


@contextmanager
def pyocd_probe(probe: Any, board: Board) -> Iterator[PyocdProbe]:
    errors = import_extra("pyocd.core.exceptions", "flash")
    # By default pyOCD erases a locked chip on connecting, before anyone could see that it is the wrong one.
    options = {"target_override": board.pyocd, "auto_unlock": False, "hide_programming_progress": True}
    try:
        with import_extra("pyocd.core.session", "flash").Session(probe, options=options) as session:
            yield PyocdProbe(session, f"probe {probe.unique_id}")
    except errors.TargetSupportError as error:
        raise NodeError(
            f"pyOCD does not know the {board.title} yet. Run: pyocd pack install {board.pyocd}"
        ) from error
    except errors.Error as error:
        raise NodeError(
            f"probe {probe.unique_id}: {error}. Check its cable, and the board's power."
        ) from error
