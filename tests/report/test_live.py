from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

from edgeshm.acquisition.dataset import DataSet
from edgeshm.acquisition.rig.campaign import acquire
from edgeshm.common.errors import EdgeshmError
from edgeshm.report.live import LivePlot

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_panels_follow_a_hammer_test(tmp_path):
    plot = LivePlot(Figure())
    acquire(EXAMPLES / "hammer.toml", tmp_path, "healthy", repeats=2, observer=plot)
    drawn = {axes.get_title(): axes.lines[0].get_xydata().T for axes in plot.figure.axes}
    force, response = DataSet(tmp_path)[-1].values
    assert drawn["Force"][1].max() == force.max() and drawn["Response"][1].min() == response.min()
    assert drawn["Spectrum"][0][drawn["Spectrum"][1].argmax()] == np.abs(np.fft.rfft(response)).argmax() / 2
    assert drawn["Coherence"][0].max() == 1000 and np.median(drawn["Coherence"][1]) > 0.99


def test_without_a_display_it_says_so():
    matplotlib.use("agg")
    with pytest.raises(EdgeshmError, match="needs a display"):
        LivePlot.on_screen()
