"""Many networks of one hidden layer as a single torch model. Only fitting imports this module."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ..stages.classifiers import Activation, Array, Layer

# Each activation in place, and the gradient before it from the gradient after it and its output.
_ACTIVATIONS = {
    # torch's own tanh is up to three times slower than this.
    "tanh": (lambda x: torch.add(-1, x.add_(x).sigmoid_(), alpha=2, out=x), torch.ops.aten.tanh_backward),
    "logistic": (torch.sigmoid_, torch.ops.aten.sigmoid_backward),
    "relu": (torch.relu_, lambda gradient, output: gradient.mul_(output > 0)),
    "identity": (lambda x: x, lambda gradient, output: gradient),
}
# Values in one layer's outputs for the networks that run together, so that they stay in the cache.
_CHUNK = 2**18
# Smaller probabilities would lead to subnormal numbers, which are slow.
_LOWEST_LOG = -40.0


@contextmanager
def one_thread() -> Iterator[None]:
    """Threads gain nothing on arrays this small, and their number would change the rounding."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


class Examples:
    """Records in columns, with the outputs wanted of them and weights that give each class an equal share."""

    def __init__(self, x: Array, target: Array, codes: Array) -> None:
        counts = np.bincount(target)
        self.inputs, self.wanted, self.weight = (
            torch.from_numpy(np.array(values, np.float32, order="C"))
            for values in (x.T, codes[target].T, 1 / (counts[target] * np.count_nonzero(counts)))
        )
        self.weighted_wanted = self.wanted * self.weight

    def __len__(self) -> int:
        return len(self.weight)


def softmax_categorical(logits: Tensor, examples: Examples) -> tuple[Tensor, Tensor]:
    """Like the other losses: networks x outputs x records in; each network's loss and its gradient out."""
    logits -= logits.amax(1, keepdim=True)
    loss = -(logits.flatten(1) @ examples.weighted_wanted.flatten())
    total = logits.clamp_(min=_LOWEST_LOG).mul_(1 / np.log(2)).exp2_().sum(1)  # faster than exp
    gradient = logits.mul_((examples.weight / total)[:, None]).sub_(examples.weighted_wanted)
    return loss + total.log_() @ examples.weight, gradient


def softmax_binary(logits: Tensor, examples: Examples) -> tuple[Tensor, Tensor]:
    """The categorical loss, less ln(1 - p) for each wrong class."""
    log_p = logits.log_softmax(1)
    p = log_p.clamp(min=_LOWEST_LOG).exp_()
    others = 1 - torch.eye(p.shape[1])
    rest = others @ p  # 1 - p, which a subtraction would round to 0
    wrong = examples.weight - examples.weighted_wanted
    loss = -(log_p * examples.weighted_wanted + rest.log() * wrong).sum((1, 2))
    return loss, p * (examples.weight + wrong - others @ (wrong * p / rest)) - examples.weighted_wanted


def logistic_binary(logits: Tensor, examples: Examples) -> tuple[Tensor, Tensor]:
    loss = (torch.nn.functional.softplus(logits) - logits * examples.wanted).sum(1) @ examples.weight
    return loss, logits.clamp_(min=_LOWEST_LOG).sigmoid_().mul_(examples.weight).sub_(
        examples.weighted_wanted
    )


_LOSSES = {
    ("softmax", "categorical"): softmax_categorical,
    ("softmax", "binary"): softmax_binary,
    ("logistic", "categorical"): logistic_binary,
    ("logistic", "binary"): logistic_binary,
}


@dataclass(frozen=True, eq=False)
class NetworkBatch:
    """One network's parameters are one row: each layer's weights, then each layer's biases.

    Hidden layers are padded to the widest; the spare weights start at zero and get no gradient. Either all
    networks have a hidden layer or none has. Gradients are written out, so that they work in place.
    """

    inputs: int
    hidden: Array  # each network's hidden units
    outputs: int
    activation: Activation
    loss: tuple[str, str]  # the kind of outputs, and of loss

    def start(self, random: np.random.Generator) -> Array:
        """Zero-mean normal weights, small enough that no unit starts saturated."""
        rows = np.zeros((len(self.hidden), sum(self._lengths())), np.float32)
        for weights, _ in self._unpack(rows):
            weights[:] = random.normal(0, weights.shape[2] ** -0.5, weights.shape)
        return rows * self._used

    def unpadded(self, row: Array, network: int) -> Array:
        """The row that this network has in a batch of its own."""
        return row[self._used[network]]

    def layers(self, row: Array) -> list[Layer]:
        """The last layer's outputs are those before the softmax or the logistic function."""
        *first, last = (Layer(w[0], b[0, :, 0]) for w, b in self._unpack(row[None].astype(np.float64)))
        return [*(replace(layer, activation=self.activation) for layer in first), last]

    def losses(self, rows: Array, examples: Examples) -> Array:
        return np.concatenate(
            [self._forward(part, examples)[0].numpy() for part in self._chunks(rows, examples)]
        )

    def objective(
        self, rows: Array, networks: Array, examples: Examples, decay: float
    ) -> tuple[Array, Array]:
        """Each network's mean loss, with its penalty on the weights, and the gradient of that."""
        parts = [self._backward(part, examples) for part in self._chunks(rows, examples)]
        loss, gradient = (np.concatenate(side) for side in zip(*parts, strict=True))
        weights = rows[:, : self._weight_count()]
        gradient[:, : weights.shape[1]] += decay / len(examples) * weights
        return loss + self.penalty(rows, examples, decay), gradient * self._used[networks]

    def penalty(self, rows: Array, examples: Examples, decay: float) -> Array:
        weights = rows[:, : self._weight_count()]
        return decay / (2 * len(examples)) * np.vecdot(weights, weights)

    def _forward(self, rows: Array, examples: Examples) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        *first, (weights, bias) = ((torch.from_numpy(w), torch.from_numpy(b)) for w, b in self._unpack(rows))
        features = examples.inputs
        for hidden_weights, hidden_bias in first:
            features = _ACTIVATIONS[self.activation][0](_affine(hidden_weights, hidden_bias, features))
        return *_LOSSES[self.loss](_affine(weights, bias, features), examples), features, weights

    def _backward(self, rows: Array, examples: Examples) -> tuple[Array, Array]:
        loss, error, features, weights = self._forward(rows, examples)
        by_weight, by_bias = [error @ features.mT], [error.sum(2)]
        if self.hidden[0]:
            error = _ACTIVATIONS[self.activation][1](weights.mT @ error, features)
            by_input = (examples.inputs @ error.flatten(0, 1).T).T.unflatten(0, error.shape[:2])
            by_weight, by_bias = [by_input, *by_weight], [error.sum(2), *by_bias]
        return loss.numpy(), torch.cat([part.flatten(1) for part in by_weight + by_bias], 1).numpy()

    def _chunks(self, rows: Array, examples: Examples) -> list[Array]:
        size = max(1, _CHUNK // (len(examples) * max(units for units, _ in self._shapes)))
        return [rows[start : start + size] for start in range(0, len(rows), size)]

    @cached_property
    def _shapes(self) -> list[tuple[int, int]]:
        widest = int(self.hidden.max())
        return [(widest, self.inputs), (self.outputs, widest)] if widest else [(self.outputs, self.inputs)]

    def _lengths(self) -> list[int]:
        return [units * fed for units, fed in self._shapes] + [units for units, _ in self._shapes]

    def _weight_count(self) -> int:
        return sum(units * fed for units, fed in self._shapes)

    def _unpack(self, rows: Array) -> Iterator[tuple[Array, Array]]:
        """Views of each layer's weights (networks x units x inputs) and biases (networks x units x 1)."""
        weight, bias = 0, self._weight_count()
        for units, fed in self._shapes:
            yield (
                rows[:, weight : weight + units * fed].reshape(-1, units, fed),
                rows[:, bias : bias + units, None],
            )
            weight, bias = weight + units * fed, bias + units

    @cached_property
    def _used(self) -> Array:
        """Networks x parameters: False for the padding."""
        used = np.ones((len(self.hidden), sum(self._lengths())), bool)
        if self.hidden[0]:
            (into, bias), (out_of, _) = self._unpack(used)
            units = np.arange(into.shape[1]) < self.hidden[:, None]
            into[:] = bias[:] = units[:, :, None]
            out_of[:] = units[:, None, :]
        return used


def _affine(weights: Tensor, bias: Tensor, x: Tensor) -> Tensor:
    if x.ndim == 3:
        return torch.baddbmm(bias, weights, x)
    # Inputs that all networks share need only one matrix product.
    return torch.addmm(bias.flatten(0, 1), weights.flatten(0, 1), x).unflatten(0, weights.shape[:2])
