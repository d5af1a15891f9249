"""The boards that firmware is built for. Each is one C file, which begins with its facts as TOML."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...common.errors import InputError
from ...common.files import StrPath
from ..targets import Target, find_target

_BUILT_IN = Path(__file__).with_name("boards")
_CORE_PARTS = {"cortex-m0": (0xC20, 0xC60), "cortex-m4f": (0xC24,)}  # CPUID.PARTNO; an M0+ runs M0 code


class Memory(NamedTuple):
    start: int
    bytes: int


class Identity(NamedTuple):
    """A word that a debugger can read, and that tells this chip from others with its core."""

    address: int
    mask: int
    value: int


class Machine(NamedTuple):
    machine: str
    uart: int  # which of the machine's serial ports is the board's link, from 0


@dataclass(frozen=True)
class Board:
    source: Path
    title: str
    target: Target
    clock_hz: int
    flash: Memory
    ram: Memory
    identity: Identity
    pyocd: str  # pyOCD's name for the chip
    qemu: Machine | None

    @property
    def name(self) -> str:
        return self.source.stem

    @property
    def core_parts(self) -> tuple[int, ...]:
        return _CORE_PARTS[self.target.name]


def board_names() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.c"))


def find_board(board: Board | StrPath) -> Board:
    """A built-in board by its name, or your own by the path of its file."""
    if isinstance(board, Board):
        return board
    if (name := re.sub(r"[ :_-]", "", str(board).lower())) in board_names():
        return _read(_BUILT_IN / f"{name}.c")
    if Path(board).suffix != ".c":
        raise InputError(
            f"unknown board {str(board)!r}; choose from {', '.join(board_names())}, or name a .c file"
        )
    return _read(Path(board))


def _read(source: Path) -> Board:
    head = re.match(
        r"\s*/\* board\s(.*?)\*/", source.read_text(encoding="utf-8-sig", errors="replace"), re.DOTALL
    )
    try:
        facts = tomllib.loads(head[1] if head else "")
        board = Board(
            source.resolve(),
            str(facts["title"]),
            find_target(str(facts["target"])),
            int(facts["clock_hz"]),
            Memory(*map(int, Memory(**facts["flash"]))),
            Memory(*map(int, Memory(**facts["ram"]))),
            Identity(*map(int, Identity(**facts["identity"]))),
            str(facts["pyocd"]),
            Machine(str(facts["qemu"]["machine"]), int(facts["qemu"]["uart"])) if "qemu" in facts else None,
        )
    except (KeyError, TypeError, ValueError) as error:
        cause = f"{error.args[0]} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{source}: {cause}. Begin the file as {_BUILT_IN / 'microbit.c'} does.") from error
    if board.target.name not in _CORE_PARTS:
        raise InputError(
            f"{source}: the firmware runs on {' and '.join(_CORE_PARTS)}, not {board.target.name}."
        )
    return board
