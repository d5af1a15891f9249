"""64 restarts of a 9-10-9 tanh network on 594 records, on one thread: one batch beside scikit-learn's loop.

Both sides use L-BFGS on the same penalised loss, which is recomputed here from the weights they end with.
scikit-learn runs at its defaults, in whichever precision is faster. Ours gets the fewest iterations, in steps
of 10, at which its median loss is no higher.
"""

import time
import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from edgeshm.models.learners.batch import NetworkBatch
from edgeshm.models.learners.mlp import MLP
from edgeshm.models.stages.classifiers import Layer, Network, log_softmax

RESTARTS, HIDDEN, CLASSES, RECORDS = 64, 10, 9, 594
DECAY = MLP().weight_decay
REPEATS = 3


def problem():
    random = np.random.default_rng(0)
    y = np.arange(RECORDS) % CLASSES
    x = 1.2 * random.normal(size=(CLASSES, 9))[y] + random.normal(size=(RECORDS, 9))
    return (x - x.mean(axis=0)) / x.std(axis=0), y


def median_loss(networks, x, y):
    def loss(layers):
        penalty = DECAY / 2 * sum((layer.weights**2).sum() for layer in layers)
        return (penalty - log_softmax(Network(layers)(x))[np.arange(len(y)), y].sum()) / len(y)

    return np.median([loss(layers) for layers in networks])


def peer(x, y):
    networks = []
    for seed in range(RESTARTS):
        model = MLPClassifier((HIDDEN,), activation="tanh", solver="lbfgs", alpha=DECAY, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(x, y)
        (first, second), biases = model.coefs_, model.intercepts_
        networks.append((Layer(first.T, biases[0], "tanh"), Layer(second.T, biases[1])))
    return networks


def ours(x, y, iterations):
    model = MLP(HIDDEN, restarts=RESTARTS, tolerance=0, max_iter=iterations, validation_folds=0).fit(x, y)
    shape = NetworkBatch(x.shape[1], np.array([HIDDEN]), CLASSES, "tanh", ("softmax", "categorical"))
    return [shape.layers(restart.parameters) for restart in model.restarts_]


def timed(job, *arguments):
    seconds = []
    for _ in range(REPEATS):
        start = time.process_time()
        result = job(*arguments)
        seconds.append(time.process_time() - start)
    return min(seconds), result


def rows() -> list[tuple[str, str, str, str]]:
    x, y = problem()
    with threadpool_limits(1):
        runs = [timed(peer, x.astype(dtype), y) for dtype in (np.float32, np.float64)]
        peer_seconds, networks = min(runs, key=lambda run: run[0])
        peer_loss = median_loss(networks, x, y)
        for iterations in range(10, 410, 10):
            if (loss := median_loss(ours(x, y, iterations), x, y)) <= peer_loss:
                break
        else:
            raise AssertionError(f"our median loss, {loss:.5f}, never reaches scikit-learn's {peer_loss:.5f}")
        seconds, _ = timed(ours, x, y, iterations)
    return [
        (
            f"{RESTARTS} restarts of a 9-10-9 MLP, {RECORDS} records, equal loss",
            f"scikit-learn {peer_seconds * 1e3:.0f} ms (median loss {peer_loss:.5f})",
            f"{seconds * 1e3:.0f} ms (median loss {loss:.5f})",
            f"{peer_seconds / seconds:.1f}x",
        )
    ]


if __name__ == "__main__":
    for row in rows():
        print(*row, sep=" | ")
