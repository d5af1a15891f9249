"""One small model, made as a user would make it: mock NI chassis, acquire, train, export."""

import subprocess
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from edgeshm.acquisition.mock.daq import MockDaq
from edgeshm.cli.main import main
from edgeshm.firmware_export.export import export_model
from edgeshm.firmware_export.node.fixtures import board, flash_node, qemu_node  # noqa: F401
from edgeshm.firmware_export.node.image import FIRMWARE

RIG = """
device = "ni"
rate = 2048
samples = 512
shaker = {{ output = "cDAQ1Mod5/ao0", band = [40, 900], volts = 0.5, limit = 2.5, lead_in = 0.1 }}
channels = [
    {{ name = "root", input = "cDAQ1Mod1/ai0", sensitivity = "100 mV/g" }},
    {{ name = "tip", input = "cDAQ1Mod1/ai1", sensitivity = "100 mV/g" }},
]
[simulated]
points = ["root", "tip"]
modes = {{ frequency = {frequency}, damping = [0.05, 0.05], shapes = [[1.0, 0.7], [1.6, -1.1]] }}
"""
STATES = {"healthy": [200, 600], "cracked": [150, 600], "loose": [200, 480]}


@dataclass
class Project:
    folder: Path

    def __getitem__(self, name):
        return self.folder / name

    @property
    def model(self):
        return self.folder / "beam.edgeshm"


def run(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main([str(argument) for argument in arguments])
    assert not stopped.value.code


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """Data sets `train`, `test` and one for each state; a rig file for each state; and the model."""
    made = Project(tmp_path_factory.mktemp("project"))
    with MockDaq() as daq:
        for state, frequency in STATES.items():
            rig = made[f"{state}.toml"]
            rig.write_text(RIG.format(frequency=frequency))
            daq.wire(rig)
            for seed, (data, repeats) in enumerate({"train": 60, "test": 4, state: 4}.items()):
                run("acquire", rig, "-o", made[data], "--label", state, "--repeats", repeats, "--seed", seed)
    recipe = ("--family", "power", "--classifier", "mlp", "--segment", 64, "--features", 12)
    run("train", made["train"], "--healthy", "healthy", "-o", made.model, *recipe)
    return made


@pytest.fixture(scope="session")
def export_for(project):
    @cache
    def export(target):
        return export_model(project.model, target, project[target])

    return export


@pytest.fixture
def export(export_for, board):  # noqa: F811
    return export_for(board.target.name)


@pytest.fixture
def native(tmp_path):
    """Builds C for this machine under ASan and UBSan, and runs it."""

    def build_and_run(*arguments, given=b""):
        flags = ["-std=c99", "-O2", "-Wall", "-Wextra", "-Werror", "-fsanitize=address,undefined"]
        program = tmp_path / "program"
        command = ["gcc", *flags, "-fno-sanitize-recover=all", f"-I{FIRMWARE}", *arguments, "-o", program]
        subprocess.run(command, check=True, cwd=Path(__file__).parent)
        done = subprocess.run([program], input=given, capture_output=True, timeout=300)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    return build_and_run


@pytest.fixture
def until():
    def wait(condition, monitor=None):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline, monitor and monitor.states()
            monitor.wait(0.02) if monitor else time.sleep(0.02)

    return wait
