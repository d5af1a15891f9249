"""The generated C against the floating-point model, from counts to verdict."""

import subprocess
from dataclasses import replace
from itertools import compress

import numpy as np
import pytest

from edgeshm.firmware_export.emulated_node import emulated_node
from edgeshm.firmware_export.export import export_model
from edgeshm.firmware_export.targets import TARGETS
from edgeshm.firmware_export.toolchain import compiler_command
from edgeshm.firmware_export.verification import compare, verify
from edgeshm.models import predict
from edgeshm.models.stages.features import BandLevels, Bands

from .seeded import SANITISED, WARNINGS, Shape, make_case

FLAVOURS = ("cortex-m4f", "cortex-m0")
EVERYTHING = Shape(
    segment=128,
    length=300,
    channels=3,
    novelties=3,
    ratios=True,
    widest=30,
    condition=True,
    trend=True,
    rank=5,
)
SHAPES = {
    "shortest segment": Shape(segment=16, length=50, channels=1, classes=1, rank=0, widest=7),
    "everything at once": replace(EVERYTHING, classifier="split", classes=5, each=8),
    "plain novelty": Shape(
        segment=32, levels=0, novelties=8, logarithmic=False, classifier="relu", hidden=(9, 5)
    ),
    "few lines of many": Shape(segment=4096, length=6200, channels=2, ratios=True, powers=False, each=5),
    "wide bands": Shape(segment=256, length=512, channels=5, widest=120, classifier="logistic", components=4),
}


def sanitised(export, data, **options):
    with emulated_node(export, "gcc", target=TARGETS["host"], flags=SANITISED) as node:
        return compare(export, data, node, **options)


def assert_same(result, novelty=0.01):
    assert result.self_test
    for ours, theirs in zip(result.node, result.host, strict=True):
        ours, theirs = ours.verdict, theirs.verdict
        assert ours.novelty == pytest.approx(theirs.novelty, rel=novelty)
        assert ours.confidence == pytest.approx(theirs.confidence, abs=0.02)
        assert (ours.nearest, ours.channel) == (theirs.nearest, theirs.channel)
        if abs(theirs.novelty - 1) > novelty:
            assert (ours.verdict, ours.reason, ours.healthy) == (
                theirs.verdict,
                theirs.reason,
                theirs.healthy,
            )
            assert set(ours.drivers) <= set(theirs.drivers) and bool(ours.drivers) == bool(theirs.drivers)


@pytest.mark.parametrize("target", FLAVOURS)
@pytest.mark.parametrize("shape", SHAPES)
def test_counts_to_verdict_under_sanitisers(tmp_path, shape, target):
    case = make_case(SHAPES[shape])
    bits = 24 if shape in ("few lines of many", "plain novelty") else 16
    export = export_model(case.model, target, tmp_path / "c", count_bits=bits, weight_bits=16)
    assert_same(sanitised(export, case.write(tmp_path / "data")))


@pytest.mark.parametrize("kind", ["diagonal", "full", "rbf", "exponential", "poly", "linear", "lda"])
def test_every_classifier_from_features(tmp_path, kind):
    case = make_case(
        segment=0, classifier=kind, classes=4, components=5 * (kind in ("full", "rbf")), condition=True
    )
    export = export_model(case.model, "cortex-m0", tmp_path / "c")
    assert not export.takes_samples
    assert_same(sanitised(export, case.write(tmp_path / "data")))


@pytest.mark.parametrize(
    ("target", "compiler"),
    [
        *((target, compiler) for target in FLAVOURS for compiler in ("zig", "gcc")),
        ("rv32imc", "zig"),
        ("host", "zig"),
    ],
)
def test_on_each_core(tmp_path, target, compiler):
    case = make_case(EVERYTHING, levels=100, rank=12, each=20)
    export = export_model(case.model, target, tmp_path / "c")
    assert "int8_t directions" in (export.folder / "c_tables.h").read_text()
    result = verify(export, case.write(tmp_path / "data"), compiler=compiler)
    assert_same(result, novelty=0.03)
    assert [each.verdict.alarm for each in result.node] == [each.verdict.alarm for each in result.host]
    if target != "host":
        assert result.footprint["instructions"] > 300 * 3
        assert result.footprint["ram_bytes"] > 3 * 64 * 3 * 2
    for language in (["-std=c99"], ["-xc++", "-std=c++11"]):
        command = [
            flag for flag in compiler_command(export.target, compiler) if not flag.startswith(("-std", "-Wl"))
        ]
        subprocess.run(
            [*command, *language, *WARNINGS, "-O0", "-c", export.source, "-o", tmp_path / "c.o"], check=True
        )


@pytest.mark.parametrize("target", FLAVOURS)
def test_stretching_reads_the_lines_at_both_ends(tmp_path, target):
    case = make_case(segment=32, channels=1, levels=4, classes=1, condition=True, each=30)
    ends = BandLevels(Bands(np.zeros(4, int), np.array([1, 15, 2, 13]), np.array([1, 1, 2, 3])), np.zeros(4))
    stretch = replace(case.model.compensation, stretch=np.linspace(0.8, 1.2, 4))
    model = replace(case.model, bands=(ends,), compensation=stretch)
    assert_same(sanitised(export_model(model, target, tmp_path / "c"), case.write(tmp_path / "data")))


@pytest.mark.parametrize("target", FLAVOURS)
def test_faulty_sensors_and_conditions(tmp_path, target):
    case = make_case(length=640, condition=True)
    values, condition = case.values[:8].copy(), case.condition[:8].copy()
    centre = values.mean(axis=2, keepdims=True)
    values[0, 1] = centre[0, 1] + 0.05 * (values - centre)[0, 1]
    values[1] = centre[1] + 0.05 * (values - centre)[1]
    values[2, 2] = values[2, 2].clip(*np.quantile(values[2, 2], [0.05, 0.95]))
    values[3, 0, 25:40] = values[3, 0, 25]
    values[4, 1, 7] = np.nan
    condition[5] = 33
    values[6, 2, 300] = 1e4
    result = sanitised(
        export_model(case.model, target, tmp_path / "c"), case.write(tmp_path / "data", values, condition)
    )
    said = [(each.verdict.reason, each.verdict.channel) for each in result.node]
    assert said[:6] == [
        *(("dead or unplugged", "ch1"), ("too little excitation", ""), ("clipped", "ch2"), ("stuck", "ch0")),
        *(("gap in the samples", ""), ("conditions outside the trained range", "")),
    ]
    assert [each.verdict.verdict for each in result.node] == [each.verdict.verdict for each in result.host]
    assert result.clipped == 1 and result.saturated >= 1


@pytest.mark.parametrize("target", FLAVOURS)
def test_a_healthy_record_must_also_meet_the_closer_limits(tmp_path, target):
    case = make_case(length=640)
    data, checks = case.write(tmp_path / "data", case.values, case.condition), case.model.checks
    low, high = np.median(checks.measure(case.values).balance, axis=1)
    others, novel = np.array([9, 0, 9]), ("unlike the trained states", "")
    closer = [
        (novel, replace(checks, least_balance=low - others)),
        (novel, replace(checks, most_balance=high + others)),
        (("clipped", "ch2"), replace(checks, healthy_ties=np.array([5, 5, 0]))),
    ]
    passing = [each.verdict.healthy for each in predict(case.model, data)]
    for said, limits in closer:
        result = sanitised(export_model(replace(case.model, checks=limits), target, tmp_path / "c"), data)
        assert said in {
            (each.verdict.reason, each.verdict.channel) for each in compress(result.node, passing)
        }
        assert result.agreement == 1


@pytest.mark.parametrize("bits", [16, 24])
@pytest.mark.parametrize("target", FLAVOURS)
def test_full_scale_signals_overflow_nothing_and_are_never_healthy(tmp_path, target, bits):
    case = make_case(EVERYTHING, segment=1024, length=2048, each=4)
    time = np.arange(2048)
    waves = [
        np.sign(np.cos(2 * np.pi * line * time / 1024 + 0.1)) for line in (0, 1, 2, 128, 256, 341, 511, 512)
    ]
    values = 1e6 * np.array([[wave, -wave, np.roll(wave, 1)] for wave in (*waves, 0 * time)])
    model = replace(case.model, checks=None)
    export = export_model(model, target, tmp_path / "c", count_bits=bits)
    result = sanitised(export, case.write(tmp_path / "data", values))
    assert not any(each.verdict.healthy for each in result.node)


def test_a_count_at_the_end_of_its_range_is_not_healthy(tmp_path):
    case = make_case()
    model = replace(case.model, gate=replace(case.model.gate, scale=case.model.gate.scale / 3), checks=None)
    export, data = (
        export_model(model, "cortex-m0", tmp_path / "c"),
        case.write(tmp_path / "data", case.values[:1]),
    )
    scale = 9.80665 * 32768 / np.abs(case.values[0]).max()
    assert sanitised(export, data, scales=0.99 * scale).node[0].verdict.healthy
    assert sanitised(export, data, scales=1.0001 * scale).node[0].verdict.verdict == "unknown"


@pytest.mark.parametrize("target", FLAVOURS)
def test_a_small_lasting_change_raises_the_alarm(tmp_path, target):
    case = make_case(segment=0, classes=1, each=200, trend=True)
    values = case.values.copy()
    values[100:, 3] += 1.2 * values[:, 3].std()
    model = replace(
        case.model, gate=replace(case.model.gate, scale=case.model.gate.scale / 1.3), trend_limit=0.025
    )
    result = sanitised(export_model(model, target, tmp_path / "c"), case.write(tmp_path / "data", values))
    assert result.agreement >= 0.995
    last = result.node[-1].verdict
    assert (last.reason, last.drivers, last.alarm) == ("a small change that has lasted", ("f3",), True)
    assert not any(each.verdict.alarm for each in result.node[:100])
