"""Running a built program: on an emulated core, or as a process on the host. Both call its `serve`."""

import subprocess
import threading
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..common.errors import EdgeshmError, import_extra
from .fixed_point import padded
from .targets import Target
from .toolchain import HARNESS, Image, build, read_image

_RETURN = 0x100  # below the code: reaching it ends a call
_RAM, _STACK, _REQUEST = 0x2000_0000, 0x3000_0000, 0x4000_0000
_STACK_BYTES, _REQUEST_BYTES, _PAGE = 2**18, 2**28, 2**12
_PAINT = b"\xa5"
_PATIENCE = 120  # seconds for one call


class Core:
    """An emulated core. A call's request lies outside the RAM that is measured, as a sensor's FIFO would."""

    def __init__(self, image: Image, target: Target) -> None:
        self.image, self._arm = image, target.architecture == "arm"
        self._unicorn = unicorn = import_extra("unicorn", "emulate")
        if self._arm:
            names = unicorn.arm_const
            self._cpu = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
            self._cpu.ctl_set_cpu_model(
                names.UC_CPU_ARM_CORTEX_M4 if target.fpu else names.UC_CPU_ARM_CORTEX_M0
            )
            self._registers = (
                names.UC_ARM_REG_R0,
                names.UC_ARM_REG_SP,
                names.UC_ARM_REG_LR,
                names.UC_ARM_REG_PC,
            )
        else:
            names = unicorn.riscv_const
            self._cpu = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
            self._registers = (
                *(names.UC_RISCV_REG_A0, names.UC_RISCV_REG_SP),
                *(names.UC_RISCV_REG_RA, names.UC_RISCV_REG_PC),
            )
        data = unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE
        code = unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC
        self._cpu.mem_map(0, padded(image.flash_bytes, _PAGE) + 2 * _PAGE, code)
        self._cpu.mem_map(_RAM, padded(image.static_bytes, _PAGE) + _PAGE, data)
        self._cpu.mem_map(_STACK, _STACK_BYTES, data)
        self._cpu.mem_map(_REQUEST, _REQUEST_BYTES, data)
        for address, content in [*image.sections, (_STACK, _PAINT * _STACK_BYTES)]:
            self._cpu.mem_write(address, content)

    def call(self, request: bytes) -> bytes:
        """Returns the request as `serve` left it."""
        argument, stack, link, counter = self._registers
        self._cpu.mem_write(_REQUEST, request)
        for register, value in (
            (argument, _REQUEST),
            (stack, _STACK + _STACK_BYTES),
            (link, _RETURN | self._arm),
        ):
            self._cpu.reg_write(register, value)
        # unicorn's own time-out polls, which takes much of a second core.
        watchdog = threading.Timer(_PATIENCE, self._cpu.emu_stop)
        watchdog.start()
        try:
            self._cpu.emu_start(self.image.functions["serve"][0], _RETURN)
        except self._unicorn.UcError as error:
            raise EdgeshmError(f"the C crashed on the emulated core ({error}). Export it again.") from error
        finally:
            watchdog.cancel()
        if self._cpu.reg_read(counter) != _RETURN:
            raise EdgeshmError("the C hung on the emulated core. Export it again.")
        return bytes(self._cpu.mem_read(_REQUEST, len(request)))

    def profile(self, request: bytes) -> tuple[bytes, Counter[int]]:
        """As `call`, but slowly, with the instructions executed in the block of code at each address."""
        entries: Counter[tuple[int, int]] = Counter()

        def enter(_cpu: Any, address: int, size: int, _data: Any) -> None:
            entries[address, size] += 1

        hook = self._cpu.hook_add(self._unicorn.UC_HOOK_BLOCK, enter)
        self._forget_translations()
        reply = self.call(request)
        self._cpu.hook_del(hook)
        self._forget_translations()
        executed: Counter[int] = Counter()
        for (address, size), count in entries.items():
            executed[address] += count * self._instructions(self._cpu.mem_read(address, size))
        return reply, executed

    @property
    def ram_bytes(self) -> int:
        """Static data, and the deepest that the stack has been."""
        return self.image.static_bytes + len(self._cpu.mem_read(_STACK, _STACK_BYTES).lstrip(_PAINT))

    def close(self) -> None:
        self._cpu.mem_unmap(_REQUEST, _REQUEST_BYTES)

    def _forget_translations(self) -> None:
        self._cpu.ctl_remove_cache(0, self.image.flash_bytes + 2 * _PAGE)

    def _instructions(self, code: bytes) -> int:
        count = at = 0
        while at < len(code):
            long = code[at + 1] >> 3 >= 0b11101 if self._arm else code[at] & 3 == 3
            count, at = count + 1, at + (4 if long else 2)
        return count


class Process:
    """The same on the host, in a process of its own, so that faulty C cannot take this one down."""

    def __init__(self, program: Path) -> None:
        self._process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def call(self, request: bytes) -> bytes:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(len(request).to_bytes(4, "little") + request)
        self._process.stdin.flush()
        reply = self._process.stdout.read(len(request))
        if len(reply) < len(request):
            raise EdgeshmError("the C crashed on the host. Export it again.")
        return reply

    def close(self) -> None:
        self._process.communicate()


def launch(target: Target, compiler: str, scratch: Path, arguments: Iterable[str | Path]) -> Core | Process:
    """Build C that defines `void serve(void *request)` in the folder `scratch`, ready to be called."""
    if target.architecture == "native":
        return Process(build(target, compiler, scratch / "serve.exe", [*arguments, HARNESS / "pipe.c"]))
    linking = ["-Wl,--entry=serve", "-T", HARNESS / "emulated.ld"]
    return Core(read_image(build(target, compiler, scratch / "serve.elf", [*arguments, *linking])), target)
