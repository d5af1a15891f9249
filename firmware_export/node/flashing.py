"""From an export to a running node: build, check the chip, write, read back, and ask the node itself."""

import logging
import time
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

from ...common.errors import InputError
from ...common.files import StrPath
from ..export import Export, open_export
from .board import Board, find_board
from .gdb_probe import gdb_probe
from .image import Firmware, build_firmware
from .link import Link
from .messages import BAUD, Hook, NodeError, Status
from .pyocd_probe import choose_probe, port_of, pyocd_probe
from .serial_node import check_model

log = logging.getLogger(__name__)

_CPUID = 0xE000ED00
_MEASURING_SECONDS = 5.0


class Probe(Protocol):
    name: str
    emulated: bool

    def read(self, address: int, count: int) -> bytes: ...

    def write(self, firmware: Firmware) -> None: ...

    def restart(self) -> None: ...


@dataclass(frozen=True)
class Flashed:
    board: Board
    port: str
    flash_bytes: int
    ram_bytes: int  # with the stack as deep as the self-test took it
    status: Status

    def as_dict(self) -> dict[str, Any]:
        return {
            "board": self.board.name,
            "port": self.port,
            "hash": self.status.hash or None,
            "self_test": self.status.self_test if self.status.hash else None,
            "sensor_rate": self.status.rate_hz or None,
            "flash_bytes": self.flash_bytes,
            "ram_bytes": self.ram_bytes,
        }


def flash(
    folder: Export | StrPath | None,
    board: Board | StrPath,
    *,
    port: str | None = None,
    gdb: str | None = None,
    probe: str | None = None,
    sensor: StrPath | None = None,
    compiler: str = "zig",
    baud: int = BAUD,
) -> Flashed:
    """Put an export on a board or, with no `folder`, firmware that streams the sensor's raw samples.

    It goes through the gdb server at `gdb` (HOST:PORT), or else through a USB probe; `probe` is part of
    its ID. `port` is the node's serial port, which is found by itself if it is part of the probe.
    """
    export, board = None if folder is None else open_export(folder), find_board(board)
    if gdb and probe:
        raise InputError("give --gdb or --probe, not both")
    with TemporaryDirectory() as scratch:
        log.info("Building for the %s with %s.", board.title, compiler)
        elf = Path(scratch) / "firmware.elf"
        firmware = build_firmware(export, board, elf, sensor=sensor, compiler=compiler, baud=baud)
        connection: AbstractContextManager[Probe]
        if gdb:
            connection = gdb_probe(gdb, firmware)
        else:
            chosen = choose_probe(probe)
            connection, port = pyocd_probe(chosen, board), port or port_of(chosen)
        if not port:
            raise InputError("name the node's serial port with --port; `edgeshm devices` lists them")
        # The port is opened first, so that a wrong one is known before anything is written.
        with Link(port, baud) as link:
            with connection as chip:
                write_firmware(chip, firmware)
            status = _question(link, export)
    return Flashed(board, port, len(firmware.content), firmware.static_bytes + status.stack_bytes, status)


def write_firmware(chip: Probe, firmware: Firmware) -> None:
    board = firmware.board
    if not _is_chip_of(board, chip):
        raise InputError(
            f"{chip.name}: this chip is not that of a {board.title}; nothing was written. Check --board."
        )
    log.info("Writing %s bytes.", f"{len(firmware.content):,}")
    chip.write(firmware)
    if chip.read(board.flash.start, len(firmware.content)) != firmware.content:
        raise NodeError(
            f"{chip.name}: the flash does not read back as it was written. It may be protected or worn; "
            "erase the chip and try again."
        )
    chip.restart()


def _is_chip_of(board: Board, chip: Probe) -> bool:
    if int.from_bytes(chip.read(_CPUID, 4), "little") >> 4 & 0xFFF not in board.core_parts:
        return False
    found = 0
    with suppress(NodeError):  # another chip may have nothing there
        found = int.from_bytes(chip.read(board.identity.address, 4), "little")
    # QEMU leaves some of these registers out.
    return found & board.identity.mask == board.identity.value or (chip.emulated and not found)


def _question(link: Link, export: Export | None) -> Status:
    status = link.status()
    if export is not None:
        check_model(status, export, link.port)
        if not status.self_test:
            raise NodeError(
                f"{link.port}: the node failed its self-test, and will give no verdicts. The C in "
                f"{export.folder} is not as it was exported, or the stack has no room. Export it again."
            )
    elif status.hash:
        raise NodeError(
            f"{link.port}: this node runs a model, so it is not the one just flashed. Check --port."
        )
    if status.hook == Hook.BEING_TIMED:
        log.info("Timing the sensor.")
    while status.hook == Hook.BEING_TIMED:
        status = _later(link, status)
    if status.hook == Hook.OFF_PACE:
        first = status
        while status.ticks - first.ticks < _MEASURING_SECONDS * status.tick_hz:
            status = _later(link, status)
        if status.hook == Hook.OFF_PACE:
            raise NodeError(
                f"{link.port}: the sensor gives {status.rate_since(first):.5g} samples a second, but its "
                f"hook states {status.rate_hz:g}. State the true rate, and train at it or with a "
                "--clock-tolerance that covers it."
            )
    if status.hook not in (Hook.ABSENT, Hook.RUNNING):
        raise NodeError(f"{link.port}: the node runs, but {status.hook.text}.{_needs(export)}")
    return status


def _later(link: Link, earlier: Status) -> Status:
    time.sleep(0.2)
    if (status := link.status()).ticks < earlier.ticks:
        raise NodeError(f"{link.port}: the node keeps resetting. Check its sensor hook and its power.")
    return status


def _needs(export: Export | None) -> str:
    if export is None:
        return ""
    inputs = export.model.inputs
    named = (
        f"{name} ({unit or 'no unit'})" for name, unit in zip(inputs.channels, inputs.units, strict=True)
    )
    return f" The model reads {', '.join(named)} at {inputs.rate:g} S/s."
