"""The import, info and frf commands."""

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def recording(tmp_path):
    force = np.random.default_rng(0).normal(size=8192)
    (tmp_path / "rig/intact").mkdir(parents=True)
    table = {"time": np.arange(8192) / 1000, "load (N)": force, "acc": np.roll(force, 1), "wind": 3.0}
    pd.DataFrame(table).to_csv(tmp_path / "rig/intact/a.csv", index=False)
    return tmp_path / "rig"


def test_import_then_info(cli, recording, tmp_path):
    options = "--record-length 2048 --force load --unit g --specimen A"
    options += " --condition wind --condition temperature=21.5"
    assert "4 records" in cli("import", recording, "-o", tmp_path / "set", *options.split()).out
    summary = cli("info", tmp_path / "set", "--json").json
    assert (summary["records"], summary["recordings"], summary["labels"]) == (4, 1, {"intact": 4})
    assert summary["conditions"] == {"wind": [3, 3], "temperature": [21.5, 21.5]}
    assert summary["specimens"] == {"A": 4}
    (layout,) = summary["layouts"]
    assert [(c["unit"], c["role"]) for c in layout["channels"]] == [("N", "force"), ("g", "response")]
    assert "2048 samples at 1000 S/s" in cli("info", tmp_path / "set").out


def test_frf_of_a_delay(cli, recording, tmp_path):
    cli("import", recording, "-o", tmp_path / "set", "--force", 1, "--ignore", "wind")
    assert cli("frf", tmp_path / "set", "-o", tmp_path / "frf.csv", "--segment", 256).code == 0
    line = pd.read_csv(tmp_path / "frf.csv", index_col=0).loc[125.0]
    assert line["acc phase [deg]"] == pytest.approx(-45, abs=1)
    assert line["acc coherence"] > 0.99


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("import empty -o set", "no files to import"),
        ("import missing -o set", "no such file"),
        ("import rig -o rig/intact/a.csv", "is a file"),
        ("import rig -o set --rows 5", "0:2500"),
        ("import rig -o set --condition temperature=warm", "temperature=21.5"),
        ("info empty", "no data set here"),
        ("frf empty -o frf.xls", ".csv, .uff"),
    ],
)
def test_bad_input_gets_a_message(cli, recording, tmp_path, monkeypatch, command, message):
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path)
    outcome = cli(*command.split())
    assert outcome.code and message in outcome.err and not outcome.out
