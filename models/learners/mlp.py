"""A multilayer perceptron, chosen by validation from many restarts and sizes that train as one batch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from ...common.errors import InputError
from ..stages.classifiers import Activation, Array, Layer, Network
from .base import Learner, check_choice, check_range
from .blocks import block_folds
from .descent import History, descend
from .optimisers import LBFGS, Optimiser, ScaledConjugateGradient

if TYPE_CHECKING:
    from .batch import Examples, NetworkBatch

Outputs = Literal["softmax", "logistic"]
Loss = Literal["categorical", "binary"]
Solver = Literal["lbfgs", "scg"]

_SOLVERS = {"lbfgs": LBFGS, "scg": ScaledConjugateGradient}
# A smaller network wins if its validation loss is within this share, plus this amount, of the lowest.
_TIE_SHARE, _TIE_AMOUNT = 0.05, 0.005


@dataclass(frozen=True, eq=False)
class Restart:
    """One network of the batch, as it stood when it stopped."""

    hidden: int
    parameters: Array
    history: History

    @property
    def loss(self) -> float:
        """On the held-out records, if there are any."""
        history = self.history
        return float((history.validation if len(history.validation) else history.training)[history.stopped])


class MLP(Learner):
    """A network of one hidden layer.

    hidden: the sizes to try, each `restarts` times; 0 is no hidden layer. The lowest validation loss wins, or
        the smallest network within 5% of it.
    outputs: "softmax" has one for each class. "logistic" has one for each bit of `codes`, always under binary
        cross-entropy, and names the class whose code is the most likely.
    loss: "binary" is binary cross-entropy summed over the softmax outputs.
    solver: "scg" is scaled conjugate gradient.
    weight_decay: half of it, times the squared weights, is added to the loss summed over records, so that it
        counts for less as records grow in number.
    tolerance: a network stops once an iteration lowers its loss by less than this fraction.
    codes: classes x bits. By default, labels written as bits, such as "101", or else one bit for each class.
    validation_folds: one of this many is held out, the latest block of each class or else whole specimens.
        0 holds nothing out, and the lowest training loss wins.
    refit: go on to train the winner on all the records. Otherwise each network is kept as it stood at its
        lowest validation loss.

    Fitting sets `hidden_`, `history_` (the winner's, before any refit), `restarts_`, and `n_iter_`.
    """

    def __init__(
        self,
        hidden: int | Sequence[int] = (8, 16),
        *,
        restarts: int = 4,
        activation: Activation = "tanh",
        outputs: Outputs = "softmax",
        loss: Loss = "categorical",
        solver: Solver = "lbfgs",
        weight_decay: float = 1.0,
        tolerance: float = 1e-3,
        max_iter: int = 200,
        codes: ArrayLike | None = None,
        validation_folds: int = 4,
        refit: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.hidden = hidden
        self.restarts = restarts
        self.activation: Activation = activation
        self.outputs = outputs
        self.loss = loss
        self.solver = solver
        self.weight_decay = weight_decay
        self.tolerance = tolerance
        self.max_iter = max_iter
        self.codes = codes
        self.validation_folds = validation_folds
        self.refit = refit
        self.random_state = random_state

    def _train(self, x: Array, target: Array, specimens: Array | None) -> Network:
        self._check_settings()
        codes = self._codes()
        from .batch import Examples, NetworkBatch, one_thread

        def batch_of(hidden: Array) -> "NetworkBatch":
            return NetworkBatch(
                x.shape[1], hidden, codes.shape[1], self.activation, (self.outputs, self.loss)
            )

        held = np.zeros(len(x), bool)
        if self.validation_folds:
            held = block_folds(target, specimens, self.validation_folds) == 0
        training = Examples(x[~held], target[~held], codes)
        validation = Examples(x[held], target[held], codes) if held.any() else None
        sizes = np.unique(self.hidden)
        random = np.random.default_rng(self.random_state)
        self.restarts_: list[Restart] = []
        with one_thread():
            # Without a hidden layer there is one minimum, so one start is enough.
            for hidden in (sizes[sizes == 0], sizes[sizes > 0].repeat(self.restarts)):
                if len(hidden):
                    batch = batch_of(hidden)
                    self.restarts_ += self._descend(batch, batch.start(random), training, validation)
            winner = _winner(self.restarts_)
            self.hidden_, self.history_, self.n_iter_ = (
                winner.hidden,
                winner.history,
                winner.history.iterations,
            )
            batch = batch_of(np.array([winner.hidden]))
            if self.refit and validation is not None:
                [winner] = self._descend(batch, winner.parameters[None], Examples(x, target, codes), None)
        *first, last = batch.layers(winner.parameters)
        return Network((*first, Layer(codes @ last.weights, codes @ last.bias)))

    def _descend(
        self, batch: "NetworkBatch", start: Array, training: "Examples", validation: "Examples | None"
    ) -> list[Restart]:
        best, lowest = start.copy(), np.full(len(start), np.inf)

        def observe(state: Optimiser) -> Array:
            losses = [state.value - batch.penalty(state.point, training, self.weight_decay)]
            if validation is not None:
                losses.append(batch.losses(state.point, validation))
                better = losses[1] < lowest[state.problems]
                improved = state.problems[better]
                best[improved], lowest[improved] = state.point[better], losses[1][better]
            return np.array(losses, np.float64).T

        optimiser = _SOLVERS[self.solver](
            lambda rows, networks: batch.objective(rows, networks, training, self.weight_decay), start
        )
        if not np.isfinite(optimiser.value).all():
            raise InputError("The inputs are too large to train a network on. Standardise them.")
        points, curves = descend(optimiser, observe, self.tolerance, self.max_iter)
        histories = [History(curve[:, 0], curve[:, 1:].ravel(), len(curve) - 1) for curve in curves]
        if validation is not None and not self.refit:
            points = best
            histories = [replace(history, stopped=int(history.validation.argmin())) for history in histories]
        return [
            Restart(int(units), batch.unpadded(points[network], network), histories[network])
            for network, units in enumerate(batch.hidden)
        ]

    def _codes(self) -> Array:
        classes = len(self.classes_)
        if self.outputs == "softmax":
            if self.codes is not None:
                raise InputError('codes apply only to outputs="logistic".')
            return np.eye(classes)
        codes = bit_codes(self.classes_) if self.codes is None else np.asarray(self.codes, np.float64)
        if codes.ndim != 2 or len(codes) != classes or not np.isin(codes, (0, 1)).all():
            raise InputError(f"codes must have a row of 0s and 1s for each of the {classes} classes.")
        if len(np.unique(codes, axis=0)) < classes:
            raise InputError("Two classes have the same row in codes. Give each its own.")
        return codes

    def _check_settings(self) -> None:
        check_choice("activation", self.activation, Activation)
        check_choice("outputs", self.outputs, Outputs)
        check_choice("loss", self.loss, Loss)
        check_choice("solver", self.solver, Solver)
        for size in np.ravel(self.hidden).tolist() or [self.hidden]:
            check_range("hidden", size, 0, 4096, whole=True)
        check_range("restarts", self.restarts, 1, 4096, whole=True)
        check_range("max_iter", self.max_iter, 1, whole=True)
        check_range("weight_decay", self.weight_decay, 0, 1e6)
        check_range("tolerance", self.tolerance, 0, 1)
        if self.validation_folds:
            check_range("validation_folds", self.validation_folds, 2, whole=True)


def bit_codes(labels: ArrayLike) -> Array:
    """Classes x bits, from labels such as "101" or "[101]"; for any other labels, one bit for each class."""
    words = [str(label).strip("[]") for label in np.ravel(labels)]
    if all(word and len(word) == len(words[0]) and set(word) <= {"0", "1"} for word in words):
        return np.array([[float(bit) for bit in word] for word in words])
    return np.eye(len(words))


def _winner(restarts: list[Restart]) -> Restart:
    limit = min(restart.loss for restart in restarts) * (1 + _TIE_SHARE) + _TIE_AMOUNT
    return min((r for r in restarts if r.loss <= limit), key=lambda r: (r.hidden, r.loss))
