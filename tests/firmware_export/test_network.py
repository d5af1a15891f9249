"""Quantising, and the C network against its integer reference."""

from dataclasses import replace

import numpy as np
import pytest

from edgeshm.firmware_export.emulator import launch
from edgeshm.firmware_export.export import export_model
from edgeshm.firmware_export.fixed_point import FEATURE_LIMIT
from edgeshm.firmware_export.plan import make_plan
from edgeshm.firmware_export.stages.features import fixed_features
from edgeshm.firmware_export.targets import TARGETS
from edgeshm.firmware_export.verification import verify
from edgeshm.models.stages.classifiers import Layer, Network

from .seeded import SANITISED, make_case

DRIVER = """
#include "net.c"
typedef struct { int32_t features[NET_FEATURES], saturated, scores[NET_CLASSES + 3]; } row;
void serve(int32_t *count) {
    for (row *r = (row *)(count + 1); r != (row *)(count + 1) + *count; r++)
        r->saturated = classifier(r->features, r->scores);
}
"""


@pytest.mark.parametrize("target", ["cortex-m4f", "cortex-m0"])
@pytest.mark.parametrize(
    ("kind", "features", "hidden", "bits"),
    [
        ("tanh", 12, (10,), 16),
        ("relu", 100, (33, 7), 8),
        ("logistic", 50, (17,), 16),
        ("tanh", 9, (5, 12), 8),
    ],
)
def test_c_equals_the_integer_reference_bit_for_bit(tmp_path, target, kind, features, hidden, bits):
    model = make_case(segment=0, levels=features, classifier=kind, hidden=hidden, classes=5).model
    plan, rng = make_plan(model, TARGETS[target], weight_bits=bits), np.random.default_rng(0)
    reference, usual = plan.networks[0].reference, fixed_features(model.examples, plan.feature_bits)
    # Each row of the first layer at its largest sum, both ways.
    worst = np.zeros((hidden[0], features), int)
    worst[:, reference.columns] = np.sign(reference.layers[0].weights) * FEATURE_LIMIT
    wild = rng.integers(-FEATURE_LIMIT, FEATURE_LIMIT + 1, (100, features))
    rows = np.vstack([usual, worst, -worst, wild, usual + (wild[: len(usual)] >> 10)])
    scores, saturated = reference(rows)
    assert saturated[len(usual) : -len(usual)].all() and not saturated[: len(usual)].any()

    export_model(model, target, tmp_path / "net", weight_bits=bits)
    (tmp_path / "driver.c").write_text(DRIVER)
    request = np.append(len(rows), np.pad(rows, [(0, 0), (0, 9)])).astype("<i4").tobytes()
    for core, flags in ((target, []), ("host", SANITISED)):
        machine = launch(
            TARGETS[core], "gcc", tmp_path, [f"-I{tmp_path / 'net'}", *flags, tmp_path / "driver.c"]
        )
        found = np.frombuffer(machine.call(request), "<i4")[1:].reshape(len(rows), -1)[:, features:]
        machine.close()
        assert (found[:, 0] == saturated).all()
        assert (found[:, 1:6] == scores).all()


@pytest.mark.parametrize("kind", ["lda", "tanh", "relu", "logistic"])
@pytest.mark.parametrize(("bits", "error"), [(8, 0.02), (16, 0.002)])
def test_scores_stay_close_to_the_float_network(kind, bits, error):
    model = make_case(
        segment=0, levels=40, classifier=kind, hidden=(20,), classes=6, components=8, each=50
    ).model
    plan = make_plan(model, TARGETS["cortex-m0"], weight_bits=bits)
    exact = model.scores(model.examples)
    found = plan.scorer.scores(model.examples, fixed_features(model.examples, plan.feature_bits))
    assert (found - exact).std(axis=1).mean() < error * exact.std()


def test_weights_widen_only_when_int8_would_change_verdicts(tmp_path):
    model = make_case(segment=0, levels=40, classifier="lda", each=200).model
    assert export_model(model, "cortex-m0", tmp_path / "easy").weight_bits == 8
    # Two hidden units that nearly cancel: what tells the classes apart is below an int8 step.
    layer, common = model.classifier.layers[0], np.random.default_rng(0).normal(size=30) / 4
    hidden = Layer(np.vstack([common + layer.weights / 300, common]), np.zeros(4), "tanh")
    fine = replace(
        model, classifier=Network((hidden, Layer(300 * np.c_[np.eye(3), -np.ones(3)], layer.bias)))
    )
    assert export_model(fine, "cortex-m0", tmp_path / "fine").weight_bits == 16


def test_features_far_outside_training_are_never_healthy(tmp_path):
    case = make_case(segment=0, classifier="relu")
    # A gate that accepts anything leaves saturation as the only guard.
    model = replace(
        case.model, healthy=np.ones(3, bool), gate=replace(case.model.gate, scale=0 * case.model.gate.scale)
    )
    values = case.values.copy()
    far = [sign * 10.0**power for sign in (1, -1) for power in (1, 2, 3, 5, 7, 10, 20, 35)] + [np.inf, np.nan]
    column = model.projection.columns[0]
    values[: len(far), column, 0] += np.array(far) * 3 * values[:, column].std()
    result = verify(
        export_model(model, "cortex-m4f", tmp_path / "c"),
        case.write(tmp_path / "data", values),
        compiler="gcc",
    )
    assert [each.verdict.healthy for each in result.node] == [
        index >= len(far) for index in range(len(values))
    ]
