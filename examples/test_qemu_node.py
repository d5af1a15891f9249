"""Testing a flashed node: pytest test_qemu_node.py

It runs on each board in QEMU. On a bench, name the board, and its serial port unless that is the probe's:
EDGESHM_BOARD=netduinoplus2 EDGESHM_PORT=/dev/ttyUSB0 pytest test_qemu_node.py
"""

import pytest

from edgeshm.acquisition.rig.campaign import acquire
from edgeshm.acquisition.rig.file import parse_rig
from edgeshm.firmware_export.export import export_model
from edgeshm.firmware_export.node.serial_node import verify_node
from edgeshm.models.training.train import train

pytest_plugins = ["edgeshm.firmware_export.node.fixtures"]

RIG = """
device = "simulated"
rate = 400
[simulated]
seed = {seed}
points = ["tip"]
modes = {{ frequency = [{frequency}, 130], damping = [0.05, 0.05], shapes = [[1.0, 0.7]] }}
"""


@pytest.fixture(scope="module")
def beam(tmp_path_factory):
    """A model, and records that it has not seen. Put your own here."""
    folder = tmp_path_factory.mktemp("beam")
    for seed, (data, repeats) in enumerate({"train": 60, "test": 5}.items()):
        for label, frequency in {"healthy": 50, "cracked": 38}.items():
            acquire(
                parse_rig(RIG.format(seed=seed, frequency=frequency)), folder / data, label, repeats=repeats
            )
    return train(folder / "train", ["healthy"], family="power", classifier="lda"), folder / "test"


def test_the_node_gives_the_hosts_verdicts(beam, board, flash_node, tmp_path):
    model, records = beam
    export = export_model(model, board.target, tmp_path / "beam")

    node = flash_node(export)
    proof = verify_node(export, records, node.port)

    assert not proof.failure()
    assert not any(each.verdict.healthy for each in proof.node if each.tags.label == "cracked")
