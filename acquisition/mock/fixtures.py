"""pytest fixtures. Import them, or list "edgeshm.acquisition.mock.fixtures" in `pytest_plugins`.

PYTEST_DONT_REWRITE: there are no asserts here, and pytest would warn when a suite does both.
"""

from collections.abc import Iterator, Mapping

import pytest

from .daq import MockDaq
from .modules import DEFAULT_CHASSIS, Module


@pytest.fixture
def daq_modules() -> Mapping[str, Module]:
    """Override this to fill the chassis as yours is."""
    return DEFAULT_CHASSIS


@pytest.fixture
def mock_daq(daq_modules: Mapping[str, Module]) -> Iterator[MockDaq]:
    """A mock chassis under nidaqmx. The test fails if it leaves a task open or an output away from 0 V."""
    with MockDaq(daq_modules) as daq:
        yield daq
    if daq.open_tasks:
        pytest.fail(f"{daq.open_tasks} NI task(s) were left open")
    if any(daq.outputs.values()):
        pytest.fail(f"an output was left away from 0 V: {daq.outputs}")
