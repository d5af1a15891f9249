"""The main job on public measurements, through the command line with default settings."""

import numpy as np
import pytest

FAN_HEALTHY = "fan_0_low_0_weight"


def share(records, test):
    return np.mean([test(record) for record in records])


def trained(cli, folder, work, healthy, *import_options):
    for part in ("train", "test"):
        assert cli("import", folder / part, "-o", work / part, *import_options).code == 0
    assert cli("train", work / "train", "--healthy", healthy, "-o", work / "model").code == 0
    return cli("predict", work / "model", work / "test", "--json").json


def on_each_core(cli, work):
    for target in ("cortex-m4f", "cortex-m0"):
        assert cli("export", work / "model", "--target", target, "-o", work / target).code == 0
        node = cli("verify", work / target, work / "test", "--json").json
        assert node["agreement"] >= 0.995
        assert node["flash_bytes"] <= 24 * 1024 and node["ram_bytes"] <= 8 * 1024
        yield node


def test_fan_reaches_the_node(cli, real_data, tmp_path):
    host = trained(cli, real_data / "fan", tmp_path, FAN_HEALTHY, "--rate", 200, "--unit", "g")
    assert host["accuracy"] >= 0.975
    for node in on_each_core(cli, tmp_path):
        records = node["records"]
        assert share(records, lambda r: r["nearest"] == r["label"]) >= max(0.97, host["accuracy"] - 0.005)
        assert share(records, lambda r: r["verdict"] == r["label"]) >= 0.95
        assert share(records, lambda r: r["verdict"] == "unknown") <= 0.03
        assert share([r for r in records if r["label"] != FAN_HEALTHY], lambda r: r["healthy"]) <= 0.01

    options = "--healthy", FAN_HEALTHY, "--healthy-only"
    assert cli("train", tmp_path / "train", *options, "-o", tmp_path / "model").code == 0
    for node in on_each_core(cli, tmp_path):
        for label in {record["label"] for record in node["records"]}:
            flagged = share([r for r in node["records"] if r["label"] == label], lambda r: not r["healthy"])
            assert flagged <= 0.04 if label == FAN_HEALTHY else flagged >= (0.9 if "low" in label else 0.99)


def test_frame_reaches_the_node(cli, real_data, tmp_path):
    trained(cli, real_data / "frame", tmp_path, "case1", "--rate", 200, "--record-length", 1024)
    for node in on_each_core(cli, tmp_path):
        assert sum(record["nearest"] == record["label"] for record in node["records"]) >= 26


def test_beam_frfs_are_told_apart(cli, real_data, tmp_path):
    assert trained(cli, real_data / "beam", tmp_path, "Beam_healthy")["accuracy"] == pytest.approx(
        59 / 60, abs=1.01 / 60
    )


def test_z24_alarms_on_damage_and_not_on_weather(cli, real_data, tmp_path):
    file, columns = real_data / "z24" / "D_z24.mat", ("--columns", "f1,f2,f3,f4,label")
    assert (
        cli("import", file, "-o", tmp_path / "early", *columns, "--rows", "0:2500", "--label", "ok").code == 0
    )
    assert cli("import", file, "-o", tmp_path / "late", *columns, "--rows", "2500:").code == 0
    assert cli("train", tmp_path / "early", "-o", tmp_path / "model").code == 0
    records = cli("predict", tmp_path / "model", tmp_path / "late", "--json").json["records"]
    assert share([r for r in records if r["label"] == "3"], lambda r: r["alarm"]) >= 0.95
    assert share([r for r in records if r["label"] != "3"], lambda r: r["alarm"]) <= 0.02
