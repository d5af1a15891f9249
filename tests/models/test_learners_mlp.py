import subprocess
import sys
from itertools import product

import numpy as np
import pytest
import torch
from scipy.optimize import minimize, rosen, rosen_der
from sklearn.datasets import make_blobs, make_moons
from sklearn.linear_model import LogisticRegression
from torch.nn import functional

from edgeshm.common.errors import InputError
from edgeshm.models.learners.batch import Examples, NetworkBatch, softmax_binary
from edgeshm.models.learners.descent import WINDOW, descend
from edgeshm.models.learners.lda import LDA
from edgeshm.models.learners.mlp import MLP, bit_codes
from edgeshm.models.learners.optimisers import LBFGS, ScaledConjugateGradient
from edgeshm.models.learners.transfer import TransferMLP

LOSSES = [("softmax", "categorical"), ("softmax", "binary"), ("logistic", "binary")]


def blobs(records=120):
    x, y = make_blobs(records, 4, centers=3, cluster_std=5, random_state=0)
    return (x - x.mean(axis=0)) / x.std(axis=0), y


def autograd(layers, loss, x, y, decay):
    """One network by itself, from torch's own layers and losses."""
    weights = [torch.tensor(layer.weights, requires_grad=True) for layer in layers]
    biases = [torch.tensor(layer.bias, requires_grad=True) for layer in layers]
    functions = {"tanh": torch.tanh, "logistic": torch.sigmoid, "relu": torch.relu, "identity": torch.clone}
    out, wanted = torch.tensor(x), torch.tensor(np.eye(3)[y])
    for layer, w, b in zip(layers, weights, biases, strict=True):
        out = functions[layer.activation](functional.linear(out, w, b))
    if loss[1] == "categorical":
        each = functional.cross_entropy(out, wanted, reduction="none")
    else:
        p = out.softmax(1) if loss[0] == "softmax" else out.sigmoid()
        each = functional.binary_cross_entropy(p, wanted, reduction="none").sum(1)
    value = sum(each[y == c].mean() for c in range(3)) / 3
    value = value + decay / (2 * len(x)) * sum((w**2).sum() for w in weights)
    value.backward()
    return value.item(), np.concatenate([part.grad.ravel() for part in weights + biases])


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(
    ("activation", "hidden"),
    [*((name, [2, 5, 3]) for name in ("tanh", "logistic", "relu", "identity")), ("tanh", [0])],
)
def test_losses_and_gradients_match_autograd(loss, activation, hidden, monkeypatch):
    monkeypatch.setattr("edgeshm.models.learners.batch._CHUNK", 1000)
    x, y = (part[:100] for part in blobs())
    batch = NetworkBatch(4, np.array(hidden), 3, activation, loss)
    examples, networks = Examples(x, y, np.eye(3)), np.arange(len(hidden))
    rows = 2 * batch.start(np.random.default_rng(0))
    rows -= batch.objective(rows, networks, examples, 0.7)[1]  # so that the biases are not zero
    values, gradients = batch.objective(rows, networks, examples, 0.7)
    for network, (units, row, value, gradient) in enumerate(
        zip(hidden, rows, values, gradients, strict=True)
    ):
        alone = NetworkBatch(4, np.array([units]), 3, activation, loss)
        expected_value, expected_gradient = autograd(
            alone.layers(batch.unpadded(row, network)), loss, x, y, 0.7
        )
        assert value == pytest.approx(expected_value, rel=1e-5)
        np.testing.assert_allclose(batch.unpadded(gradient, network), expected_gradient, atol=2e-6)


def test_the_binary_loss_keeps_its_gradient_when_confidently_wrong():
    examples = Examples(np.zeros((1, 1)), np.array([0]), np.eye(2))
    loss, gradient = softmax_binary(torch.tensor([[[0.0], [30.0]]]), examples)
    assert loss.item() == pytest.approx(60)
    np.testing.assert_allclose(gradient.ravel(), [-2, 2], rtol=1e-5)


@pytest.mark.parametrize(("solver", "peer"), [(LBFGS, "L-BFGS-B"), (ScaledConjugateGradient, "CG")])
def test_optimisers_solve_each_rosenbrock_valley_about_as_fast_as_scipy(solver, peer):
    shifts = np.random.default_rng(0).normal(size=(6, 3))

    def objective(points, problems):
        points = points - shifts[problems]
        return rosen(points.T), rosen_der(points.T).T

    points, curves = descend(
        solver(objective, np.zeros((6, 3))), lambda state: state.value.copy(), 1e-12, 2000
    )
    np.testing.assert_allclose(points, shifts + 1, atol=1e-4)
    assert all((np.diff(curve) <= 0).all() for curve in curves)
    assert len({len(curve) for curve in curves}) > 1
    ours = np.median([np.argmax(curve < 1e-8) for curve in curves])
    assert ours < 2.5 * np.median([minimize(rosen, -s, jac=rosen_der, method=peer).nit for s in shifts])


def test_scaled_conjugate_gradient_solves_a_quadratic_in_one_step_for_each_dimension():
    curvature = np.geomspace(10, 1000, 6)
    optimiser = ScaledConjugateGradient(lambda p, _: (p**2 @ curvature / 2, p * curvature), np.ones((1, 6)))
    for _ in range(6):
        optimiser.step()
    assert np.abs(optimiser.point).max() < 0.01


@pytest.mark.parametrize("solver", ["lbfgs", "scg"])
def test_no_hidden_layer_is_logistic_regression(solver):
    x, y = (part[:100] for part in blobs())
    reference = LogisticRegression(C=1 / 2, class_weight="balanced", tol=1e-8).fit(x, y)
    model = MLP(0, solver=solver, weight_decay=2, tolerance=0).fit(x, y)
    np.testing.assert_allclose(model.predict_proba(x), reference.predict_proba(x), atol=2e-3)


@pytest.mark.parametrize("solver", ["lbfgs", "scg"])
@pytest.mark.parametrize("loss", LOSSES)
def test_validation_picks_a_size_that_can_bend(solver, loss):
    x, y = make_moons(700, noise=0.15, random_state=0)
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    model = MLP((0, 1, 8), solver=solver, outputs=loss[0], loss=loss[1]).fit(x[:300], y[:300])
    assert model.hidden_ == 8
    assert model.score(x[300:], y[300:]) > 0.96


def test_a_near_tie_goes_to_the_smaller_network():
    x, y = make_blobs(400, centers=[[-1, 0], [1, 0]], cluster_std=0.1, random_state=0)
    model = MLP((3, 16)).fit(x, y)
    assert min(model.restarts_, key=lambda restart: restart.loss).hidden == 16
    assert model.stage_.layers[0].weights.shape == (3, 2)


def test_the_seed_decides_the_model():
    x, y = blobs()
    first, again, other = (MLP(random_state=seed).fit(x, y).decision_function(x) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_training_stops_when_the_loss_falls_by_less_than_the_fraction():
    loss = MLP(2, weight_decay=0, tolerance=0.01, validation_folds=0).fit(*blobs()).history_.training
    fall = (loss[:-WINDOW] - loss[WINDOW:]) / WINDOW / loss[WINDOW:]
    assert len(fall) > 1
    assert fall[-1] < 0.0101 and (fall[:-1] > 0.01).all()


@pytest.mark.parametrize("by_specimen", [False, True])
def test_history_is_the_loss_on_the_latest_block_or_specimen(by_specimen):
    x, y = blobs()
    x, y = x[np.argsort(y, kind="stable")], np.sort(y)
    specimens = np.arange(120) % 4 if by_specimen else None
    held = specimens == 3 if by_specimen else np.arange(120) % 40 >= 30
    model = MLP(refit=False, weight_decay=0).fit(x, y, specimens)
    each = -np.log(model.predict_proba(x)[np.arange(120), y])
    history = model.history_
    assert history.stopped == history.validation.argmin() < history.iterations
    assert history.validation[history.stopped] == pytest.approx(each[held].mean(), rel=1e-4)
    assert history.training[history.stopped] == pytest.approx(each[~held].mean(), rel=1e-4)


def test_logistic_outputs_learn_the_bits_that_labels_are_written_in():
    bits = np.array(list(product((0, 1), repeat=3))).repeat(21, axis=0)
    labels = np.array(["".join(map(str, row)) for row in bits])
    x = 2 * bits - 1 + np.random.default_rng(0).normal(0, 0.2, bits.shape)
    model = MLP(8, outputs="logistic", solver="scg").fit(x, labels)
    score = dict(zip(model.classes_, model.stage_(x).T, strict=True))
    assert model.score(x, labels) == 1
    np.testing.assert_array_equal(score["100"] > 0, bits[:, 0])
    np.testing.assert_allclose(score["101"], score["100"] + score["001"], atol=1e-12)


def test_other_labels_get_one_bit_each():
    assert bit_codes(["[01]", "[10]"]).tolist() == [[0, 1], [1, 0]]
    np.testing.assert_array_equal(bit_codes([0, 1, 10]), np.eye(3))


def test_torch_is_not_loaded_before_fitting():
    code = "import sys, edgeshm.models.learners.transfer; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def states(centres, count, seed):
    """Two telling features among thirty."""
    y = np.arange(len(centres)).repeat(count)
    x = np.random.default_rng(seed).normal(size=(len(y), 30))
    x[:, :2] = np.array(centres)[y] + 0.3 * x[:, :2]
    return x, y


@pytest.fixture(scope="module")
def source():
    return MLP(4).fit(*states([[1, 1], [1, -1], [-1, 1], [-1, -1]], 100, 0)).stage_


def test_transfer_keeps_the_hidden_layer_and_beats_scratch_on_few_records(source):
    centres = [[1, 0], [-1, 0.5], [0, -1]]
    few, test = states(centres, 4, 1), states(centres, 100, 2)
    before = source.layers[0].weights.copy()
    model = TransferMLP(source).fit(*few)
    scratch = model.from_scratch(*few)
    np.testing.assert_array_equal(model.stage_.layers[0].weights, before)
    assert scratch.hidden_ == 4
    assert model.score(*test) > scratch.score(*test) + 0.2
    assert model.history_.validation[-1] < scratch.history_.validation[-1]


def test_transfer_refuses_a_source_that_does_not_fit(source):
    x, y = blobs()
    with pytest.raises(InputError, match="takes 30 features, not 4"):
        TransferMLP(source).fit(x, y)
    with pytest.raises(InputError, match="no hidden layer"):
        TransferMLP(LDA().fit(x, y).stage_).fit(x, y)
