import json

import pytest

from edgeshm.cli.demos import wing


def test_the_wing_demo_leaves_a_verified_model(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(wing, "_TRAINING_REPEATS", 20)
    monkeypatch.setattr(wing, "_TEST_REPEATS", 3)
    outcome = cli("demo", "-o", tmp_path)
    assert outcome.code == 0 and "Simulated data" in outcome.out
    node = cli("verify", tmp_path / "wing-c", tmp_path / "wing-test", "--json").json
    assert node["self_test"] and node["accuracy"] > 0.7
    assert "Simulated data" in (tmp_path / "wing.html").read_text("utf-8")
    assert len(json.loads(cli("info", tmp_path / "wing.model", "--json").out)["labels"]) == 10


@pytest.mark.parametrize("name", ["wing", "cylinders"])
def test_a_demo_leaves_other_files_alone(cli, tmp_path, name):
    (tmp_path / "wing-train").mkdir()
    outcome = cli("demo", name, "-o", tmp_path)
    assert outcome.code == 1 and "holds other files" in outcome.err
    assert [path.name for path in tmp_path.iterdir()] == ["wing-train"]
