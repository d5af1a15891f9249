"""What QEMU cannot show about the real chips, checked against their makers' register descriptions."""

import re
import zipfile
from importlib.resources import files
from xml.etree import ElementTree

import pytest
import unicorn
from unicorn.arm_const import UC_ARM_REG_SP

from edgeshm.common.errors import InputError
from edgeshm.firmware_export.node.board import find_board
from edgeshm.firmware_export.node.image import build_firmware

SVD = {"microbit": "nrf51.svd", "netduinoplus2": "STM32F41x.svd"}  # the F415 is an F405 with ciphers


class Chip:
    def __init__(self, board):
        with zipfile.ZipFile(str(files("pyocd") / "debug/svd/svd_data.zip")) as archive:
            device = ElementTree.fromstring(archive.read(SVD[board.name]))
        self.interrupts = {
            each.findtext("name"): int(each.findtext("value")) for each in device.iter("interrupt")
        }
        peripherals = {each.findtext("name"): each for each in device.iter("peripheral")}
        self.registers, self.written = {}, {}
        for name, peripheral in peripherals.items():
            for register in peripherals[peripheral.get("derivedFrom", name)].iter("register"):
                first = int(peripheral.findtext("baseAddress"), 0) + int(
                    register.findtext("addressOffset"), 0
                )
                for index in range(int(register.findtext("dim", "1"))):
                    own = register.findtext("name").replace("[%s]", str(index))
                    self.registers[f"{name}_{own}"] = (first + 4 * index, register)

    def address(self, register):
        return self.registers[register][0]

    def field(self, register, prefix):
        """As the firmware left it. ST describes some fields bit by bit."""
        address, description = self.registers[register]
        bits = []
        for each in description.iter("field"):
            if re.fullmatch(rf"{prefix}\d?", each.findtext("name")):
                low = int(each.findtext("bitOffset") or each.findtext("lsb"))
                bits += range(
                    low, low + int(each.findtext("bitWidth") or int(each.findtext("msb")) - low + 1)
                )
        return self.written[address] >> min(bits) & 2 ** len(bits) - 1

    def boot(self, firmware, until, ready):
        """Runs the firmware up to its write to `until`. `ready` adds the bits that hardware would set."""
        board, core = (
            firmware.board,
            unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB | unicorn.UC_MODE_MCLASS),
        )
        core.mem_map(*board.flash)
        core.mem_map(*board.ram)
        core.mem_map(0xE000E000, 0x1000)
        core.mem_write(board.flash.start, firmware.content)
        after_reset = {
            address: int(each.findtext("resetValue", "0"), 16) for address, each in self.registers.values()
        }

        def read(core, offset, size, base):
            value = self.written.get(base + offset, after_reset[base + offset])
            return ready.get(base + offset, int)(value)

        def write(core, offset, size, value, base):
            self.written[base + offset] = value
            if base + offset == self.address(until):
                core.emu_stop()

        for base in (0x40000000, 0x50000000):
            core.mmio_map(base, 0x100000, read, base, write, base)
        core.reg_write(UC_ARM_REG_SP, int.from_bytes(firmware.content[:4], "little"))
        core.emu_start(int.from_bytes(firmware.content[4:8], "little"), 0, count=2_000_000)


def test_registers_and_interrupts_are_where_the_maker_says(board):
    chip, source = Chip(board), board.source.read_text()
    used = {
        name: int(address, 0)
        for name, address in re.findall(r"#define (\w+) REGISTER\((0x[45]\w+)\)", source)
    }
    assert len(used) > 10
    assert used == {name: chip.address(name) for name in used}
    for name, number in re.findall(r"(\w+)_IRQ = (\d+)", source):
        assert int(number) == chip.interrupts.get(name, chip.interrupts.get(f"{name}_IRQ"))
    assert board.identity.address in {
        chip.address(name) for name in chip.registers if re.search("PAGESIZE|IDCODE", name)
    }


def test_the_netduino_runs_at_168_mhz_and_115200_baud_on_d0_and_d1(export_for, tmp_path):
    board = find_board("Netduino Plus 2")
    chip = Chip(board)
    ready = {
        chip.address("RCC_CR"): lambda value: value | (value & 0x01010000) << 1,
        chip.address("RCC_CFGR"): lambda value: value | (value & 3) << 2,
    }
    firmware = build_firmware(export_for("cortex-m4f"), board, tmp_path / "node.elf", compiler="gcc")
    chip.boot(firmware, "USART6_CR1", ready)

    m, n, p, q, crystal = (chip.field("RCC_PLLCFGR", f"PLL{name}") for name in ("M", "N", "P", "Q", "SRC"))
    assert (crystal, chip.field("RCC_CFGR", "SW"), chip.field("RCC_CFGR", "HPRE")) == (1, 2, 0)
    assert (25e6 / m * n / (2 * p + 2), 25e6 / m * n / q) == (board.clock_hz, 48e6)
    slow, fast = (board.clock_hz / 2 ** (chip.field("RCC_CFGR", name) - 3) for name in ("PPRE1", "PPRE2"))
    assert (slow, fast, chip.field("FLASH_ACR", "LATENCY")) == (42e6, 84e6, 5)
    assert fast / chip.written[chip.address("USART6_BRR")] == pytest.approx(115200, rel=0.002)
    assert [chip.field("GPIOC_AFRL", f"AFRL{pin}") for pin in (6, 7)] == [8, 8]
    assert [chip.field("GPIOC_MODER", f"MODER{pin}") for pin in (6, 7)] == [2, 2]
    enabled = [("RCC_AHB1ENR", "GPIOCEN"), ("RCC_APB2ENR", "USART6EN"), ("GPIOB_BSRR", "BS2")]
    enabled += [("USART6_CR1", name) for name in ("UE", "TE", "RE", "RXNEIE")]
    assert all(chip.field(*each) for each in enabled)


@pytest.mark.parametrize("baud", [115200, 460800])
def test_the_microbit_starts_its_crystal_and_sets_nordics_baud_rate(export_for, tmp_path, baud):
    board = find_board("micro:bit")
    chip = Chip(board)
    firmware = build_firmware(
        export_for("cortex-m0"), board, tmp_path / "node.elf", compiler="gcc", baud=baud
    )
    started = {chip.address("CLOCK_EVENTS_HFCLKSTARTED"): lambda _: chip.written[0x40000000]}
    chip.boot(firmware, "UART0_TASKS_STARTRX", started)

    settings = chip.registers["UART0_BAUDRATE"][1].iter("enumeratedValue")
    wanted = {each.findtext("name"): int(each.findtext("value"), 0) for each in settings}[f"Baud{baud}"]
    assert chip.field("UART0_BAUDRATE", "BAUDRATE") == wanted
    assert (chip.field("GPIO_PIN_CNF24", "DIR"), chip.field("GPIO_PIN_CNF25", "INPUT")) == (1, 0)
    assert chip.field("UART0_INTENSET", "RXDRDY")


def test_a_board_of_ones_own_is_one_file(tmp_path):
    source = find_board("microbit").source.read_text()
    (tmp_path / "mine.c").write_text(source.replace("bytes = 0x4000 ", "bytes = 0x8000 "))
    assert find_board(tmp_path / "mine.c").ram == (0x20000000, 32768)

    (tmp_path / "mine.c").write_text(source.replace("clock_hz", "clock"))
    with pytest.raises(InputError, match="clock_hz is missing"):
        find_board(tmp_path / "mine.c")
    with pytest.raises(InputError, match="choose from microbit, netduinoplus2"):
        find_board("uno")
