"""The node that `verify` uses by default: the export's C, built and run on this machine."""

import struct
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ..common.errors import EdgeshmError, InputError
from .emulator import Core, Process, launch
from .export import Export
from .replay import VERDICT_FORMAT, NodeVerdict, Sensor, Stimulus
from .targets import Target
from .toolchain import HARNESS

# As in harness/serve.c.
_SELF_TEST, _START, _JUDGE, _JUDGE_AFTER_GAP = range(4)
_REQUEST = struct.Struct(f"<IfI{struct.calcsize(VERDICT_FORMAT)}s")

# Counting is exact but slow, so it stops after this many records, or once it has seen this many instructions.
_COUNTED_RECORDS, _COUNTED_INSTRUCTIONS = 8, 1_000_000


class EmulatedNode:
    def __init__(self, machine: Core | Process) -> None:
        self.machine = machine
        self.profiles: list[Counter[int]] = []  # of the first records judged
        self._counted = 0

    def self_test(self) -> bool:
        return self._call(_SELF_TEST)[0]

    def start(self, sensor: Sensor | None) -> None:
        numbers = () if sensor is None else (sensor.rate, *sensor.scales)
        self._call(_START, struct.pack(f"<{len(numbers)}f", *numbers))

    def judge(self, stimulus: Stimulus) -> NodeVerdict:
        command = _JUDGE_AFTER_GAP if stimulus.gap else _JUDGE
        judged, verdict = self._call(command, stimulus.values.tobytes(), stimulus.condition)
        if not judged:
            raise EdgeshmError("the C gave no verdict on a whole record. Export it again.")
        return NodeVerdict(*struct.unpack(VERDICT_FORMAT, verdict))

    @property
    def footprint(self) -> dict[str, int | None]:
        """Instructions a record, flash, and RAM with the stack at its deepest so far. None on the host."""
        if not isinstance(self.machine, Core):
            return dict.fromkeys(("instructions", "flash_bytes", "ram_bytes"))
        return {
            "instructions": round(self._counted / len(self.profiles)) if self.profiles else None,
            "flash_bytes": self.machine.image.flash_bytes,
            "ram_bytes": self.machine.ram_bytes,
        }

    def _call(self, command: int, payload: bytes = b"", condition: float = 0.0) -> tuple[bool, bytes]:
        request = _REQUEST.pack(command, condition, 0, b"") + payload
        counting = len(self.profiles) < _COUNTED_RECORDS and self._counted < _COUNTED_INSTRUCTIONS
        if command >= _JUDGE and counting and isinstance(self.machine, Core):
            reply, executed = self.machine.profile(request)
            self.profiles.append(executed)
            self._counted += executed.total()
        else:
            reply = self.machine.call(request)
        _, _, succeeded, verdict = _REQUEST.unpack_from(reply)
        return bool(succeeded), verdict


def naming_flags(export: Export) -> list[str]:
    """For C that serves any export: HEADER is its header, and NAME(x) and MACRO(x) give x its prefix."""
    name = export.name
    return [
        # zig's cache takes two relative folders of one name to be the same, and would use the other's header.
        *("-iquote", str(export.folder.resolve())),
        *(f'-DHEADER="{name}.h"', f"-DNAME(x)={name}_##x", f"-DMACRO(x)={name.upper()}_##x"),
    ]


@contextmanager
def emulated_node(
    export: Export, compiler: str = "zig", *, target: Target | None = None, flags: Sequence[str] = ()
) -> Iterator[EmulatedNode]:
    """Build the C that is in the export's folder, for its own target unless another is given."""
    if not export.source.is_file():
        raise InputError(f"{export.source}: missing. Export the model again.")
    with TemporaryDirectory() as scratch:
        arguments = [*naming_flags(export), *flags, export.source.resolve(), HARNESS / "serve.c"]
        machine = launch(target or export.target, compiler, Path(scratch), arguments)
        try:
            yield EmulatedNode(machine)
        finally:
            machine.close()
