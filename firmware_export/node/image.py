"""Building a board's firmware: around an export, or without one to stream raw samples."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...common.errors import EdgeshmError, InputError
from ...common.files import StrPath
from .. import c_text
from ..emulated_node import naming_flags
from ..export import Export
from ..generate import templates
from ..plan import scale_unit
from ..toolchain import build, read_image
from .board import Board
from .messages import BAUD

FIRMWARE = Path(__file__).with_name("firmware")
STACK_BYTES = 1024  # the least that must be left for it
OWN_RAM = 2048  # beyond a model's budget: variables, stack and two nested interrupts
OWN_FLASH = 16 * 1024  # likewise, with the features' names

_SHARED = ("start.c", "link.c", "sensing.c")
_FINEST_TOLERANCE = 1e-4  # a crystal is not much better
_BAUDS = range(1200, 1_000_001)


@dataclass(frozen=True)
class Firmware:
    board: Board
    elf: Path
    content: bytes  # of the flash, from its start
    static_bytes: int  # of RAM


def build_firmware(
    export: Export | None,
    board: Board,
    elf: Path,
    *,
    sensor: StrPath | None = None,
    compiler: str = "zig",
    baud: int = BAUD,
) -> Firmware:
    """`sensor` is the C file of a sensor hook. What does not suit the board, or fit it, is refused."""
    if baud not in _BAUDS:
        raise InputError(f"the baud rate must be from {_BAUDS[0]} to {_BAUDS[-1]}, not {baud}")
    if export is None and sensor is None:
        raise InputError("a node without a model streams its sensor, so it needs a hook: --sensor FILE.c")
    hook = FIRMWARE / "no_sensor.c" if sensor is None else Path(sensor)
    if not hook.is_file() or hook.suffix != ".c":
        raise InputError(
            f"{hook}: no such C file. A sensor hook is one; see {FIRMWARE / 'edgeshm_sensor.h'}."
        )
    program = [FIRMWARE / "stream.c"] if export is None else _judge(export, board, sensor)
    script = elf.with_suffix(".ld")
    script.write_text(render("firmware.ld", board=board), encoding="utf-8")
    flags = [f"-I{FIRMWARE}", f"-DCLOCK_HZ={board.clock_hz}", f"-DBAUD={baud}", "-T", script]
    sources = [*(FIRMWARE / name for name in _SHARED), board.source, hook.resolve()]
    try:
        build(board.target, compiler, elf, [*flags, *program, *sources])
    except EdgeshmError as error:
        if sensor is None or "\n" not in str(error):
            raise
        raise EdgeshmError(
            f"the firmware does not build with {hook}.\n" + str(error).partition("\n")[2]
        ) from error
    image = read_image(elf)
    # The linker script stores the variables' first values straight after the code.
    firmware = Firmware(
        board, elf, b"".join(content for _, content in sorted(image.sections)), image.static_bytes
    )
    _check_size(firmware, export.folder if export else hook)
    return firmware


def render(name: str, **context: Any) -> str:
    return templates().from_string((FIRMWARE / f"{name}.j2").read_text(encoding="utf-8")).render(context)


def _judge(export: Export, board: Board, sensor: StrPath | None) -> list[str | Path]:
    if export.target.name != board.target.name:
        raise InputError(
            f"{export.folder}: exported for {export.target.name}, but the {board.title} has a "
            f"{board.target.name}. Export with --target {board.target.name}."
        )
    if not export.source.is_file():
        raise InputError(f"{export.source}: missing. Export the model again.")
    if sensor is not None and not export.takes_samples:
        raise InputError(f"{export.folder}: takes features, not samples, so it cannot read a sensor.")
    return [*model_flags(export), FIRMWARE / "judge.c", export.source.resolve()]


def model_flags(export: Export) -> list[str]:
    """What judge.c needs to know of the export."""
    inputs = export.model.inputs
    if not export.takes_samples:
        return naming_flags(export)
    return [
        *naming_flags(export),
        f"-DRATE_TOLERANCE={c_text.number(max(inputs.rate_tolerance, _FINEST_TOLERANCE))}",
        f"-DSCALE_UNIT={c_text.number(scale_unit(export.model))}",
        f"-DUNITS={','.join(map(c_text.string, inputs.units))}",
    ]


def _check_size(firmware: Firmware, subject: Path) -> None:
    board = firmware.board
    for memory, needed, there, own in (
        ("flash", len(firmware.content), board.flash.bytes, OWN_FLASH),
        ("RAM", firmware.static_bytes + STACK_BYTES, board.ram.bytes, OWN_RAM),
    ):
        if needed > there:
            budget = f"--{memory.lower()} {(there - own) // 1024}k"
            raise InputError(
                f"{subject}: the firmware needs {needed:,} bytes of {memory}, but the {board.title} has "
                f"{there:,}. Train with --target {board.target.name} {budget}."
            )
