import os
import pty
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from edgeshm.acquisition.dataset import DataSet
from edgeshm.acquisition.mock.daq import MockDaq
from edgeshm.acquisition.rig.file import load_rig
from edgeshm.cli.terminal import Terminal

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_a_starter_rig_records_at_the_first_try(cli, tmp_path):
    rig, data = tmp_path / "rig.toml", tmp_path / "data"
    assert cli("devices", "wing", "-o", rig).code == 0
    assert "already there" in cli("devices", "wing", "-o", rig).err
    options = ["--label", "panel-1", "--repeats", 2, "--specimen", "left", "--condition", "temperature=-5"]
    outcome = cli("acquire", rig, "-o", data, *options, "--json")
    assert outcome.json["records"] == 2 and "Saved 2 of 2" in outcome.err and "coherence" in outcome.err
    entry = DataSet(data).entries[1]
    assert (entry.tags.label, entry.tags.specimen, entry.tags.conditions) == (
        "panel-1",
        "left",
        {"temperature": -5},
    )
    assert (entry.layout.rows("force"), entry.layout.excitation, entry.length) == ([0], "random", 4096)


def test_a_seed_repeats_a_data_set_but_never_a_record(cli, tmp_path):
    for folder in "aab":
        cli(
            "acquire",
            EXAMPLES / "shaker.toml",
            "-o",
            tmp_path / folder,
            "--label",
            "healthy",
            "--repeats",
            1,
            "--seed",
            3,
        )
    (one, two), (again,) = DataSet(tmp_path / "a"), DataSet(tmp_path / "b")
    assert np.array_equal(one.values, again.values) and not np.array_equal(one.values, two.values)


def test_an_ni_chassis_is_listed_and_its_starter_rig_records(cli, tmp_path):
    rig = tmp_path / "rig.toml"
    with MockDaq() as daq:
        listed = {each["name"]: each for each in cli("devices", "--json").json["devices"]}
        assert listed["cDAQ1Mod1"]["iepe"] and len(listed["cDAQ1Mod5"]["outputs"]) == 4
        cli("devices", "cDAQ1Mod2", "-o", rig)
        for channel in load_rig(rig).channels:
            daq.connect(channel.input, np.sin, "100 mV/g", teds=True)
        assert cli("acquire", rig, "-o", tmp_path / "data", "--label", "x", "--json").json["records"] == 10
        daq.inject(KeyboardInterrupt(), after=4.5)
        stopped = cli("acquire", rig, "-o", tmp_path / "data", "--label", "x")
        assert stopped.code == 130 and "the same command takes the rest" in stopped.err
        daq.remove_driver()
        assert "installdriver" in cli("devices").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--condition", "warm"], "temperature=21.5"),
        (["--redo", "7"], "cannot redo"),
        (["--label", " "], "needs a label"),
    ],
)
def test_bad_options_record_nothing(cli, tmp_path, options, message):
    outcome = cli("acquire", EXAMPLES / "hammer.toml", "-o", tmp_path, "--label", "x", *options)
    assert outcome.code == 1 and message in outcome.err and not list(tmp_path.iterdir())


def test_a_terminal_shows_meters_and_beeps_at_a_bad_hit(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    rig = tmp_path / "rig.toml"
    rig.write_text((EXAMPLES / "hammer.toml").read_text().replace('"simulated"', '"ni"'))
    with MockDaq() as daq:
        daq.wire(rig)
        daq.hit("1", echo=0.5)
        for point in ("1", "2", "3"):
            daq.hit(point)
        shown = cli("acquire", rig, "-o", tmp_path / "data", "--label", "x", "--repeats", 1).err
    assert shown.count("\a") == 1 and "double hit" in shown and "Hit point 2" in shown and "of range" in shown


def test_r_and_enter_asks_for_a_redo(monkeypatch):
    near, far = pty.openpty()
    with os.fdopen(far) as keyboard:
        monkeypatch.setattr(sys, "stdin", keyboard)
        with Terminal(keyboard=True) as terminal:
            assert not terminal.wants_redo()
            os.write(near, b"R\n")
            assert any(time.sleep(0.01) or terminal.wants_redo() for _ in range(2000))
            assert not terminal.wants_redo()
        os.close(near)
