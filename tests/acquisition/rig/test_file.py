import re

import numpy as np
import pytest

from edgeshm.acquisition.rig.campaign import acquire
from edgeshm.acquisition.rig.file import load_rig, parse_rig
from edgeshm.acquisition.rig.stream import stream_records
from edgeshm.common.errors import InputError


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("rate =", "Rtae =", "unknown key 'Rtae' (did you mean 'rate'?); the keys are device, rate, seconds"),
        ('"ni"', '"nidaq"', "device = 'nidaq': should be 'simulated', 'ni' or 'serial'"),
        ('device = "ni"', "", 'device is missing; it is "simulated"'),
        ('"ni"', "ni", "not valid TOML"),
        ("2560", '"fast"', "rate = 'fast': should be a valid number"),
        ("2560", "nan", "rate = nan: should be a finite number"),
        ("seconds = 2", "seconds = -2", "seconds = -2: should be greater than 0"),
        ('"100 mV/g"', "100", "channels[2].sensitivity: 100 is not a positive number and a unit"),
        ("100 mV/g", "10,2 mV/g", "channels[2].sensitivity: '10,2 mV/g' is not a positive number"),
        ("100 mV/g", "100 pC/g", "is not a voltage for each unit"),
        ("100 mV/g", "100 mV/N", "sensitivity is in N, but this accelerometer channel is in m/s^2"),
        (', sensitivity = "teds"', "", "a3: sensitivity is missing"),
        ('"a3"', '"a2"', "'a2' is used twice"),
        (
            '"burst"',
            '"chirp"',
            "shaker.signal = 'chirp': should be 'random', 'burst', 'sweep' or 'log-sweep'",
        ),
        ("limit = 1", "", "shaker.limit is missing; it is the most volts"),
        ("limit = 1", "limit = 0.5", "it may be up to 0.125"),
        ("[40, 900]", "900", "shaker.band = 900: should be a list, [lowest, highest]"),
        ("[40, 900]", "[900, 40]", "band must be [lowest, highest]"),
        ('"ni"', '"serial"', "serial.port is missing"),
    ],
)
def test_a_mistake_is_named_with_what_is_accepted(rig_text, tmp_path, right, wrong, message):
    (tmp_path / "rig.toml").write_text(rig_text("burst").replace(right, wrong))
    with pytest.raises(InputError, match=f"rig.toml: .*{re.escape(message)}"):
        load_rig(tmp_path / "rig.toml")


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("900]", "2000]", "shaker.band goes past 1280 Hz"),
        ('point = "3"', 'point = "9"', "no point '9'. Its points are 1, 2, 3"),
        ("0.5, 0.2, -0.5", "0.5", "rows of a matrix differ"),
        ("seconds = 2", "seconds = 1e6", "past the limit"),
    ],
)
def test_what_cannot_be_recorded_is_refused_before_anything_is_written(
    rig_text, tmp_path, right, wrong, message
):
    rig = parse_rig(rig_text("burst", device="simulated").replace(right, wrong))
    with pytest.raises(InputError, match=message):
        acquire(rig, tmp_path / "data", "healthy")
    assert not (tmp_path / "data").exists()


def test_a_file_from_notepad_reads_the_same(rig_text, tmp_path):
    text = rig_text("burst").replace('"ni"', '"NI"').replace("\n", "\r\n")
    (tmp_path / "rig.toml").write_bytes(text.encode("utf-8-sig"))
    assert load_rig(tmp_path / "rig.toml") == parse_rig(rig_text("burst"))


def test_a_structure_given_as_matrices_rings_at_its_own_frequency():
    rig = parse_rig(
        'device = "simulated"\nrate = 500\nseconds = 40\n[simulated]\nseed = 0\n'
        "matrices = { mass = [[2]], damping = [[2]], stiffness = [[80000]] }"
    )
    spectrum = np.abs(np.fft.rfft(next(stream_records(rig)).values[0]))
    assert spectrum.argmax() / 40 == pytest.approx(200 / (2 * np.pi), abs=0.3)
