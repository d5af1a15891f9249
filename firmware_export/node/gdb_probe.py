"""Reaching a chip through any gdb server, by way of gdb's machine interface."""

import re
import shutil
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ...common.errors import InputError
from .. import c_text
from .image import Firmware
from .messages import NodeError

_GDBS = ("gdb-multiarch", "arm-none-eabi-gdb")
_COMMAND_SECONDS = 180
# Servers differ in these words, and each refuses or ignores those of the others.
_HALT = ("reset halt", "halt")
_RESTART = ("system_reset", "reset", "go")  # QEMU; OpenOCD, pyOCD and J-Link; J-Link again


class GdbProbe:
    def __init__(self, gdb: "subprocess.Popen[str]", address: str) -> None:
        self._gdb, self.name = gdb, address
        for setting in ("remotetimeout 30", "tcp connect-timeout 3", "mem inaccessible-by-default off"):
            self._command(f"-gdb-set {setting}")
        self.emulated = False

    def connect(self, firmware: Firmware) -> None:
        self._command(f"-file-exec-file {c_text.string(firmware.elf.as_posix())}")
        try:
            self._command(f"-target-select remote {self.name}")
        except NodeError as error:
            raise NodeError(f"{error} Start the gdb server first.") from error
        self.emulated = "ENABLE=" in self._console("maintenance packet qqemu.sstepbits")

    def read(self, address: int, count: int) -> bytes:
        answer = self._command(f"-data-read-memory-bytes {address} {count}")
        return bytes.fromhex("".join(re.findall(r'contents="(\w*)"', answer)))

    def write(self, firmware: Firmware) -> None:
        self._monitor(_HALT)
        self._command("-target-download")

    def restart(self) -> None:
        self._monitor(_RESTART)

    def leave(self) -> None:
        """OpenOCD would leave the core halted."""
        self._monitor(("resume",))
        with suppress(NodeError):
            self._command("-target-detach")

    def _monitor(self, commands: tuple[str, ...]) -> None:
        for command in commands:
            with suppress(NodeError):
                self._console(f"monitor {command}")

    def _console(self, command: str) -> str:
        return self._command(f'-interpreter-exec console "{command}"')

    def _command(self, command: str) -> str:
        assert self._gdb.stdin and self._gdb.stdout
        watchdog, said = threading.Timer(_COMMAND_SECONDS, self._gdb.kill), []
        watchdog.start()
        try:
            with suppress(OSError):
                print(command, file=self._gdb.stdin, flush=True)
            for line in self._gdb.stdout:
                said.append(line)
                if refusal := re.match(r'\^error,msg="(.*?)\.?"', line):
                    raise NodeError(f"{self.name}: gdb says: {refusal[1].removeprefix(f'{self.name}: ')}.")
                if line.startswith("^"):
                    return "".join(said)
        finally:
            watchdog.cancel()
        raise NodeError(f"{self.name}: gdb stopped answering. Restart the gdb server.")


def find_gdb() -> str | None:
    return next(filter(None, map(shutil.which, _GDBS)), None)


@contextmanager
def gdb_probe(address: str, firmware: Firmware) -> Iterator[GdbProbe]:
    # gdb would take other text here as a device to open or a program to run.
    if not re.fullmatch(r"([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}", address, re.ASCII):
        raise InputError(f"a gdb server's address is HOST:PORT, such as localhost:3333, not {address!r}")
    if (program := find_gdb()) is None:
        raise NodeError(f"neither {' nor '.join(_GDBS)} is on the path. Install one of them.")
    with subprocess.Popen(
        [program, "--nx", "--quiet", "--interpreter=mi"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        encoding="utf-8",
        errors="replace",
    ) as gdb:
        try:
            probe = GdbProbe(gdb, address)
            probe.connect(firmware)
            try:
                yield probe
            finally:
                probe.leave()
        finally:
            gdb.kill()
