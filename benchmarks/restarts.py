"""64 restarts of a 9-10-9 tanh network on 594 records, on one thread: one batch beside scikit-learn's loop.

Both sides use L-BFGS on the same penalised loss, which is recomputed here from the weights they end with.
Both get scikit-learn's default of 200 iterations, and single precision, in which it is faster. Each start
ends in its own local minimum, so equal loss means that our mean is not above theirs by two standard errors.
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


def loss(layers, x, y):
    penalty = DECAY / 2 * sum((layer.weights**2).sum() for layer in layers)
    return (penalty - log_softmax(Network(layers)(x))[np.arange(len(y)), y].sum()) / len(y)


def peer(x, y, repeat):
    networks = []
    for seed in range(repeat * RESTARTS, (repeat + 1) * RESTARTS):
        model = MLPClassifier((HIDDEN,), activation="tanh", solver="lbfgs", alpha=DECAY, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(x.astype(np.float32), y)
        (first, second), biases = model.coefs_, model.intercepts_
        networks.append((Layer(first.T, biases[0], "tanh"), Layer(second.T, biases[1])))
    return networks


def ours(x, y, repeat):
    model = MLP(HIDDEN, restarts=RESTARTS, tolerance=1e-5, max_iter=200, validation_folds=0)
    model.set_params(random_state=repeat).fit(x, y)
    shape = NetworkBatch(x.shape[1], np.array([HIDDEN]), CLASSES, "tanh", ("softmax", "categorical"))
    return [shape.layers(restart.parameters) for restart in model.restarts_]


def rows() -> list[tuple[str, str, str, str]]:
    x, y = problem()
    seconds, losses = {peer: [], ours: []}, {peer: [], ours: []}
    with threadpool_limits(1):
        for repeat in range(REPEATS):
            for side in (peer, ours):
                start = time.process_time()
                networks = side(x, y, repeat)
                seconds[side].append(time.process_time() - start)
                losses[side] += [loss(layers, x, y) for layers in networks]

    def summary(side):
        return f"{np.median(seconds[side]) * 1e3:.0f} ms (mean loss {np.mean(losses[side]):.4f})"

    error = np.sqrt((np.var(losses[peer]) + np.var(losses[ours])) / (REPEATS * RESTARTS))
    assert np.mean(losses[ours]) < np.mean(losses[peer]) + 2 * error, f"{summary(ours)}; {summary(peer)}"
    job = f"{RESTARTS} restarts of a 9-10-9 MLP, {RECORDS} records, equal loss"
    ratio = np.median(seconds[peer]) / np.median(seconds[ours])
    return [(job, f"scikit-learn {summary(peer)}", summary(ours), f"{ratio:.1f}x")]


if __name__ == "__main__":
    for row in rows():
        print(*row, sep=" | ")
