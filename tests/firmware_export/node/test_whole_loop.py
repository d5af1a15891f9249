"""Mock NI chassis, acquire and train (the `project` fixture), then export, flash and replay over the UART."""

import re

from edgeshm.firmware_export.node.image import OWN_FLASH, OWN_RAM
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

    replay = ("verify", folder, project["test"], "--port", qemu_node.port, "--json")
    on_node = cli(*replay).json["records"]
    on_host = cli("predict", project.model, project["test"], "--json").json["records"]
    assert [(each["verdict"], each["alarm"]) for each in on_node] == [
        (each["verdict"], each["alarm"]) for each in on_host
    ]
    assert {each["verdict"] for each in on_node} >= {"healthy", "cracked", "loose"}

    alone = verify(folder, project["test"], compiler="gcc")
    assert [each["novelty"] for each in on_node] == [each.verdict.novelty for each in alone.node]
    assert flashed["ram_bytes"] < alone.footprint["ram_bytes"] + OWN_RAM - 512
    assert flashed["flash_bytes"] < alone.footprint["flash_bytes"] + OWN_FLASH

    tables = folder / "beam_tables.h"
    first_weight = r"(\w*weights\w*\[\w*\][^=]*= \{\s*)(-?\d+)"
    corrupt, found = re.subn(first_weight, lambda at: f"{at[1]}{int(at[2]) ^ 1}", tables.read_text(), count=1)
    assert found
    tables.write_text(corrupt)
    refused = cli(*flash, "--compiler", "gcc")
    assert (refused.code, "failed its self-test" in refused.err) == (1, True)
    refused = cli(*replay)
    assert (refused.code, "self-test failed" in refused.err) == (1, True)
