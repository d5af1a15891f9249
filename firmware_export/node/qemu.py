"""A board in QEMU, with blank flash, a gdb server and a serial port on free ports of this machine."""

import json
import math
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ...common.errors import InputError
from ...common.files import StrPath
from .board import Board, find_board
from .messages import NodeError

PROGRAM = "qemu-system-arm"


class QemuBoard:
    """Flash it through `gdb`, and talk to it on `port`. Its serial port takes one client at a time."""

    def __init__(self, board: Board, process: "subprocess.Popen[str]") -> None:
        self.board, self._process = board, process
        self._execute("qmp_capabilities")
        listening = {each["label"]: each["filename"] for each in self._execute("query-chardev")}
        link, self.gdb = (re.findall(r"127\.0\.0\.1:\d+", listening[name])[0] for name in ("link", "debug"))
        self.port = f"socket://{link}"

    def reset(self) -> None:
        self._execute("system_reset")

    def pause(self) -> None:
        """It falls silent, as a node that hangs does."""
        self._execute("stop")

    def resume(self) -> None:
        self._execute("cont")

    def unplug(self) -> None:
        self._process.kill()
        self._process.wait()

    def running(self) -> bool:
        return self._process.poll() is None

    def _execute(self, command: str) -> Any:
        assert self._process.stdin and self._process.stdout
        complaints = []
        with suppress(OSError):
            print(json.dumps({"execute": command}), file=self._process.stdin, flush=True)
        for line in self._process.stdout:
            message = json.loads(line) if line.startswith("{") else {"error": {"desc": line.strip()}}
            if "return" in message:
                return message["return"]
            if "error" in message:
                complaints.append(message["error"]["desc"])
                if line.startswith("{"):
                    break
        raise NodeError(f"QEMU failed: {' '.join(complaints) or 'it has stopped'}")


@contextmanager
def qemu_board(board: Board | StrPath) -> Iterator[QemuBoard]:
    board = find_board(board)
    if board.qemu is None:
        raise InputError(f"{board.source}: names no QEMU machine, so this board cannot be emulated.")
    if shutil.which(PROGRAM) is None:
        raise NodeError(f"{PROGRAM} is not on the path. Install QEMU.")
    listen = "socket,host=127.0.0.1,port=0,server=on,wait=off,nodelay=on"
    command = [
        *(PROGRAM, "-machine", board.qemu.machine, "-S", "-display", "none", "-nic", "none", "-qmp", "stdio"),
        # The board's clock follows its instructions, so a busy host does not look like a slow sensor.
        *("-icount", f"shift={max(0, int(math.log2(1e9 / board.clock_hz)))}"),
        *("-chardev", f"{listen},id=debug", "-gdb", "chardev:debug", "-chardev", f"{listen},id=link"),
        *("-serial", "null") * board.qemu.uart,
        *("-serial", "chardev:link"),
    ]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    ) as process:
        try:
            yield QemuBoard(board, process)
        finally:
            process.kill()
