import numpy as np
import pytest
import torch
from sklearn.decomposition import PCA
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler
from sklearn.svm import SVC
from torch import nn

from edgeshm.common.errors import InputError
from edgeshm.firmware_export.own_network import export_network, model_from_network

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

RNG = np.random.default_rng(0)
Y = np.arange(240) % 4
X = 1.5 * RNG.normal(size=(4, 7))[Y] + RNG.normal(size=(240, 7))
UNSCALED = (X + 20) * 10.0 ** np.arange(-3, 4)


def mlp(activation="relu"):
    return MLPClassifier((9, 6), activation=activation, solver="lbfgs", alpha=1, max_iter=60, random_state=0)


def nearest(result):
    return [each.verdict.nearest for each in result.node]


def test_a_pipeline_becomes_verified_c(tmp_path):
    names = np.array(["ok", "crack", "loose", "worn"])[Y]
    pipeline = make_pipeline(StandardScaler(), PCA(5, whiten=True), MinMaxScaler(), mlp("tanh")).fit(
        UNSCALED, names
    )
    result = export_network(pipeline, UNSCALED, "cortex-m0", tmp_path / "net", healthy="ok", compiler="gcc")
    assert nearest(result) == list(pipeline.predict(UNSCALED))
    confidence = [each.verdict.confidence for each in result.node]
    assert confidence == pytest.approx(pipeline.predict_proba(UNSCALED).max(axis=1), abs=0.03)
    assert max(each.verdict.novelty for each in result.node) < 1


def test_a_torch_sequential_becomes_verified_c(tmp_path):
    torch.manual_seed(0)
    inner = nn.Sequential(nn.Linear(12, 8, bias=False), nn.Sigmoid(), nn.Dropout())
    network = nn.Sequential(
        nn.Linear(7, 12), nn.BatchNorm1d(12), nn.ReLU(), inner, nn.Linear(8, 4), nn.Softmax(1)
    )
    x = torch.tensor(X, dtype=torch.float32)
    for _ in range(100):
        network.zero_grad()
        nn.functional.nll_loss(network(x).log(), torch.tensor(Y)).backward()
        for parameter in network.parameters():
            parameter.data -= parameter.grad
    result = export_network(network, X, "cortex-m4f", tmp_path / "net", healthy=[0, 1], compiler="gcc")
    assert nearest(result) == [str(number) for number in network.eval()(x).argmax(1).tolist()]


def test_binary_and_multi_label_outputs():
    binary = mlp("logistic").fit(X, Y > 1)
    model = model_from_network(binary, X, healthy=False)
    assert [model.labels[n] for n in model.judge(X).nearest] == [str(each) for each in binary.predict(X)]
    parts = mlp().fit(X, np.c_[Y // 2, Y % 2])
    model = model_from_network(parts, X, healthy="00")
    assert [model.labels[n] for n in model.judge(X).nearest] == [f"{a}{b}" for a, b in parts.predict(X)]


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (nn.Sequential(nn.Linear(7, 4), nn.GELU(), nn.Linear(4, 2)), "GELU cannot"),
        (nn.Sequential(nn.Conv1d(1, 1, 3)), "Conv1d cannot"),
        (make_pipeline(PolynomialFeatures(), mlp()), "PolynomialFeatures cannot"),
        (make_pipeline(StandardScaler(), SVC()), "SVC cannot"),
        (mlp(), "not been fitted"),
        (nn.Sequential(nn.Linear(5, 2)), "7 features"),
        (nn.Sequential(nn.Linear(7, 2)), "labels: 0, 1"),
    ],
)
def test_what_cannot_be_exported_is_named(network, message):
    with pytest.raises(InputError, match=message):
        model_from_network(network, X, healthy="ok")
