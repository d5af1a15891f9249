import socket
from dataclasses import replace
from types import SimpleNamespace
from unittest import mock

import pyocd.core.session
import pyocd.flash.loader
import pytest
from pyocd.core import exceptions
from pyocd.core.helpers import ConnectHelper
from pyocd.core.soc_target import SoCTarget
from pyocd.target import TARGET

from edgeshm.common.errors import InputError
from edgeshm.firmware_export.export import export_model
from edgeshm.firmware_export.node import pyocd_probe
from edgeshm.firmware_export.node.board import find_board
from edgeshm.firmware_export.node.flashing import flash, write_firmware
from edgeshm.firmware_export.node.image import Firmware
from edgeshm.firmware_export.node.link import Link
from edgeshm.firmware_export.node.messages import NodeError
from edgeshm.firmware_export.node.qemu import qemu_board
from edgeshm.models.model_file import model_hash

MICROBIT = find_board("microbit")
FIRMWARE = Firmware(MICROBIT, None, bytes(range(200)), 0)


def test_one_command_flashes_and_proves_a_node_in_qemu(cli, export_for, project):
    done = cli(
        "flash", export_for("cortex-m0").folder, "--board", "microbit", "--qemu", "--verify", project["loose"]
    )
    assert done.code == 0, done.err
    assert "passed" in done.out
    assert "100.00% of 4 records" in done.out


def test_two_exports_of_one_name_are_never_mixed_up(export_for, tmp_path, monkeypatch):
    for delay in (4, 5):
        model = replace(export_for("cortex-m0").model, alarm_delay=delay)
        (tmp_path / str(delay)).mkdir()
        monkeypatch.chdir(tmp_path / str(delay))
        with qemu_board(MICROBIT) as node:
            flashed = flash(export_model(model, "cortex-m0", "beam"), MICROBIT, gdb=node.gdb, port=node.port)
        assert flashed.status.hash == model_hash(model)


def test_another_chip_is_refused_and_keeps_running(export_for):
    with qemu_board("microbit") as node:
        route = {"gdb": node.gdb, "port": node.port, "compiler": "gcc"}
        before = flash(export_for("cortex-m0"), "microbit", **route)
        with pytest.raises(InputError, match=r"not that of a Netduino.*nothing was written"):
            flash(export_for("cortex-m4f"), "netduinoplus2", **route)
        with Link(node.port) as link:
            assert link.status()[6:] == before.status[6:]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("bytes = 0x4000 ", "bytes = 0x800 ", "bytes of RAM, but the BBC micro:bit v1 (nRF51822) has 2,048"),
        ("bytes = 0x4_0000 ", "bytes = 0x2000 ", "bytes of flash"),
        ('"cortex-m0"', '"cortex-m4f"', "Export with --target cortex-m4f"),
    ],
)
def test_an_image_that_does_not_fit_the_board_is_refused(cli, export_for, tmp_path, old, new, message):
    (tmp_path / "small.c").write_text(MICROBIT.source.read_text().replace(old, new))
    done = cli(
        "flash",
        export_for("cortex-m0").folder,
        "--board",
        tmp_path / "small.c",
        "--qemu",
        "--compiler",
        "gcc",
    )
    assert (done.code, message in done.err) == (1, True), done.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--stream"], "but not both"),
        (["--play", "data"], "go with --qemu"),
        (["--qemu", "--port", "COM3"], "has its own server"),
        (["--qemu", "--sensor", "nowhere.c"], "no such C file"),
        (["--qemu", "--baud", "5"], "baud rate must be"),
        (["--gdb", "3333", "--port", "loop://"], "HOST:PORT"),
    ],
)
def test_mistaken_options_get_one_message(cli, export_for, options, message):
    done = cli("flash", export_for("cortex-m0").folder, "--board", "microbit", "--compiler", "gcc", *options)
    assert (done.code, message in done.err) == (1, True), done.err


def test_a_gdb_server_that_is_not_running_is_named(export_for):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(NodeError, match=f"{address}: .*Start the gdb server"):
            flash(export_for("cortex-m0"), "microbit", gdb=address, port="loop://", compiler="gcc")


@pytest.fixture
def plug_in(monkeypatch):
    def probes(*names):
        found = [SimpleNamespace(unique_id=name, description="BBC micro:bit") for name in names]
        monkeypatch.setattr(ConnectHelper, "get_all_connected_probes", lambda blocking: found)

    return probes


def test_it_never_guesses_between_two_probes(plug_in):
    plug_in("9900ab", "9900abcd")
    for vague in (None, "9900"):
        with pytest.raises(InputError, match=r"2 probes could be meant.*\n  9900ab .*\n  9900abcd "):
            pyocd_probe.choose_probe(vague)
    with pytest.raises(InputError, match="no probe's ID contains"):
        pyocd_probe.choose_probe("77")
    assert [pyocd_probe.choose_probe(part).unique_id for part in ("9900ab", "CD")] == ["9900ab", "9900abcd"]
    plug_in()
    with pytest.raises(NodeError, match="no debug probe"):
        pyocd_probe.choose_probe(None)


def test_a_probes_own_serial_port_is_found(monkeypatch):
    ports = [
        SimpleNamespace(device=f"COM{n}", serial_number=number) for n, number in enumerate([None, "A1", "B2"])
    ]
    monkeypatch.setattr(pyocd_probe, "comports", lambda: ports)
    assert [pyocd_probe.port_of(SimpleNamespace(unique_id=name)) for name in ("b2", "c3")] == ["COM2", None]


@pytest.fixture
def chip(monkeypatch):
    """An nRF51's memory behind pyOCD's own signatures."""
    memory = {0xE000ED00: (0x410CC200).to_bytes(4, "little"), 0x10000010: (1024).to_bytes(4, "little")}
    session, loader = (
        mock.create_autospec(each) for each in (pyocd.core.session.Session, pyocd.flash.loader.MemoryLoader)
    )
    target = mock.create_autospec(SoCTarget, instance=True)
    target.read_memory_block8.side_effect = lambda address, count: list(memory[address][:count])
    session.return_value.__enter__.return_value.target = target
    loader.return_value.add_data.side_effect = memory.__setitem__
    monkeypatch.setattr(pyocd.core.session, "Session", session)
    monkeypatch.setattr(pyocd.flash.loader, "MemoryLoader", loader)

    def write():
        with pyocd_probe.pyocd_probe(SimpleNamespace(unique_id="9900"), MICROBIT) as probe:
            write_firmware(probe, FIRMWARE)

    return SimpleNamespace(
        memory=memory, session=session, loader=loader.return_value, target=target, write=write
    )


def test_pyocd_writes_reads_back_and_restarts(chip):
    chip.write()
    assert chip.memory[0] == FIRMWARE.content
    assert (chip.loader.commit.call_count, chip.target.reset.call_count) == (1, 1)
    assert chip.session.call_args.kwargs["options"]["target_override"] in TARGET


def test_a_chip_with_the_right_core_but_another_identity_is_not_written(chip):
    chip.memory[0x10000010] = bytes(4)
    with pytest.raises(InputError, match="nothing was written"):
        chip.write()
    assert 0 not in chip.memory


def test_flash_that_does_not_read_back_is_not_started(chip):
    chip.loader.commit.side_effect = lambda: chip.memory.update({0: chip.memory[0][:-1] + b"\xff"})
    with pytest.raises(NodeError, match="does not read back"):
        chip.write()
    assert not chip.target.reset.called


@pytest.mark.parametrize(
    ("error", "message"),
    [(exceptions.TargetSupportError, "pyocd pack install"), (exceptions.ProbeError, "cable")],
)
def test_pyocds_errors_become_messages(chip, error, message):
    chip.session.side_effect = error("failed")
    with pytest.raises(NodeError, match=message):
        chip.write()
