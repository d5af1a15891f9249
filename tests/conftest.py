import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from edgeshm.acquisition import DataSet, write_records
from edgeshm.cli.main import main


@pytest.fixture(scope="session")
def real_data():
    """The folder of public measurements, which are not ours to ship."""
    folder = os.environ.get("EDGESHM_DATA")
    if not folder:
        pytest.skip("set EDGESHM_DATA to the folder of public measurements")
    return Path(folder)


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    """Write records as a new data set."""

    def write(records):
        folder = tmp_path_factory.mktemp("data")
        write_records(folder, records)
        return DataSet(folder)

    return write


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run the command line in this process. An error that would print a traceback fails the test."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Outcome(int(stopped.value.code or 0), *capsys.readouterr())

    return run
