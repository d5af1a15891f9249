"""From the rig file, through nidaqmx and the mock, to FRFs that are checked against the modal sum."""

from dataclasses import replace

import numpy as np
import pytest

from edgeshm.acquisition.dataset import DataSet
from edgeshm.acquisition.frf_estimate import estimate_frfs
from edgeshm.acquisition.mock.daq import MockDaq
from edgeshm.acquisition.mock.modules import DEFAULT_CHASSIS, NI_9234
from edgeshm.acquisition.rig.campaign import acquire
from edgeshm.acquisition.rig.file import parse_rig
from edgeshm.common.errors import EdgeshmError


def peak_error(rig, folder):
    """The largest complex error at any peak of any row, as a share of the true value."""
    (record,) = estimate_frfs(DataSet(folder))
    modes, frequency = rig.simulated.modes, np.array(record.layout.frequency)
    omega, shapes = 2 * np.pi * np.array(modes.frequency), np.array(modes.shapes)
    lines = np.abs(frequency[:, None] - modes.frequency).argmin(axis=0)
    s = 2j * np.pi * frequency[lines, None] + record.layout.window.decay
    modal = s**2 / (s**2 + 2 * np.array(modes.damping) * omega * s + omega**2)
    exact = [
        modal @ (shapes[int(c.point) - 1] * shapes[int(c.reference_point) - 1])
        for c in record.layout.channels
    ]
    assert {channel.unit for channel in record.layout.channels} == {"(m/s^2)/N"}
    return np.abs(record.values[:, lines] / exact - 1).max()


@pytest.mark.parametrize("device", ["ni", "simulated"])
@pytest.mark.parametrize("test", ["burst", "sweep", "log-sweep", "hammer"])
def test_transient_frfs_are_within_one_percent(mock_daq, wired, tmp_path, test, device):
    rig = wired(test, device=device)
    for point in "1133":
        if test == "hammer":
            mock_daq.hit(point)
    acquire(rig, tmp_path, "healthy", repeats=2)
    assert peak_error(rig, tmp_path) < 0.01


def test_steady_noise_gets_a_segment_that_resolves_the_peaks(wired, tmp_path, caplog):
    rig = wired("random", seconds=30)
    acquire(rig, tmp_path, "healthy", repeats=4)
    assert peak_error(rig, tmp_path) < 0.04  # mostly the scatter of some thirty averages
    assert "too short" not in caplog.text


@pytest.mark.parametrize("test", ["random", "burst"])
def test_a_short_record_is_called_too_short(wired, tmp_path, caplog, test):
    rig = wired(test, seconds=0.25)
    acquire(rig, tmp_path, "healthy")
    assert peak_error(rig, tmp_path) > 0.05
    assert "too short to resolve" in caplog.text


def test_a_hit_that_outlasts_its_record_gets_one_window_for_all_labels(wired, tmp_path):
    rig = wired("hammer", device="simulated", seconds=0.25)
    acquire(rig, tmp_path, "healthy")
    assert peak_error(rig, tmp_path) < 0.025
    acquire(rig, tmp_path, "damaged")
    (decay,) = {entry.layout.window.decay for entry in DataSet(tmp_path).entries}
    assert 5 < decay < 15


@pytest.mark.parametrize("reported", [True, False])
def test_modules_with_different_delays_are_brought_into_line(rig_text, tmp_path, reported):
    first = replace(NI_9234, reports_delay=reported)
    modules = {
        **DEFAULT_CHASSIS,
        "cDAQ1Mod1": first,
        "cDAQ1Mod2": replace(first, product="other", delay=34.4),
    }
    stated = '[ni.delays]\n"NI 9234" = { samples = 40 }\nother = { samples = 34, seconds = 156.25e-6 }'
    rig = parse_rig(rig_text("burst", "" if reported else stated))
    with MockDaq(modules) as daq:
        daq.wire(rig)
        acquire(rig, tmp_path, "healthy", repeats=2)
        if not reported:
            with pytest.raises(EdgeshmError, match=r"\[ni.delays\]"):
                acquire(parse_rig(rig_text("burst")), tmp_path, "healthy")
    assert peak_error(rig, tmp_path) < 0.01
