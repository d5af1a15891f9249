import logging
import resource
import signal

import numpy as np
import pytest

from edgeshm.acquisition.dataset import DataSet
from edgeshm.acquisition.devices.base import DeviceError
from edgeshm.acquisition.frf_estimate import estimate_frfs
from edgeshm.acquisition.rig.campaign import acquire
from edgeshm.acquisition.rig.file import parse_rig
from edgeshm.acquisition.rig.observer import Observer
from edgeshm.acquisition.simulation.wing import wing_structure
from edgeshm.common.errors import EdgeshmError, InputError


class Operator(Observer):
    def __init__(self, stop_at=None, redo_at=None):
        self.prompts, self.reasons, self.coherence = [], [], []
        self.stop_at, self.redo_at = stop_at, redo_at

    def prompt(self, point):
        self.prompts.append(point)
        if len(self.prompts) == self.stop_at:
            raise KeyboardInterrupt

    def rejected(self, reason):
        self.reasons.append(reason)

    def saved(self, record, coherence):
        self.coherence.append(coherence.values)

    def wants_redo(self):
        return len(self.prompts) == self.redo_at


def hit_points(folder):
    return [entry.layout.channels[0].point for entry in DataSet(folder).entries]


def test_bad_hits_are_asked_for_again_with_the_reason(mock_daq, wired, tmp_path):
    rig, operator = wired("hammer", rate=10240), Operator()
    for bad in (
        {"echo": 0.3},
        {"peak": 8},
        {"seconds": 0.004},
        {"peak": 3000},
        {"peak": 1500},
        {"echo": 1.5},
    ):
        mock_daq.hit("1", **bad)
    for point in "1133":
        mock_daq.hit(point)
    assert acquire(rig, tmp_path, "healthy", observer=operator) == 4
    assert [reason[:10] for reason in operator.reasons] == [
        "double hit", "weak hit: ", "narrow-ban", "overload: ", "overload o", "double hit",
    ]  # fmt: skip
    assert operator.prompts == list("1" * 8 + "33") and hit_points(tmp_path) == list("1133")
    assert np.isnan(operator.coherence[0]).all() and np.median(operator.coherence[1]) > 0.95
    for record in DataSet(tmp_path):
        assert np.argmax(record.values[0] > 5) == round(0.03 * 20480)
        assert 0.06 < record.layout.window.force_seconds < 0.08
    assert estimate_frfs(DataSet(tmp_path))[0].layout.names == ["a2/1", "a3/1", "a2/3", "a3/3"]


def test_a_hammer_that_never_comes_ends_the_wait(wired, tmp_path):
    with pytest.raises(DeviceError, match=r"No hit passed hammer\.trigger"):
        acquire(wired("hammer"), tmp_path, "healthy")


def test_an_interrupted_campaign_resumes_and_a_finished_one_does_not(rig_text, tmp_path):
    rig = parse_rig(rig_text("hammer", device="simulated"))
    with pytest.raises(KeyboardInterrupt):
        acquire(rig, tmp_path, "healthy", observer=Operator(stop_at=4))
    acquire(rig, tmp_path, "healthy", specimen="another", repeats=1)
    resumed = Operator()
    assert acquire(rig, tmp_path, "healthy", observer=resumed) == 4
    assert resumed.prompts == ["3"] and np.isfinite(resumed.coherence[0]).all()
    acquire(rig, tmp_path, "healthy")
    assert hit_points(tmp_path) == list("113" + "13" + "3" + "1133")
    assert len({record.values.tobytes() for record in DataSet(tmp_path)}) == 10
    assert not list(tmp_path.glob(".*"))


def test_a_hit_is_redone_at_once_or_later_and_nothing_is_deleted(rig_text, tmp_path):
    rig, operator = parse_rig(rig_text("hammer", device="simulated")), Operator(redo_at=3)
    with pytest.raises(InputError, match="no hits"):
        acquire(rig, tmp_path, "healthy", redo=["1"])
    acquire(rig, tmp_path, "healthy", observer=operator)
    assert operator.prompts == list("113133") and hit_points(tmp_path) == list("1133")
    acquire(rig, tmp_path, "healthy", redo=["1"])
    assert hit_points(tmp_path) == list("3311")
    assert len(DataSet(tmp_path / "withdrawn")) == 3
    assert estimate_frfs(DataSet(tmp_path))[0].layout.names == ["a2/1", "a3/1", "a2/3", "a3/3"]


def test_a_redo_that_is_interrupted_keeps_the_old_hits(rig_text, tmp_path):
    rig = parse_rig(rig_text("hammer", device="simulated"))
    acquire(rig, tmp_path, "healthy")
    with pytest.raises(KeyboardInterrupt):
        acquire(rig, tmp_path, "healthy", redo=["1"], observer=Operator(stop_at=2))
    assert hit_points(tmp_path) == list("11331")
    acquire(rig, tmp_path, "healthy", redo=["1"])
    assert hit_points(tmp_path) == list("3311")


def test_the_label_picks_the_state_of_the_wing(tmp_path):
    rig = parse_rig(
        'device = "simulated"\nsimulated.seed = 0\n'
        'channels = [{ name = "f", type = "force" }, { name = "B1" }]\n'
        'shaker = { signal = "burst", band = [100, 1500], volts = 2.5, limit = 10 }'
    )
    states = ["healthy", "panel-4"]
    for state in states:
        acquire(rig, tmp_path, state, repeats=3)
    for record in estimate_frfs(DataSet(tmp_path)):
        lines = slice(150, 1400)
        exact = [
            wing_structure(each).frf(record.layout.frequency[lines], "shaker", ["B1"]) for each in states
        ]
        errors = [np.linalg.norm(record.values[:, lines] - frf) for frf in exact]
        assert states[np.argmin(errors)] == record.tags.label and min(errors) < max(errors) / 2


def test_a_full_disk_loses_nothing_and_the_run_resumes(rig_text, tmp_path, caplog):
    rig, limits = parse_rig(rig_text(device="simulated")), resource.getrlimit(resource.RLIMIT_FSIZE)
    caplog.set_level(logging.INFO, "edgeshm")
    previous = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    for done, room in enumerate((0, 100, 3000, 40_000), 1):

        class FillTheDisk(Observer):
            def saved(self, record, coherence, room=room):
                resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))

        try:
            with pytest.raises(EdgeshmError, match="cannot be written"):
                acquire(rig, tmp_path, "healthy", repeats=6, observer=FillTheDisk())
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert len(list(DataSet(tmp_path))) == caplog.text.count("Saved") == done
        assert not list(tmp_path.glob("*.partial"))
    signal.signal(signal.SIGXFSZ, previous)
    assert acquire(rig, tmp_path, "healthy", repeats=6) == len(list(DataSet(tmp_path))) == 6
