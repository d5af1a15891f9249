"""Mock NI chassis, acquire and train (the `project` fixture), then export, flash and replay over the UART."""

import re

from edgeshm.firmware_export.node.image import OWN_FLASH, OWN_RAM
from edgeshm.firmware_export.node.serial_node import verify_node
from edgeshm.firmware_export.verification import verify


def test_the_flashed_node_gives_the_hosts_verdicts_unless_a_weight_is_corrupt(
    cli, project, board, qemu_node, tmp_path
):
    folder = tmp_path / "beam"
    flash = ("flash", folder, "--board", board.name, "--gdb", qemu_node.gdb, "--port", qemu_node.port)
    assert cli("export", project.model, "--target", board.target.name, "-o", folder).code == 0
    flashed = cli(*flash, "--compiler", "gcc", "--json").json
    assert flashed["self_test"]
    assert f'"{flashed["hash"]}"' in (folder / "beam.h").read_text()

    proof = verify_node(folder, project["test"], qemu_node.port)
    on_host = cli("predict", project.model, project["test"], "--json").json["records"]
    assert [(each.verdict.verdict, each.verdict.alarm) for each in proof.node] == [
        (each["verdict"], each["alarm"]) for each in on_host
    ]
    assert {each.verdict.verdict for each in proof.node} >= {"healthy", "cracked", "loose"}
    assert not proof.failure()

    alone = verify(folder, project["test"], compiler="gcc")
    assert [each.verdict for each in proof.node] == [each.verdict for each in alone.node]
    assert flashed["ram_bytes"] < alone.footprint["ram_bytes"] + OWN_RAM - 512
    assert flashed["flash_bytes"] < alone.footprint["flash_bytes"] + OWN_FLASH

    tables = folder / "beam_tables.h"
    first_weight = r"(\w*weights\w*\[\w*\][^=]*= \{\s*)(-?\d+)"
    corrupt, found = re.subn(first_weight, lambda at: f"{at[1]}{int(at[2]) ^ 1}", tables.read_text(), count=1)
    assert found
    tables.write_text(corrupt)
    refused = cli(*flash, "--compiler", "gcc")
    assert (refused.code, "failed its self-test" in refused.err) == (1, True)
    assert "self-test failed" in verify_node(folder, project["healthy"], qemu_node.port).failure()
