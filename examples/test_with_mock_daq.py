"""Testing an NI rig with no hardware and no driver: pytest test_with_mock_daq.py"""

from pathlib import Path

import numpy as np
import pytest

from edgeshm.acquisition.dataset import DataSet
from edgeshm.acquisition.frf_estimate import estimate_frfs
from edgeshm.acquisition.rig.campaign import acquire
from edgeshm.acquisition.rig.file import parse_rig
from edgeshm.acquisition.simulation.wing import wing_structure

pytest_plugins = ["edgeshm.acquisition.mock.fixtures"]

RIG = parse_rig(Path(__file__).with_name("shaker.toml").read_text("utf-8").replace('"simulated"', '"ni"'))


def test_the_rig_measures_the_structure_despite_an_overflow(mock_daq, tmp_path):
    wing = wing_structure("panel-4")
    mock_daq.wire(RIG, wing)
    mock_daq.inject("overflow", after=4.5)

    assert acquire(RIG, tmp_path, "panel-4", repeats=4) == 4

    (frf,) = estimate_frfs(DataSet(tmp_path))
    exact = wing.frf(frf.layout.frequency[200:1700], "shaker", ["BR", "B1"])
    assert np.abs(frf.values[:, 200:1700] - exact).max() < 0.02 * np.abs(exact).max()


def test_ctrl_c_leaves_the_shaker_at_rest(mock_daq, tmp_path):
    mock_daq.wire(RIG)
    mock_daq.inject(KeyboardInterrupt(), after=3.3)

    with pytest.raises(KeyboardInterrupt):
        acquire(RIG, tmp_path, "healthy")

    assert mock_daq.output_peak > 1
    assert mock_daq.outputs == {"cDAQ1Mod5/ao0": 0}
