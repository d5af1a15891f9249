"""The cores that C is generated for."""

from dataclasses import dataclass
from typing import Literal

from ..common.errors import InputError


@dataclass(frozen=True)
class Target:
    name: str
    title: str
    architecture: Literal["arm", "riscv", "native"]
    clock_hz: float  # of a usual chip; a time budget is reckoned at this unless another is stated
    cpi: float  # cycles an instruction on this code, reckoned high from the core's timing tables
    fpu: bool = False  # the front end is in floating point if so, and in integers if not
    simd: bool = False  # two 16-bit multiplications in one instruction
    zig_flags: tuple[str, ...] = ()
    gcc: str = "gcc"
    gcc_flags: tuple[str, ...] = ()


TARGETS = {
    target.name: target
    for target in (
        Target(
            "cortex-m0",
            "Cortex-M0",
            "arm",
            16e6,
            1.6,
            zig_flags=("-target", "thumb-freestanding-eabi", "-mcpu=cortex_m0"),
            gcc="arm-none-eabi-gcc",
            gcc_flags=("-mcpu=cortex-m0", "-mthumb"),
        ),
        Target(
            "cortex-m4f",
            "Cortex-M4F",
            "arm",
            64e6,
            1.7,
            fpu=True,
            simd=True,
            zig_flags=("-target", "thumb-freestanding-eabihf", "-mcpu=cortex_m4+vfp4d16sp"),
            gcc="arm-none-eabi-gcc",
            gcc_flags=("-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"),
        ),
        Target(
            "rv32imc",
            "RV32IMC",
            "riscv",
            160e6,
            1.6,
            zig_flags=("-target", "riscv32-freestanding-none", "-mcpu=generic_rv32+m+c"),
            gcc="riscv64-unknown-elf-gcc",
            gcc_flags=("-march=rv32imc", "-mabi=ilp32"),
        ),
        Target("host", "a desktop processor", "native", 1e9, 1.0, fpu=True),
    )
}


def find_target(target: Target | str) -> Target:
    if isinstance(target, Target):
        return target
    if target.lower() not in TARGETS:
        raise InputError(f"unknown target {target!r}; choose from {', '.join(TARGETS)}")
    return TARGETS[target.lower()]
