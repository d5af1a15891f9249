"""`edgeshm export` and `edgeshm verify`."""

import re
from dataclasses import replace

import numpy as np
import pytest

from edgeshm.acquisition.record import Channel, Layout, Record, Tags
from edgeshm.acquisition.writer import DataWriter
from edgeshm.firmware_export.export import export_model
from edgeshm.firmware_export.verification import verify
from edgeshm.models.model_file import save_model
from edgeshm.models.stages.spectra import Spectra

from .seeded import make_case


@pytest.fixture
def job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    case = make_case()
    save_model(case.model, "My Pump.model")
    case.write("data")
    return case


def test_export_then_verify(cli, job, tmp_path):
    assert cli("export", "My Pump.model", "--target", "cortex-m4f", "-o", "out").code == 0
    assert (tmp_path / "out/my_pump.c").is_file()
    host = cli("predict", "My Pump.model", "data", "--json").json
    (tmp_path / "My Pump.model").unlink()
    node = cli("verify", "out", "data", "--json").json
    assert node["agreement"] == 1 and node["falsely_healthy"] == []
    for key in ("label", "verdict", "nearest"):
        assert [each[key] for each in node["records"]] == [each[key] for each in host["records"]]
    assert min(node["instructions"], node["flash_bytes"], node["ram_bytes"]) > 1000


def test_an_edited_weight_fails(cli, job, tmp_path):
    cli("export", "My Pump.model", "--target", "cortex-m0", "-o", "out")
    tables = tmp_path / "out/my_pump_tables.h"
    first_weight = r"(layer1_weights\[.*\n\s*)(\d+)"
    tables.write_text(
        re.sub(first_weight, lambda found: f"{found[1]}{int(found[2]) ^ 1}", tables.read_text())
    )
    outcome = cli("verify", "out", "data", "--compiler", "gcc")
    assert outcome.code == 1 and "self-test failed" in outcome.err


def test_a_coarse_or_clipping_sensor_fails_and_says_why(cli, job):
    cli("export", "My Pump.model", "--target", "cortex-m0", "-o", "out")
    coarse = cli("verify", "out", "data", "--compiler", "gcc", "--counts-per-g", 6)
    assert coarse.code == 1 and "A larger scale" in coarse.err and "sensor-fault" in coarse.out
    clipping = cli("verify", "out", "data", "--compiler", "gcc", "--counts-per-g", 1e5)
    assert clipping.code == 1 and "36 records clipped" in clipping.err


def test_one_false_healthy_fails_a_small_set_but_one_caution_does_not(job):
    result = verify(export_model(job.model, "host", "out"), "data", compiler="gcc")
    first = result.node[0]
    assert first.verdict.healthy
    doubted = [
        replace(first, verdict=replace(first.verdict, verdict="unknown", healthy=False)),
        *result.node[1:],
    ]
    assert not replace(result, node=doubted).failure()
    assert replace(result, node=doubted).failure(least_agreement=1)
    trusting = replace(result, host=doubted)
    assert trusting.falsely_healthy == [0] and trusting.failure()


def test_an_frf_model_exports_from_features_and_says_so(cli, tmp_path):
    case = make_case(length=256, ratios=True)
    frequency, lines = np.arange(33.0), case.model.spectra(case.values, 1000.0)[:, :3] ** 0.5 + 0j
    inputs = replace(case.model.inputs, kind="frf", length=33, rate=0.0, frequency=frequency)
    spectra = Spectra(0, case.model.spectra.channel, case.model.spectra.reference)
    save_model(replace(case.model, inputs=inputs, spectra=spectra, checks=None), tmp_path / "m")
    layout = Layout("frf", tuple(map(Channel, inputs.channels, inputs.units)), frequency=tuple(frequency))
    with DataWriter(tmp_path / "data") as writer:
        for number, record in enumerate(lines):
            writer.add(Record(record, layout, Tags(specimen="ab"[number % 2])))
    outcome = cli("export", tmp_path / "m", "--target", "cortex-m0", "-o", tmp_path / "out")
    assert "from its features onward" in outcome.err
    records = cli("verify", tmp_path / "out", tmp_path / "data", "--compiler", "gcc", "--json").json[
        "records"
    ]
    host = cli("predict", tmp_path / "m", tmp_path / "data", "--json").json["records"]
    for key in ("specimen", "verdict", "alarm"):
        assert [each[key] for each in records] == [each[key] for each in host]


def test_exporting_again_replaces_only_the_earlier_export(cli, job, tmp_path):
    cli("export", "My Pump.model", "--target", "host", "-o", "out")
    (tmp_path / "out/notes.txt").write_text("mine")
    assert cli("export", "My Pump.model", "--target", "host", "-o", "out", "--name", "fan").code == 0
    assert [file.name for file in (tmp_path / "out").glob("*.c")] == ["fan.c"]
    assert (tmp_path / "out/notes.txt").read_text() == "mine"

    (tmp_path / "CMakeLists.txt").write_text("mine")
    outcome = cli("export", "My Pump.model", "--target", "host", "-o", ".")
    assert outcome.code == 1 and "would be replaced" in outcome.err
    assert (tmp_path / "CMakeLists.txt").read_text() == "mine" and not (tmp_path / "export.json").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["export", "My Pump.model", "--target", "avr", "-o", "new"], "choose from cortex-m0"),
        (["export", "My Pump.model", "--target", "host", "-o", "new", "--name", "2 fast"], "model_2_fast"),
        (["export", "My Pump.model", "--target", "host", "-o", "new", "--count-bits", 12], "16 bits"),
        (["export", "My Pump.model", "--target", "host", "-o", "new", "--max-block", 0], "from 1 to"),
        (["export", "My Pump.model", "--target", "host", "-o", "My Pump.model"], "is a file"),
        (["verify", "data", "data"], "no export here"),
        (["verify", "out", "out"], "no data set here"),
        (["verify", "out", "data", "--compiler", "tcc"], "choose from zig, gcc"),
        (["verify", "out", "data", "--counts-per-g", 1, "--counts-per-g", 2], "one for each of ch0"),
    ],
)
def test_bad_input_gets_one_message(cli, job, tmp_path, arguments, message):
    export_model(job.model, "cortex-m0", "out")
    outcome = cli(*arguments)
    assert outcome.code == 1 and message in outcome.err
    assert not (tmp_path / "new").exists()
