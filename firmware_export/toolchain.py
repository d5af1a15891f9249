"""Compiling C for a target, and reading the image."""

import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from ..common.errors import EdgeshmError, InputError, import_extra
from .targets import Target

COMPILERS = ("zig", "gcc")
HARNESS = Path(__file__).with_name("harness")

_FLAGS = ("-std=c99", "-O2", "-ffp-contract=fast", "-ffunction-sections", "-fdata-sections")
# Clang would otherwise unroll to twice the flash, and keep a register for the frame.
_ZIG_FLAGS = ("-fno-unroll-loops", "-fomit-frame-pointer", "-fno-stack-protector", "-fno-unwind-tables")
_LINES_SHOWN = 12


def compiler_command(target: Target, compiler: str = "zig") -> list[str]:
    """The compiler with its flags for this core. zig comes from pip; gcc must be on the path."""
    bare = target.architecture != "native"
    flags = [*_FLAGS, *(["-ffreestanding", "-Wl,--gc-sections"] if bare else [])]
    if compiler == "zig":
        import_extra("ziglang", "emulate")
        return [sys.executable, "-m", "ziglang", "cc", *target.zig_flags, *flags, *_ZIG_FLAGS]
    if compiler != "gcc":
        raise InputError(f"unknown compiler {compiler!r}; choose from {', '.join(COMPILERS)}")
    if shutil.which(target.gcc) is None:
        raise EdgeshmError(f"{target.gcc} is not on the path. Install it, or use --compiler zig.")
    return [target.gcc, *target.gcc_flags, *flags, *(["-nostartfiles"] if bare else [])]


def build(target: Target, compiler: str, output: Path, arguments: Iterable[str | Path]) -> Path:
    """Compile and link; `arguments` are the sources and any further flags."""
    command = [*compiler_command(target, compiler), *map(str, arguments), "-o", str(output)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        shown = "\n".join(done.stderr.splitlines()[:_LINES_SHOWN])
        raise EdgeshmError(
            f"the C does not build for {target.name}. If it was edited, export it again.\n{shown}"
        )
    return output


@dataclass(frozen=True)
class Image:
    """A linked program for a bare core."""

    sections: list[tuple[int, bytes]]  # address and content
    functions: dict[str, tuple[int, int]]  # address and size
    flash_bytes: int
    static_bytes: int  # of RAM


def read_image(path: Path) -> Image:
    with path.open("rb") as file:
        elf = ELFFile(file)
        loaded = [section for section in elf.iter_sections() if section["sh_flags"] & SH_FLAGS.SHF_ALLOC]
        stored = [(each["sh_addr"], each.data()) for each in loaded if each["sh_type"] != "SHT_NOBITS"]
        functions = {
            symbol.name: (symbol["st_value"], symbol["st_size"])
            for section in elf.iter_sections()
            if isinstance(section, SymbolTableSection)
            for symbol in section.iter_symbols()
            if symbol["st_info"]["type"] == "STT_FUNC"
        }
        static = sum(each["sh_size"] for each in loaded if each["sh_flags"] & SH_FLAGS.SHF_WRITE)
    return Image(stored, functions, sum(len(content) for _, content in stored), static)
