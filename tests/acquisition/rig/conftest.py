import pytest

from edgeshm.acquisition.mock.fixtures import daq_modules, mock_daq  # noqa: F401
from edgeshm.acquisition.rig.file import parse_rig

RIG = """
device = "{device}"
rate = {rate}
seconds = {seconds}
channels = [
  {{ name = "force", type = "force", point = "1", input = "cDAQ1Mod1/ai0", sensitivity = "2.25 mV/N" }},
  {{ name = "a2", point = "2", direction = "+Z", input = "cDAQ1Mod1/ai1", sensitivity = "{sensitivity}" }},
  {{ name = "a3", point = "3", input = "{third}", sensitivity = "teds" }},
  {extra}
]
[simulated]
seed = 1
newtons_per_volt = 40
modes = {{ frequency = [83, 310, 742], damping = [0.015, 0.008, 0.005], shapes = [
  [0.3, 0.5, 0.4], [0.5, 0.2, -0.5], [0.6, -0.5, 0.3]] }}
{test}
"""
TESTS = {
    "ambient": "",
    "hammer": '[hammer]\npoints = ["1", "3"]\nhits = 2\nband = 900\ntimeout = 20',
    **{
        signal: f'[shaker]\noutput = "cDAQ1Mod5/ao0"\nsignal = "{signal}"\n'
        "band = [40, 900]\nvolts = 0.22\nlimit = 1"
        for signal in ("random", "burst", "sweep", "log-sweep")
    },
}


@pytest.fixture
def rig_text():
    def text(test="ambient", more="", **changes):
        usual = {"device": "ni", "rate": 2560, "seconds": 2, "sensitivity": "100 mV/g", "extra": ""}
        return RIG.format(**usual | {"third": "cDAQ1Mod2/ai0", "test": f"{TESTS[test]}\n{more}"} | changes)

    return text


@pytest.fixture
def wired(mock_daq, rig_text):  # noqa: F811
    """Makes a rig, and connects the mock DAQ as it says."""

    def make(*arguments, **changes):
        rig = parse_rig(rig_text(*arguments, **changes))
        mock_daq.wire(rig)
        return rig

    return make
