"""Transfer: a new output layer on the frozen hidden layers of a trained network."""

from numpy.typing import ArrayLike

from ...common.errors import InputError
from ..stages.classifiers import Array, Layer, Network
from .base import Learner
from .mlp import MLP, Loss, Solver


class TransferMLP(Learner):
    """Learns new classes, or a sister structure, from a few records.

    The inputs must be the features that `source` was trained on, scaled the same way. The other settings
    are those of `MLP`. Fitting sets `history_` and `n_iter_`.
    """

    def __init__(
        self,
        source: Network,
        *,
        loss: Loss = "categorical",
        solver: Solver = "lbfgs",
        weight_decay: float = 0.1,
        tolerance: float = 1e-3,
        max_iter: int = 200,
        validation_folds: int = 4,
        random_state: int | None = 0,
    ) -> None:
        self.source = source
        self.loss = loss
        self.solver = solver
        self.weight_decay = weight_decay
        self.tolerance = tolerance
        self.max_iter = max_iter
        self.validation_folds = validation_folds
        self.random_state = random_state

    def from_scratch(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, hidden: int | None = None
    ) -> MLP:
        """A network trained from nothing with the same settings and held-out records, to compare `history_`.

        It is as wide as the source's last hidden layer; `hidden=0` is a single layer on the raw features.
        """
        width = len(self._frozen()[-1].bias) if hidden is None else hidden
        return self._learner(width).fit(X, y, groups)

    def _train(self, x: Array, target: Array, specimens: Array | None) -> Network:
        frozen = self._frozen()
        inputs = frozen[0].weights.shape[1]
        if x.shape[1] != inputs:
            raise InputError(
                f"The source network takes {inputs} features, not {x.shape[1]}. Use its features."
            )
        output = self._learner(0).fit(Network(frozen)(x), target, specimens)
        self.history_, self.n_iter_ = output.history_, output.n_iter_
        assert isinstance(output.stage_, Network)
        return Network(frozen + output.stage_.layers)

    def _frozen(self) -> tuple[Layer, ...]:
        if not isinstance(self.source, Network) or len(self.source.layers) < 2:
            raise InputError("The source has no hidden layer to transfer. Train it as an MLP with one.")
        return tuple(self.source.layers[:-1])

    def _learner(self, hidden: int) -> MLP:
        settings = self.get_params(deep=False)
        del settings["source"]
        return MLP(hidden, activation=self._frozen()[-1].activation, **settings)
